// The versions of one file that are stored, whether or not the checkpoints that made them are.
import { filesOf } from "../../history/changes";
import { findRenames, type PlacedFile } from "../../history/renames";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { ParsedInputOf } from "../../model/operations";
import type { FileVersionEntry, Gone } from "../../model/travel";
import { isContent, samePathState, type ContentEntry, type Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries, Filter, Lineage, PathChange } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { changesIn } from "../lookup/own-changes";

export async function fileHistory(
  engine: Engine,
  { path, limit }: ParsedInputOf<"fileHistory">,
  activity: Activity,
): Promise<FileVersionEntry[]> {
  const catalog = await engine.catalog.current(activity);
  const present = presenter(engine, catalog);
  const versions: FileVersionEntry[] = [];
  for (const { entry, ...version } of new FileLine(engine, catalog).versionsOf(path))
    if (versions.push({ checkpoint: present(entry), ...version }) === limit) break;
  return versions;
}

interface Version extends Omit<FileVersionEntry, "checkpoint"> {
  entry: CatalogEntry;
}

/** The current thread's line. A version's checkpoint holds its `after`, and the one before that its `before`. */
class FileLine {
  private readonly trees: StoredTrees;
  private readonly lineage: Lineage;
  private readonly head: CheckpointRecord | null;

  constructor(
    private readonly engine: Engine,
    private readonly catalog: CatalogQueries,
  ) {
    this.trees = new StoredTrees(engine.store.scratch());
    this.head = engine.store.history.head;
    this.lineage = catalog.lineageOf(this.head?.id);
  }

  /** Newest first. Where the file arrived by a rename, it goes on under its old name. */
  *versionsOf(path: string): Generator<Version> {
    const { engine, catalog, lineage } = this;
    let beforeNumber = Number.MAX_SAFE_INTEGER;
    const oldest = catalog.firstIn(lineage, 0, beforeNumber)?.number ?? Infinity;
    let endsAs: Hash | null | undefined = this.contentAt(this.head, path)?.hash;
    // Each round is one stretch: from a recorded change to the next.
    while (beforeNumber > oldest) {
      const change = lastChangeOf(engine, catalog, path, { lineage, beforeNumber });
      const from = change?.entry.number ?? 0;
      const startsAs = change?.path === path ? change.hash : null;
      const first = change && this.firstOfStretch(change, path, beforeNumber);
      // No change is recorded when a file is skipped or captured again, nor for a large first checkpoint.
      if (change ? (endsAs ?? null) !== startsAs : endsAs !== null)
        yield* this.unrecorded(path, startsAs, catalog.afterGaps(lineage, from, beforeNumber), first);
      if (!change) return;
      if (first) yield first;
      if (change.path === path) path = change.from ?? path;
      [beforeNumber, endsAs] = [from, change.oldHash];
    }
  }

  private firstOfStretch(recorded: PathChange, path: string, beforeNumber: number): Version | undefined {
    const { catalog, engine } = this;
    const { entry, kind } = recorded;
    if (entry.deleted) {
      const holder = catalog.firstIn(this.lineage, entry.number, beforeNumber);
      return holder && this.fromTrees(holder, path, recorded.path === path ? recorded.from : null);
    }
    const whyGone = (hash: Hash | null): Gone | undefined =>
      hash === null ? undefined : engine.store.objects.whyAbsent(hash);
    const change = changesIn(engine.store, entry, recorded.path).find(
      (each) => each.path === recorded.path && each.kind === kind,
    );
    if (!change) return undefined;
    const gone = whyGone(recorded.hash ?? recorded.oldHash);
    if (gone) return { entry, change, gone };
    const followsAGap =
      whyGone(recorded.oldHash) || (entry.parent !== null && catalog.isDeleted(entry.parent));
    if (!followsAGap || kind === "added") return { entry, change };
    const before = this.contentAt(catalog.previous(entry), change.from ?? change.path);
    return before || kind !== "deleted" ? { entry, change: { ...change, before } } : undefined;
  }

  private unrecorded(path: string, known: Hash | null, among: CatalogEntry[], listed?: Version): Version[] {
    const versions: Version[] = [];
    for (const entry of among) {
      const hash = this.contentAt(entry, path)?.hash;
      if (hash === undefined || hash === known) continue;
      known = hash;
      const version = entry.id === listed?.entry.id ? undefined : this.fromTrees(entry, path, null);
      if (version) versions.unshift(version);
    }
    return versions;
  }

  /** What a checkpoint has at a path, against the one before it. Who made the change is not known. */
  private fromTrees(entry: CatalogEntry, path: string, formerPath: string | null): Version | undefined {
    const previous = this.catalog.previous(entry);
    const there = unlessDamaged(() => lookUp(this.trees, entry.tree ?? undefined, path));
    const renamed = formerPath === null ? undefined : this.contentAt(previous, formerPath);
    const before = this.contentAt(previous, path);
    if (there?.kind === "skipped") return undefined;
    if (!isContent(there)) return before && { entry, change: { path, kind: "deleted", before } };
    const now = { path, hash: there.hash, after: there };
    if (renamed && formerPath !== null)
      return { entry, change: { ...now, kind: "renamed", from: formerPath, before: renamed } };
    if (before && samePathState(before, there)) return undefined;
    return { entry, change: { ...now, kind: before ? "modified" : "added", before } };
  }

  private contentAt(record: CheckpointRecord | null | undefined, path: string): ContentEntry | undefined {
    const entry = unlessDamaged(() => lookUp(this.trees, record?.tree ?? undefined, path));
    return isContent(entry) ? entry : undefined;
  }
}

export function lastChangeOf(
  engine: Engine,
  catalog: CatalogQueries,
  path: string,
  among: { lineage: Lineage; beforeNumber: number },
): PathChange | undefined {
  const change = catalog.lastChangeOf(path, among.lineage, among.beforeNumber);
  if (!change) return firstHolding(engine, catalog, among, path).find(({ hash }) => hash !== null);
  const former = formerFileOf(engine, change);
  return former ? { ...change, from: former.path, oldHash: former.entry.hash } : change;
}

/** A checkpoint records a file that was both moved and edited as one deleted and one added. */
function formerFileOf({ store }: Engine, { entry, kind, path }: PathChange): PlacedFile | undefined {
  if (kind !== "added" || entry.deleted || entry.stats.counts.deleted === 0) return undefined;
  const { objects } = store;
  const changes = changesIn(store, entry);
  const renames = findRenames(filesOf(changes, "deleted"), filesOf(changes, "added"), (file) =>
    objects.get(file.entry.hash, file.entry.size),
  );
  return renames.find(({ to }) => to.path === path)?.from;
}

/** The large first checkpoints that added a path. The catalog has no rows for their files. */
export function firstHolding(
  { store }: Engine,
  catalog: CatalogQueries,
  among: Filter,
  path: string,
): PathChange[] {
  const trees = new StoredTrees(store.scratch());
  return catalog.find({ ...among, addsAll: true }).flatMap((entry) => {
    const there = lookUp(trees, entry.tree ?? undefined, path);
    if (!there || there.kind === "skipped") return [];
    return [
      {
        entry,
        kind: "added" as const,
        path,
        from: null,
        hash: isContent(there) ? there.hash : null,
        oldHash: null,
      },
    ];
  });
}
