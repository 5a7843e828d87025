// Admits the checkpoints that led to a worktree's work. The two histories share no checkpoint, and only a part of the
// worktree's is wanted, so the copies are linked anew, under ids of their own. They end on no thread, like those of a
// thread that was merged and then deleted: they are never sent anywhere, and count only while a pick descends from them.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { editTree, type Replacement } from "../../history/tree-edit";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { countChanges, type Change } from "../../model/checkpoint";
import { keepsTranscripts, type Config } from "../../model/config";
import { isContent, type Hash, type Trees } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { PICKED_PREFIX } from "../../store/journal/deleted-threads";
import type { CheckpointRecord, JournalEvent } from "../../store/journal/records";
import { putJson, type ObjectSink, type ObjectWriter } from "../../store/objects/object-writer";
import { lacksWords, withoutWords, wordsShape } from "../../store/objects/state-objects";
import { isLogBarred } from "../../store/objects/withheld";
import type { Engine } from "../engine";
import { byActor } from "../lookup/attribution";
import { changesIn } from "../lookup/own-changes";
import { admit, despiteCleanUps, type Arrival, type Placer } from "./admit";
import { CargoList } from "./cargo-list";
import { arrived, needsOf, storeAsSource } from "./side-threads";

export interface Picked {
  /** The worktree, as labels name it. */
  name: string;
  /** Of the worktree's store, with what the pick has added in memory. */
  objects: ObjectSink;
  trees: Trees;
  /** Oldest first. */
  checkpoints: readonly CatalogEntry[];
  /** The checkpoint that is picked, and its files, in which those that the pick leaves are skipped. */
  last: CheckpointRecord;
  tree: Hash;
  /** Git's merge base. */
  base: string | null;
  /** What the last pick of this work ended on, if this folder still descends from it. */
  earlier: CatalogEntry | undefined;
  /** A file that must not come into this store. */
  isPrivate: (path: string, hash: Hash) => boolean;
  /** The same for a prompt or a reply. */
  quotesSecret: (text: string) => boolean;
}

type Copy = CheckpointRecord & { deleted: boolean };
type PickedArrival = Arrival & { copy: Copy };

/** Gives the checkpoint that holds the picked files. All the copies are among its ancestors. */
export function admitPicked(
  here: Engine,
  there: Engine,
  picked: Picked,
  activity: Activity,
): Promise<CheckpointRecord> {
  return despiteCleanUps(here, async () => {
    const source = { ...storeAsSource(there, here), source: picked.objects.reader };
    const [ours, theirs] = [await here.catalog.current(activity), await there.catalog.current(activity)];
    const { copies, tip } = new Copier({ here, there, ours, theirs }, picked).copyAll();

    const list = new CargoList(picked.objects.reader, activity);
    const { head } = here.store.history;
    if (copies.length > 0 && head?.tree) await list.leaveOut(here.store.objects, head.tree);
    const arrivals: PickedArrival[] = [];
    for (const copy of copies) arrivals.push({ copy, cargo: await list.cargoOf(needsOf(copy)) });
    const placer = (objects: ObjectWriter): Placer<PickedArrival> =>
      placerApart(PICKED_PREFIX + picked.name, objects);
    await admit(here, { ...source, arrivals, damaged: [], placer }, activity);
    return tip;
  });
}

/** Each batch is adopted on a thread that is deleted in the same commit. */
function placerApart(thread: string, objects: ObjectWriter): Placer<PickedArrival> {
  let last: string | undefined;
  return {
    eventsFor({ copy: { deleted, ...record } }, catalog) {
      // Another pick has copied it meanwhile.
      if (catalog.byId(record.id)) return [];
      last = record.id;
      const adopt: JournalEvent = { kind: "adopt", checkpoint: arrived(record, thread, objects) };
      return deleted ? [adopt, { kind: "delete", id: record.id, newest: null }] : [adopt];
    },
    closingEvents: () => (last ? [{ kind: "delete-thread", thread, heir: null, mergedUpTo: last }] : []),
  };
}

/** The id of the original. It is the same for every copy, so a checkpoint that comes by way of a third worktree is recognised. */
function originOf({ id, arrival }: CheckpointRecord): string {
  return arrival?.copyOf ?? arrival?.pick?.upTo ?? id;
}

function derivedId(...parts: unknown[]): string {
  return `chk_${hashOf(JSON.stringify(parts)).slice(0, 32)}`;
}

class Copier {
  private readonly config: Config;
  private readonly copies: Copy[] = [];
  /** The ids here of the worktree's checkpoints, with their numbers there, oldest first. */
  private readonly placed: { number: number; id: string }[] = [];
  private readonly changes = new Map<CatalogEntry, Change[]>();
  private readonly hidden = new Set<string>();
  private parent: CheckpointRecord | undefined;
  /** Of the nearest ancestor that has not been deleted. */
  private parentTree: Hash | undefined;

