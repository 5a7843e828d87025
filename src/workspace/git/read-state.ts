// Asks git for a repository's refs, stashes, staged changes and settings. Nothing here writes, not even the index.
import { createHash } from "node:crypto";
import { join, relative, sep } from "node:path";
import type { FileSystem } from "../../model/file-system";
import { BRANCHES, type RepositoryState, type StagedPath, type Stash } from "../../model/git-state";
import { type Git, GitFailure } from "./git";
import { isKeptSetting, withoutCredentials } from "./kept-config";
import { Plumbing } from "./plumbing";
import { positionFilesOf, readGitState, readRefs } from "./position";
import { readGitLine, type Repository } from "./repository";

type ObjectFormat = RepositoryState["objectFormat"];

/** Throws `GitFailure` if git gives no answer. */
export function readRepositoryState(git: Git, folder: string, repository: Repository): RepositoryState {
  const { workTree, gitDirectory, commonDirectory } = repository;
  const plumbing = new Plumbing(git, workTree);
  const { refs, tracking, checkedOut, stash } = listRefs(plumbing);
  const position = readRefs(git, repository);
  if (!position) throw new GitFailure("failed", "it cannot read HEAD");
  const head = { ref: position.branch === null ? null : BRANCHES + position.branch, id: position.head };
  const settings = readLocalConfig(plumbing);
  const has = (key: string, value: string): boolean =>
    settings.some((setting) => setting[0] === key && setting[1] === value);
  const objectFormat = has("extensions.objectformat", "sha256") ? "sha256" : "sha1";
  const rebased = otherGitDirectories(git.fs, repository).flatMap((directory) =>
    ["rebase-merge", "rebase-apply"].flatMap(
      (name) => readGitLine(git.fs, join(directory, name, "head-name")) ?? [],
    ),
  );
  // The patterns stay when it is turned off, and the setting may be the worktree's own.
  const isSparse =
    git.fs.lstat(join(gitDirectory, "info", "sparse-checkout")) !== undefined &&
    plumbing.lines(["config", "--type=bool", "--default=false", "core.sparseCheckout"])[0] === "true";
  return {
    workTree: relative(folder, workTree).replaceAll(sep, "/"),
    link: gitDirectory === join(workTree, ".git") ? null : { gitDirectory, commonDirectory },
    objectFormat,
    isReftable: has("extensions.refstorage", "reftable"),
    ...(isSparse && { isSparse }),
    head,
    refs,
    tracking,
    elsewhere: [...checkedOut, ...rebased].filter((ref) => ref !== head.ref && ref in refs),
    stashes: stash ? readStashes(plumbing, stash) : [],
    staged: readStaged(plumbing, head.id, objectFormat),
    busy: readGitState(git, workTree).busy,
    config: settings.filter(isKeptSetting).map(([key, value]) => [key, withoutCredentials(value)]),
  };
}

/** If none of these has changed, nor has the state. Git replaces a ref by a rename, which changes its directory. */
export function stateFilesOf(fs: FileSystem, repository: Repository): string[] {
  const { gitDirectory, commonDirectory } = repository;
  const directories = ["heads", "tags", "remotes"].map((name) => join(commonDirectory, "refs", name));
  for (const directory of directories)
    for (const path of entriesOf(fs, directory)) if (fs.lstat(path)?.isDirectory()) directories.push(path);
  return [
    ...positionFilesOf(repository),
    join(gitDirectory, "index"),
    ...["config", "shallow", "logs/refs/stash", "worktrees"].map((name) => join(commonDirectory, name)),
    ...otherGitDirectories(fs, repository).flatMap((directory) =>
      ["HEAD", "reftable/tables.list"].map((name) => join(directory, name)),
    ),
    ...directories,
  ];
}

function entriesOf(fs: FileSystem, directory: string): string[] {
  return fs.stat(directory)?.isDirectory() ? fs.readdir(directory).map((name) => join(directory, name)) : [];
}

function otherGitDirectories(fs: FileSystem, { gitDirectory, commonDirectory }: Repository): string[] {
  const all = [commonDirectory, ...entriesOf(fs, join(commonDirectory, "worktrees"))];
  return all.filter((directory) => directory !== gitDirectory);
}

