// What the review page shows, and which writes it offers for it.
import type { Change, Checkpoint, CheckpointType } from "../checkpoint";
import type { FileDiff } from "../diff-results";
import { isFolded, type HistoryRow } from "../history-rows";
import type { Comparison } from "../results";
import type { GateTitles } from "../wording/state-changes";
import { isContent } from "../tree";
import type { Check } from "../workflow";
import type { Waiting } from "./waiting";

export const PENDING_TITLE = "Changes to Review";

/** Stands for the live folder, where a checkpoint's id could be. */
export const WORKSPACE = "workspace";

/** How many of a row's steps the page asks for at a time. */
export const STEP_PAGE = 100;

/** As little of a checkpoint as draws it. */
export interface TimelineStep extends Pick<Checkpoint, "id" | "createdAt"> {
  title: string;
  /** How many paths it changed. */
  size: number;
  check: Pick<Check, "kind" | "result"> | null;
}

/** As little of a row of the history as draws it, since the page may hold thousands. Its ids are those of rows. */
export interface TimelinePoint extends TimelineStep, Pick<Checkpoint, "thread" | "parent" | "merged"> {
  type: CheckpointType | "turn" | "switch";
  /** From `factsOfRow`. */
  facts: string[];
  phase: string | null;
  /** Set once the folder has been on more than one. */
  branch?: string;
  isUndone?: true;
  /** A graph was interrupted after it. */
  isWaiting?: true;
}

export interface Timeline {
  /** The newest rows of all threads, oldest first. */
  points: TimelinePoint[];
  hasOlder: boolean;
  /** The folder's thread, and the id of the row that the folder goes on from. */
  thread: string;
  head: string | null;
}

export interface Review {
  /** New for every comparison, refreshed ones included. */
  id: number;
  folderName: string;
  comparison: Comparison;
  /** It shows what one checkpoint changed. */
  isOwnChange: boolean;
  /** It shows a turn's own changes, and no one else's. */
  isOwnTurn: boolean;
  /** It shows what waits for review, with one change for each of `waiting.files`. */
  isPending: boolean;
  /** Null unless it shows that, or a turn. */
  waiting: Waiting | null;
  /** The rows that the two sides' checkpoints are steps of. `from` is null too for an own change or turn. */
  rows: { from: HistoryRow | null; to: HistoryRow | null };
  /** The file to show first. */
  path?: string;
  /** The user's setting for the editor's own diff view. */
  sideBySide: boolean;
  /** Whether the user last left a turn's conversation unfolded. Undefined until they have chosen. */
  showsConversation?: boolean;
  gateTitles: GateTitles;
  /** The one that the folder is on, or null while there is no other. */
  thread: string | null;
}

/** `revert` takes a change back, and `restore` makes it. */
export type Direction = "revert" | "restore";

/** The folder already is its own side. */
export function directionsOf({ from, to }: Comparison): Direction[] {
  return [...(from.isFolder ? [] : ["revert" as const]), ...(to.isFolder ? [] : ["restore" as const])];
}

/** The ways in which one whole file can be written. */
export function fileDirectionsOf(comparison: Comparison, { before, after, unsaved }: Change): Direction[] {
  return directionsOf(comparison).filter((direction) => {
    // Between checkpoints a deleted file has no version to restore. Reverting is what brings it back.
    if (direction === "restore")
      return unsaved === "untitled" ? !!after : !!after || comparison.from.isFolder;
    // Only a restore brings back unsaved text, and none closes an untitled document.
    return !unsaved || (comparison.to.isFolder && (unsaved === "file" || !!before));
  });
}

/** The checkpoint that can be reverted as a whole. The first has nothing before it. */
export function revertible({ isOwnChange, comparison }: Review): Checkpoint | null {
  const { from, to, changes } = comparison;
  return isOwnChange && from.checkpoint && changes.some(({ unsaved }) => !unsaved) ? to.checkpoint : null;
}

/** The checkpoint that the page ends on, when all that it shows lies within one turn. */
export function turnShown({ isOwnChange, isOwnTurn, comparison: { from, to } }: Review): Checkpoint | null {
  if (isOwnTurn) return to.checkpoint;
  const turn = to.checkpoint?.turn;
  if (!turn || turn.role === "start") return null;
  return isOwnChange || from.checkpoint?.turn?.id === turn.id ? to.checkpoint : null;
}

/** The turn, run of saves or rebase that the page shows from its start to its end. */
export function wholeRowShown({
  isOwnTurn,
  rows: { to: row },
  comparison: { from, to },
}: Review): HistoryRow | null {
  if (!row || !isFolded(row)) return null;
  const spansIt =
    !from.isFolder && (from.checkpoint?.id ?? null) === row.before && to.checkpoint?.id === row.last.id;
  return (row.turn ? isOwnTurn : spansIt) ? row : null;
}

/** The two sides' threads, when they differ and the page shows more than one checkpoint's own change. */
export function threadsCompared({
  isOwnChange,
  isOwnTurn,
  thread,
  comparison,
}: Review): [string, string] | null {
  const [from, to] = [comparison.from, comparison.to].map((side) =>
    side.isFolder ? thread : side.checkpoint?.thread,
  );
  return !isOwnChange && !isOwnTurn && from && to && from !== to ? [from, to] : null;
}

/** False for a folder, which has no content to compare. */
export function canOpen({ before, after }: Change): boolean {
  return isContent(before) || isContent(after);
}

export function hasHunks(diff: FileDiff): boolean {
  return (
    diff.content === "text" &&
    [diff.before, diff.after].every(
      (version) => version?.kind === "file" && !version.format.encoding.startsWith("utf-16"),
    )
  );
}

export const MAX_IMAGE_BYTES = 8 * 1024 * 1024;

const IMAGE_TYPES = new Map([
  ["avif", "image/avif"],
  ["bmp", "image/bmp"],
  ["gif", "image/gif"],
  ["ico", "image/x-icon"],
  ["jpeg", "image/jpeg"],
  ["jpg", "image/jpeg"],
  ["png", "image/png"],
  ["svg", "image/svg+xml"],
  ["webp", "image/webp"],
]);

/** One side of a change, if its name says that it is an image. */
export function imageOf(
  change: Change,
  side: "before" | "after",
): { path: string; type: string; size: number } | undefined {
  const path = side === "before" ? (change.from ?? change.path) : change.path;
  const type = IMAGE_TYPES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");
  const state = change[side];
  return type && !change.unsaved && state?.kind === "file" && state.size > 0
    ? { path, type, size: state.size }
    : undefined;
}
