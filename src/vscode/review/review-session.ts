import { basename } from "node:path";
import type { Change } from "../../model/checkpoint";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import type { Side } from "../../model/operations";
import type { Comparison } from "../../model/results";
import {
  type HostMessage,
  type PageMessage,
  type ReviewRequest,
  type ReviewResults,
  type ReviewStatus,
} from "../../model/review-messages";
import { describeProgress, titleOf } from "../../model/wording";
import type { FolderClient } from "../../service/client";
import { plainText, shorten } from "../ui/plain-text";

export interface SessionHost {
  post(message: HostMessage): void;
  setTitle(title: string): void;
  prefersSideBySide(): boolean;
  openFile(client: FolderClient, from: Side, to: Side, change: Change): Promise<void>;
}

const MAX_TAB_LABEL = 40;

let lastReviewId = 0;

/** One pair of sides on the page: it has the engine compare them, and answers the page's requests. */
export class ReviewSession {
  private status: ReviewStatus = { stage: "loading" };
  private loading = new AbortController();
  private readonly requests = new Map<number, AbortController>();

  constructor(
    private readonly client: FolderClient,
    private from: Side,
    private to: Side,
    private readonly host: SessionHost,
  ) {}

  async load(path?: string): Promise<void> {
    this.stop();
    const { signal } = (this.loading = new AbortController());
    const report = (status: ReviewStatus): void => {
      if (signal.aborted) return;
      this.status = status;
      this.host.post({ type: "status", status });
      if (status.stage === "ready") this.host.setTitle(tabTitle(status.review.comparison));
      if (status.stage === "failed") this.host.setTitle("Changes");
    };
    report({ stage: "loading" });
    try {
      const comparison = await this.client.call(
        "compare",
        { from: this.from, to: this.to },
        {
          signal,
          onProgress: (progress) => report({ stage: "loading", progress: describeProgress(progress) }),
        },
      );
      this.pinSides(comparison);
      const folderName = basename(this.client.folder);
      const sideBySide = this.host.prefersSideBySide();
      report({ stage: "ready", review: { id: ++lastReviewId, folderName, comparison, path, sideBySide } });
    } catch (error) {
      report({ stage: "failed", error: toCheckpointError(error).toJSON() });
    }
  }

  async handle(message: PageMessage): Promise<void> {
    switch (message.type) {
      case "ready":
        return this.host.post({ type: "status", status: this.status });
      case "refresh":
        return this.load();
      case "open":
        return this.host.openFile(
          this.client,
          this.from,
          this.to,
          this.change(message.review, message.index),
        );
      case "request":
        return this.reply(message.id, message.review, message.request);
      case "cancel":
        return this.requests.get(message.id)?.abort();
    }
  }

  /** Cancels what the engine is doing for the page. Nothing more is posted for that work. */
  stop(): void {
    this.loading.abort();
    for (const request of this.requests.values()) request.abort();
  }

  /** A ref such as `latest` moves with every save, and the files must belong to the list on the page. */
  private pinSides({ from, to }: Comparison): void {
    const ids = new Map<string, string>();
    if (this.from.kind === "checkpoint" && from.checkpoint) ids.set(this.from.ref, from.checkpoint.id);
    if (this.to.kind === "checkpoint" && to.checkpoint) ids.set(this.to.ref, to.checkpoint.id);
    const pin = (side: Side): Side =>
      side.kind === "folder" ? side : { ...side, ref: ids.get(side.ref) ?? side.ref };
    this.from = pin(this.from);
    this.to = pin(this.to);
  }

  private async reply(id: number, review: number, request: ReviewRequest): Promise<void> {
    const controller = new AbortController();
    this.requests.set(id, controller);
    const reply = await this.answer(review, request, controller.signal).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: toCheckpointError(error).toJSON() }),
    );
    this.requests.delete(id);
    if (!controller.signal.aborted) this.host.post({ type: "reply", id, reply });
  }

  private async answer(
    review: number,
    request: ReviewRequest,
    signal: AbortSignal,
  ): Promise<ReviewResults[keyof ReviewResults]> {
    const sides = { from: this.from, to: this.to };
    if (request.kind === "diff") {
      const { path, from } = this.change(review, request.index);
      return this.client.call("diffFile", { ...sides, path, oldPath: from }, { signal });
    }
    const files = this.changes(review)
      .slice(request.start, request.end)
      .map(({ path, from }) => ({ path, from }));
    return this.client.call("countLines", { ...sides, files }, { signal });
  }

  private changes(review: number): Change[] {
    if (this.status.stage !== "ready" || this.status.review.id !== review) throw outOfDate();
    return this.status.review.comparison.changes;
  }

  private change(review: number, index: number): Change {
    const change = this.changes(review)[index];
    if (!change) throw outOfDate();
    return change;
  }
}

function outOfDate(): CheckpointError {
  return new CheckpointError("INVALID_INPUT", "The comparison on the page is out of date.", "Compare again.");
}

function tabTitle({ from, to }: Comparison): string {
  const checkpoint = to.checkpoint ?? from.checkpoint;
  if (!checkpoint) return "Changes";
  const label = plainText(shorten(titleOf(checkpoint), MAX_TAB_LABEL));
  return from.isFolder || to.isFolder ? `${label} ↔ Workspace` : `Changes: ${label}`;
}
