// Tells a staged draft of some committed lines from a staged change that came after them.
import type { LineEdit } from "../../model/diff-results";
import { diffLines, isBinary, splitLines } from "../line-diff";

export interface FileVersions {
  /** Before the commit. A new file has none. */
  old: Buffer | undefined;
  committed: Buffer;
  staged: Buffer;
  inFolder: Buffer;
}

/**
 * `staged`, without its other versions of lines that the commit changed and that the folder still has as committed.
 * `undefined` if the file is not text.
 */
export function withoutStaleLines({ old, ...versions }: FileVersions): Buffer | undefined {
  const all = [old ?? Buffer.alloc(0), versions.committed, versions.staged, versions.inFolder];
  if (all.some(isBinary)) return undefined;
  // latin1 maps bytes to characters one to one, so any encoding comes through unchanged.
  const [before = [], committed = [], staged = [], inFolder = []] = all.map((bytes) =>
    splitLines(bytes.toString("latin1")),
  );
  // Git may store other line endings than the folder has.
  const withLf = (lines: string[]): string[] => lines.map((line) => line.replace(/\r\n$/, "\n"));
  // The `before` side of every diff here is `committed`.
  const byCommit = diffLines(committed, before).edits;
  const sinceCommit = diffLines(withLf(committed), withLf(inFolder)).edits;
  const endOf = (edit: LineEdit): number => edit.beforeStart + edit.beforeCount;
  const isStale = (edit: LineEdit): boolean =>
    (!old || byCommit.some((each) => each.beforeStart < endOf(edit) && edit.beforeStart < endOf(each))) &&
    !sinceCommit.some((each) => each.beforeStart <= endOf(edit) && edit.beforeStart <= endOf(each));

  const pieces: string[][] = [];
  let done = 0;
  for (const edit of diffLines(committed, staged).edits.filter(isStale)) {
    pieces.push(staged.slice(done, edit.afterStart), committed.slice(edit.beforeStart, endOf(edit)));
    done = edit.afterStart + edit.afterCount;
  }
  return Buffer.from([...pieces, staged.slice(done)].flat().join(""), "latin1");
}
