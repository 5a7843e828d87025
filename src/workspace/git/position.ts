import { join } from "node:path";
import type { GitPosition } from "../../model/checkpoint";
import { type FileSystem, readFileIfPresent } from "../../model/file-system";
import { findRepository, readGitLine, type Repository } from "./repository";

export interface GitState extends GitPosition {
  busy: "rebase" | "merge" | "cherry-pick" | "revert" | "bisect" | null;
}

// A rebase comes first, since it merges and picks as it goes.
const BUSY_MARKERS = [
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["BISECT_LOG", "bisect"],
] as const;

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const MAX_SYMBOLIC_DEPTH = 5;

/** Reads git's files; never runs git. */
export function readGitState(fs: FileSystem, folder: string): GitState {
  const repository = findRepository(fs, folder);
  if (!repository) return { branch: null, head: null, busy: null };
  const busy = BUSY_MARKERS.find(([name]) => fs.lstat(join(repository.gitDirectory, name)))?.[1] ?? null;
  // With reftable, HEAD is a decoy and the refs are in a binary format.
  if (fs.lstat(join(repository.commonDirectory, "reftable"))) return { branch: null, head: null, busy };
  const { ref, head } = resolveHead(fs, repository);
  const branchRef = ref ?? refBeingRebased(fs, repository);
  return { branch: /^refs\/heads\/(.+)$/.exec(branchRef ?? "")?.[1] ?? null, head, busy };
}

function resolveHead(fs: FileSystem, repository: Repository): { ref?: string; head: string | null } {
  let ref: string | undefined;
  let value = readGitLine(fs, join(repository.gitDirectory, "HEAD"))?.trim() ?? "";
  for (let depth = 0; depth < MAX_SYMBOLIC_DEPTH; depth++) {
    const target = /^ref:\s*(refs\/.+)$/.exec(value)?.[1];
    if (!target || target.includes("..")) break;
    ref = target;
    value = readRef(fs, repository, ref)?.trim() ?? "";
  }
  return { ref, head: OBJECT_ID.test(value) ? value : null };
}

function readRef(fs: FileSystem, { commonDirectory }: Repository, ref: string): string | undefined {
  const loose = readGitLine(fs, join(commonDirectory, ref));
  if (loose !== undefined) return loose;
  const packed = readFileIfPresent(fs, join(commonDirectory, "packed-refs"));
  const end = packed?.indexOf(` ${ref}\n`) ?? -1;
  return end === -1 ? undefined : packed?.toString("latin1", packed.lastIndexOf("\n", end) + 1, end);
}

function refBeingRebased(fs: FileSystem, { gitDirectory }: Repository): string | undefined {
  return (
    readGitLine(fs, join(gitDirectory, "rebase-merge", "head-name")) ??
    readGitLine(fs, join(gitDirectory, "rebase-apply", "head-name"))
  );
}
