// The first release recorded edits inside `.hg` and its like. They are never made again, in either direction.
import type { Skipped } from "../model/checkpoint";
import { meansOtherVersionControl } from "../model/paths";
import type { Edit } from "../model/tree";

export function outsideVersionControl<T extends Pick<Edit, "path">>(edits: readonly T[]): T[] {
  return edits.filter(({ path }) => dataFolderOf(path) === undefined);
}

/** One entry for each such folder that the edits reach into, however many files that is. */
export function skippedVersionControl(edits: readonly Pick<Edit, "path">[]): Skipped[] {
  const folders = new Set(edits.flatMap(({ path }) => dataFolderOf(path) ?? []));
  const detail = "another version control system's own data is never written";
  return [...folders].map((path) => ({ path, reason: "version-control", detail }));
}

function dataFolderOf(path: string): string | undefined {
  const names = path.split("/");
  const depth = names.findIndex(meansOtherVersionControl);
  return depth === -1 ? undefined : names.slice(0, depth + 1).join("/");
}
