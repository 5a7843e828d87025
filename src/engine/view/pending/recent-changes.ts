// The folder's changes since the oldest turn whose work may still wait, in the order in which they were made here.
import { DAY } from "../../../history/age";
import { changesOf, withEditedRenames } from "../../../history/changes";
import { diffTrees } from "../../../history/tree-diff";
import type { Activity } from "../../../model/activity";
import type { Change } from "../../../model/checkpoint";
import { MAX_PENDING_DAYS, MAX_PENDING_TURNS } from "../../../model/review";
import { isContent, type Hash, type Trees } from "../../../model/tree";
import type { CatalogEntry } from "../../../store/catalog/queries";
import type { CheckpointRecord } from "../../../store/journal/records";
import { unlessDamaged } from "../../../store/objects/object-reader";
import type { Engine } from "../../engine";
import { attribute, withActors } from "../../lookup/attribution";
import { currentGit } from "../../lookup/current-git";
import { isSettled } from "../../lookup/folder-state";
import { changesIn } from "../../lookup/own-changes";
import { readUnchanged } from "../../lookup/unchanged-file";

/** The folder as it is now. */
export interface Present {
  trees: Trees;
  tree: Hash;
  /** Git's HEAD. */
  head: string | null;
}

export interface Moment {
  /** `undefined` for what no checkpoint holds yet. */
  checkpoint?: Pick<CatalogEntry, "id" | "number">;
  /** Of files of the project. */
  changes: Change[];
  isWrite: boolean;
  /** Epoch milliseconds. */
  at: number;
  head: string | null;
  branch: string | null;
}

interface Remembered {
  key: string;
  from: number;
  moments: (Moment & Required<Pick<Moment, "checkpoint">>)[];
  /** By the hashes of a checkpoint's lists, for when an earlier one is credited anew. */
  lists: Map<string, Change[]>;
}

const remembered = new WeakMap<Engine, Remembered>();

/** The first moment changes nothing, and says where git was. It is the only one if no agent has worked here lately. */
export async function recentChanges(engine: Engine, activity: Activity): Promise<Moment[]> {
  const catalog = await engine.catalog.current(activity);
  const since = new Date(Date.now() - MAX_PENDING_DAYS * DAY).toISOString();
  const first = catalog.turns.firstOfLatest(MAX_PENDING_TURNS, since);
  const { head, fills, replacedAt } = engine.store.history;
  if (!first) return [startAt(head)];

  const key = [fills, replacedAt].join();
  const known = remembered.get(engine);
  const isGood = known?.key === key && known.from <= first.number;
  const moments = isGood ? known.moments.filter(({ checkpoint }) => checkpoint.number >= first.number) : [];
  const lists = isGood ? known.lists : new Map<string, Change[]>();
  const entries = catalog.allAfter(moments.at(-1)?.checkpoint.number ?? first.number - 1);
  for (const [done, entry] of entries.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: entries.length });
    // What arrived from elsewhere was not done to this folder, and a graph's step is compared with its own thread.
    if (entry.arrival || entry.graph || !entry.tree) continue;
    const list = `${entry.changes} ${entry.actors}`;
    const changes =
      known?.lists.get(list) ??
      (await ofFiles(engine, unlessDamaged(() => changesIn(engine.store, entry)) ?? [], activity));
    lists.set(list, changes);
    const { id, number, type } = entry;
    moments.push({ ...startAt(entry), checkpoint: { id, number }, changes, isWrite: type === "restore" });
  }
  remembered.set(engine, { key, from: first.number, moments, lists });
  return [startAt((first.parent === null ? undefined : catalog.byId(first.parent)) ?? first), ...moments];
}

function startAt(record: CheckpointRecord | null): Moment {
  const at = record ? Date.parse(record.createdAt) : 0;
  return {
    changes: [],
    isWrite: false,
    at,
    head: record?.git.head ?? null,
    branch: record?.git.branch ?? null,
  };
}

/** They are credited as the next checkpoint will credit them. */
export async function unrecordedChanges(engine: Engine, now: Present, activity: Activity): Promise<Moment> {
  const { head } = engine.store.history;
  const isWrite = !isSettled(engine.store) || !head?.tree || head.arrival?.sentAs !== undefined;
  const changes = isWrite ? [] : changesOf(diffTrees(now.trees, head.tree ?? undefined, now.tree).edits);
  const credited = changes.length > 0 ? withActors(changes, attribute(engine, head, changes).actors) : [];
  const { branch } = currentGit(engine);
  return {
    changes: await ofFiles(engine, credited, activity),
    isWrite,
    at: Date.now(),
    head: now.head,
    branch,
  };
}

/** With the files that one turn, or the user, has both moved and edited. */
async function ofFiles(engine: Engine, all: readonly Change[], activity: Activity): Promise<Change[]> {
  const { objects } = engine.store;
  const byAuthor = new Map<string, Change[]>();
  for (const change of all) {
    const author =
      change.actor?.kind === "agent" ? change.actor.turn : change.actor?.kind === "git" ? "git" : "user";
    if (change.ignored || !isContent(change.before ?? change.after)) continue;
    if (!byAuthor.get(author)?.push(change)) byAuthor.set(author, [change]);
  }
  const found: Change[][] = [];
  for (const [author, changes] of byAuthor)
    found.push(
      author === "git"
        ? changes
        : await withEditedRenames(
            changes,
            ({ path, entry: { hash, size } }) =>
              objects.holds(hash) ? objects.get(hash, size) : readUnchanged(engine, path, hash),
            activity,
          ),
    );
  return found.flat();
}
