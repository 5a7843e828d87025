// Which checkpoints leave, and under which thread's name.
import { threadFilter } from "../../history/thread-pattern";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { GRAPH_PREFIX, isGraphThread } from "../../model/graph";
import { advise } from "../../model/remedy";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { isOfDeletedThread } from "../../store/journal/deleted-threads";
import type { CheckpointRecord } from "../../store/journal/records";
import type { Engine } from "../engine";
import { requireFilesOfStep, resolveRef } from "../lookup/refs";
import { requireThread } from "../lookup/thread-names";
import { MAX_EARLIER } from "./sent-checkpoint";

export interface Chosen extends CatalogEntry {
  earlier?: string[];
}

/** Oldest first. */
export async function chooseForExport(
  engine: Engine,
  { ref, thread }: { ref?: string; thread?: string },
  activity: Activity,
): Promise<Chosen[]> {
  if (ref !== undefined && thread !== undefined)
    throw new CheckpointError(
      "INVALID_INPUT",
      "Both a checkpoint and a thread were named.",
      "Name one of them.",
    );
  const catalog = await engine.catalog.current(activity);
  let entries: CatalogEntry[];
  if (ref === undefined) {
    const side = thread === undefined ? undefined : requireThread(engine.store.history, thread).side;
    if (side)
      throw new CheckpointError(
        "INVALID_INPUT",
        `"${thread}" has a folder and a history of its own.`,
        `Export it from ${side.folder}.`,
      );
    entries = catalog.find({ thread }).reverse();
  } else {
    const entry = resolveRef(engine, catalog, ref);
    requireFilesOfStep(entry);
    entries = [entry];
  }
  const chosen = withAncestry(catalog, entries);
  if (chosen.length > 0) return chosen;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    "There is no checkpoint to export.",
    advise`Run ${{ kind: "save" }} first.`,
  );
}

/** Oldest first. */
export async function chooseForRemote(
  engine: Engine,
  threads: string[],
  activity: Activity,
): Promise<Chosen[]> {
  const catalog = await engine.catalog.current(activity);
  const isWanted = threadFilter(threads);
  const entries = catalog.find({}).reverse();
  return withAncestry(
    catalog,
    entries.filter((entry) => isWanted(sentThreadOf(entry))),
  );
}

/** What came from elsewhere goes on under the name that it came with. */
export function sentThreadOf({ thread, arrival }: CheckpointRecord): string {
  if (arrival?.sentAs) return arrival.sentAs.thread;
  return isGraphThread(thread) ? `graph/${thread.slice(GRAPH_PREFIX.length)}`.slice(0, 100) : thread;
}

export function withAncestry(
  catalog: CatalogQueries,
  entries: CatalogEntry[],
  damaged: ReadonlySet<string> = new Set(),
): Chosen[] {
  const staysBehind = ({ id, deleted, thread, graph, tree }: CatalogEntry): boolean =>
    deleted || isOfDeletedThread({ thread }) || damaged.has(id) || (!!graph && tree === null);
  const leaving = entries.filter((entry) => !staysBehind(entry));
  const ids = new Set(leaving.map(({ id }) => id));
  const folded = new Map(catalog.remains().map(({ into, ids }) => [into, ids]));
  return leaving.map((entry) => {
    const earlier = new Set<string>();
    let gone = entry.parent === null || ids.has(entry.parent) ? undefined : catalog.byId(entry.parent);
    for (; gone?.parent && staysBehind(gone) && !earlier.has(gone.parent); gone = catalog.byId(gone.parent)) {
      for (const [id] of folded.get(gone.number)?.toReversed() ?? []) earlier.add(id);
      earlier.add(gone.parent);
    }
    if (earlier.size === 0) return entry;
    // The last is the one that the receiver is surest to have.
    const all = [...earlier];
    return { ...entry, earlier: [...all.slice(0, -1).slice(0, MAX_EARLIER - 1), ...all.slice(-1)] };
  });
}
