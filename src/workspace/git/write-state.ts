// Brings a repository to a recorded state, only by running git. It writes no file of the work tree. Each step can be
// repeated, and what it replaces has been saved.
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { FileSystem } from "../../model/file-system";
import { BRANCHES, FIRST_BRANCH, type RepositoryState, type Stash } from "../../model/git-state";
import { isKeptSetting } from "./kept-config";
import type { Plumbing } from "./plumbing";
import { readIndex } from "./read-state";

const REFLOG_MESSAGE = "checkpoint: put back";
/** How `ls-files -v` shows each flag of an index entry. */
export const FLAG_TAGS = { "--skip-worktree": /^[Ss]/, "--assume-unchanged": /^[a-z]/ };

/** Whether only the `.git` file has gone, and the directory that it led to is still there. */
export function canReconnect(fs: FileSystem, { link }: RepositoryState): boolean {
  return link !== null && fs.lstat(join(link.gitDirectory, "HEAD")) !== undefined;
}

export function reconnect(plumbing: Plumbing, { link }: RepositoryState): void {
  if (!link) return;
  const { gitDirectory, commonDirectory } = link;
  if (gitDirectory === commonDirectory)
    plumbing.write(["init", "--quiet", `--separate-git-dir=${gitDirectory}`]);
  else {
    const environment = { GIT_CEILING_DIRECTORIES: dirname(commonDirectory) };
    plumbing.write(["-C", commonDirectory, "worktree", "repair"], { environment });
  }
}

export function createRepository(
  plumbing: Plumbing,
  { objectFormat, isReftable, head }: RepositoryState,
): void {
  // Not as options, which an older git would refuse even for the formats that it has.
  const environment = {
    GIT_DEFAULT_HASH: objectFormat,
    GIT_DEFAULT_REF_FORMAT: isReftable ? "reftable" : "files",
  };
  // If the write stops, HEAD must not be found on some other branch that has come back, as if the user had moved it.
  const branch = `init.defaultBranch=${(head.ref ?? FIRST_BRANCH).slice(BRANCHES.length)}`;
  plumbing.write(["-c", branch, "init", "--quiet"], { environment });
}

/** Git must have the objects. A ref that is no longer as `now` has it makes this fail, and is not replaced. */
export function writeRepositoryState(
  plumbing: Plumbing,
  now: RepositoryState,
  wanted: RepositoryState,
): void {
  // A branch's settings come before it and go after it, so that a write that stops leaves no branch without them.
  writeConfig(plumbing, now.config, wanted.config);
  writeRefs(
    plumbing,
    { ...now.tracking, ...now.refs },
    { ...wanted.tracking, ...now.tracking, ...wanted.refs },
  );
  removeBranchSettings(plumbing, now.config, wanted.config);
  const { ref, id } = wanted.head;
  if (ref !== null && ref !== now.head.ref)
    plumbing.write(["symbolic-ref", "-m", REFLOG_MESSAGE, "HEAD", ref]);
  else if (ref === null && id !== null && !isDeepStrictEqual(now.head, wanted.head))
    plumbing.write(["update-ref", "--no-deref", "-m", REFLOG_MESSAGE, "HEAD", id]);
  if (now.head.id !== id || !isDeepStrictEqual(now.staged, wanted.staged)) writeIndex(plumbing, now, wanted);
  writeStashes(plumbing, now.stashes, wanted.stashes);
  // Last, since it adds the stash that the operation had made of uncommitted work.
  if (now.busy && !wanted.busy) plumbing.write([commandOf(plumbing, now.busy), "--quit"]);
}

/** `git am` keeps its state where a rebase does, and only it can end that. */
function commandOf(plumbing: Plumbing, busy: string): string {
  if (busy !== "rebase") return busy;
  const [directory = ""] = plumbing.lines(["rev-parse", "--absolute-git-dir"]);
  return plumbing.git.fs.lstat(join(directory, "rebase-apply", "applying")) ? "am" : busy;
}

function writeConfig(plumbing: Plumbing, now: RepositoryState["config"], wanted: typeof now): void {
  const valuesIn = (config: typeof now, key: string): string[] =>
    config.filter((setting) => setting[0] === key && isKeptSetting(setting)).map(([, value]) => value);
  for (const key of new Set(wanted.map(([each]) => each))) {
    const [old, values] = [valuesIn(now, key), valuesIn(wanted, key)];
    if (values.length === 0 || isDeepStrictEqual(old, values)) continue;
    if (old.length > 0) plumbing.write(["config", "--local", "--unset-all", key]);
    for (const value of values) plumbing.write(["config", "--local", "--add", key, value]);
  }
}

/** No other setting is removed: a new repository has some of its own, which stay unless the old one had others. */
function removeBranchSettings(plumbing: Plumbing, now: RepositoryState["config"], wanted: typeof now): void {
  for (const key of new Set(now.map(([each]) => each)))
    if (key.startsWith("branch.") && !wanted.some(([other]) => other === key))
      plumbing.write(["config", "--local", "--unset-all", key]);
}

