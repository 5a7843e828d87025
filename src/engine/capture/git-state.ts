// Records git's own state beside the folder's files. It only reads the repository, and no failure of git stops a save.
import { isDeepStrictEqual } from "node:util";
import type { Activity } from "../../model/activity";
import { hasCode, messageOf, systemCode } from "../../model/errors";
import type { RepositoryState } from "../../model/git-state";
import type { Hash } from "../../model/tree";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { readStoredGitState, type StoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectSink, type ObjectWriter } from "../../store/objects/object-writer";
import type { Budget } from "../../workspace/git/choose-objects";
import { GitFailure } from "../../workspace/git/git";
import { readRefs } from "../../workspace/git/position";
import { readRepositoryState, stateFilesOf } from "../../workspace/git/read-state";
import { findRepository, type Repository } from "../../workspace/git/repository";
import { msUntilSettled, sameStamp } from "../../workspace/rules/stamp";
import type { Engine } from "../engine";
import { readGitNote, writeGitNote, type GitNote } from "../lookup/git-note";
import { storeGitObjects } from "./git-objects";

/** Null: the folder is in no repository. Undefined: it is not known, because git gave no answer. */
export type GitStateHash = Hash | null | undefined;

const MEGABYTE = 1024 * 1024;
const RETRY_MS = 10 * 60_000;
const NOT_RECORDED = "Git's branches, stashes and unpushed commits are not protected";
const GAPS: Record<StoredGitState["gaps"][number], string> = {
  budget:
    "there is more of it than a checkpoint keeps. Branches and the newest commits are recorded. Push the rest to keep it safe",
  excluded: "it has files that .checkpointignore excludes, or that were forgotten",
};

interface Look {
  repository: Repository;
  key: string;
  budget: Budget;
  /** Only if it is about this repository and budget. */
  note: GitNote | undefined;
}

export async function captureGitState(
  engine: Engine,
  objects: ObjectWriter,
  { isThorough, activity }: { isThorough: boolean; activity: Activity },
): Promise<GitStateHash> {
  const { fs, git, store } = engine;
  const look = despiteGit(engine, () => lookAt(engine));
  if (!look) return look;
  const { repository, key, note } = look;
  if (!isThorough && despiteGit(engine, () => isCurrent(engine, note))) return note?.found?.state;
  let fresh: GitNote = { key, stamps: null };
  let live: RepositoryState | undefined;
  try {
    if (readRefs(git, repository)) {
      const startedAt = Date.now();
      const stamps = stateFilesOf(fs, repository).map((path) => [path, fs.stat(path)] as const);
      if (stamps.every(([, stamp]) => !stamp || msUntilSettled(stamp, startedAt) === 0))
        fresh.stamps = stamps.map(([path, stats]) => [
          path,
          stats ? { size: stats.size, mtimeMs: stats.mtimeMs, ctimeMs: stats.ctimeMs, ino: stats.ino } : null,
        ]);
      live = readRepositoryState(git, engine.folder, repository);
      fresh = { ...fresh, ...(await record(engine, objects, live, look, { isThorough, activity })) };
    } else {
      const why = git.mayRun
        ? "git is not installed, or cannot read the repository"
        : "the editor is in Restricted Mode";
      fresh.problem = `${NOT_RECORDED}, because ${why}.`;
    }
  } catch (error) {
    // Once git has answered, a system error is the store's. The block that it failed to write may hold files too.
    if (!isGitsProblem(error) || (live && systemCode(error))) throw error;
    fresh.problem = `${NOT_RECORDED}, because reading them failed: ${messageOf(error)}`;
    // A git that hangs would otherwise hold up every save.
    if (error instanceof GitFailure) fresh.retryAt = Date.now() + RETRY_MS;
    if (fresh.problem !== note?.problem) engine.options.onNotice(fresh.problem);
  }
  if (!isDeepStrictEqual(fresh, note)) writeGitNote(store, fresh);
  return fresh.found?.state;
}

/**
 * For a preview, which stores nothing. Only a write that includes git needs the state's objects: its plan depends on
 * which of them the safety checkpoint will hold.
 */
