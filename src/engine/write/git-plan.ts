// What a write would do to git, and doing it.
import { resolve } from "node:path";
import { gitDifferences, presenceChange } from "../../history/git-differences";
import { replayGitSteps, type GitStep, type ObjectFacts } from "../../history/git-replay";
import type { Skipped } from "../../model/checkpoint";
import { CheckpointError, messageOf } from "../../model/errors";
import {
  blobsOf,
  BRANCHES,
  remotesIn,
  tipsOf,
  type GitChange,
  type GitOutcome,
  type RepositoryState,
} from "../../model/git-state";
import type { Warning } from "../../model/results";
import type { Hash } from "../../model/tree";
import { readGitObjects, readStoredGitState, type StoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { GitFailure } from "../../workspace/git/git";
import { MissingObjects } from "../../workspace/git/missing-objects";
import { Plumbing } from "../../workspace/git/plumbing";
import { readRepositoryState } from "../../workspace/git/read-state";
import { repositoryAt } from "../../workspace/git/repository";
import {
  canReconnect,
  createRepository,
  reconnect,
  writeRepositoryState,
} from "../../workspace/git/write-state";
import type { GitStateHash } from "../capture/git-state";
import type { Engine } from "../engine";
import { savedIn } from "./git-saved";

/** A `GitStep` between two stored states. */
export interface StoredStep extends Omit<GitStep, "from" | "to"> {
  from: Hash | null;
  to: Hash | null;
}

export interface GitPlan<Step extends StoredStep = StoredStep> {
  outcome: GitOutcome;
  /** The steps whose files must go back with HEAD and the index. */
  followed: Step[];
  /** Set if git is to be changed. */
  write?: GitWrite;
}

/** What makes the folder a git worktree again. Each step can be repeated. */
export interface Checkout {
  /** Call it before any file is written: git adds a worktree only in an empty directory. */
  attach: () => void;
  finish: () => void;
}

interface GitWrite {
  /** Null if the repository is gone. */
  before: RepositoryState | null;
  after: StoredGitState;
  missing: MissingObjects;
}

export interface GitRequest<Step> {
  /** Git's state now. */
  now: GitStateHash;
  steps: readonly Step[];
  /** Otherwise the plan only says what differs. */
  isIncluded: boolean;
}

const SETTLED_BY: Partial<Record<Warning["code"], { kind: GitChange["kind"]; way: string }>> = {
  GIT_MOVED: { kind: "head", way: "To move it too, put git's state back with the files." },
  GIT_BUSY: { kind: "operation", way: "To end it, put git's state back with the files." },
};

/** `undefined` when there is nothing to say. Unless git is included, nothing about it can stop the write. */
export function planGit<Step extends StoredStep>(
  engine: Engine,
  objects: ObjectReader,
  { now, steps, isIncluded }: GitRequest<Step>,
): GitPlan<Step> | undefined {
  if (steps.every(({ from, to }) => from === to)) return undefined;
  if (!isIncluded) {
    const plan =
      now === undefined ? null : unlessDamaged(() => makePlan(engine, objects, now, steps, false) ?? null);
    if (plan === undefined)
      engine.options.onNotice("The record of git's state is damaged, so it is not compared.");
    return plan ?? undefined;
  }
  try {
    if (now === undefined || !engine.git.mayRun)
      throw new GitFailure(
        "failed",
        engine.git.mayRun ? "git gives no answer" : "the editor is in Restricted Mode",
      );
    const plan = makePlan(engine, objects, now, steps, true);
    // With no repository to ask, nothing has shown yet that git can be run.
    if (plan?.write?.before === null) engine.git.run("", ["version"]);
    return plan;
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new CheckpointError(
      "GIT_UNAVAILABLE",
      `Git's state cannot be put back, because it cannot be read and saved first (${error.message}).`,
      "Nothing was changed. Make git work in this folder, or restore the files alone.",
    );
  }
}

export function gitNeedsAllFiles(): CheckpointError {
  return new CheckpointError(
    "INVALID_INPUT",
    "Git's state goes back only with all of the files, which must agree with HEAD.",
    "Take back all of the files with it, or leave git as it is.",
  );
}

function makePlan<Step extends StoredStep>(
  engine: Engine,
  objects: ObjectReader,
  nowHash: Hash | null,
  stored: readonly Step[],
  isIncluded: boolean,
): GitPlan<Step> | undefined {
  const read = (hash: Hash | null): StoredGitState | null =>
    hash ? readStoredGitState(objects, hash) : null;
  const current = read(nowHash);
  const now = current?.repository ?? null;
  const targets = stored.map(({ to }) => read(to));
  const steps = stored.map((step, at) => ({
    ...step,
    from: read(step.from)?.repository ?? null,
    to: targets[at]?.repository ?? null,
  }));
  // As if every object could be had, which starts no process.
  let replayed = replayGitSteps(now, steps);
  const place = replayed.state;
  const before = now?.workTree === place?.workTree ? now : null;
  if (place === null || gitDifferences(before, place).length === 0) {
    const { left } = replayed;
    return left.length > 0 ? { outcome: { isIncluded, changes: [], left }, followed: [] } : undefined;
  }
  // Its branches are all still there, and can be compared only once git reaches them again.
  const isReconnected = !before && canReconnect(engine.fs, place);
  const changesTo = (state: RepositoryState): GitOutcome["changes"] =>
    isReconnected ? [presenceChange("link", ".git", true)] : gitDifferences(before, state);
  if (!isIncluded)
    return { outcome: { isIncluded, changes: changesTo(place), left: replayed.left }, followed: [] };

  const sources = targets.filter((target) => target !== null);
  const lists = [...new Set(sources.flatMap((source) => source.objects))];
  const pushed = [...new Set(sources.flatMap((source) => source.pushed))];
  const plumbing = before ? plumbingOf(engine, before) : undefined;
  const missing = missingObjects(plumbing, objects, { repository: place, objects: lists, pushed }, sources);
  const facts: ObjectFacts = {
    whyMissing: (id) => missing.whyMissing(id),
    isSaved:
      plumbing && current ? savedIn(plumbing, objects, current, { after: place, missing }) : () => true,
  };
  if (!isReconnected) replayed = replayGitSteps(now, steps, facts);
  const after = replayed.state ?? place;
  const { left } = replayed;
  const changes = changesTo(after);
  const isCut = !isReconnected && missing.shallowFor(newIds(before, after)).length > 0;
  const outcome: GitOutcome = { isIncluded, changes, left };
  if (isCut || left.some(({ reason }) => reason === "unfetched"))
    outcome.fetch = { remotes: remotesToFetch(after), isShallow: isCut || missing.shallowNow().length > 0 };
  if (after.workTree !== "" && before?.head.id !== after.head.id) outcome.reachesOutside = true;
  if (changes.length === 0) return { outcome, followed: [] };
  return {
    outcome,
    followed: stored.filter((_, at) => replayed.followed.some((step) => step === steps[at])),
    write: { before, after: { repository: after, objects: lists, pushed, gaps: [] }, missing },
  };
}

function plumbingOf({ git, folder }: Engine, { workTree }: RepositoryState): Plumbing {
  return new Plumbing(git, resolve(folder, workTree));
}

function idsIn(state: RepositoryState): string[] {
  return [...tipsOf(state), ...Object.values(state.tracking), ...state.staged.flatMap(blobsOf)];
}

function newIds(before: RepositoryState | null, after: RepositoryState): string[] {
  const old = new Set(before ? idsIn(before) : []);
  return [...new Set(idsIn(after))].filter((id) => !old.has(id));
}

export function missingObjects(
  plumbing: Plumbing | undefined,
  objects: ObjectReader,
  { repository, objects: lists, pushed }: Omit<StoredGitState, "gaps">,
  sources: readonly StoredGitState[],
): MissingObjects {
  // What damage has taken is named in the plan, like anything else that cannot be had.
  const all = lists.flatMap((list) => unlessDamaged(() => readGitObjects(objects, list)) ?? []);
  const byId = new Map(all.map((object) => [object.id, object]));
  const read = (id: string): Buffer | undefined => {
    const object = byId.get(id);
    return object && unlessDamaged(() => objects.get(object.hash, object.size + 1));
  };
  return new MissingObjects(
    plumbing,
    { format: repository.objectFormat, typeOf: (id) => byId.get(id)?.type, read, pushed: new Set(pushed) },
    sources.flatMap((source) => idsIn(source.repository)),
  );
}

/** The one that HEAD's branch follows comes first. */
function remotesToFetch(state: RepositoryState): string[] {
  const key = `branch.${state.head.ref?.slice(BRANCHES.length)}.remote`;
  const upstream = state.config.find((setting) => setting[0] === key)?.[1];
  return remotesIn(state).sort((a, b) => Number(b === upstream) - Number(a === upstream));
}

/** What cannot be had makes the write one that was done in part. What is left for someone's later work does not. */
export function missedInGit(git: GitOutcome | undefined): Skipped[] {
  const reasons = git?.isIncluded ? git.left.map(({ reason }) => reason) : [];
  const detail = reasons.includes("unfetched")
    ? "pushed history must be fetched first"
    : reasons.includes("unavailable") && "some of git's objects cannot be had";
  return detail ? [{ path: ".git", reason: "blocked", detail }] : [];
}

/** Without the warnings that this write sets right, and with the way to do so if it leaves git alone. */
export function inViewOfGit(git: GitOutcome | undefined, warnings: readonly Warning[]): Warning[] {
  return warnings.flatMap((warning) => {
    const settling = SETTLED_BY[warning.code];
    if (!git?.changes.some(({ kind }) => kind === settling?.kind)) return warning;
    return git.isIncluded ? [] : { ...warning, message: `${warning.message} ${settling?.way}` };
  });
}

/** Call it once the safety checkpoint is committed and the files are written. Gives the problem, if it stops short. */
export function writeGit(engine: Engine, write: GitWrite | Checkout): Skipped | undefined {
  try {
    if ("finish" in write) write.finish();
    else bringBack(engine, write);
    return undefined;
  } catch (error) {
    // The files have changed, so this is work done in part, and the write stays open.
    return {
      path: ".git",
      reason: "unwritable",
      detail: `git's state was not put back: ${messageOf(error)}`,
    };
  }
}

function bringBack(engine: Engine, { before, after: { repository: after }, missing }: GitWrite): void {
  const { fs, git, folder } = engine;
  const plumbing = plumbingOf(engine, after);
  const changedMeanwhile = new GitFailure("failed", "the repository is no longer as it was saved");
  if (!before) {
    if (repositoryAt(fs, plumbing.workTree)) throw changedMeanwhile;
    if (canReconnect(fs, after)) return reconnect(plumbing, after);
    createRepository(plumbing, after);
  }
  const repository = repositoryAt(fs, plumbing.workTree);
  if (!repository) throw changedMeanwhile;
  const now = readRepositoryState(git, folder, repository);
  // A `.git` that had only lost its HEAD comes back with refs that no checkpoint has seen.
  if (before ? gitDifferences(before, now).length > 0 : idsIn(now).length > 0) throw changedMeanwhile;
  missing.supply(plumbing, newIds(before, after));
  writeRepositoryState(plumbing, now, after);
}
