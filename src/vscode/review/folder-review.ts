import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Change } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import type { HistoryRow } from "../../model/history-rows";
import type { Side } from "../../model/operations";
import type { ComparedSide, Comparison, Overview } from "../../model/results";
import {
  PENDING_TITLE,
  threadsCompared,
  wholeRowShown,
  WORKSPACE,
  type Review,
} from "../../model/pages/review";
import type {
  HostMessage,
  PageMessage,
  ReviewAction,
  ReviewKey,
  ReviewRequest,
  ReviewResults,
  ReviewStatus,
} from "../../model/pages/review-messages";
import { clip, describeProgress, titleOf } from "../../model/wording";
import { titleOfRow } from "../../model/wording/history-rows";
import type { FolderClient } from "../../service/client";
import type { Arguments } from "../commands/arguments";
import { plainText } from "../ui/plain-text";
import { replyOf } from "../ui/reply";
import { outOfDate, ShownReview, type PageWrite } from "./shown-review";
import { sidesOfCheckpoint, sidesOfRow, type Sides } from "./sides";
import { TimelineFeed } from "./timeline-feed";
import { alignedWith, hasOnlyShrunk, WaitingFeed, type PendingSource } from "./waiting-feed";

export interface ReviewHost {
  post(message: HostMessage): void;
  setTitle(title: string): void;
  prefersSideBySide(): boolean;
  showsConversation(): boolean | undefined;
  rememberConversation(isShown: boolean): Promise<void>;
  openTranscript(ref: string): Promise<unknown>;
  openFile(from: Side, to: Side, change: Change): Promise<void>;
  write(write: PageWrite): Promise<unknown>;
  pending: PendingSource;
  /** Runs one of the review's commands on the folder. It reports its own failure, and a keep or an undo gives true. */
  run(
    command: "keepPending" | "undoPending" | "openPending" | "commitKept" | "compareWithPrevious",
    given: Arguments,
  ): Promise<unknown>;
}

const MAX_TAB_LABEL = 40;

let lastReviewId = 0;