export async function previewGitState(
  engine: Engine,
  objects: ObjectSink,
  { needsObjects, activity }: { needsObjects: boolean; activity: Activity },
): Promise<GitStateHash> {
  const { git, folder } = engine;
  try {
    const look = lookAt(engine);
    if (!look) return null;
    if (isCurrent(engine, look.note)) return look.note?.found?.state;
    if (!readRefs(git, look.repository)) return undefined;
    const repository = readRepositoryState(git, folder, look.repository);
    if (needsObjects)
      return (await record(engine, objects, repository, look, { isThorough: false, activity })).found?.state;
    return putJson(objects, { repository, objects: [], pushed: [], gaps: [] } satisfies StoredGitState);
  } catch (error) {
    return noticeOfGit(engine, error);
  }
}

/** Whether it is worth a checkpoint. That git has stopped answering is not, nor that a folder still has no repository. */
export function isNewGitState(now: GitStateHash, saved: GitStateHash): boolean {
  return now !== undefined && now !== (saved ?? null);
}

function isGitsProblem(error: unknown): boolean {
  return error instanceof GitFailure || systemCode(error) !== undefined || hasCode(error, "RULES_UNREADABLE");
}

function despiteGit<T>(engine: Engine, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return noticeOfGit(engine, error);
  }
}

/** Any other error is thrown again. */
function noticeOfGit({ options }: Engine, error: unknown): undefined {
  if (!isGitsProblem(error)) throw error;
  options.onNotice(`Could not read git's state: ${messageOf(error)}`);
  return undefined;
}

function lookAt({ fs, folder, store }: Engine): Look | null {
  const repository = findRepository(fs, folder);
  if (!repository) return null;
  const room = readConfig(store)["retention.maxSize"] || Infinity;
  // The fixed limits keep the first save within the time that a hook has. Most of a base is the folder's own files.
  const budget = {
    changeBytes: Math.min(room / 8, 48 * MEGABYTE),
    ownBaseBytes: Math.min(room / 4, 128 * MEGABYTE),
    pushedBaseBytes: Math.min(room / 8, 48 * MEGABYTE),
  };
  const key = JSON.stringify([folder, repository.gitDirectory, budget]);
  const note = readGitNote(store);
  return { repository, key, budget, note: note?.key === key ? note : undefined };
}

/** Only the newest checkpoint's state is sure to be in the store. */
function isCurrent({ fs, store }: Engine, note: GitNote | undefined): boolean {
  if (!note?.stamps) return false;
  const { found, retryAt = 0, stamps } = note;
  if (found ? found.state !== store.history.head?.gitState : Date.now() >= retryAt) return false;
  return stamps.every(([path, stamp]) => {
    const now = fs.stat(path);
    return now && stamp ? sameStamp(now, stamp) : !now && !stamp;
  });
}

async function record(
  engine: Engine,
  objects: ObjectSink,
  live: RepositoryState,
  { budget, note }: Look,
  options: { isThorough: boolean; activity: Activity },
): Promise<Pick<GitNote, "found" | "problem">> {
  const answer = hashOf(JSON.stringify(live));
  const savedHash = engine.store.history.head?.gitState ?? undefined;
  const { found } = note ?? {};
  if (found?.answer === answer && found.state === savedHash && !options.isThorough)
    return { found, problem: note?.problem };

  const saved = savedHash ? unlessDamaged(() => readStoredGitState(objects.reader, savedHash)) : undefined;
  const { misfits, ...stored } = await storeGitObjects(engine, objects, live, {
    ...options,
    budget,
    earlier: saved?.objects ?? [],
    misfits: found?.misfits,
  });
  const state = { repository: { ...live, tracking: trackingToKeep(live, stored, saved) }, ...stored };
  const gaps = state.gaps.map((gap) => GAPS[gap]).join(", and ");
  return {
    found: { state: putJson(objects, state satisfies StoredGitState, savedHash), answer, misfits },
    ...(gaps && { problem: `Not all of git's unpushed history is protected: ${gaps}.` }),
  };
}

/** Only a ref at one of the stored commits can be put back. A fetch that moves it on is no reason for a checkpoint. */
function trackingToKeep(
  { tracking }: RepositoryState,
  { pushed }: Pick<StoredGitState, "pushed">,
  saved: StoredGitState | undefined,
): RepositoryState["tracking"] {
  const bases = new Set(pushed);
  const earlier = Object.entries(saved?.repository.tracking ?? {}).filter(([ref]) => ref in tracking);
  const kept = [...earlier, ...Object.entries(tracking)].filter(([, id]) => bases.has(id));
  return Object.fromEntries(kept.sort(([a], [b]) => Number(a > b) - Number(a < b)));
}