function writeRefs(plumbing: Plumbing, now: Record<string, string>, wanted: Record<string, string>): void {
  const removals = Object.entries(now).flatMap(([name, id]) =>
    wanted[name] ? [] : `delete ${name} ${id}\n`,
  );
  const updates = Object.entries(wanted).flatMap(([name, id]) => {
    if (now[name] === id) return [];
    return now[name] ? `update ${name} ${id} ${now[name]}\n` : `create ${name} ${id}\n`;
  });
  // Apart, because git will not remove `a/b` and make `a` in one step.
  for (const commands of [removals, updates].filter(({ length }) => length > 0))
    plumbing.write(["update-ref", "-m", REFLOG_MESSAGE, "--stdin"], { input: commands.join("") });
}

/** Entries that are right already keep what git knows of their files. */
function writeIndex(plumbing: Plumbing, now: RepositoryState, { head, staged }: RepositoryState): void {
  const tree = head.id === null ? "" : plumbing.read(["ls-tree", "-r", "-z", head.id]).toString("latin1");
  const wanted = new Map<string, string[]>();
  for (const [, mode, id, path = ""] of tree.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g))
    wanted.set(path, [`${mode} ${id} 0`]);
  for (const { path, entries } of staged) wanted.set(path, entries);
  const present = readIndex(plumbing, "--stage");
  const wasIntent = new Set(now.staged.flatMap(({ path, isIntent }) => (isIntent ? path : [])));
  const differs = (path: string): boolean =>
    wasIntent.has(path) || wanted.get(path)?.join() !== present.get(path)?.join();
  const rows = [
    // Mode 0 removes every stage of a path.
    ...[...present].flatMap(([path, [entry = ""]]) =>
      differs(path) ? `0 ${entry.split(" ")[1]} 0\t${path}\0` : [],
    ),
    ...[...wanted].flatMap(([path, entries]) =>
      differs(path) ? entries.map((entry) => `${entry}\t${path}\0`) : [],
    ),
  ];
  const isReplaced = (path: string): boolean =>
    differs(path) && wanted.get(path)?.[0]?.endsWith(" 0") === true;
  if (rows.length > 0)
    keepingFlags(plumbing, isReplaced, () => updateIndex(plumbing, ["--index-info"], rows));

  // Git can note the intent to add only a file that is there.
  const isThere = (path: string): boolean =>
    plumbing.git.fs.lstat(join(plumbing.workTree, Buffer.from(path, "latin1").toString())) !== undefined;
  const intents = staged.flatMap(({ path, isIntent }) => (isIntent && isThere(path) ? `${path}\0` : []));
  if (intents.length === 0) return;
  const add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
  plumbing.write(["--literal-pathspecs", ...add], { input: Buffer.from(intents.join(""), "latin1") });
}

function updateIndex(plumbing: Plumbing, options: string[], rows: string[]): void {
  plumbing.write(["update-index", "-z", ...options], { input: Buffer.from(rows.join(""), "latin1") });
}

/** A new entry has no flags. Without them, a file that a sparse checkout leaves out would show as deleted. */
function keepingFlags(plumbing: Plumbing, isReplaced: (path: string) => boolean, replace: () => void): void {
  const rows = plumbing.read(["ls-files", "-v", "-z"]).toString("latin1").split("\0");
  replace();
  for (const [option, tag] of Object.entries(FLAG_TAGS)) {
    const paths = rows.flatMap((row) =>
      tag.test(row) && isReplaced(row.slice(2)) ? `${row.slice(2)}\0` : [],
    );
    if (paths.length > 0) updateIndex(plumbing, [option, "--stdin"], paths);
  }
}

/** Git can only add a stash on top. So those that must move are added again, and only then dropped from below. */
function writeStashes(plumbing: Plumbing, now: Stash[], wanted: Stash[]): void {
  if (isDeepStrictEqual(now, wanted)) return;
  const staying: number[] = [];
  for (const [at, stash] of now.entries())
    if (isDeepStrictEqual(stash, wanted[staying.length])) staying.push(at);
  const top = now.at(-1);
  // Git logs nothing for a stash that is on top already, and has no entry to drop for one that it does not list.
  const startsAnew = wanted.length === 0 || top?.message === "" || top?.id === wanted[staying.length]?.id;
  if (top && startsAnew) plumbing.write(["update-ref", "-d", "refs/stash", top.id]);
  const added = startsAnew ? wanted : wanted.slice(staying.length);
  for (const { id, message } of added)
    plumbing.write(["update-ref", "--create-reflog", ...(message ? ["-m", message] : []), "refs/stash", id]);
  for (const at of startsAnew ? [] : [...now.keys()].filter((each) => !staying.includes(each))) {
    const entry = `refs/stash@{${now.length - 1 - at + added.length}}`;
    plumbing.write(["reflog", "delete", "--updateref", "--rewrite", entry]);
  }
  // Git did not list that one, though its ref was still there.
  if (added.at(-1)?.message === "") plumbing.write(["reflog", "delete", "refs/stash@{0}"]);
}