  constructor(
    private readonly stores: { here: Engine; there: Engine; ours: CatalogQueries; theirs: CatalogQueries },
    private readonly picked: Picked,
  ) {
    this.config = readConfig(stores.here.store);
  }

  copyAll(): { copies: Copy[]; tip: CheckpointRecord } {
    const { ours, here, there } = this.stores;
    const { checkpoints, earlier, trees, last } = this.picked;
    const present = earlier ? [earlier] : [];
    for (const entry of checkpoints) {
      if (entry.arrival?.pick || entry.tree === null || ours.byId(originOf(entry))) continue;
      const copy = ours.byId(derivedId(originOf(entry)));
      if (copy) present.push(copy);
      else this.changes.set(entry, entry.parent === null ? [] : changesIn(there.store, entry));
      this.placed.push({ number: entry.number, id: derivedId(originOf(entry)) });
    }
    const added = diffTrees(trees, this.picked.tree, last.tree ?? undefined).unknown;
    for (const { path } of added) this.hideIfPrivate(path, lookUp(trees, last.tree ?? undefined, path));
    for (const { path, from = path, before, after, ignored } of [...this.changes.values()].flat()) {
      if (ignored) continue;
      this.hideIfPrivate(from, before);
      this.hideIfPrivate(path, after);
    }

    present.sort((a, b) => a.number - b.number);
    const newest = present.at(-1);
    this.parent = newest;
    this.parentTree = (newest?.deleted ? ours.previous(newest) : newest)?.tree ?? undefined;
    const lineage = ours.lineageOf(newest?.id);
    const apart = present.filter(({ thread, number }) => number > (lineage.get(thread) ?? 0));
    const merges = [...new Map(apart.map(({ thread, id }) => [thread, id])).values()];
    for (const [entry, changes] of this.changes) this.copy(entry, changes);
    const picks = (here.store.history.head?.lineage.merges ?? []).filter(
      (id) => ours.byId(id)?.arrival?.pick,
    );
    return { tip: this.finish([...picks, ...merges]), copies: this.copies };
  }

  private hideIfPrivate(path: string, state: Parameters<typeof isContent>[0]): void {
    if (isContent(state) && this.picked.isPrivate(path, state.hash)) this.hidden.add(path);
  }

  private copy(entry: CatalogEntry, all: Change[]): void {
    const { theirs } = this.stores;
    const { name, trees } = this.picked;
    const { number: _number, ...record } = entry;
    let changes = all.flatMap((change): Change[] => {
      const { path, from, before, after, hash, actor, ignored } = change;
      if (ignored) return [];
      const [isHidden, wasHidden] = [this.hidden.has(path), this.hidden.has(from ?? path)];
      if (isHidden === wasHidden) return isHidden ? [] : [change];
      return [
        isHidden
          ? { path: from ?? path, kind: "deleted", before, actor }
          : { path, kind: "added", hash, after, actor },
      ];
    });
    const tree = entry.deleted ? entry.tree : this.withoutHidden(entry.tree);
    const previous = entry.parent === null ? undefined : theirs.byId(entry.parent);
    if (previous && (!this.parent || originOf(previous) !== originOf(this.parent))) {
      // Its parent is not copied, so a bridge must lead to it. Git's changes, as in a switch, go into that bridge.
      if (!entry.deleted) changes = changes.filter(({ actor }) => actor?.kind !== "git");
      const states = changes.flatMap(({ path, from = path, before }): [string, Replacement][] => [
        ...(from === path && before ? [] : [[path, null] as [string, null]]),
        ...(before ? [[from, before] as [string, Replacement]] : []),
      ]);
      const living = entry.deleted ? theirs.previous(entry) : entry;
      const before = entry.deleted
        ? this.withoutHidden(living?.tree ?? null)
        : editTree(
            trees,
            tree ?? undefined,
            states.sort(([, a], [, b]) => Number(!!a) - Number(!!b)),
          ).root.hash;
      if (living && before) this.bridgeTo(before, living);
    }
    const source = entry.lineage.source === null ? undefined : theirs.byId(entry.lineage.source);
    const sourceId = source && this.placed.findLast(({ number }) => number <= source.number)?.id;
    const copy: Copy = {
      ...this.inThisStore(record),
      id: derivedId(originOf(entry)),
      deleted: entry.deleted,
      // A label is a name to restore by, and this folder may have the same one.
      label: entry.type === "user" && entry.label !== null ? `${entry.label} (${name})` : entry.label,
      lineage: { source: sourceId ?? null, isPartial: entry.lineage.isPartial },
      arrival: { ...entry.arrival, at: entry.createdAt, copyOf: originOf(entry) },
    };
    this.append(copy, tree, previous ? changes : undefined);
  }

