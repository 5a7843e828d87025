// A write puts a new file in the place of the old one, so it never reaches the old one's other names, which may be
// outside the folder.
import { join } from "node:path";
import type { Warning } from "../../model/results";
import type { Edit } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { Engine } from "../engine";

const MAX_NAMED = 10;

export function hardLinkWarnings({ fs, folder }: Engine, edits: readonly Edit[]): Warning[] {
  const linked = new Map<string, { paths: string[]; nameCount: number }>();
  for (const { path, before } of edits) {
    const stats = before?.kind === "file" ? fs.lstat(join(folder, path)) : undefined;
    if (!stats?.isFile() || (stats.nlink ?? 1) < 2) continue;
    const key = `${stats.dev} ${stats.ino}`;
    const file = linked.get(key) ?? { paths: [], nameCount: stats.nlink ?? 1 };
    file.paths.push(path);
    linked.set(key, file);
  }
  // When all of a file's names are written, none keeps the old contents.
  const paths = [...linked.values()].flatMap((file) =>
    file.paths.length < file.nameCount ? file.paths : [],
  );
  if (paths.length === 0) return [];
  const message = `This breaks the hard link of ${nameSome(paths.sort(), MAX_NAMED)}. The other name is not written, so it keeps the contents that go from here.`;
  return [{ code: "HARD_LINK", message }];
}
