// Which changes to files were made by git. The reflog says what git has done since a mark, and a file is git's if it
// now has the content that git holds for its path, unless that content was committed from this folder meanwhile.
import { createHash } from "node:crypto";
import { join, relative, sep } from "node:path";
import { openLiveFile, statInFolder } from "../live-file";
import type { Git } from "./git";
import { blobIds, idsOf } from "./objects";
import { readGitState, readRefs, type ReflogEntry, type Refs } from "./position";
import { findRepository, type Repository } from "./repository";

/** An older lock was left by a git that died, or by one that waits for a commit message. */
const STALE_LOCK_MS = 30_000;
/** More than the default `maxFileSize`, since a file that is not hashed may be taken for an agent's work. */
const MAX_HASHED_BYTES = 128 * 1024 * 1024;
/** Reflog entries have no ids, and two within a second can be equal. A place in the log is known by this many. */
const ENTRIES_IN_DIGEST = 8;
const MAX_BRANCHES = 50;

/**
 * A token for git as of now: `head:reflog digest:stash:newest change to files:branch`. Null outside a repository, and
 * when git gives no answer. `files` are those that `gitActivitySince` will be asked about.
 */
export function markGit(git: Git, folder: string, files: readonly string[] = []): string | null {
  const repository = findRepository(git.fs, folder);
  const refs = repository && readRefs(git, repository);
  if (!refs) return null;
  const newest = Math.max(0, ...files.map((file) => statInFolder(git.fs, folder, file)?.ctimeMs ?? 0));
  return [
    refs.head?.slice(0, 12),
    digestAt(refs.reflog, 0),
    refs.stash?.slice(0, 12),
    newest,
    refs.branch,
  ].join(":");
}

/** The newest stash at a mark. Empty if there was none, and in a mark from the first release. */
export function stashOfMark(mark = ""): string {
  const [, , stash = "", newest] = mark.split(":");
  return newest === undefined ? "" : stash;
}

/**
 * Whether git made all the changes to these files since the mark, or is still at work. They are relative to the
 * folder. Name the files that have gone as well as those that are there.
 */
export function gitActivitySince(
  git: Git,
  folder: string,
  mark: string | null,
  files: readonly string[],
): "none" | "working" | "wrote-files" {
  const { fs } = git;
  const repository = findRepository(fs, folder);
  if (!repository) return "none";
  const isWorking = (): boolean =>
    ["index.lock", "HEAD.lock"].some((name) => {
      const lock = fs.lstat(join(repository.gitDirectory, name));
      return lock && Math.abs(Date.now() - lock.mtimeMs) < STALE_LOCK_MS;
    });
  if (isWorking()) return "working";
  if (git.attempt(() => gitWroteFiles(git, repository, folder, mark ?? "", files))) return "wrote-files";
  return isWorking() ? "working" : "none";
}

function gitWroteFiles(
  git: Git,
  repository: Repository,
  folder: string,
  mark: string,
  files: readonly string[],
): boolean {
  const refs = readRefs(git, repository);
  if (!refs) return false;
  const since = activitySince(refs, mark);
  const changed = files.filter(
    (file) => (statInFolder(git.fs, folder, file)?.ctimeMs ?? Infinity) > since.newestMs,
  );
  if (changed.length === 0) return since.hasMoved;
  // `git restore` and `git cherry-pick -n` are in no log, so the version on a recent branch counts as well.
  const list = [
    "for-each-ref",
    `--count=${MAX_BRANCHES}`,
    "--sort=-committerdate",
    "--format=%(objectname)",
    "refs/heads",
  ];
  const branches = git.run(repository.workTree, list).toString().match(/\w+/g) ?? [];
  return writtenByGit(git, repository, folder, since, changed, branches).length === changed.length;
}