  /**
   * Adds a checkpoint with the files that `next` began from, in place of those that are not copied. Unless it is the
   * first, it is recorded as a write, so that blame looks further back for who wrote its lines.
   */
  private bridgeTo(tree: Hash, next: CatalogEntry): void {
    const { parent, picked } = this;
    const changes = this.changesTo(tree);
    if (changes?.length === 0) return;
    const label = parent ? `Other changes in ${picked.name}` : `Start of ${picked.name}`;
    // It takes the state from before `next`, or the prompt of `next` would seem to be its own.
    const { state } = this.stores.theirs.previous(next) ?? next;
    const bridge = this.blank(
      { ...next, state },
      derivedId("before", originOf(next), parent?.id),
      label,
      changes,
    );
    this.append({ ...bridge, arrival: { at: next.createdAt } }, tree, changes);
  }

  /** The last copy holds the files as picked. It descends from `merges` too, which include the folder's earlier picks. */
  private finish(merges: string[]): CheckpointRecord {
    const { ours } = this.stores;
    const { name, last, base, earlier } = this.picked;
    const tree = this.withoutHidden(this.picked.tree);
    const pick = { upTo: last.id, base };
    const isSame = earlier?.tree === tree && earlier.arrival?.pick?.base === base;
    if (earlier && isSame && this.parent?.id === earlier.id) return earlier;
    let id = derivedId("pick", this.parent?.id, tree, pick, merges);
    while (ours.byId(id)?.deleted) id = derivedId(id);
    const known = ours.byId(id);
    if (known) return known;
    const changes = this.changesTo(tree ?? undefined);
    const tip = this.blank(last, id, `Work of ${name}`, changes);
    const lineage = { ...tip.lineage, ...(merges.length > 0 && { merges: [...new Set(merges)] }) };
    const at = new Date().toISOString();
    return this.append({ ...tip, createdAt: at, lineage, arrival: { at, pick } }, tree, changes);
  }

  /** `undefined` for the first checkpoint. */
  private changesTo(tree: Hash | undefined): Change[] | undefined {
    return this.parent && changesOf(diffTrees(this.picked.trees, this.parentTree, tree).edits);
  }

  private blank(like: CheckpointRecord, id: string, label: string, changes: Change[] | undefined): Copy {
    const { createdAt, thread, git, state, stats, folderId } = this.inThisStore(like);
    const isWrite = !!changes?.length;
    return {
      ...{ id, label, createdAt, thread, git, state, stats, folderId, deleted: false },
      ...{
        parent: null,
        pinned: false,
        group: null,
        tree: null,
        changes: null,
        unsaved: null,
        gitActivity: {},
      },
      type: isWrite ? "restore" : "step",
      lineage: { source: (isWrite && this.parent?.id) || null },
    };
  }

  /** Without `changes`, they are worked out from the parent. The first copy lists none, and counts every file as added. */
  private append(record: Copy, tree: Hash | null, changes: Change[] | undefined): Copy {
    const { objects, trees } = this.picked;
    const root = tree === null || record.deleted ? undefined : trees.write(trees.read(tree));
    const { fileCount, skippedCount } = root ?? record.stats;
    const actors = byActor(changes ?? []);
    const list = changes ?? this.changesTo(root?.hash);
    const counts = list ? countChanges(list) : { ...countChanges([]), added: fileCount };
    const copy: Copy = {
      ...record,
      parent: this.parent?.id ?? null,
      tree: root?.hash ?? tree,
      changes: list?.length
        ? putJson(
            objects,
            list.map(({ actor: _actor, ...change }) => change),
          )
        : null,
      actors: actors.length > 0 ? putJson(objects, actors) : undefined,
      stats: {
        fileCount,
        skippedCount,
        sizeBytes: 0,
        counts,
        ...(!list && root && { addsAll: true as const }),
      },
    };
    this.copies.push(copy);
    this.parent = copy;
    this.parentTree = root?.hash ?? this.parentTree;
    return copy;
  }

  /** Drops what is about the worktree alone, and the words that this folder must not store. */
  private inThisStore(record: CheckpointRecord & { deleted?: boolean }): CheckpointRecord {
    const { config, picked } = this;
    const { state, transcript, turn, type } = record;
    const isBarred = turn && isLogBarred(this.stores.here.store.withheld(), turn.session);
    const { reader } = picked.objects;
    const isDropped = (words: Hash): boolean =>
      !config["agents.prompts"] ||
      (!lacksWords(reader, words) && picked.quotesSecret(reader.getJson(words, wordsShape)));
    return {
      ...record,
      ...{ fullTree: undefined, unsaved: null, pinned: false, group: null, isRecredited: undefined },
      // No clean-up removes the user's own checkpoints, and these are not this folder's.
      type: type === "user" ? "step" : type,
      state: record.deleted ? state : withoutWords(picked.objects, state, isDropped),
      transcript: keepsTranscripts(config) && !isBarred ? transcript : undefined,
    };
  }

  private withoutHidden(tree: Hash | null): Hash | null {
    const { trees } = this.picked;
    const held = [...this.hidden].filter((path) => isContent(lookUp(trees, tree ?? undefined, path)));
    const states = held.map((path): [string, Replacement] => [path, { kind: "skipped", reason: "ignored" }]);
    return tree !== null && held.length > 0 ? editTree(trees, tree, states).root.hash : tree;
  }
}