export function listRefs(
  plumbing: Plumbing,
): Pick<RepositoryState, "refs" | "tracking"> & { checkedOut: string[]; stash?: string } {
  const kinds = "%(if)%(symref)%(then)symbolic%(else)%(if)%(worktreepath)%(then)checked-out%(end)%(end)";
  const places = ["refs/heads", "refs/tags", "refs/remotes", "refs/stash"];
  const found: ReturnType<typeof listRefs> = { refs: {}, tracking: {}, checkedOut: [] };
  for (const row of plumbing.lines([
    "for-each-ref",
    `--format=%(objectname) %(refname) ${kinds}`,
    ...places,
  ])) {
    const [id = "", name = "", kind] = row.split(" ");
    if (kind === "symbolic") continue;
    if (kind === "checked-out") found.checkedOut.push(name);
    if (name === "refs/stash") found.stash = id;
    else if (name.startsWith("refs/remotes/")) found.tracking[name] = id;
    else if (!name.startsWith("refs/stash/")) found.refs[name] = id;
  }
  return found;
}

function readLocalConfig(plumbing: Plumbing): RepositoryState["config"] {
  const list = plumbing.read(["config", "--local", "--list", "-z"]).toString();
  return [...list.matchAll(/([^\0\n]+)(?:\n([^\0]*))?\0/g)].map(([, key = "", value = "true"]) => [
    key,
    value,
  ]);
}

function readStashes(plumbing: Plumbing, newest: string): Stash[] {
  const log = ["log", "--walk-reflogs", "--encoding=UTF-8", "--format=%H %gs", "refs/stash", "--"];
  const listed = plumbing
    .lines(log)
    .map((row) => ({ id: row.slice(0, newest.length), message: row.slice(newest.length + 1) }))
    .reverse();
  return listed.at(-1)?.id === newest ? listed : [...listed, { id: newest, message: "" }];
}

function emptyObjectId(type: "blob" | "tree", format: ObjectFormat): string {
  return createHash(format).update(`${type} 0\0`).digest("hex");
}

/** Only what differs from HEAD, so an index that git has merely refreshed gives the same answer. */
function readStaged(plumbing: Plumbing, head: string | null, format: ObjectFormat): StagedPath[] {
  const compare = (intents: "visible" | "invisible"): Map<string, string[]> => {
    const options = ["--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none"];
    const base = head ?? emptyObjectId("tree", format);
    const rows = plumbing.read(["diff-index", ...options, `--ita-${intents}-in-index`, base, "--"]);
    return new Map(
      [...rows.toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w+)\0([^\0]*)\0/g)].map(
        ([, mode = "", id = "", status = "", path = ""]) => [path, [mode, id, status]],
      ),
    );
  };
  const changed = compare("visible");
  const rows = [...changed.values()];
  const empty = emptyObjectId("blob", format);
  // An intent to add looks like a staged empty file, until git is told to hide it.
  const added = rows.some(([, id]) => id === empty) ? compare("invisible") : changed;
  const conflicts = rows.some(([, , status]) => status === "U")
    ? readIndex(plumbing, "--unmerged")
    : undefined;
  return [...changed].map(([path, [mode, id, status]]) => {
    if (status === "U" || status === "D") return { path, entries: conflicts?.get(path) ?? [] };
    if (id === empty && added.get(path)?.[1] !== id) return { path, entries: [], isIntent: true };
    return { path, entries: [`${mode} ${id} 0`] };
  });
}

/** The entries of each path, as in `StagedPath`. */
export function readIndex(plumbing: Plumbing, which: "--unmerged" | "--stage"): Map<string, string[]> {
  const rows = plumbing.read(["ls-files", which, "-z"]).toString("latin1");
  const entries = new Map<string, string[]>();
  for (const [, entry = "", path = ""] of rows.matchAll(/([^\t]*)\t([^\0]*)\0/g))
    entries.set(path, [...(entries.get(path) ?? []), entry]);
  return entries;
}
