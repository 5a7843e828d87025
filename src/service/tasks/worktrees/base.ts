// The commit at which a worktree parted from this folder, and that commit's files as a checkout showed them.
import { LRUCache } from "lru-cache";
import type { Engine } from "../../../engine/engine";
import { committedState } from "../../../engine/lookup/committed-state";
import { editTree, type Replacement } from "../../../history/tree-edit";
import { lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import type { GitPosition } from "../../../model/checkpoint";
import { CheckpointError } from "../../../model/errors";
import { ancestorsOf, isSafePath } from "../../../model/paths";
import { isContent, type ContentEntry, type Hash, type SkippedEntry, type Trees } from "../../../model/tree";
import { hashOf } from "../../../store/encoding/hashing";
import type { CheckpointRecord } from "../../../store/journal/records";
import { readGitObjects, readStoredGitState } from "../../../store/objects/git-objects";
import type { Store } from "../../../store/store";
import { untouchedFiltered } from "../../../workspace/git/filtered-files";
import { GitFailure } from "../../../workspace/git/git";
import { CommitFiles, idsOf, type CommitFile } from "../../../workspace/git/objects";

const BATCH_BYTES = 16 * 1024 * 1024;
export const SUBMODULE: SkippedEntry = { kind: "skipped", reason: "version-control" };

/** By git's id, the hash of a blob's bytes. A file with that hash is unchanged, and its blob need not be read again. */
const blobHashes = new LRUCache<string, Hash>({ max: 200_000 });

/** Only git is asked about it, so it needs no store. */
export type GitFolder = Pick<Engine, "git" | "folder">;

interface Position {
  git: GitPosition;
  checkpoint?: CheckpointRecord;
}

export interface Checkout {
  commit: string | null;
  /** A submodule is skipped in it. */
  tree: Hash;
  files: ReadonlyMap<string, CommitFile>;
  /** The paths that a sparse checkout may leave out of the worktree. Those that it lacks are not in `tree` either. */
  sparse: ReadonlySet<string>;
  /** The bytes of its files that differ from the worktree's. */
  read(hash: Hash): Buffer | undefined;
}

/** Null if the two have no commit in common. */
export function baseOf(here: GitFolder, there: Engine, position: Position): string | null {
  return askingGit(() => {
    const [head] = idsOf(here.git, here.folder, ["HEAD"], "commit");
    const tips = tipsOf(here, there, position);
    if (head === undefined || tips.length === 0) return null;
    return (
      here.git
        .run(here.folder, ["merge-base", head, ...tips], { mayBeEmpty: true })
        .toString()
        .trim() || null
    );
  });
}

/** The commits that the worktree's files build on. Where git has dropped those of a deleted branch, their parents. */
function tipsOf(here: GitFolder, there: Engine, { git: { head }, checkpoint }: Position): string[] {
  if (head === null) return [];
  // What a merge that has stopped half way brought is no more its work than it will be afterwards.
  if (there.fs.stat(there.folder))
    return [head, ...idsOf(there.git, there.folder, ["MERGE_HEAD"], "commit").flatMap((id) => id ?? [])];
  const isInGit = (id: string): boolean => idsOf(here.git, here.folder, [id], "commit")[0] !== undefined;
  if (isInGit(head)) return [head];

  const { objects } = there.store;
  const lists = checkpoint?.gitState ? readStoredGitState(objects, checkpoint.gitState).objects : [];
  const stored = new Map(
    lists.flatMap((list) => readGitObjects(objects, list)).map(({ id, hash }) => [id, hash]),
  );
  const [pending, tips] = [new Set([head]), new Array<string>()];
  for (const id of pending) {
    const hash = stored.get(id);
    if (isInGit(id)) tips.push(id);
    else if (!hash) throw new GitFailure("failed", `it no longer has the commit ${id.slice(0, 7)}`);
    else {
      const [header = ""] = objects.get(hash).toString("latin1").split("\n\n", 1);
      for (const [, parent = ""] of header.matchAll(/^parent (\w+)$/gm)) pending.add(parent);
    }
  }
  return tips;
}

/**
 * A checkout may differ from the commit in modes, line endings and what filters make. Where the worktree's `tree`, or else
 * this folder's, `ours`, has such a form of a committed file, the result has that form.
 */
export async function checkoutOf(
  here: GitFolder,
  there: Engine,
  commit: string | null,
  { trees, tree, ours, ...position }: Position & { trees: Trees; tree: Hash; ours?: Hash },
  activity: Activity,
): Promise<Checkout> {
  const seen = ours ? [tree, ours] : [tree];
  const all = commit === null ? undefined : new CommitFiles(here.git, here.folder, commit, explain);
  const [keepsModes, keepsLinks] = ["core.fileMode", "core.symlinks"].map((key) => !isOff(here, key));
  const sparse = sparsePathsOf(here, there, position, all?.files);
  const entriesAt = (path: string): ReturnType<typeof lookUp>[] =>
    seen.map((root) => lookUp(trees, root, path));
  const states = new Map<string, Replacement>();
  const unread: [path: string, file: CommitFile, versions: ContentEntry[]][] = [];
  for (const [path, stored] of all?.files ?? []) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: states.size });
    if (!isSafePath(path)) continue;
    const entries = entriesAt(path);
    const [own] = entries;
    if (!own && sparse.has(path)) continue;
    for (const folder of ancestorsOf(path).filter((each) => !states.has(each))) {
      const mode = entriesAt(folder).find((each) => each?.kind === "directory")?.mode;
      states.set(folder, { kind: "directory", mode: mode ?? 0o755 });
    }
    const versions = entries.filter(isContent);
    const isAsOnDisk = stored.kind === "symlink" ? !keepsLinks : !keepsModes;
    const file = isAsOnDisk && versions[0] ? { ...stored, kind: kindOf(versions[0]) } : stored;
    if (stored.kind === "submodule") states.set(path, SUBMODULE);
    else if (own?.kind === "skipped")
      states.set(path, { kind: "file", mode: 0o644, size: 0, hash: hashOf("") });
    else if (isContent(own) && own.hash === blobHashes.get(file.id) && kindOf(own) === file.kind)
      states.set(path, own);
    else unread.push([path, file, versions]);
  }

  const differing = new Map<Hash, CommitFile>();
  const kept = new LRUCache<string, Buffer>({
    maxSize: 4 * BATCH_BYTES,
    sizeCalculation: ({ length }) => length + 1,
  });
  while (all && unread.length > 0) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: states.size });
    let room = BATCH_BYTES;
    const full = unread.findIndex(([, { size }], at) => (room -= size) < 0 && at > 0);
    const batch = unread.splice(0, full < 0 ? unread.length : full);
    const blobs = all.read(batch.map(([, file]) => file));
    for (const [path, file, versions] of batch) {
      const bytes = blobs.get(file.id) ?? Buffer.alloc(0);
      const hash = hashOf(bytes);
      blobHashes.set(file.id, hash);
      // The worktree's form comes first, or a file that it has not touched could seem changed.
      const own = committedState(file, bytes, versions.slice(0, 1));
      const state = own.hash === versions[0]?.hash ? own : committedState(file, bytes, versions);
      states.set(path, state);
      if (state.hash !== hash || hash === versions[0]?.hash) continue;
      differing.set(hash, file);
      kept.set(file.id, Buffer.from(bytes));
    }
  }
  const unmatched = new Map(
    [...(all?.files ?? [])].filter(([path]) => {
      const state = states.get(path);
      return isContent(state) && differing.has(state.hash);
    }),
  );
  for (const [at, { git, folder }] of [there, here].slice(0, seen.length).entries())
    for (const [path, size] of askingGit(() => untouchedFiltered(git, folder, unmatched))) {
      const [form, state] = [entriesAt(path)[at], states.get(path)];
      if (isContent(form) && isContent(state) && form.size === size && unmatched.delete(path))
        states.set(path, { ...state, size, hash: form.hash });
    }
  const read = (hash: Hash): Buffer | undefined => {
    const file = differing.get(hash);
    return file && (kept.get(file.id) ?? all?.read([file]).get(file.id));
  };
  return {
    commit,
    tree: editTree(trees, undefined, states).root.hash,
    files: all?.files ?? new Map(),
    sparse,
    read,
  };
}

