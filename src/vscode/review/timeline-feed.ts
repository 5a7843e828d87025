import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { totalChanges, type Checkpoint } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import type { Timeline, TimelinePoint } from "../../model/pages/review";
import type { Reply } from "../../model/pages/review-messages";
import { clip, titleOf } from "../../model/wording";
import type { FolderClient } from "../../service/client";

const PAGE_SIZE = 500;

/** The newest stretch of a folder's history, read as far back as the page has needed it. */
export class TimelineFeed {
  current: Reply<Timeline> | null = null;
  private readonly reads = pLimit(1);
  private queuedReload: Promise<void> | undefined;
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: FolderClient,
    private readonly onChange: (timeline: Reply<Timeline>) => void,
    private readonly pageSize = PAGE_SIZE,
  ) {}

  has(id: string): boolean {
    return this.points.some((point) => point.id === id);
  }

  /** Reads all that is shown again, since any of it may have a new label or result. A burst makes one read. */
  reload(): Promise<void> {
    return (this.queuedReload ??= this.inTurn(async () => {
      this.queuedReload = undefined;
      const [oldest] = this.points;
      const { thread, head } = await this.client.call("overview", {});
      const newest = await this.withOlder({ points: [], hasOlder: true, thread, head });
      if (!oldest) return newest;
      const placeOfOldest = ({ points }: Timeline): number => points.findIndex(({ id }) => id === oldest.id);
      // The time ends the search when that checkpoint has been deleted.
      const timeline = await this.extend(
        newest,
        (read) => placeOfOldest(read) < 0 && (read.points[0]?.createdAt ?? "") >= oldest.createdAt,
      );
      // Or every new checkpoint would add a page of old ones.
      const extra = Math.min(placeOfOldest(timeline), timeline.points.length - this.pageSize);
      return extra > 0 ? { ...timeline, points: timeline.points.slice(extra), hasOlder: true } : timeline;
    }));
  }

  loadOlder(): Promise<void> {
    const length = this.points.length;
    return this.extendWhile(({ points }) => points.length <= length);
  }

  /** Goes back until these checkpoints are on the timeline. */
  reach(ids: readonly string[]): Promise<void> {
    return this.extendWhile(({ points }) => ids.some((id) => !points.some((point) => point.id === id)));
  }

  stop(): void {
    this.stopping.abort();
  }

  private get timeline(): Timeline | undefined {
    return this.current && "result" in this.current ? this.current.result : undefined;
  }

  private get points(): TimelinePoint[] {
    return this.timeline?.points ?? [];
  }

  private extendWhile(isShort: (timeline: Timeline) => boolean): Promise<void> {
    return this.inTurn(async () => this.timeline && (await this.extend(this.timeline, isShort)));
  }

  private async extend(start: Timeline, isShort: (timeline: Timeline) => boolean): Promise<Timeline> {
    let timeline = start;
    while (timeline.hasOlder && isShort(timeline)) timeline = await this.withOlder(timeline);
    return timeline;
  }

  private async withOlder(timeline: Timeline): Promise<Timeline> {
    const input = { all: true, before: timeline.points[0]?.id, limit: this.pageSize + 1 };
    const found = await this.client.call("list", input, { signal: this.stopping.signal });
    const older = found.slice(0, this.pageSize).reverse().map(pointOf);
    return { ...timeline, points: [...older, ...timeline.points], hasOlder: found.length > this.pageSize };
  }

  private inTurn(read: () => Promise<Timeline | undefined>): Promise<void> {
    return this.reads(async () => {
      const next = await read().then(
        (result) => result && { result },
        (error: unknown) => ({ error: toCheckpointError(error).toJSON() }),
      );
      if (!next || this.stopping.signal.aborted || isDeepStrictEqual(next, this.current)) return;
      this.current = next;
      this.onChange(next);
    });
  }
}

function pointOf(checkpoint: Checkpoint): TimelinePoint {
  const { id, type, createdAt, thread, parent, merged, workflow, counts, check, turn } = checkpoint;
  return {
    id,
    type,
    createdAt,
    thread,
    parent,
    merged,
    title: clip(titleOf(checkpoint), 120),
    phase: workflow.phase,
    size: totalChanges(counts),
    check: check && { kind: check.kind, result: check.result },
    turn: turn && { id: turn.id, role: turn.role },
    ...(checkpoint.graph?.isWaiting && { isWaiting: true }),
  };
}