/** Of some changed paths, those that a checkout, a pull, a rebase or the like has written since the mark. */
export function pathsBroughtByGit(
  git: Git,
  folder: string,
  mark: string | null,
  files: readonly string[],
): { paths: Set<string>; isRebase: boolean } {
  const repository = findRepository(git.fs, folder);
  const refs = repository && readRefs(git, repository);
  const since = refs && mark !== null ? activitySince(refs, mark) : undefined;
  const { busy } = readGitState(git, folder);
  const paths = new Set(
    repository && since && (since.hasMoved || busy)
      ? git.attempt(() => writtenByGit(git, repository, folder, since, files))
      : [],
  );
  return { paths, isRebase: busy === "rebase" || (paths.size > 0 && since?.hasRebased === true) };
}

interface Since {
  /** HEAD and the newest stash at the mark. Empty if there was none. */
  oldHead: string;
  oldStash: string;
  newestMs: number;
  /** The newest stash, if it is another now. */
  newStash: string;
  /** The commits that were made from the files in the folder. */
  commits: string[];
  /** Git has run a command that can rewrite files. */
  hasMoved: boolean;
  hasRebased: boolean;
  /** HEAD is on another branch. */
  hasSwitched: boolean;
  /** Where the last such command left HEAD. Commits after it were made from the folder. */
  movedTo: string | undefined;
  /** The last commit that was made from the folder before that command. */
  committedBefore: string | undefined;
  /** A reset has moved HEAD. Without `--hard` that writes no file, and the reflog does not say which it was. */
  wasReset: boolean;
  /** It has finished or given up a merge or a rebase that had stopped. */
  wasBusy: boolean;
  idBytes: number;
}

export function activitySince({ head, branch, stash, reflog }: Refs, mark: string): Since {
  // A mark from the first release has HEAD, then two sizes that mean nothing here.
  const [oldHead = "", digest, , newest, oldBranch] = mark.split(":");
  const oldStash = stashOfMark(mark);
  const isOldHead = (id: string | null | undefined): boolean =>
    oldHead ? id?.startsWith(oldHead) === true : !id;
  // If git has expired some entries, or the mark is an old one, go back to where HEAD last was the same.
  const count = [
    reflog.findIndex((_, at) => digestAt(reflog, at) === digest),
    reflog.findIndex(({ id }) => isOldHead(id)),
    reflog.length,
  ].find((at) => at !== -1);
  const entries = reflog.slice(0, count);
  const commits = entries.filter(({ message }) => message.startsWith("commit")).map(({ id }) => id);
  // A new branch leaves HEAD where it was. So does a reset that discards edits, and that one writes files.
  let hasMoved = entries.some(
    ({ id, message }, at) =>
      !message.startsWith("commit") && (id !== reflog[at + 1]?.id || /^(reset|rebase)/.test(message)),
  );
  // Without a reflog, a change of branch is taken for a checkout, and any other move for a commit.
  if (reflog.length === 0 && head && !isOldHead(head)) {
    if (oldBranch === (branch ?? "")) commits.push(head);
    else hasMoved = true;
  }
  return {
    oldHead,
    oldStash,
    newestMs: Number(newest ?? 0),
    newStash: stash && stash.slice(0, 12) !== oldStash ? stash : "",
    commits,
    idBytes: (head?.length ?? 40) / 2,
    hasMoved,
    movedTo: hasMoved
      ? (entries.find(({ id }) => !commits.includes(id))?.id ?? head ?? undefined)
      : undefined,
    committedBefore: entries
      .slice(entries.findIndex(({ id }) => !commits.includes(id)))
      .find(({ id }) => commits.includes(id))?.id,
    wasReset: entries.some(({ id, message }, at) => message.startsWith("reset") && id !== reflog[at + 1]?.id),
    wasBusy: entries.some(({ message }) =>
      /^(commit \(merge\)|[^:]*\((continue|abort|skip)\))/.test(message),
    ),
    hasSwitched: oldBranch !== undefined && oldBranch !== (branch ?? ""),
    hasRebased: entries.some(({ message }) => /^(rebase|pull[^:]*\((start|pick|finish)\))/.test(message)),
  };
}

function digestAt(reflog: readonly ReflogEntry[], position: number): string {
  const entries = JSON.stringify(reflog.slice(position, position + ENTRIES_IN_DIGEST));
  return createHash("sha256").update(entries).digest("hex").slice(0, 8);
}

