// Makes a diff's edits in a weave, whose hidden lines the diff knows nothing of.
import type { LineEdit } from "../../model/diff-results";
import { diffLines } from "../line-diff";
import type { Reading } from "./take-back";
import { isShown, type Line } from "./weave";

export const EXACTLY: Reading = { keyOf: ({ text }) => text, noticesRewrites: true };

export function editsTo(lines: readonly Line[], next: readonly Line[], { keyOf }: Reading): LineEdit[] {
  return diffLines(lines.filter(isShown).map(keyOf), next.map(keyOf)).edits;
}

/** The lines of a weave from the first that an edit deletes to the last, and the lines that it inserts. */
type Replace = (replaced: Line[], inserted: Line[]) => Line[];

/** New lines go straight after the line before them, so that they never part a removal from what took its place. */
export function edited(
  lines: readonly Line[],
  next: readonly Line[],
  edits: readonly LineEdit[],
  replace: Replace,
): Line[] {
  const result: Line[] = [];
  let [at, shown, matched] = [0, 0, 0];
  const copy = (line: Line): void => {
    const same = isShown(line) ? next[matched++] : undefined;
    result.push(same ? { ...line, text: same.text, source: same.source, ending: undefined } : line);
    if (same) shown++;
  };
  for (const { beforeStart, beforeCount, afterStart, afterCount } of edits) {
    for (let line = lines[at]; line; line = lines[++at]) {
      if (shown === beforeStart && (beforeCount === 0 || isShown(line))) break;
      copy(line);
    }
    const start = at;
    for (let line = lines[at]; line && shown < beforeStart + beforeCount; line = lines[++at])
      if (isShown(line)) shown++;
    matched = afterStart + afterCount;
    for (const line of replace(lines.slice(start, at), next.slice(afterStart, matched))) result.push(line);
  }
  lines.slice(at).forEach(copy);
  return result;
}