/** One folder on the page: it has the engine compare the chosen sides, and answers the page's messages. */
export class FolderReview {
  readonly timeline: TimelineFeed;
  private status: ReviewStatus = { stage: "loading" };
  private wanted: Sides | undefined;
  /** It stays on the page, and keeps answering, until the next is ready. */
  private shown: ShownReview | undefined;
  private loading = new AbortController();
  private readonly requests = new Map<number, AbortController>();
  private isWriting = false;
  private writesSeen = "";
  /** The last checkpoint of the shown row, as far as the page has been told. */
  private lastStepSeen: string | undefined;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly client: FolderClient,
    private readonly host: ReviewHost,
  ) {
    this.timeline = new TimelineFeed(client, (timeline) => host.post({ type: "timeline", timeline }));
  }

  /** Shows a comparison that a command chose. */
  async open(sides: Sides, path?: string): Promise<void> {
    this.host.post({ type: "opened" });
    this.host.post({ type: "timeline", timeline: this.timeline.current });
    await this.load(sides, path);
    if (isPending(sides)) return;
    await this.timeline.reload();
    const { from, to } = this.shown?.review.rows ?? {};
    await this.timeline.reach([from, to].flatMap((row) => row?.id ?? []));
  }

  async handle(message: PageMessage): Promise<void> {
    switch (message.type) {
      case "ready":
        this.host.post({ type: "timeline", timeline: this.timeline.current });
        return this.host.post({ type: "status", status: this.status });
      case "refresh":
        return this.refresh();
      case "loadOlder":
        return this.timeline.loadOlder();
      case "reloadTimeline":
        return this.timeline.reload();
      case "compare":
        return this.load(this.sidesAt(message.from, message.to));
      case "open": {
        const shown = this.shownAs(message.review);
        return this.host.openFile(shown.sides.from, shown.sides.to, shown.change(message.index));
      }
      case "openTranscript":
        return void (await this.host.openTranscript(this.shownAs(message.review).turnRef));
      case "showConversation":
        return this.host.rememberConversation(message.isShown);
      case "write":
        return this.write(this.shownAs(message.review), message.action);
      case "settle":
        return this.settle(message);
      case "openPending":
        return void (await this.host.run("openPending", { path: message.path, hunks: message.hunks }));
      case "openTurn":
        return void (await this.host.run("compareWithPrevious", { turn: message.turn }));
      case "commit":
        return void (await this.host.run("commitKept", {}));
      case "request":
        return this.reply(message.id, message.review, message.request);
      case "cancel":
        return this.requests.get(message.id)?.abort();
    }
  }

  /** Reads the history again. A comparison with the folder also follows any write, wherever that was asked for. */
  async follow(): Promise<void> {
    if (this.wanted && isPending(this.wanted)) return;
    await this.timeline.reload();
    this.followTurn();
    const { wanted } = this;
    if (!wanted || !isLive(wanted) || this.status.stage !== "ready") return;
    const writes = writesIn(await this.client.call("overview", {}));
    const isIdle = this.wanted === wanted && !this.isWriting && !this.loading.signal.aborted;
    if (isIdle && writes !== this.writesSeen) await this.load(wanted);
  }

  /** Tells the page what waits now. It shows no progress, so that the reader can go on reading. */
  followPending(): Promise<void> {
    return this.inTurn(async () => {
      const { shown, status } = this;
      const { signal } = this.loading;
      const before = shown?.review.waiting;
      if (!shown?.feed || !before || status.stage !== "ready" || signal.aborted) return;
      let waiting = shown.feed.partOf(this.host.pending.review());
      if (isDeepStrictEqual(waiting, before)) return;
      if (shown.review.isPending) {
        try {
          const comparison = hasOnlyShrunk(before.files, waiting.files)
            ? shown.review.comparison
            : await this.client.call("compare", shown.sides, { signal });
          if (signal.aborted) return;
          const review = {
            ...shown.review,
            id: ++lastReviewId,
            comparison: alignedWith(waiting.files, comparison),
            path: undefined,
            waiting,
          };
          this.shown = new ShownReview(this.client, shown.sides, review, shown.feed);
          this.status = { stage: "ready", review };
          return this.host.post({ type: "status", status: this.status });
        } catch (error) {
          if (signal.aborted) return;
          waiting = { ...before, failure: toCheckpointError(error).toJSON() };
        }
      }
      shown.review = { ...shown.review, waiting };
      this.status = { stage: "ready", review: shown.review };
      this.host.post({ type: "waiting", waiting });
    });
  }

  press(key: ReviewKey): void {
    this.host.post({ type: "key", key });
  }

  /** Cancels what the engine is doing for the page. Nothing more is posted for that work. */
  stop(): void {
    this.loading.abort();
    this.timeline.stop();
    for (const request of this.requests.values()) request.abort();
  }

  /** The conversation follows a turn that is at work. Its changes wait for Refresh, since they may be under review. */
  private followTurn(): void {
    const last = this.shown?.review.isOwnTurn ? this.presentRow(this.shown)?.last.id : undefined;
    if (last === undefined || last === this.lastStepSeen) return;
    this.lastStepSeen = last;
    this.host.post({ type: "turnWentOn" });
  }

  private presentRow({ review: { rows } }: ShownReview): HistoryRow | undefined {
    return rows.to ? this.rowAt(rows.to.id) : undefined;
  }

  private async refresh(): Promise<void> {
    if (this.wanted?.to.kind === "afterTurn") await this.host.pending.refresh();
    if (this.wanted) await this.load(this.wanted);
  }

  private async settle({
    verdict,
    hunks,
    path,
    turn,
  }: Extract<PageMessage, { type: "settle" }>): Promise<void> {
    let isDone = false;
    try {
      // A path spares an undo its question, which only one file may.
      const isFile = this.shown?.review.waiting?.files.some((file) => file.path === path);
      isDone =
        (await this.host.run(`${verdict}Pending`, { hunks, turn, path: isFile ? path : undefined })) === true;
      await this.followPending();
    } finally {
      if (!this.loading.signal.aborted) this.host.post({ type: "settled", isDone });
    }
  }

  private async load(sides: Sides, path?: string): Promise<void> {
    this.loading.abort();
    const { signal } = (this.loading = new AbortController());
    const report = (status: ReviewStatus): void => {
      if (signal.aborted) return;
      this.status = status;
      this.host.post({ type: "status", status });
      if (status.stage === "ready") this.host.setTitle(tabTitle(status.review));
      if (status.stage === "failed") this.host.setTitle(isPending(sides) ? PENDING_TITLE : "Changes");
    };
    this.wanted = sides;
    report({ stage: "loading" });
    try {
      const overview = await this.client.call("overview", {}, { signal });
      this.writesSeen = writesIn(overview);
      if (isPending(sides)) await this.host.pending.refresh();
      const pending = this.host.pending.review();
      const comparison = await this.client.call(
        "compare",
        isPending(sides) ? sides : { ...sides, ignored: true, withUnsaved: "all" },
        {
          signal,
          onProgress: (progress) => report({ stage: "loading", progress: describeProgress(progress) }),
        },
      );
      const { from, to } = sides;
      const isOwnChange = from.kind === "parent" && to.kind === "checkpoint" && from.ref === to.ref;
      const isOwnTurn = from.kind === "beforeTurn" && to.kind === "afterTurn";
      const rowOf = async ({ checkpoint }: ComparedSide): Promise<HistoryRow | null> =>
        checkpoint && this.client.call("rowOf", { ref: checkpoint.id }, { signal });
      const rows = {
        from: isOwnChange || isOwnTurn ? null : await rowOf(comparison.from),
        to: await rowOf(comparison.to),
      };
      if (signal.aborted) return;
      const turn = isOwnTurn ? rows.to?.turn : undefined;
      const feed = turn || isPending(sides) ? new WaitingFeed(this.host.pending, pending, turn) : undefined;
      const review = {
        id: ++lastReviewId,
        folderName: basename(this.client.folder),
        comparison: isPending(sides) ? alignedWith(pending.files, comparison) : comparison,
        isPending: isPending(sides),
        waiting: feed?.partOf(pending) ?? null,
        isOwnChange,
        isOwnTurn,
        rows,
        path,
        sideBySide: this.host.prefersSideBySide(),
        showsConversation: this.host.showsConversation(),
        thread: overview.threadCount > 1 ? overview.thread : null,
        gateTitles: Object.fromEntries(overview.gates.map(({ id, text }) => [id, text])),
      };
      this.wanted = pinned(sides, comparison);
      this.lastStepSeen = rows.to?.last.id;
      this.shown = new ShownReview(this.client, this.wanted, review, feed);
      report({ stage: "ready", review });
    } catch (error) {
      report({ stage: "failed", error: toCheckpointError(error).toJSON() });
    }
    await this.followPending();
  }

  /** Without `from`, what the point or the step `to` itself changed. A point is compared by its last step. */
  private sidesAt(from: string | undefined, to: string): Sides {
    if (from === undefined) {
      const row = this.rowAt(to);
      return row ? sidesOfRow(row) : sidesOfCheckpoint(this.givenStep(to));
    }
    const [older, newer] = [from, to].map((id) => this.rowAt(id)?.last);
    const sideAt = (id: string): Side =>
      id === WORKSPACE
        ? { kind: "folder" }
        : { kind: "checkpoint", ref: this.rowAt(id)?.last.id ?? this.givenStep(id) };
    // Points stand in the order in which they began, and of two that overlap the later may end first.
    const isSwapped = older && newer && older.thread === newer.thread && older.createdAt > newer.createdAt;
    return isSwapped ? { from: sideAt(to), to: sideAt(from) } : { from: sideAt(from), to: sideAt(to) };
  }

  private rowAt(id: string): HistoryRow | undefined {
    const { from, to } = this.shown?.review.rows ?? {};
    return this.timeline.rowAt(id) ?? [from, to].find((row) => row?.id === id) ?? undefined;
  }

  private givenStep(id: string): string {
    const { from, to } = this.shown?.review.comparison ?? {};
    if (this.timeline.hasStep(id) || [from, to].some((side) => side?.checkpoint?.id === id)) return id;
    throw outOfDate();
  }

  private shownAs(review: number): ShownReview {
    if (this.shown?.review.id !== review) throw outOfDate();
    return this.shown;
  }

  private async write(shown: ShownReview, action: ReviewAction): Promise<void> {
    // A double click must not ask twice.
    if (this.isWriting) return;
    const write = shown.writeFor(action);
    const { sides } = shown;
    let isStale = isLive(sides);
    this.isWriting = true;
    try {
      await this.host.write(write);
    } catch (error) {
      isStale &&= toCheckpointError(error).code !== "CANCELLED";
      throw error;
    } finally {
      this.isWriting = false;
      if (isStale && this.wanted === sides && !this.loading.signal.aborted) await this.load(sides);
    }
  }

  private async reply(id: number, review: number, request: ReviewRequest): Promise<void> {
    // It crossed a newer list of what waits, and the page asks again when it has that.
    if (this.shown?.review.isPending && review < this.shown.review.id) return;
    const controller = new AbortController();
    this.requests.set(id, controller);
    const answer = async (): Promise<ReviewResults[keyof ReviewResults]> => {
      const shown = this.shownAs(review);
      if (request.kind === "conversation") {
        const isWorking = this.presentRow(shown)?.turn?.isWorking === true;
        const { signal } = controller;
        return {
          conversation: await this.client.call("conversation", { ref: shown.turnRef }, { signal }),
          isWorking,
        };
      }
      if (request.kind !== "steps") return shown.answer(request, controller.signal);
      if (!shown.review.rows.to) throw outOfDate();
      return this.timeline.stepsOf(shown.review.rows.to, request.limit, controller.signal);
    };
    const reply = await replyOf(answer());
    this.requests.delete(id);
    if (!controller.signal.aborted) this.host.post({ type: "reply", id, reply });
  }
}

