import type { JSX } from "preact";
import type { Stats, Timing } from "../../model/storage";
import {
  describeBudget,
  describeCleanUp,
  describeDeduplication,
  describeFailures,
  describeTimes,
  describeTranscripts,
  formatRatio,
  formatShare,
} from "../../model/wording/storage";
import { formatAge, formatBytes, formatCount, plural } from "../../model/wording";
import { revealHidden } from "../hidden-characters";
import { Bar, Columns, MAX_COLUMNS } from "./charts";

interface Props {
  stats: Stats;
}

export function Budget({ stats }: Props): JSX.Element {
  const { sizeBytes, neededBytes, budgetBytes, store } = stats;
  const spare = sizeBytes - neededBytes;
  return (
    <section class="budget" aria-label="Size">
      <p>
        <span class="figure">{describeBudget(stats)}</span>
        {spare > 0 && <span class="muted">A prune would free about {formatBytes(spare)}</span>}
      </p>
      {budgetBytes > 0 && <Bar value={sizeBytes} spare={spare} most={Math.max(sizeBytes, budgetBytes)} />}
      <p class="muted path">{revealHidden(store)}</p>
    </section>
  );
}

export function Figures({ stats }: Props): JSX.Element {
  const { checkpoints, threads, deduplication, transcripts, errorRate, lastCleanUp } = stats;
  const figures = [
    ["Checkpoints", formatCount(checkpoints), `on ${plural(threads.length, "thread")}`],
    ["Deduplication", formatRatio(deduplication.ratio), describeDeduplication(deduplication)],
    ["Transcripts", formatBytes(transcripts.bytes), describeTranscripts(transcripts)],
    ["Error rate", formatShare(errorRate), describeFailures(stats)],
    lastCleanUp
      ? ["Last clean-up", formatAge(lastCleanUp.at), describeCleanUp(lastCleanUp)]
      : ["Last clean-up", "None yet", ""],
  ];
  return (
    <dl class="figures">
      {figures.map(([name, figure, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="figure">{figure}</dd>
          <dd class="muted">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Times({ stats }: Props): JSX.Element {
  const chart = (title: string, kind: Timing["kind"], summary: string): JSX.Element => {
    const timings = stats.recent.filter((each) => each.kind === kind).slice(-MAX_COLUMNS);
    const failures = timings.filter(({ ok }) => !ok).length;
    return (
      <section aria-label={title}>
        <h2>
          {title} <span class="muted">{summary}</span>
        </h2>
        <Columns
          timings={timings}
          label={`Chart of the last ${plural(timings.length, kind)}: ${failures} failed`}
        />
      </section>
    );
  };
  return (
    <div class="times">
      {chart("Save times", "save", describeTimes(stats.saves))}
      {chart("Restore times", "restore", describeTimes(stats.restores))}
    </div>
  );
}
