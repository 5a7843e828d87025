// What an agent may have changed that no checkpoint holds, and that a revert therefore cannot take back.
import { diffTrees } from "../../history/tree-diff";
import { listSkipped, lookUp } from "../../history/tree-walk";
import type { Skipped } from "../../model/checkpoint";
import { joinPath, type Scope } from "../../model/paths";
import { isContent, type Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { systemCode } from "../../model/errors";
import { treesOf } from "../../store/journal/records";
import { statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { shortIdOf } from "../lookup/present";
import type { Ground } from "../write/three-way";
import type { Selection } from "./revert-selection";

/** A folder with more entries than this is taken to have changed. */
const MAX_ENTRIES = 20_000;

/** Sentences on the paths that are not captured, and have gone or changed since `start`. Only their times can tell. */
export function describeOutOfReach(
  engine: Engine,
  { current, trees }: Ground,
  { start, checkpoints }: Selection,
  scope: Scope,
): string[] {
  if (!start) return [];
  const since = Date.parse(start.createdAt);
  const skippedIn = (root: Hash | undefined): Skipped[] =>
    listSkipped(trees, root).filter(({ path }) => scope.reaches(path));
  const { full } = treesOf(start);
  const gone = skippedIn(full).filter(
    ({ path, reason }) => reason !== "pruned" && reason !== "withheld" && !lookUp(trees, current.full, path),
  );
  const changed = skippedIn(current.full).filter(
    // Installing a package changes the folder itself, and there are too many files in it to look at.
    ({ path, reason }) => reason !== "worktree" && hasChanged(engine, path, since, reason !== "dependency"),
  );
  // No list of changes has what happened to a file while it was skipped, as one that is over a limit is.
  const during = checkpoints.flatMap(
    ({ entry, isDuring }) => (isDuring && !entry.deleted && treesOf(entry).full) || [],
  );
  const wasUnseen = (path: string): boolean =>
    during.some((root) => {
      const entry = lookUp(trees, root, path);
      return entry?.kind === "skipped" && entry.reason !== "pruned" && entry.reason !== "withheld";
    });
  const unseen = diffTrees(trees, full, current.full, scope).edits.filter(
    ({ path, before }) => isContent(before) && wasUnseen(path),
  );
  const names = (list: { path: string }[]): string => nameSome(list.map(({ path }) => path).sort(), 10);
  return [
    ...(gone.length > 0
      ? [`Gone since the prompt, and never captured, so it cannot come back: ${names(gone)}.`]
      : []),
    ...(changed.length > 0
      ? [`Not captured, so not taken back, though changed since the prompt: ${names(changed)}.`]
      : []),
    ...(unseen.length > 0
      ? [
          `Not captured for part of the time, so what changed then is not taken back: ${names(unseen)}. ` +
            `Checkpoint ${shortIdOf(engine, start.id)} has the version from before the prompt.`,
        ]
      : []),
  ];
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
