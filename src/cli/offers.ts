// Advice that is given once, to a person. A script's --json neither sees it nor uses it up.
import type { Skipped } from "../model/checkpoint";
import { messageOf } from "../model/errors";
import type { SaveResult, Status } from "../model/results";
import type { Invocation } from "./invocation";
import { keptNoticeLines, suggestionLines } from "./text/coverage";
import type { Line } from "./text/line";
import { warningLines } from "./text/session";

export function offerAfterSave(invocation: Invocation, saved: SaveResult): Promise<Line[]> {
  return advise(invocation, async () => [
    ...(saved.created && saved.checkpoint.parent === null ? await earlierHistories(invocation) : []),
    ...(await tellOfKept(invocation, saved.skipped)),
    ...(await suggest(invocation, saved.suggestions)),
  ]);
}

/** Remembering the offer would make a store, so before the first checkpoint it waits for `save`. */
export function offerAfterStatus(
  invocation: Invocation,
  { head, suggestions, skipped }: Status,
): Promise<Line[]> {
  return advise(invocation, async () =>
    head === null
      ? []
      : [...(await tellOfKept(invocation, skipped)), ...(await suggest(invocation, suggestions))],
  );
}

/** The command has done its work by now, and must not be reported as failed. */
async function advise(invocation: Invocation, advice: () => Promise<Line[]>): Promise<Line[]> {
  if (invocation.options.json) return [];
  return advice().catch((error: unknown) =>
    warningLines([{ message: `Could not look for more to protect: ${messageOf(error)}` }]),
  );
}

async function tellOfKept(invocation: Invocation, skipped: readonly Skipped[]): Promise<Line[]> {
  const paths = skipped.flatMap(({ path, kept }) => (kept ? path : []));
  if (paths.length === 0 || (await invocation.call("getConfig", {})).toldOfIgnored) return [];
  await invocation.call("setConfig", { key: "toldOfIgnored", value: "on" });
  return keptNoticeLines(paths, invocation.spell);
}

async function suggest(invocation: Invocation, paths: string[]): Promise<Line[]> {
  if (paths.length > 0) await invocation.call("markOffered", { paths });
  return suggestionLines(paths, invocation.spell);
}

async function earlierHistories(invocation: Invocation): Promise<Line[]> {
  const likely = (await invocation.call("orphans", {})).filter(({ isLikely }) => isLikely);
  return likely.map(
    ({ folder }) =>
      `This began a new history. If the folder was moved, get its old one: ${invocation.spell("relink", folder)}`,
  );
}
