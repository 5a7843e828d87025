// What the editor, its storage page and the command line say about bundles and remotes.
import { explain, warning } from "../errors";
import { isGraphThread } from "../graph";
import { advise, type Advice } from "../remedy";
import type { Status, Warning } from "../results";
import type { SessionState } from "../session-state";
import type {
  Arrived,
  ArrivedThread,
  DamagedCheckpoint,
  Outgoing,
  Pushed,
  RemoteSettings,
  RemoteStatus,
} from "../sharing";
import { sendsTranscripts } from "../sharing";
import { clip, formatAge, formatBytes, formatCount, nameSome, plural, titleOf } from ".";

export const MAX_NAMED = 5;

export const FOLDER_UNTOUCHED = "Your files have not changed.";
export const REMOTE_KEEPS = "What it holds stays there.";

/** By heading. One that does not apply is left out. */
export function describeOutgoing(holds: Outgoing): Record<string, string[]> {
  const { checkpoints, threads, newest, files, bytes, unsaved, graphSteps } = holds;
  const extras = (areSent: boolean): string[] =>
    [
      holds.prompts === areSent && describePrompts(holds),
      holds.ignored === areSent && describeIgnored(holds),
      sendsTranscripts(holds) === areSent && describeTranscripts(holds),
    ].flatMap((each) => each || []);
  if (newest === null) return { Checkpoints: ["none"], "Left behind": extras(false) };
  const facts = {
    Checkpoints: [`${formatCount(checkpoints)} on ${nameSome(threads, MAX_NAMED)}`],
    Newest: [`${clip(titleOf(newest), 80)} (${formatAge(newest.createdAt)})`],
    Files: [`${formatCount(files)} (${formatBytes(bytes)} with all versions)`],
    Session: ["phase, decisions, tasks, channels and check results"],
    "Unsaved text": unsaved.length > 0 ? [nameSome(unsaved, MAX_NAMED)] : [],
    "Also included": extras(true),
    "Left behind": [
      ...extras(false),
      ...(graphSteps > 0 ? [`the graph's own state in ${plural(graphSteps, "step")}`] : []),
    ],
  };
  return Object.fromEntries(Object.entries(facts).filter(([, lines]) => lines.length > 0));
}

/** Null when there are none to send or withhold. */
function describePrompts({ promptCount }: Outgoing): string | null {
  return promptCount > 0 ? plural(promptCount, "prompt") : null;
}

function describeTranscripts({ transcriptCount }: Outgoing): string | null {
  if (transcriptCount === 0) return null;
  return `${plural(transcriptCount, "transcript")} (prompts, and any file that the agent read)`;
}

/** The choices that make a difference to what leaves. */
export function extrasThatMatter(holds: Outgoing): Record<"prompts" | "ignored", boolean> {
  const hasTranscripts = holds.transcriptCount > 0;
  return {
    prompts: hasTranscripts || holds.promptCount > 0,
    ignored: hasTranscripts || holds.ignoredPaths.length > 0,
  };
}

function describeIgnored({ ignoredPaths: paths }: Outgoing): string | null {
  if (paths.length === 0) return null;
  return `${plural(paths.length, "ignored or secret file")} (${nameSome(paths, MAX_NAMED)})`;
}

/** What agreeing to the first push also agrees to. */
export function whatFollows({ mirror }: Pick<RemoteSettings, "mirror">): string {
  return mirror
    ? "From then on, new checkpoints are sent in the background."
    : "Later pushes send new checkpoints without asking.";
}

/** "3 changed files and the session state", or null when the newest checkpoint holds everything. */
export function describeUncheckpointed(status: Status): string | null {
  const { changes, latest } = status;
  const parts = [
    changes.length > 0 && plural(changes.length, "changed file"),
    latest !== null && stateText(latest) !== stateText(status) && "the latest session state",
  ];
  return parts.filter(Boolean).join(" and ") || null;
}

