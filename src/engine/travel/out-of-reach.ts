// What an agent may have changed that no checkpoint holds, and that a revert therefore cannot take back.
import { listSkipped, lookUp } from "../../history/tree-walk";
import { joinPath } from "../../model/paths";
import { systemCode } from "../../model/errors";
import type { CatalogEntry } from "../../store/catalog/queries";
import { statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";
import type { Ground } from "../write/three-way";

/** A folder with more entries than this is taken to have changed. */
const MAX_ENTRIES = 20_000;

/** The paths that are not captured, and have changed or gone since `start`. Only their times can tell. */
export function changedOutOfReach(engine: Engine, { current, trees }: Ground, start: CatalogEntry): string[] {
  const since = Date.parse(start.createdAt);
  const gone = listSkipped(trees, start.tree ?? undefined).filter(
    ({ path, reason }) =>
      reason !== "pruned" && reason !== "withheld" && !lookUp(trees, current.tree.hash, path),
  );
  const changed = listSkipped(trees, current.tree.hash).filter(
    // Installing a package changes the folder itself, and there are too many files in it to look at.
    ({ path, reason }) => reason !== "worktree" && hasChanged(engine, path, since, reason !== "dependency"),
  );
  return [...gone, ...changed].map(({ path }) => path).sort();
}

function hasChanged({ fs, folder }: Engine, top: string, since: number, looksInside: boolean): boolean {
  const paths = [top];
  try {
    for (const path of paths) {
      const stats = statInFolder(fs, folder, path);
      if (!stats || stats.ctimeMs >= since || paths.length > MAX_ENTRIES) return true;
      if (looksInside && stats.isDirectory())
        for (const name of fs.readdir(`${folder}/${path}`)) paths.push(joinPath(path, name));
    }
    return false;
  } catch (error) {
    // What cannot be read may have changed.
    if (systemCode(error)) return true;
    throw error;
  }
}
