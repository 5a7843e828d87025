import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { toCheckpointError } from "../../model/errors";
import type { HistoryRow } from "../../model/history-rows";
import { PENDING_TITLE } from "../../model/pages/review";
import type {
  PageMessage,
  ReviewAction,
  ReviewKey,
  ReviewRequest,
  ReviewResults,
  ReviewStatus,
} from "../../model/pages/review-messages";
import type { Overview } from "../../model/results";
import { describeProgress } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { replyOf } from "../ui/reply";
import { compareForPage, withWaiting } from "./page-comparison";
import { rowAt, sidesPicked } from "./picked-sides";
import type { ReviewHost } from "./review-host";
import { outOfDate, type ShownReview } from "./shown-review";
import { isLive, isPending, type Sides } from "./sides";
import { tabTitle } from "./tab-title";
import { TimelineFeed } from "./timeline-feed";

/** One folder on the page: it keeps the comparison that is shown up to date, and answers the page's messages. */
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
        return this.load(sidesPicked(this.timeline, this.shown?.review, message));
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
          const next = await withWaiting(this.client, shown, waiting, signal);
          if (signal.aborted) return;
          this.shown = next;
          this.status = { stage: "ready", review: next.review };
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

  private presentRow({ review }: ShownReview): HistoryRow | undefined {
    return review.rows.to ? rowAt(this.timeline, review, review.rows.to.id) : undefined;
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
      // An undo with a path does not ask first, so the path must name one pending file and not a folder.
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
      const shown = await compareForPage(
        this.client,
        this.host,
        { sides, path, overview },
        {
          signal,
          onProgress: (progress) => report({ stage: "loading", progress: describeProgress(progress) }),
        },
      );
      if (signal.aborted) return;
      this.shown = shown;
      this.wanted = shown.sides;
      this.lastStepSeen = shown.review.rows.to?.last.id;
      report({ stage: "ready", review: shown.review });
    } catch (error) {
      report({ stage: "failed", error: toCheckpointError(error).toJSON() });
    }
    await this.followPending();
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
    // A newer list of pending files is on its way to the page, which will then ask again.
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

/** Differs after every write to the folder and every answer to a request, and not after a save. */
function writesIn({ undo, redo, isBisecting, workflow }: Overview): string {
  return JSON.stringify([undo, redo, isBisecting, workflow.gate]);
}
