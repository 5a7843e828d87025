import { basename } from "node:path";
import type { Change } from "../../model/checkpoint";
import { toCheckpointError } from "../../model/errors";
import type { Side } from "../../model/operations";
import type { ComparedSide, Comparison, Overview } from "../../model/results";
import { threadsCompared, WORKSPACE, type Review } from "../../model/pages/review";
import type {
  HostMessage,
  PageMessage,
  ReviewAction,
  ReviewRequest,
  ReviewStatus,
} from "../../model/pages/review-messages";
import { clip, describeProgress, titleOf } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { plainText } from "../ui/plain-text";
import { replyOf } from "../ui/reply";
import { outOfDate, ShownReview, type PageWrite, type Sides } from "./shown-review";
import { TimelineFeed } from "./timeline-feed";

export interface ReviewHost {
  post(message: HostMessage): void;
  setTitle(title: string): void;
  prefersSideBySide(): boolean;
  openFile(from: Side, to: Side, change: Change): Promise<void>;
  write(write: PageWrite): Promise<unknown>;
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
    await this.timeline.reload();
    await this.timeline.reach(this.idsShown);
  }

  async handle(message: PageMessage): Promise<void> {
    switch (message.type) {
      case "ready":
        this.host.post({ type: "timeline", timeline: this.timeline.current });
        return this.host.post({ type: "status", status: this.status });
      case "refresh":
        return this.wanted && this.load(this.wanted);
      case "loadOlder":
        return this.timeline.loadOlder();
      case "reloadTimeline":
        return this.timeline.reload();
      case "compare":
        return this.load({
          from: message.from === undefined ? this.sideAt(message.to, "parent") : this.sideAt(message.from),
          to: this.sideAt(message.to),
        });
      case "open": {
        const shown = this.shownAs(message.review);
        return this.host.openFile(shown.sides.from, shown.sides.to, shown.change(message.index));
      }
      case "write":
        return this.write(this.shownAs(message.review), message.action);
      case "request":
        return this.reply(message.id, message.review, message.request);
      case "cancel":
        return this.requests.get(message.id)?.abort();
    }
  }

  /** Reads the history again. A comparison with the folder also follows any write, wherever that was asked for. */
  async follow(): Promise<void> {
    await this.timeline.reload();
    const { wanted } = this;
    if (!wanted || !isLive(wanted) || this.status.stage !== "ready") return;
    const writes = writesIn(await this.client.call("overview", {}));
    const isIdle = this.wanted === wanted && !this.isWriting && !this.loading.signal.aborted;
    if (isIdle && writes !== this.writesSeen) await this.load(wanted);
  }

  /** Cancels what the engine is doing for the page. Nothing more is posted for that work. */
  stop(): void {
    this.loading.abort();
    this.timeline.stop();
    for (const request of this.requests.values()) request.abort();
  }

  private async load(sides: Sides, path?: string): Promise<void> {
    this.loading.abort();
    const { signal } = (this.loading = new AbortController());
    const report = (status: ReviewStatus): void => {
      if (signal.aborted) return;
      this.status = status;
      this.host.post({ type: "status", status });
      if (status.stage === "ready") this.host.setTitle(tabTitle(status.review));
      if (status.stage === "failed") this.host.setTitle("Changes");
    };
    this.wanted = sides;
    report({ stage: "loading" });
    try {
      const overview = await this.client.call("overview", {}, { signal });
      this.writesSeen = writesIn(overview);
      const comparison = await this.client.call(
        "compare",
        { ...sides, withUnsaved: "all" },
        {
          signal,
          onProgress: (progress) => report({ stage: "loading", progress: describeProgress(progress) }),
        },
      );
      if (signal.aborted) return;
      const { from, to } = sides;
      const review = {
        id: ++lastReviewId,
        folderName: basename(this.client.folder),
        comparison,
        isOwnChange: from.kind === "parent" && to.kind === "checkpoint" && from.ref === to.ref,
        path,
        sideBySide: this.host.prefersSideBySide(),
        thread: overview.threadCount > 1 ? overview.thread : null,
        gateTitles: Object.fromEntries(overview.gates.map(({ id, text }) => [id, text])),
      };
      this.wanted = pinned(sides, comparison);
      this.shown = new ShownReview(this.client, this.wanted, review);
      report({ stage: "ready", review });
    } catch (error) {
      report({ stage: "failed", error: toCheckpointError(error).toJSON() });
    }
  }

  private get idsShown(): string[] {
    const { from, to } = this.shown?.review.comparison ?? {};
    return [from, to].flatMap((side) => side?.checkpoint?.id ?? []);
  }

  private sideAt(id: string, kind: "checkpoint" | "parent" = "checkpoint"): Side {
    if (id === WORKSPACE && kind === "checkpoint") return { kind: "folder" };
    if (this.timeline.has(id) || this.idsShown.includes(id)) return { kind, ref: id };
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
    const controller = new AbortController();
    this.requests.set(id, controller);
    const answer = async (): ReturnType<ShownReview["answer"]> =>
      this.shownAs(review).answer(request, controller.signal);
    const reply = await replyOf(answer());
    this.requests.delete(id);
    if (!controller.signal.aborted) this.host.post({ type: "reply", id, reply });
  }
}

function isLive({ from, to }: Sides): boolean {
  return from.kind === "folder" || to.kind === "folder";
}

/** Differs after every write to the folder, and not after a save. */
function writesIn({ undo, redo, isBisecting }: Overview): string {
  return JSON.stringify([undo, redo, isBisecting]);
}

/** A ref such as `latest` moves with every save, and the files must belong to the list on the page. */
function pinned({ from, to }: Sides, comparison: Comparison): Sides {
  const ids = new Map<string, string>();
  const note = (side: Side, { checkpoint }: ComparedSide): void => {
    if (side.kind === "checkpoint" && checkpoint) ids.set(side.ref, checkpoint.id);
  };
  note(from, comparison.from);
  note(to, comparison.to);
  const pin = (side: Side): Side =>
    side.kind === "folder" ? side : { ...side, ref: ids.get(side.ref) ?? side.ref };
  return { from: pin(from), to: pin(to) };
}

function tabTitle(review: Review): string {
  const { from, to } = review.comparison;
  const threads = threadsCompared(review);
  if (threads) return threads.map((name) => plainText(clip(name, MAX_TAB_LABEL))).join(" ↔ ");
  const checkpoint = to.checkpoint ?? from.checkpoint;
  if (!checkpoint) return "Changes";
  const label = plainText(clip(titleOf(checkpoint), MAX_TAB_LABEL));
  return from.isFolder || to.isFolder ? `${label} ↔ Workspace` : `Changes: ${label}`;
}
