// A filter, such as git-crypt's, makes a file's bytes differ from its blob's. We run none, so only the index can say that
// such a file is still as git checked it out.
import { join } from "node:path";
import type { Git } from "./git";

const CONVERSIONS = ["filter", "ident", "working-tree-encoding"];
const INDEX_ROW = /\d+ (\w+) 0\t([^\0]+)\0[^]*?mtime: (\d+):(\d+)[^]*?size: (\d+)/g;

/** Of these files, the filtered ones that the folder has as checkouts of the same blob, each with its size on disk. */
export function untouchedFiltered(
  git: Git,
  folder: string,
  files: ReadonlyMap<string, { id: string }>,
): Map<string, number> {
  const untouched = new Map<string, number>();
  if (files.size === 0 || !git.fs.stat(folder)) return untouched;
  const input = [...files.keys()].map((path) => `${path}\0`).join("");
  const attributes = git.run(folder, ["check-attr", "--stdin", "-z", ...CONVERSIONS], { input }).toString();
  const filtered = new Set(
    [...attributes.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)].flatMap(([, path, value]) =>
      value === "unspecified" || value === "unset" ? [] : path,
    ),
  );
  const index = filtered.size > 0 ? git.run(folder, ["ls-files", "--stage", "--debug", "-z"]).toString() : "";
  for (const [, id, path = "", seconds, nanoseconds, size] of index.matchAll(INDEX_ROW)) {
    const stats =
      filtered.has(path) && files.get(path)?.id === id ? git.fs.lstat(join(folder, path)) : undefined;
    // On a disk that keeps whole seconds, an edit just after the checkout would not show.
    if (stats?.size !== Number(size) || Number(nanoseconds) === 0) continue;
    const writtenAt = Number(seconds) * 1000 + Number(nanoseconds) / 1e6;
    if (Math.abs(stats.mtimeMs - writtenAt) < 0.01) untouched.set(path, stats.size);
  }
  return untouched;
}
