// Where a repository stands: its branch, HEAD, stash and reflog, and any operation that has stopped half way.
import { join } from "node:path";
import type { GitPosition } from "../../model/checkpoint";
import { readFileIfPresent, type FileSystem } from "../../model/file-system";
import type { GitOperation } from "../../model/git-state";
import type { Git } from "./git";
import { idsOf } from "./objects";
import { findRepository, readGitLine, type Repository } from "./repository";
import { configFilesOf } from "./settings";

export interface GitState extends GitPosition {
  busy: GitOperation | null;
}

export interface Refs extends GitPosition {
  stash: string | null;
  /** With reftable these two are refs, and not files. */
  picking: "cherry-pick" | "revert" | null;
  /** HEAD's latest moves, newest first. */
  reflog: ReflogEntry[];
}

export interface ReflogEntry {
  /** Where HEAD was afterwards. */
  id: string;
  time: string;
  message: string;
}

// Git has no command for these: its own prompt script looks for the same files. A rebase comes first, since it merges
// and picks as it goes.
const BUSY_MARKERS = [
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["BISECT_LOG", "bisect"],
] as const;

const OWN_REF_FILES = ["HEAD", "logs/HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "reftable/tables.list"];
const SHARED_REF_FILES = ["packed-refs", "refs/stash", "reftable/tables.list"];
const MAX_REFLOG_ENTRIES = 200;

/** The branch and HEAD are null outside a repository. */
export function readGitState(git: Git, folder: string): GitState {
  const { fs } = git;
  const repository = findRepository(fs, folder);
  if (!repository) return { branch: null, head: null, busy: null };
  const { gitDirectory } = repository;
  const refs = readRefs(git, repository);
  const { branch, head } = refs ?? positionWithoutGit(fs, repository);
  const marker = busyMarkerIn(fs, gitDirectory);
  const rebased = marker?.[1] === "rebase" && readGitLine(fs, join(gitDirectory, marker[0], "head-name"));
  return { branch: branch ?? branchOf(rebased || ""), head, busy: marker?.[1] ?? refs?.picking ?? null };
}

/** The file that shows an operation to have stopped half way, and that operation. */
export function busyMarkerIn(
  fs: FileSystem,
  gitDirectory: string,
): (typeof BUSY_MARKERS)[number] | undefined {
  return BUSY_MARKERS.find(([name]) => fs.lstat(join(gitDirectory, name)));
}

/** The files that `readGitState` depends on, apart from the branch's own. */
export function positionFilesOf({ gitDirectory, commonDirectory }: Repository): string[] {
  return [
    ...[...OWN_REF_FILES, ...BUSY_MARKERS.map(([name]) => name)].map((name) => join(gitDirectory, name)),
    ...SHARED_REF_FILES.map((name) => join(commonDirectory, name)),
  ];
}

/** A save without git still needs this, so that a restore can warn that it would reverse commits. Reftable gives nothing. */
function positionWithoutGit(fs: FileSystem, { gitDirectory, commonDirectory }: Repository): GitPosition {
  const idIn = (line = ""): string | null => /^[0-9a-f]{40}([0-9a-f]{24})?\b/.exec(line)?.[0] ?? null;
  const line = readGitLine(fs, join(gitDirectory, "HEAD"));
  const ref = /^ref: (refs(\/[^./][^/]*)+)$/.exec(line ?? "")?.[1];
  if (!ref) return { branch: null, head: idIn(line) };
  const packed = join(commonDirectory, "packed-refs");
  const packedLines = (): string[] =>
    (fs.stat(packed)?.isFile() && readFileIfPresent(fs, packed)?.toString().split("\n")) || [];
  const entry =
    readGitLine(fs, join(commonDirectory, ref)) ?? packedLines().find((each) => each.endsWith(` ${ref}`));
  return { branch: branchOf(ref), head: idIn(entry) };
}

/** `undefined` when git gives no answer. It starts no process while git's files stay the same. */
export function readRefs(git: Git, repository: Repository): Refs | undefined {
  const { workTree, gitDirectory, commonDirectory } = repository;
  return git.cached(`refs ${gitDirectory}`, (dependOn) => {
    for (const name of OWN_REF_FILES) dependOn(join(gitDirectory, name));
    for (const name of SHARED_REF_FILES) dependOn(join(commonDirectory, name));
    // `safe.directory` decides whether git answers at all.
    configFilesOf(git.environment, workTree, repository).forEach(dependOn);
    const ref = git.run(workTree, ["symbolic-ref", "-q", "HEAD"], { mayBeEmpty: true }).toString().trim();
    if (ref) dependOn(join(commonDirectory, ref));
    const names = ["HEAD", "refs/stash", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
    const [head = null, stash = null, picked, reverted] = idsOf(git, workTree, names, "commit");
    return {
      branch: branchOf(ref),
      head,
      stash,
      picking: picked ? "cherry-pick" : reverted ? "revert" : null,
      reflog: head ? readReflog(git, workTree) : [],
    };
  });
}

function readReflog(git: Git, workTree: string): ReflogEntry[] {
  const options = [`-n${MAX_REFLOG_ENTRIES}`, "--date=unix", "--encoding=UTF-8", "--format=%H %gd %gs"];
  const rows = git.run(workTree, ["log", "--walk-reflogs", ...options, "HEAD", "--"]).toString();
  return [...rows.matchAll(/^(\w+) (\S+) (.*)$/gm)].map(([, id = "", time = "", message = ""]) => ({
    id,
    time,
    message,
  }));
}

function branchOf(ref: string): string | null {
  return /^refs\/heads\/(.+)$/.exec(ref)?.[1] ?? null;
}
