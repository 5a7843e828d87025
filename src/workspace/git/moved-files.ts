// What git held for the files that it may have written: in the commits that HEAD has moved between, or at all.
import { join, relative, sep } from "node:path";
import { activitySince, versionsCommitted } from "./activity";
import type { Git } from "./git";
import { blobIds, idsOf } from "./objects";
import { readGitState, readRefs } from "./position";
import { findRepository } from "./repository";

export interface MovedFile {
  /** HEAD may have moved and left the file as it was. */
  wasReset: boolean;
  /** Whether this is what the old commit had. Null is no file. */
  wasCommitted(content: Buffer | null): boolean;
  /** Whether this is what the branch that HEAD has left has, so that nothing was lost with it. */
  staysOnBranch(content: Buffer | null): boolean;
  /** The turn's own commits explain the rest of its change. */
  isOwn: boolean;
  /** Its version in a commit that was made from the folder on the way, if that differs from the old. It runs git. */
  readOwn(): Buffer | null | undefined;
  /** In the old commit and in the new. It runs git, and may throw `GitFailure`. */
  read(): [older: Buffer | null, newer: Buffer | null];
}

/**
 * `undefined` when git gives no answer, and around a merge or a rebase that has stopped, which HEAD does not describe.
 * What was committed here since `markAtPrompt` is the turn's own, so git neither brings it nor takes it away.
 */
export function filesMovedByGit(
  git: Git,
  folder: string,
  mark: string | null,
  files: readonly string[],
  markAtPrompt?: string,
): Map<string, MovedFile> | undefined {
  const repository = findRepository(git.fs, folder);
  const refs = repository && readRefs(git, repository);
  if (!refs || mark === null) return undefined;
  const { oldHead, movedTo, commits, committedBefore, idBytes, wasBusy, wasReset, hasSwitched } =
    activitySince(refs, mark);
  if (wasBusy || readGitState(git, folder).busy) return undefined;
  const moved = new Map<string, MovedFile>();
  if (!movedTo || (oldHead && movedTo.startsWith(oldHead) && !(hasSwitched && committedBefore))) return moved;

  const { workTree } = repository;
  const read = (id: string | undefined): Buffer | null =>
    id ? git.run(workTree, ["cat-file", "blob", id]) : null;
  return git.attempt(() => {
    const names = files.map((file) => relative(workTree, join(folder, file)).replaceAll(sep, "/"));
    const turn = markAtPrompt === undefined ? undefined : activitySince(refs, markAtPrompt);
    const idsIn = (commit: string): (string | undefined)[] =>
      commit
        ? idsOf(
            git,
            workTree,
            names.map((name) => `${commit}:${name}`),
            "blob",
          )
        : [];
    const [older, newer] = [idsIn(oldHead), idsIn(movedTo)];
    const atPrompt = turn?.commits.length ? idsIn(turn.oldHead) : undefined;
    const onTheWay = committedBefore ? idsIn(committedBefore) : older;
    const own = versionsCommitted(git, workTree, [...new Set([...commits, ...(turn?.commits ?? [])])]);
    for (const [at, file] of files.entries()) {
      const [before, after] = [older[at], newer[at]];
      const isOwn = (id: string | undefined): boolean => own.has(`${id ?? "gone"} ${names[at]}`);
      const isExplained =
        before === after || (atPrompt !== undefined && atPrompt[at] === after && isOwn(before));
      const wasLeft = hasSwitched && onTheWay[at] !== after;
      if (isOwn(after) || (isExplained && !wasLeft)) continue;
      const is = (content: Buffer | null, id: string | undefined): boolean =>
        content && id ? blobIds(content, idBytes).includes(id) : !content && !id;
      moved.set(file, {
        wasReset,
        wasCommitted: (content) => is(content, before),
        staysOnBranch: (content) => wasLeft && is(content, onTheWay[at]),
        isOwn: isExplained,
        readOwn: () => (onTheWay[at] === before ? undefined : read(onTheWay[at])),
        read: () => [read(before), read(after)],
      });
    }
    return moved;
  });
}

/** Of some files, those whose content git has never stored. `read` gives undefined for a file to pass over. */
export function unknownToGit<File>(
  git: Git,
  folder: string,
  files: readonly File[],
  read: (file: File) => Buffer | null | undefined,
): Set<File> {
  const repository = files.length > 0 ? findRepository(git.fs, folder) : undefined;
  const head = repository && readRefs(git, repository)?.head;
  if (!head) return new Set();
  const asked = files.flatMap((file) => {
    const content = read(file);
    return content ? blobIds(content, head.length / 2).map((id) => ({ file, id })) : [];
  });
  const found = git.attempt(() =>
    idsOf(
      git,
      repository.workTree,
      asked.map(({ id }) => id),
      "blob",
    ),
  );
  const unknown = new Set(found && asked.map(({ file }) => file));
  for (const [at, { file }] of asked.entries()) if (found?.[at]) unknown.delete(file);
  return unknown;
}
