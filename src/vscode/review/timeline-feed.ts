import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { countOwnChanges, type Checkpoint } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import { placeOfRow, type HistoryRow } from "../../model/history-rows";
import type { Timeline, TimelinePoint, TimelineStep } from "../../model/pages/review";
import type { Reply } from "../../model/pages/review-messages";
import { clip, titleOf } from "../../model/wording";
import { nameOfBranch } from "../../model/wording/branches";
import { checkOfRow, factsOfRow, sizeOfRow, titleOfRow } from "../../model/wording/history-rows";
import type { FolderClient } from "../../service/client";

const PAGE_SIZE = 100;
const MAX_TITLE = 120;

interface Stretch extends Pick<Timeline, "thread" | "head"> {
  /** Oldest first. */
  rows: HistoryRow[];
  /** Where the next page begins. It is undefined before the first, and null after the last. */
  next?: string | null;
  hasBranches?: boolean;
}

/** The newest stretch of a folder's history, read as far back as the page has needed it. */
export class TimelineFeed {
  current: Reply<Timeline> | null = null;
  private stretch: Stretch | undefined;
  /** The ids of the steps that the page was given last. */
  private steps = new Set<string>();
  private readonly reads = pLimit(1);
  private queuedReload: Promise<void> | undefined;
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: FolderClient,
    private readonly onChange: (timeline: Reply<Timeline>) => void,
    private readonly pageSize = PAGE_SIZE,
  ) {}

  rowAt(id: string): HistoryRow | undefined {
    return this.stretch?.rows.find((row) => row.id === id);
  }

  hasStep(id: string): boolean {
    return this.steps.has(id);
  }

  /** The newest of a row's steps, oldest first. */
  async stepsOf({ id }: HistoryRow, limit: number, signal: AbortSignal): Promise<TimelineStep[]> {
    const steps = await this.client.call("steps", { row: id, all: true, limit }, { signal });
    this.steps = new Set(steps.map((step) => step.id));
    return steps.reverse().map(stepOf);
  }

  /** Reads all that is shown again, since any of it may have a new label or result. A burst makes one read. */
  reload(): Promise<void> {
    return (this.queuedReload ??= this.inTurn(async () => {
      this.queuedReload = undefined;
      const oldest = this.stretch?.rows[0];
      const { thread, head: ref } = await this.client.call("overview", {});
      const head = ref && (await this.client.call("rowOf", { ref })).id;
      const newest = await this.withOlder({ rows: [], thread, head });
      if (!oldest) return newest;
      const placeOfOldest = ({ rows }: Stretch): number => rows.findIndex(({ id }) => id === oldest.id);
      // The time ends the search when that row has been deleted.
      const stretch = await this.extend(
        newest,
        (read) => placeOfOldest(read) < 0 && (read.rows[0]?.first.createdAt ?? "") >= oldest.first.createdAt,
      );
      // Or every new row would add a page of old ones.
      const extra = Math.min(placeOfOldest(stretch), stretch.rows.length - this.pageSize);
      const kept = extra > 0 && stretch.rows[extra];
      // The switch below a row can have that row's place, and the next page would then skip it.
      if (!kept || stretch.rows[extra - 1]?.stepCount === 0) return stretch;
      return { ...stretch, rows: stretch.rows.slice(extra), next: placeOfRow(kept) };
    }));
  }

  loadOlder(): Promise<void> {
    const length = this.stretch?.rows.length ?? 0;
    return this.extendWhile(({ rows }) => rows.length <= length);
  }

  /** Goes back until these rows are on the timeline. */
  reach(ids: readonly string[]): Promise<void> {
    return this.extendWhile(({ rows }) => ids.some((id) => !rows.some((row) => row.id === id)));
  }

  stop(): void {
    this.stopping.abort();
  }

  private extendWhile(isShort: (stretch: Stretch) => boolean): Promise<void> {
    return this.inTurn(async () => this.stretch && (await this.extend(this.stretch, isShort)));
  }

  private async extend(start: Stretch, isShort: (stretch: Stretch) => boolean): Promise<Stretch> {
    let stretch = start;
    while (stretch.next !== null && isShort(stretch)) stretch = await this.withOlder(stretch);
    return stretch;
  }

  private async withOlder(stretch: Stretch): Promise<Stretch> {
    const input = { all: true, before: stretch.next ?? undefined, limit: this.pageSize };
    const { rows, next, hasBranches } = await this.client.call("rows", input, {
      signal: this.stopping.signal,
    });
    return { ...stretch, rows: [...rows.reverse(), ...stretch.rows], next, hasBranches };
  }

  private inTurn(read: () => Promise<Stretch | undefined>): Promise<void> {
    return this.reads(async () => {
      const reply = await read().then(
        (stretch) => (this.stretch = stretch) && { result: timelineOf(stretch) },
        (error: unknown) => {
          this.stretch = undefined;
          return { error: toCheckpointError(error).toJSON() };
        },
      );
      if (!reply || this.stopping.signal.aborted || isDeepStrictEqual(reply, this.current)) return;
      this.current = reply;
      this.onChange(reply);
    });
  }
}

function timelineOf({ rows, next, thread, head, hasBranches = false }: Stretch): Timeline {
  return { points: rows.map((row) => pointOf(row, hasBranches)), hasOlder: next !== null, thread, head };
}

function stepOf(checkpoint: Checkpoint): TimelineStep {
  const { id, createdAt, check } = checkpoint;
  return {
    id,
    createdAt,
    title: clip(titleOf(checkpoint), MAX_TITLE),
    size: countOwnChanges(checkpoint),
    check: check && { kind: check.kind, result: check.result },
  };
}

function pointOf(row: HistoryRow, hasBranches: boolean): TimelinePoint {
  const { id, kind, first, last, turn } = row;
  const check = checkOfRow(row);
  return {
    id,
    type: kind === "turn" || kind === "switch" ? kind : last.type,
    createdAt: first.createdAt,
    thread: first.thread,
    parent: row.parentRow,
    merged: row.mergedRow,
    title: clip(titleOfRow(row), MAX_TITLE),
    facts: factsOfRow(row),
    phase: last.workflow.phase,
    size: sizeOfRow(row),
    ...(hasBranches && kind !== "switch" && { branch: nameOfBranch(last.git) }),
    check: check && { kind: check.kind, result: check.result },
    ...(turn?.undone && { isUndone: true }),
    ...(last.graph?.isWaiting && { isWaiting: true }),
  };
}
