// The changes that made some lines of a file what they are.
import { addReplaced, editsAmong, traceInto, type Trace } from "../../history/line-trace";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { FileVersionEntry } from "../../model/travel";
import { plural } from "../../model/wording";
import type { Engine } from "../engine";
import { changesIn } from "../lookup/own-changes";
import { presenter } from "../lookup/present";
import { hasGitMoved, liveText, savedVersion } from "./blame";
import { FileSteps, linesOf } from "./file-steps";
import { stepsOfLines } from "./line-writers";

export async function lineHistory(
  engine: Engine,
  { path, text, first, last }: ParsedInputOf<"lineHistory">,
  activity: Activity,
): Promise<FileVersionEntry[]> {
  const lines = linesOf(text ?? liveText(engine, path));
  if (first > lines.length || first > last)
    throw new CheckpointError(
      "INVALID_INPUT",
      first > last
        ? `Line ${first} comes after line ${last}.`
        : `${path} has only ${plural(lines.length, "line")}.`,
      "Name the first line and then the last, counting from 1.",
    );
  const asked: Trace = { lines, open: new Map() };
  for (let line = first - 1; line < Math.min(last, lines.length); line++) asked.open.set(line, []);

  const steps = new FileSteps(engine, await engine.catalog.current(activity), activity);
  const { kept, written, edits } = traceInto(asked, steps.lines(savedVersion(engine, path)));
  addReplaced(kept, editsAmong(asked, written, edits));
  const isLive = hasGitMoved(engine);
  const changers = await stepsOfLines(engine, steps, path, isLive ? asked : kept, isLive);

  const { catalog } = steps;
  const present = presenter(engine, catalog);
  const versions = new Map<string, FileVersionEntry>();
  for (const { changes, earlier } of changers) {
    const [{ entry, path: then }] = changes;
    const change = changesIn(engine.store, entry, then).find((each) => each.path === then);
    // The change of a thinned checkpoint shows in the next that remains.
    const holder = entry.deleted
      ? catalog.firstIn(earlier.lineage, entry.number, Number.MAX_SAFE_INTEGER)
      : entry;
    if (change && holder && !versions.has(holder.id))
      versions.set(holder.id, { checkpoint: present(holder), change });
  }
  return [...versions.values()];
}
