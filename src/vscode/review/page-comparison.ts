// Has the engine compare two sides, and gathers what the review page shows with that.
import { basename } from "node:path";
import type { CallOptions } from "../../model/activity";
import { partChanges, type Change } from "../../model/checkpoint";
import type { HistoryRow } from "../../model/history-rows";
import type { Side } from "../../model/operations";
import type { Waiting } from "../../model/pages/waiting";
import type { ComparedSide, Comparison, Overview } from "../../model/results";
import type { FolderClient } from "../../service/client";
import type { ReviewHost } from "./review-host";
import { ShownReview } from "./shown-review";
import { isPending, type Sides } from "./sides";
import { alignedWith, hasOnlyShrunk, WaitingFeed } from "./waiting-feed";

let lastReviewId = 0;

/** `path` is the file that the page shows first. */
export async function compareForPage(
  client: FolderClient,
  host: ReviewHost,
  { sides, path, overview }: { sides: Sides; path: string | undefined; overview: Overview },
  options: CallOptions,
): Promise<ShownReview> {
  const { signal } = options;
  if (isPending(sides)) await host.pending.refresh();
  const pending = host.pending.review();
  const compared = await client.call(
    "compare",
    isPending(sides) ? sides : { ...sides, ignored: true, withUnsaved: "all" },
    options,
  );
  const { from, to } = sides;
  const isOwnChange = from.kind === "parent" && to.kind === "checkpoint" && from.ref === to.ref;
  const comparison = isOwnChange ? await withSwitchLast(client, compared, signal) : compared;
  const isOwnTurn = from.kind === "beforeTurn" && to.kind === "afterTurn";
  const rowOf = async ({ checkpoint }: ComparedSide): Promise<HistoryRow | null> =>
    checkpoint && client.call("rowOf", { ref: checkpoint.id }, { signal });
  const rows = {
    from: isOwnChange || isOwnTurn ? null : await rowOf(comparison.from),
    to: await rowOf(comparison.to),
  };
  const turn = isOwnTurn ? rows.to?.turn : undefined;
  const feed = turn || isPending(sides) ? new WaitingFeed(host.pending, pending, turn) : undefined;
  const review = {
    id: ++lastReviewId,
    folderName: basename(client.folder),
    comparison: isPending(sides) ? alignedWith(pending.files, comparison) : comparison,
    isPending: isPending(sides),
    waiting: feed?.partOf(pending) ?? null,
    isOwnChange,
    isOwnTurn,
    rows,
    path,
    sideBySide: host.prefersSideBySide(),
    showsConversation: host.showsConversation(),
    thread: overview.threadCount > 1 ? overview.thread : null,
    gateTitles: Object.fromEntries(overview.gates.map(({ id, text }) => [id, text])),
  };
  return new ShownReview(client, pinned(sides, comparison), review, feed);
}

/** The edits that came with a switch of branch must not be lost among the files that git wrote. */
async function withSwitchLast(
  client: FolderClient,
  comparison: Comparison,
  signal: AbortSignal | undefined,
): Promise<Comparison> {
  const { checkpoint } = comparison.to;
  if (!checkpoint?.switched) return comparison;
  const { ofSwitch } = partChanges(await client.call("show", { ref: checkpoint.id }, { signal }));
  const paths = new Set(ofSwitch.map(({ path }) => path));
  const rankOf = ({ path, ignored }: Change): number => (ignored ? 2 : Number(paths.has(path)));
  return { ...comparison, changes: comparison.changes.toSorted((a, b) => rankOf(a) - rankOf(b)) };
}

/** The page of what waits, with a newer list of files. */
export async function withWaiting(
  client: FolderClient,
  { sides, review, feed }: ShownReview,
  waiting: Waiting,
  signal: AbortSignal,
): Promise<ShownReview> {
  const compared = hasOnlyShrunk(review.waiting?.files ?? [], waiting.files)
    ? review.comparison
    : await client.call("compare", sides, { signal });
  const comparison = alignedWith(waiting.files, compared);
  return new ShownReview(
    client,
    sides,
    { ...review, id: ++lastReviewId, comparison, path: undefined, waiting },
    feed,
  );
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