/** A gate is no part of a checkpoint's own state. */
function stateText({ workflow: { phase, step, decisions }, agent, channels }: SessionState): string {
  return JSON.stringify(
    [phase, step, decisions, agent.name, agent.tasks, agent.memory, channels],
    (_, value) =>
      isRecord(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
  );
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `source` is a file's or a remote's name. */
export function describeArrival(
  { added, known, completed, damaged = [] }: Arrived & { damaged?: DamagedCheckpoint[] },
  source: string,
): string {
  const updated = completed > 0 ? ` Updated ${plural(completed, "checkpoint")}.` : "";
  if (added.length > 0) {
    const here = known > 0 ? ` (${formatCount(known)} already here)` : "";
    return `Added ${plural(added.length, "checkpoint")} from ${source}${here}.${updated}`;
  }
  if (damaged.length > 0) return `No checkpoint arrived from ${source}.${updated}`;
  return completed > 0 ? `No new checkpoint in ${source}.${updated}` : `Nothing new in ${source}.`;
}

export function describeWithheld({ withheldPaths: paths }: Arrived): string | null {
  if (paths.length === 0) return null;
  return `The sender left out ${nameSome(paths, MAX_NAMED)}, which a restore leaves alone.`;
}

/**
 * The one to offer: the current thread's counterpart if it came, or else the first that is not a graph's. Where that
 * came as several lines, as it does across a damaged record, it is the one that ends last.
 */
export function threadToOffer({ threads, added }: Arrived, current: string): ArrivedThread | undefined {
  const own = threads.filter(({ name, isPast }) => !isPast && !isGraphThread(name));
  const linesOf = (stem = ""): ArrivedThread[] =>
    own
      .filter(({ name }) => name === stem || name.startsWith(`${stem}@`))
      .sort((a, b) => added.indexOf(b.newest.id) - added.indexOf(a.newest.id));
  return linesOf(current)[0] ?? linesOf(own[0]?.name.replace(/(?<=.)@[^@]*$/, ""))[0];
}

export function describePushed({ remote, pushed, updated, mended, damaged, bytes }: Pushed): string {
  const parts = [
    pushed.length > 0 &&
      `Pushed ${plural(pushed.length, "checkpoint")} to ${remote} (${formatBytes(bytes)}).`,
    updated > 0 && `Updated ${plural(updated, "checkpoint")} on ${remote}.`,
    mended.length > 0 && `Mended ${plural(mended.length, "damaged checkpoint")} on ${remote}.`,
  ];
  const nothing = damaged.length > 0 ? `Nothing new was pushed to ${remote}.` : `${remote} is up to date.`;
  return parts.filter(Boolean).join(" ") || nothing;
}

/** "1 damaged checkpoint (chk_1a2b3c4d lost its record)" */
export function describeDamage(damaged: readonly Omit<DamagedCheckpoint, "label">[]): string {
  const names = damaged.map(({ id, lost }) => `${id.slice(0, 12)} lost ${lost}`);
  return `${plural(damaged.length, "damaged checkpoint")} (${nameSome(names)})`;
}

/** For those that an export or a push left out. */
export function describeUnsent(damaged: readonly DamagedCheckpoint[]): Warning {
  return warning(
    "STORE_DAMAGED",
    `Left out ${describeDamage(damaged)}.`,
    advise`Run ${{ kind: "repair" }}, and delete what it cannot heal.`,
  );
}

/** What a person must know before agreeing to a push. */
export function describeLoss({ failure }: RemoteStatus): string | null {
  return failure?.code === "REMOTE_LOST" ? `${failure.message} A push starts it afresh.` : null;
}

/** "mirror, threads main, with prompts" */
export function describeSending(settings: RemoteSettings): string {
  const { mirror, threads, prompts, ignored } = settings;
  const words = sendsTranscripts(settings) ? "prompts, transcripts" : "prompts";
  const extras = [prompts && words, ignored && "ignored and secret files"].filter(Boolean).join(" and ");
  return [
    mirror ? "mirror" : "on request",
    threads.length > 0 ? `only ${threads.join(" ")}` : "all threads",
    ...(extras ? [`with ${extras}`] : []),
  ].join(", ");
}

export function describeHealth({ failure, approved, mirror, lastPushedAt }: RemoteStatus): string {
  if (failure) return `failing since ${formatAge(failure.since)}`;
  if (mirror && !approved) return "paused until you agree to a push";
  return lastPushedAt === null ? "nothing pushed yet" : `pushed ${formatAge(lastPushedAt)}`;
}

export function describeRemoteFailure({ name, failure }: RemoteStatus): Advice | null {
  return failure && advise`${name} is not healthy. ${explain(failure)}`;
}

/** For a message that may quote what was typed. */
export function hidePasswords(text: string): string {
  return text
    .replace(/(:\/\/[^\s:/]*:)\S*@/g, "$1***@")
    .replace(/([?&]\w*password=)[^\s&]*[^\s&'"`.]/gi, "$1***");
}
