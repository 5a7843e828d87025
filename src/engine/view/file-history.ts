// The versions of one file that are stored, whether or not the checkpoints that made them are.
import { ignoredIn } from "../../history/ignored-files";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { ParsedInputOf } from "../../model/operations";
import type { FileVersionEntry, Gone } from "../../model/travel";
import { isContent, samePathState, type ContentEntry, type Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries, Filter, Lineage, PathChange } from "../../store/catalog/queries";
import { treesOf, type CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { changesIn, editedRenamesIn } from "../lookup/own-changes";
import { withUnsavedVersions } from "./unsaved-versions";

export async function fileHistory(
  engine: Engine,
  { path, limit, withUnsaved }: ParsedInputOf<"fileHistory">,
  activity: Activity,
): Promise<FileVersionEntry[]> {
  const catalog = await engine.catalog.current(activity);
  const present = presenter(engine, catalog);
  const versions: FileVersionEntry[] = [];
  const saved = new FileLine(engine, catalog).versionsOf(path);
  const all = withUnsaved ? withUnsavedVersions(engine, catalog, path, saved, activity) : saved;
  for await (const { entry, ...version } of all)
    if (versions.push({ checkpoint: present(entry), ...version }) === limit) break;
  return versions;
}

interface Version extends Omit<FileVersionEntry, "checkpoint"> {
  entry: CatalogEntry;
}

/** How far one name has been read, going back in time. */
interface Place {
  path: string;
  beforeNumber: number;
  /** What was at the path just before that number. */
  endsAs: Hash | null;
}

/** A version, or a rename that leads to another name, at the number of its checkpoint. */
type Find = { number: number } & ({ version: Version } | { former: Place });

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

  /** Newest first: all that the path has held, and the earlier versions of each file that was renamed to it. */
  *versionsOf(path: string): Generator<Version> {
    const names = new Map<string, { next: Find; rest: Generator<Find, void> }>();
    const advance = (name: string, rest: Generator<Find, void>): void => {
      const { value: next } = rest.next();
      if (next) names.set(name, { next, rest });
      else names.delete(name);
    };
    const endsAs = this.contentAt(this.head, path)?.hash ?? null;
    advance(
      path,
      this.under({ path, beforeNumber: Math.max(0, ...this.lineage.values()) + 1, endsAs }, "own"),
    );
    const listed = new Set<string>();
    for (;;) {
      const [newest] = [...names].sort(([, a], [, b]) => b.next.number - a.next.number);
      if (!newest) return;
      const [name, { next, rest }] = newest;
      // A rename is found under both of its names.
      if ("version" in next && listed.size < listed.add(`${next.number} ${next.version.change.path}`).size)
        yield next.version;
      advance(name, rest);
      if ("former" in next && next.former.path !== path)
        advance(next.former.path, this.under(next.former, "former"));
    }
  }

  /** Newest first. A former name is read only as far back as it was this file's. */
  private *under({ path, beforeNumber, endsAs }: Place, name: "own" | "former"): Generator<Find, void> {
    const { engine, catalog, lineage } = this;
    const oldest = catalog.firstIn(lineage, 0, beforeNumber)?.number ?? Infinity;
    const found = (version: Version): Find => ({ number: version.entry.number, version });
    // Each round is one stretch: from a recorded change to the next.
    while (beforeNumber > oldest) {
      const change = lastChangeOf(engine, catalog, path, { lineage, beforeNumber });
      const from = change?.entry.number ?? 0;
      const startsAs = change?.path === path ? change.hash : null;
      const first = change && this.firstOfStretch(change, path, beforeNumber);
      // No change is recorded when a file is skipped or captured again, nor for a large first checkpoint.
      if (endsAs === null || endsAs !== startsAs)
        yield* this.unrecorded({ path, beforeNumber, endsAs }, from, startsAs, first).map(found);
      if (!change || (name === "former" && change.path !== path)) return;
      if (first) yield found(first);
      [beforeNumber, endsAs] = [from, change.oldHash];
      if (change.path !== path || change.from === null) continue;
      yield { number: from, former: { path: change.from, beforeNumber, endsAs } };
      if (name === "former") return;
      endsAs = null;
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
    if (kind === "added" && recorded.from !== null) {
      const before = this.contentAt(catalog.previous(entry), recorded.from);
      if (before) return { entry, change: { ...change, kind: "renamed", from: recorded.from, before } };
    }
    const followsAGap =
      whyGone(recorded.oldHash) || (entry.parent !== null && catalog.isDeleted(entry.parent));
    if (!followsAGap || kind === "added") return { entry, change };
    const before = this.contentAt(catalog.previous(entry), change.from ?? change.path);
    return before || kind !== "deleted" ? { entry, change: { ...change, before } } : undefined;
  }

  private unrecorded(end: Place, from: number, known: Hash | null, listed?: Version): Version[] {
    const versions: Version[] = [];
    const look = (entry: CatalogEntry | undefined): void => {
      const hash = this.contentAt(entry, end.path)?.hash;
      if (!entry || hash === undefined || hash === known) return;
      known = hash;
      const version = entry.id === listed?.entry.id ? undefined : this.fromTrees(entry, end.path, null);
      if (version) versions.unshift(version);
    };
    this.catalog.afterGaps(this.lineage, from, end.beforeNumber).forEach(look);
    // No count shows a gap where one file was included and another left out at once.
    if (end.endsAs !== null && end.endsAs !== known) look(this.firstWith(end, from));
    return versions;
  }

  /** A binary search of a stretch for where its last version began. */
  private firstWith({ path, beforeNumber, endsAs }: Place, from: number): CatalogEntry | undefined {
    let first: CatalogEntry | undefined;
    for (let [low, high] = [from, beforeNumber]; low < high;) {
      const middle = low + Math.floor((high - low) / 2);
      const entry = this.catalog.firstIn(this.lineage, middle, high);
      if (entry && this.contentAt(entry, path)?.hash !== endsAs) low = entry.number + 1;
      else [first, high] = [entry ?? first, middle];
    }
    return first;
  }

  /** What a checkpoint has at a path, against the one before it. Who made the change is not known. */
  private fromTrees(entry: CatalogEntry, path: string, formerPath: string | null): Version | undefined {
    const previous = this.catalog.previous(entry);
    const there = unlessDamaged(() => lookUp(this.trees, treesOf(entry).full, path));
    const renamed = formerPath === null ? undefined : this.contentAt(previous, formerPath);
    const before = this.contentAt(previous, path);
    if (there?.kind === "skipped") return undefined;
    const isIgnored = ignoredIn(this.trees, entry.tree ?? undefined, previous?.tree ?? undefined);
    const place = { path, ...(unlessDamaged(() => isIgnored(path)) && { ignored: true as const }) };
    if (!isContent(there)) return before && { entry, change: { ...place, kind: "deleted", before } };
    const now = { ...place, hash: there.hash, after: there };
    if (renamed && formerPath !== null)
      return { entry, change: { ...now, kind: "renamed", from: formerPath, before: renamed } };
    if (before && samePathState(before, there)) return undefined;
    return { entry, change: { ...now, kind: before ? "modified" : "added", before } };
  }

  private contentAt(record: CheckpointRecord | null | undefined, path: string): ContentEntry | undefined {
    const entry = unlessDamaged(() => lookUp(this.trees, treesOf(record).full, path));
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
  const former = change.kind === "added" && editedRenamesIn(engine.store, change.entry).get(path);
  return former ? { ...change, from: former.path, oldHash: former.entry.hash } : change;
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
