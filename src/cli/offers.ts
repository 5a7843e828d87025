// Advice that is given once, to a person. A script's --json neither sees it nor uses it up.
import { messageOf } from "../model/errors";
import type { SaveResult } from "../model/results";
import type { Invocation } from "./invocation";
import { suggestionLines } from "./text/coverage";
import type { Line } from "./text/line";
import { warningLines } from "./text/session";

export function offerAfterSave(invocation: Invocation, saved: SaveResult): Promise<Line[]> {
  return advise(invocation, async () => [
    ...(saved.created && saved.checkpoint.parent === null ? await earlierHistories(invocation) : []),
    ...(await suggest(invocation, saved.suggestions)),
  ]);
}

/** Remembering the offer would make a store, so before the first checkpoint it waits for `save`. */
export function offerAfterStatus(
  invocation: Invocation,
  { head, suggestions }: { head: string | null; suggestions: string[] },
): Promise<Line[]> {
  return advise(invocation, () => suggest(invocation, head === null ? [] : suggestions));
}

/** The command has done its work by now, and must not be reported as failed. */
async function advise(invocation: Invocation, advice: () => Promise<Line[]>): Promise<Line[]> {
  if (invocation.options.json) return [];
  return advice().catch((error: unknown) =>
    warningLines([{ message: `Could not look for more to protect: ${messageOf(error)}` }]),
  );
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
