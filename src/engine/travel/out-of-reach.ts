// What an agent may have changed that no checkpoint holds, and that a revert therefore cannot take back.
import { join } from "node:path";
import { planWrite } from "../../history/plan";
import { diffTrees } from "../../history/tree-diff";
import { listSkipped, lookUp } from "../../history/tree-walk";
import { joinPath, type Scope } from "../../model/paths";
import { isContent } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { systemCode } from "../../model/errors";
import { treesOf } from "../../store/journal/records";
import { repositoryAt } from "../../workspace/git/repository";
import type { ScannedDirectory } from "../../workspace/scanned";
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
  const { full } = treesOf(start);
  const gone = planWrite(trees, current.full, full, scope).skipped.filter(({ lost }) => lost);
  const changed = [
    ...listSkipped(trees, current.full).filter(
      // Installing a package changes the folder itself, and there are too many files in it to look at.
      ({ path, reason }) =>
        scope.reaches(path) &&
        reason !== "worktree" &&
        hasChanged(engine, [join(engine.folder, path)], since, reason !== "dependency"),
    ),
    ...nestedRepositories(engine.scanner.lastScan)
      .filter((path) => scope.reaches(path) && hasChanged(engine, refsOf(engine, path), since, true))
      .map((path) => ({ path: joinPath(path, ".git") })),
  ];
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
      ? [
          `Gone since the prompt, and not captured then, so it cannot come back with the rest: ${names(gone)}.`,
        ]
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

/** The folders beneath this one that have a repository of their own, as a submodule does. */
function nestedRepositories({ children }: ScannedDirectory, directory = ""): string[] {
  return children.flatMap((child) => {
    if (child.kind === "directory") return nestedRepositories(child, joinPath(directory, child.name));
    return child.name === ".git" && directory !== "" ? [directory] : [];
  });
}

/** The files that a commit, a reset or a change of a branch writes. Merely looking at a repository writes others. */
function refsOf({ fs, folder }: Engine, directory: string): string[] {
  const { gitDirectory } = repositoryAt(fs, join(folder, directory)) ?? {};
  const names = ["HEAD", "packed-refs", "refs/heads", "refs/tags", "refs/stash", "reftable"];
  return gitDirectory ? names.map((name) => join(gitDirectory, name)).filter((path) => fs.lstat(path)) : [];
}

function hasChanged({ fs }: Engine, tops: readonly string[], since: number, looksInside: boolean): boolean {
  const paths = [...tops];
  try {
    for (const path of paths) {
      const stats = fs.lstat(path);
      if (!stats || stats.ctimeMs >= since || paths.length > MAX_ENTRIES) return true;
      if (looksInside && stats.isDirectory())
        for (const name of fs.readdir(path)) paths.push(join(path, name));
    }
    return false;
  } catch (error) {
    // What cannot be read may have changed.
    if (systemCode(error)) return true;
    throw error;
  }
}
