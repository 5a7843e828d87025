// Where a file's pending hunks are in a diff that the page shows. Each function gives, for each hunk, the places
// of its edits among the diff's, or null.
import type { FileDiff, LineEdit, TextDiff } from "../../model/diff-results";
import type { PendingHunk } from "../../model/review";

export type Places = (number[] | null)[];

/** In the diff from the reviewed file to the folder's. A hunk is missing only if the file has changed since. */
export function placesInPending(hunks: readonly PendingHunk[], diff: FileDiff): Places {
  const edits = diff.content === "text" ? diff.edits : [];
  const places = new Map(edits.map((edit, at) => [rangeOf(edit), at]));
  return hunks.map((hunk) =>
    hunk.kind === "lines"
      ? allOrNull(hunk.edits.map((edit) => places.get(rangeOf(edit))))
      : wholly(hunk, diff),
  );
}

/** In a turn's own diff, where lines have other numbers. `pending` is the diff that the hunks' edits belong to. */
export function placesInTurn(
  hunks: readonly PendingHunk[],
  diff: FileDiff,
  pending: FileDiff | undefined,
): Places {
  const isOwn = ({ turns }: PendingHunk): boolean => turns.length === 1;
  const places = new Map<LineEdit, number>();
  if (diff.content === "text" && pending?.content === "text") {
    const current = placesInPending(hunks, pending);
    const own = hunks.flatMap((hunk, at) => (isOwn(hunk) && current[at] ? hunk.edits : []));
    // Equal edits are paired in order if all of them wait. Otherwise the lines around them must tell them apart.
    for (const context of [0, 1]) {
      const shown = groupByText(diff, diff.edits, context);
      for (const [text, found] of groupByText(pending, own, context)) {
        const partners = shown.get(text);
        if (partners?.length !== found.length) continue;
        found.forEach(({ edit }, nth) => places.set(edit, places.get(edit) ?? partners[nth]?.at ?? 0));
      }
    }
  }
  return hunks.map((hunk) => {
    if (!isOwn(hunk)) return null;
    return hunk.kind === "lines" ? allOrNull(hunk.edits.map((edit) => places.get(edit))) : wholly(hunk, diff);
  });
}

function wholly({ kind }: PendingHunk, diff: FileDiff): number[] {
  return kind === "file" && diff.content === "text" ? [...diff.edits.keys()] : [];
}

function allOrNull(places: (number | undefined)[]): number[] | null {
  return places.every((place) => place !== undefined) ? places : null;
}

function rangeOf({ beforeStart, beforeCount, afterStart, afterCount }: LineEdit): string {
  return [beforeStart, beforeCount, afterStart, afterCount].join();
}

function groupByText(
  { before, after }: TextDiff,
  edits: readonly LineEdit[],
  context: number,
): Map<string, { edit: LineEdit; at: number }[]> {
  const groups: ReturnType<typeof groupByText> = new Map();
  edits.forEach((edit, at) => {
    const text = JSON.stringify([
      before?.lines.slice(edit.beforeStart, edit.beforeStart + edit.beforeCount),
      after?.lines.slice(Math.max(0, edit.afterStart - context), edit.afterStart + edit.afterCount + context),
    ]);
    if (!groups.get(text)?.push({ edit, at })) groups.set(text, [{ edit, at }]);
  });
  return groups;
}
