// The checkpoint that holds the folder as it was at some time. Each is taken on the thread that the folder is on, so
// that is the newest of all threads.
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import { formatMoment } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Engine } from "../engine";
import { shortIdOf } from "./present";

/** It fails rather than give an older state in place of one that has been removed. */
export function folderAt(engine: Engine, catalog: CatalogQueries, time: Date): CatalogEntry {
  const { earlier, later, hasFolded } = catalog.around(time.toISOString());
  const name = ({ id, createdAt }: CatalogEntry): string =>
    `${shortIdOf(engine, id, catalog)} (${formatMoment(new Date(createdAt))})`;
  const before = earlier?.deleted ? catalog.previous(earlier) : earlier;
  const isSame = before?.tree === earlier?.tree && before?.fullTree === earlier?.fullTree;
  if (before && isSame && !hasFolded) return before;

  const after = catalog.firstRemainingAfter(earlier?.number ?? 0);
  if (!earlier && !hasFolded) {
    throw new CheckpointError(
      "UNKNOWN_REF",
      `No checkpoint had been taken in this folder by ${formatMoment(time)}.`,
      later && after
        ? `The oldest is ${name(after)}.`
        : advise`A time names only this folder's own checkpoints. Use ${{ kind: "listCheckpoints" }} to see all that there are.`,
    );
  }
  const nearest = [before && `${name(before)} before it`, after && `${name(after)} after it`].filter(Boolean);
  throw new CheckpointError(
    "UNKNOWN_REF",
    `The checkpoints from around ${formatMoment(time)} were thinned or deleted.`,
    nearest.length > 0 ? `Use the nearest that remain: ${nearest.join(", or ")}.` : "None remains.",
    { before: before?.id ?? null, after: after?.id ?? null },
  );
}
