// Which of the agents' changes wait for review, and which have been kept. Nothing is recorded as they are made: it is
// worked out from the history when someone asks, so those who never review pay nothing for it.
import { LRUCache } from "lru-cache";
import { waitingIn } from "../../../history/review/hunks";
import { hasEffect, keptIn, selected, turnsIn } from "../../../history/review/selection";
import { isKept } from "../../../history/review/weave";
import type { Activity } from "../../../model/activity";
import { comparePaths } from "../../../model/paths";
import type { PendingFile, PendingHunk } from "../../../model/review";
import { hashOf } from "../../../store/encoding/hashing";
import type { ReviewedFile } from "../../../store/objects/reviewed-files";
import { StoredTrees } from "../../../store/objects/stored-trees";
import { openLiveFile } from "../../../workspace/live-file";
import { captureFolder } from "../../capture/capture";
import { currentGit } from "../../lookup/current-git";
import type { Engine } from "../../engine";
import { turnsOpenAt } from "../../lookup/turns";
import { FileChanged } from "../../lookup/unchanged-file";
import { commitsAmong } from "./commits";
import { recentChanges, unrecordedChanges, type Moment, type Present } from "./recent-changes";
import { reviewedFilesIn } from "./stored-weave";
import { tracksOf, versionOf } from "./tracks";
import { Weaver } from "./weaver";

const MAX_RESCANS = 3;

interface Summary {
  /** Without patches. */
  waiting: PendingFile | undefined;
  keptTurns: string[];
}

export interface FollowedFile extends Summary {
  weaver: Weaver;
}

export interface Pending {
  files: FollowedFile[];
  /** The stored weaves that have not expired. */
  reviewed: ReviewedFile[];
}

/** What the history says, without the folder's present state. An undo reads it before its write scans the folder. */
export interface Past {
  moments: Moment[];
  reviewed: Map<number, ReviewedFile[]>;
}

const summaries = new LRUCache<string, Summary>({
  maxSize: 100_000,
  sizeCalculation: ({ waiting }) => (waiting?.hunks.length ?? 0) + 1,
});
const latest = new WeakMap<Engine, { key: string; pending: Pending }>();

export async function readPast(engine: Engine, activity: Activity): Promise<Past> {
  const moments = await recentChanges(engine, activity);
  const numbers = new Map(moments.map(({ checkpoint }) => [checkpoint?.id, checkpoint?.number]));
  const reviewed: Past["reviewed"] = new Map();
  for (const stored of moments.length > 1 ? reviewedFilesIn(engine.store) : []) {
    const number = numbers.get(stored.checkpoints.at(-1));
    const file = { ...stored, checkpoints: stored.checkpoints.filter((id) => numbers.has(id)) };
    if (number !== undefined && !reviewed.get(number)?.push(file)) reviewed.set(number, [file]);
  }
  return { moments, reviewed };
}

export async function pendingIn(
  engine: Engine,
  past: Past,
  now: Present,
  activity: Activity,
): Promise<Pending> {
  const key = stateKey(engine, now.head);
  const moments = [...past.moments, await unrecordedChanges(engine, now, activity)];
  const tracks = tracksOf(moments, now, {
    reviewed: past.reviewed,
    commits: commitsAmong(engine, moments, now),
  }).sort((a, b) => comparePaths(a.path, b.path));
  const files: FollowedFile[] = [];
  for (const [done, track] of tracks.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: tracks.length });
    const weaver = new Weaver(engine, track);
    if (weaver.hasMarks) files.push({ weaver, ...summaryOf(weaver) });
  }
  const pending = { files, reviewed: [...past.reviewed.values()].flat() };
  latest.set(engine, { key, pending });
  return pending;
}

function summaryOf(weaver: Weaver): Summary {
  const { reviewed, expired, steps } = weaver.track;
  // A file whose one change was kept, and that no one has changed since, need not be read.
  const [mark, other] = reviewed?.marks ?? [];
  if (reviewed && steps.length === 0 && !expired?.length && !other && mark?.state !== "pending")
    return { waiting: undefined, keptTurns: mark?.state === "kept" ? [mark.turn] : [] };
  const key = weaver.keys.at(-1) ?? "";
  let summary = summaries.get(key);
  if (!summary) {
    const weave = weaver.weave();
    const turns = turnsIn(weave, isKept);
    const keptTurns = turns.length > 0 && hasEffect(selected(weave, keptIn(weave))) ? turns : [];
    summaries.set(key, (summary = { waiting: shown(waitingIn(weave, false)), keptTurns }));
  }
  return summary;
}

/** Without the weave's own lines. */
export function shown(file: PendingFile | undefined): PendingFile | undefined {
  return file && { ...file, hunks: file.hunks.map(shownHunk) };
}

export function shownHunk({ id, kind, patch, turns, edits }: PendingHunk): PendingHunk {
  return { id, kind, patch, turns, edits };
}

/** Of the folder as it is now. It stores nothing, and scans only if an agent has worked here lately. */
export async function pendingNow(engine: Engine, activity: Activity): Promise<Pending> {
  const { store } = engine;
  if (!store.exists || !store.history.head) return { files: [], reviewed: [] };
  for (let rescans = 0; ; rescans++) {
    try {
      return await engine.inTurn(activity, async () => {
        const past = await readPast(engine, activity);
        if (past.moments.length === 1 && turnsOpenAt(store).length === 0) return { files: [], reviewed: [] };
        const trees = new StoredTrees(store.scratch());
        const { hash: tree } = await captureFolder(engine, { trees, mayTrustEvents: true, activity });
        return pendingIn(engine, past, { trees, tree, head: currentGit(engine).head }, activity);
      });
    } catch (error) {
      // An agent may still be writing.
      if (!(error instanceof FileChanged) || rescans === MAX_RESCANS) throw error;
    }
  }
}

/** For questions about one file, which an editor asks at each keystroke. The last answer serves while that file is as it was. */
export async function pendingFor(engine: Engine, path: string, activity: Activity): Promise<Pending> {
  const known = latest.get(engine);
  if (known?.key !== stateKey(engine, currentGit(engine).head)) return pendingNow(engine, activity);
  const track = known.pending.files.find(({ weaver }) => weaver.track.path === path)?.weaver.track;
  const entry = track && versionOf(track)?.entry;
  const live = track && openLiveFile(engine.fs, engine.folder, path);
  const isSame = live?.size === entry?.size && (!live || hashOf(live.read()) === entry?.hash);
  return isSame ? known.pending : pendingNow(engine, activity);
}

function stateKey({ store }: Engine, head: string | null): string {
  return `${store.history.position.checksum} ${head}`;
}