/** `alsoIn` are more commits whose versions of the files count as git's. */
function writtenByGit(
  git: Git,
  { workTree, gitDirectory }: Repository,
  folder: string,
  { oldHead, oldStash, newStash, commits, idBytes }: Since,
  files: readonly string[],
  alsoIn: readonly string[] = [],
): string[] {
  const { fs } = git;
  const committed = versionsCommitted(git, workTree, commits);
  const present: { file: string; name: string; ids: string[] }[] = [];
  const gone: { file: string; name: string }[] = [];
  for (const file of files) {
    const name = relative(workTree, join(folder, file)).replaceAll(sep, "/");
    const live = openLiveFile(fs, folder, file);
    if (!live && !committed.has(`gone ${name}`)) gone.push({ file, name });
    const ids = live && live.size <= MAX_HASHED_BYTES ? blobIds(live.read(), idBytes) : [];
    if (ids.length > 0 && !ids.some((id) => committed.has(`${id} ${name}`)))
      present.push({ file, name, ids });
  }
  /** The files that any of the commits has, with the same content if they are present. */
  const heldIn = <File extends { name: string; ids?: string[] }>(
    revisions: string[],
    some: File[],
  ): Set<File> => {
    const names = some.flatMap(({ name }) => revisions.map((revision) => `${revision}:${name}`));
    const found = idsOf(git, workTree, names, "blob");
    const isHeld = ({ ids }: File, at: number): boolean =>
      found
        .slice(at * revisions.length, (at + 1) * revisions.length)
        .some((id) => id && (ids?.includes(id) ?? true));
    return new Set(some.filter(isHeld));
  };

  // A merge that has stopped leaves its result in AUTO_MERGE, and a squash leaves it in the index, which is named `:0`.
  const isSquashed = fs.lstat(join(gitDirectory, "SQUASH_MSG")) !== undefined;
  const unfinished = isSquashed ? [":0"] : readGitState(git, folder).busy ? ["AUTO_MERGE"] : [];
  const merged = unfinished.filter((name) => name === ":0" || idsOf(git, workTree, [name], "tree")[0]);
  // A stash keeps untracked files in its third parent.
  const popped = oldStash ? [oldStash, `${oldStash}^3`] : [];
  const atHead = heldIn(["HEAD"], present);
  const elsewhere = heldIn(
    [...merged, ...popped, ...alsoIn],
    present.filter((file) => !atHead.has(file)),
  );
  const wereHeld = heldIn(
    ["HEAD", ...(oldHead ? [oldHead] : []), ...(newStash ? [newStash, `${newStash}^3`] : [])],
    gone,
  );
  // A file that was first committed since the mark is not in the old HEAD.
  const committedNames = new Set([...committed].map((version) => version.slice(version.indexOf(" ") + 1)));
  for (const file of gone) if (committedNames.has(file.name)) wereHeld.add(file);
  const stillHeld = heldIn(merged.length > 0 ? merged : ["HEAD"], [...wereHeld]);
  return [...atHead, ...elsewhere, ...[...wereHeld].filter((file) => !stillHeld.has(file))].map(
    ({ file }) => file,
  );
}

/** `ID PATH` for each version that the commits introduced, and `gone PATH` for each file that they deleted. */
export function versionsCommitted(git: Git, workTree: string, commits: readonly string[]): Set<string> {
  if (commits.length === 0) return new Set();
  const args = [
    "diff-tree",
    "--stdin",
    "-r",
    "-z",
    "-c",
    "--raw",
    "--root",
    "--no-renames",
    "--no-commit-id",
  ];
  const rows = git.run(workTree, args, { input: `${commits.join("\n")}\n` }).toString();
  return new Set(
    [...rows.matchAll(/:[^\0]* (\w+) \w+\0([^\0]*)\0/g)].map(
      ([, id = "", path]) => `${/^0+$/.test(id) ? "gone" : id} ${path}`,
    ),
  );
}