function isPending({ from }: Sides): boolean {
  return from.kind === "reviewed";
}

function isLive({ from, to }: Sides): boolean {
  return from.kind === "folder" || to.kind === "folder";
}

/** Differs after every write to the folder and every answer to a request, and not after a save. */
function writesIn({ undo, redo, isBisecting, workflow }: Overview): string {
  return JSON.stringify([undo, redo, isBisecting, workflow.gate]);
}

/** A ref such as `latest` moves with every save, and the files must belong to the list on the page. */
function pinned({ from, to }: Sides, comparison: Comparison): Sides {
  const ids = new Map<string, string>();
  const note = (side: Side, { checkpoint }: ComparedSide): void => {
    if ((side.kind === "checkpoint" || side.kind === "afterTurn") && checkpoint)
      ids.set(side.ref, checkpoint.id);
  };
  note(from, comparison.from);
  note(to, comparison.to);
  const pin = (side: Side): Side => ("ref" in side ? { ...side, ref: ids.get(side.ref) ?? side.ref } : side);
  return { from: pin(from), to: pin(to) };
}

function tabTitle(review: Review): string {
  if (review.isPending) return PENDING_TITLE;
  const { from, to } = review.comparison;
  const threads = threadsCompared(review);
  if (threads) return threads.map((name) => plainText(clip(name, MAX_TAB_LABEL))).join(" ↔ ");
  const checkpoint = to.checkpoint ?? from.checkpoint;
  if (!checkpoint) return "Changes";
  const row = wholeRowShown(review);
  const label = plainText(clip(row ? titleOfRow(row) : titleOf(checkpoint), MAX_TAB_LABEL));
  return from.isFolder || to.isFolder ? `${label} ↔ Workspace` : `Changes: ${label}`;
}
