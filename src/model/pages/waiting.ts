// What the review page shows of the changes that wait for review.
import type { Change } from "../checkpoint";
import type { ErrorJson } from "../errors";
import type { PendingFile, PendingHunk } from "../review";

/** On a turn's page, only that turn's part. */
export interface Waiting {
  /** That turn's id. */
  turn?: string;
  files: PendingFile[];
  /** The paths with changes that are kept and not committed. */
  kept: string[];
  /** The turn has changed more since the page compared it. Those hunks are not in `files`. */
  hasUnseen: boolean;
  /** Why this may be out of date. */
  failure: ErrorJson | null;
}

export interface ShownHunk extends Pick<PendingHunk, "id" | "kind"> {
  /** The places of its edits in the diff that the page shows. Null when it is not plainly a part of that diff. */
  edits: number[] | null;
  /** What it does, where its lines do not show that. */
  note: string | undefined;
  /** Newest first. */
  turns: { id: string; title: string; detail: string }[];
}

const byPath = new WeakMap<Waiting, Map<string, PendingFile>>();

/** A later turn may have renamed the file, and this turn's own rename may have been undone. */
export function waitingFileAt(
  waiting: Waiting | null,
  { path, from = path }: Pick<Change, "path" | "from">,
): PendingFile | undefined {
  if (!waiting) return undefined;
  let files = byPath.get(waiting);
  if (!files) {
    files = new Map(waiting.files.map((file) => [file.from ?? file.path, file]));
    for (const file of waiting.files) files.set(file.path, file);
    byPath.set(waiting, files);
  }
  return files.get(path) ?? files.get(from);
}