/** `undefined` if git no longer has it. */
export function filesOfCommit(
  { git, folder }: GitFolder,
  commit: string | null,
): Checkout["files"] | undefined {
  const [id] = askingGit(() => idsOf(git, folder, commit === null ? [] : [commit], "commit"));
  return id === undefined ? undefined : new CommitFiles(git, folder, id, explain).files;
}

/** `commit`, and those that the worktree has made on top of it. */
export function commitsSince(
  here: Engine,
  there: Engine,
  commit: string | null,
  position: Position,
): Set<string> {
  return askingGit(() => {
    const tips = tipsOf(here, there, position);
    const range = [...tips, ...(commit === null ? [] : [`^${commit}`])];
    const own = tips.length > 0 ? here.git.run(here.folder, ["rev-list", ...range, "--"]).toString() : "";
    return new Set([commit, position.git.head, ...own.split("\n")].flatMap((id) => id || []));
  });
}

function kindOf({ kind, mode }: ContentEntry): CommitFile["kind"] {
  return kind === "file" && mode & 0o100 ? "executable" : kind;
}

function isOff({ git, folder }: GitFolder, key: string): boolean {
  const ask = ["config", "--type=bool", "--get", key];
  return (
    askingGit(() => git.run(folder, ask, { mayBeEmpty: true }))
      .toString()
      .trim() === "false"
  );
}

function sparsePathsOf(
  here: GitFolder,
  { fs, git, folder, store }: Engine,
  { git: { head }, checkpoint }: Position,
  base: Checkout["files"] | undefined,
): Set<string> {
  // The index went with the worktree, so any committed file that it lacked may have been left out.
  if (!fs.stat(folder))
    return new Set(wasSparse(store, checkpoint) ? (filesOfCommit(here, head) ?? base)?.keys() : []);
  const rows = askingGit(() => git.run(folder, ["ls-files", "-t", "-z"]))
    .toString()
    .split("\0");
  return new Set(rows.flatMap((row) => (row.startsWith("S ") ? row.slice(2) : [])));
}

export function wasSparse({ objects }: Store, checkpoint: CheckpointRecord | undefined): boolean {
  return (
    !!checkpoint?.gitState && readStoredGitState(objects, checkpoint.gitState).repository.isSparse === true
  );
}

function askingGit<T>(ask: () => T): T {
  try {
    return ask();
  } catch (error) {
    throw error instanceof GitFailure ? explain(error) : error;
  }
}

export function explain({ reason, message }: GitFailure): CheckpointError {
  const hints = {
    failed: "Fetch what git lacks. A worktree's files are also in its own checkpoints.",
    missing: "Install git and put it on PATH.",
    restricted: "Trust the folder in the editor.",
  };
  return new CheckpointError(
    "GIT_UNAVAILABLE",
    `Git could not say where the worktree's work begins: ${message}.`,
    hints[reason],
  );
}
