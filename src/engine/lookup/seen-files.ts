// What the whole history shows of each file: the names that its bytes have had, and whether it was last seen ignored.
// `private-files.ts` judges by it. It is read once, and then kept up to date.
import type { PlacedFile } from "../../history/renames";
import { isIgnoredEntry } from "../../history/ignored-files";
import { pairUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { turnsOfActor } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { baseName, isAtOrUnder, joinPath, parentPath } from "../../model/paths";
import {
  isContent,
  treeOf,
  type BothTrees,
  type Entry,
  type Hash,
  type SkipReason,
  type Tree,
  type Trees,
} from "../../model/tree";
import type { CatalogEntry } from "../../store/catalog/queries";
import { readPrivateNames, type PrivateNames } from "../../store/directory/private-names";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Store } from "../../store/store";
import { GIT_IGNORE, isRuleFile } from "../../workspace/rules/rule-files";
import type { Engine } from "../engine";
import { changesIn } from "./own-changes";

/** Whether the `.gitignore` files of a tree exclude a path. */
export type IgnoredIn = (root: Hash) => (path: string) => boolean;

/** In place of a number, for a name that came from another machine. */
export const ARRIVED = -1;

export interface Version {
  size: number;
  /** For each name, the number of the first checkpoint that had the bytes there. */
  names: Map<string, number>;
}

/** A moment at which a file got bytes that may have come from another file. */
export interface Origin extends PlacedFile {
  number: number;
  /** The files that went in the same checkpoint, if this one was new in it. */
  gone: readonly PlacedFile[];
  earlier: Origin | undefined;
}

interface Visit {
  trees: Trees;
  number: number;
  /** It was saved on this machine. */
  isOwn: boolean;
  /** The user made the change. A restore, a switch or a merge only brings back rules. */
  isByUser: boolean;
  userEditedRules(): boolean;
  removed: PlacedFile[];
  /** The versions that are new at their paths, with the hash of what each replaced. */
  fresh: (PlacedFile & { replaced?: Hash })[];
  newlyIgnored: string[];
  /** The directories whose `.gitignore` changed. */
  ruled: string[];
}

const kept = new WeakMap<Engine, SeenFiles>();

export class SeenFiles {
  readonly versions = new Map<Hash, Version>();
  /** Files that were captured, then ignored or noted as private, and that the user has not un-ignored since. */
  readonly lastSeenIgnored = new Set<string>();
  /** Every path that was skipped as ignored or held back. */
  readonly everIgnored = new Set<string>();
  /** The files that have gone from a checkpoint. */
  readonly removed = new Set<string>();
  /** By hash and path. An edited file keeps the origin that it had. */
  readonly origins = new Map<string, Origin>();
  /** The number of the last checkpoint that was read. */
  newest = 0;
  private readonly files = new Set<string>();
  private readonly directories = new Set<string>();
  private readonly ids: string[] = [];

  private constructor(
    private readonly purgedAt: number,
    /** Until the checkpoints from before it have been read. */
    private note: PrivateNames | undefined,
  ) {}

  static async read(engine: Engine, ignoredIn: IgnoredIn, activity: Activity): Promise<SeenFiles> {
    const all = (await engine.catalog.current(activity)).all();
    const hasFiles = ({ deleted, tree }: CatalogEntry): boolean => !deleted && tree !== null;
    const [byId, entries] = [new Map(all.map((each) => [each.id, each])), all.filter(hasFiles)];
    const { purgedAt } = engine.store.history;
    let seen = kept.get(engine);
    if (seen?.purgedAt !== purgedAt || seen.ids.some((id, index) => entries[index]?.id !== id))
      kept.set(engine, (seen = new SeenFiles(purgedAt, readPrivateNames(engine.store))));
    const trees = new StoredTrees(engine.store.scratch(), { asStored: true });
    for (let entry; (entry = entries[seen.ids.length]);) {
      seen.takeNoteBefore(entry.number);
      let [parent, isByUser] = [entry, true];
      let base: CatalogEntry | undefined;
      const steps = [entry];
      for (let older; !base && (older = byId.get(parent.parent ?? "")) && older.number < parent.number;) {
        isByUser &&= parent.type !== "restore";
        parent = older;
        if (hasFiles(older)) base = older;
        else steps.push(older);
      }
      const isOwn = entry.arrival?.sentAs === undefined;
      let verdict: boolean | undefined;
      const userEditedRules = (): boolean => (verdict ??= areRulesEditedByUser(engine.store, steps));
      const visit = { trees, number: entry.number, isOwn, isByUser: isOwn && isByUser, userEditedRules };
      seen.add(
        { ...visit, removed: [], fresh: [], newlyIgnored: [], ruled: [] },
        treesOf(base),
        treesOf(entry),
        ignoredIn,
      );
      seen.ids.push(entry.id);
      seen.newest = entry.number;
      if (activity.isDue()) await activity.pause({ stage: "measuring", done: seen.ids.length });
    }
    seen.takeNoteBefore(Infinity);
    return seen;
  }

  private takeNoteBefore(number: number): void {
    if (!this.note || number <= this.note.upTo) return;
    for (const path of this.note.paths) if (this.files.has(path)) this.lastSeenIgnored.add(path);
    this.note = undefined;
  }

  originOf(path: string, hash: Hash | undefined): Origin | undefined {
    return this.origins.get(`${hash}${path}`);
  }

  private noteOrigins({ fresh, removed, number }: Visit): void {
    for (const { path, entry, replaced } of fresh) {
      const [earlier, gone] = [this.originOf(path, replaced), replaced ? [] : removed];
      const isCopy = (this.versions.get(entry.hash)?.names.size ?? 0) > 1;
      const origin = isCopy || gone.length > 0 ? { path, entry, number, gone, earlier } : earlier;
      if (origin) this.origins.set(`${entry.hash}${path}`, origin);
    }
  }

  private add(visit: Visit, from: BothTrees, to: BothTrees, ignoredIn: IgnoredIn): void {
    const root = to.project as Hash;
    this.walk(visit, "", from.project, root);
    if (from.full !== from.project || to.full !== root) this.walkIgnored(visit, "", from, to);
    for (const { path } of visit.removed) this.removed.add(path);
    if (!visit.isOwn) return;
    this.noteOrigins(visit);
    // A file that is moved to an ignored name is not captured there, so only the name can tell.
    const stems = new Set(visit.newlyIgnored.map(stemOf));
    for (const { path } of visit.removed) if (stems.has(stemOf(path))) this.lastSeenIgnored.add(path);
    if (!visit.isByUser || visit.ruled.length === 0) return;
    // A file that is gone has no entry to show that a new rule covers it.
    const isIgnored = ignoredIn(root);
    for (const path of this.removed) {
      const isRuled = visit.ruled.some((directory) => directory === "" || isAtOrUnder(path, directory));
      if (isRuled && !this.lastSeenIgnored.has(path) && isIgnored(path)) this.lastSeenIgnored.add(path);
    }
  }

  private walk(visit: Visit, directory: string, base?: Hash, hash?: Hash, ignoredAs?: SkipReason): void {
    if (base === hash) return;
    // What a damaged listing holds cannot leave either.
    const [old, tree] = [base, hash].map((each) => unlessDamaged(() => visit.trees.read(each)));
    if (!tree) return;
    for (const [name, before, after] of pairUp(old ?? new Map<string, Entry>(), tree)) {
      const path = joinPath(directory, name);
      const wasSkippedAs =
        ignoredAs ?? (before?.kind === "skipped" && isIgnoredEntry(before) ? before.reason : undefined);
      if (isIgnoredEntry(after)) {
        if (visit.isOwn && !isIgnoredEntry(before)) this.markIgnored(path);
        if (!before) visit.newlyIgnored.push(path);
        continue;
      }
      if (after?.kind === "directory") this.directories.add(path);
      this.walk(visit, path, treeOf(before), treeOf(after), wasSkippedAs);
      if (isContent(before) && !isContent(after)) visit.removed.push({ path, entry: before });
      if (!isContent(after)) continue;
      if (name === GIT_IGNORE) visit.ruled.push(directory);
      // Only the user's own word makes a file public, and including a held-back file is that.
      if (wasSkippedAs && visit.isByUser && (wasSkippedAs === "held-back" || visit.userEditedRules()))
        this.lastSeenIgnored.delete(path);
      this.files.add(path);
      const version = this.versions.get(after.hash) ?? { size: after.size, names: new Map<string, number>() };
      const since = visit.isOwn ? visit.number : ARRIVED;
      if (version.names.has(path)) continue;
      version.names.set(path, since);
      visit.fresh.push({ path, entry: after, replaced: isContent(before) ? before.hash : undefined });
      this.versions.set(after.hash, version);
    }
  }

  /** The versions of ignored files, so that a copy or a move of one is known. A side with no `project` is all ignored. */
  private walkIgnored(visit: Visit, directory: string, from: BothTrees, to: BothTrees): void {
    if (from.full === to.full || (from.full === from.project && to.full === to.project)) return;
    const read = (hash: Hash | undefined): Tree =>
      unlessDamaged(() => visit.trees.read(hash)) ?? new Map<string, Entry>();
    const [old, now] = [read(from.project), read(to.project)];
    for (const [name, before, after] of pairUp(read(from.full), read(to.full))) {
      const path = joinPath(directory, name);
      const [was, is] = [old.get(name), now.get(name)];
      this.walkIgnored(
        visit,
        path,
        { project: treeOf(was), full: treeOf(before) },
        { project: treeOf(is), full: treeOf(after) },
      );
      if (isContent(before) && !isContent(was) && !after) visit.removed.push({ path, entry: before });
      if (!isContent(after) || isContent(is)) continue;
      this.files.add(path);
      this.lastSeenIgnored.add(path);
      const version = this.versions.get(after.hash) ?? { size: after.size, names: new Map<string, number>() };
      if (!version.names.has(path)) version.names.set(path, visit.number);
      this.versions.set(after.hash, version);
    }
  }

  private markIgnored(path: string): void {
    this.everIgnored.add(path);
    if (this.files.has(path)) this.lastSeenIgnored.add(path);
    if (!this.directories.has(path)) return;
    for (const file of this.files) if (isAtOrUnder(file, path)) this.lastSeenIgnored.add(file);
  }
}

/** When the top rule file goes altogether, as in a checkout, that says nothing of any one file. */
function areRulesEditedByUser(store: Store, steps: readonly CatalogEntry[]): boolean {
  const edits = steps
    .flatMap((entry) => unlessDamaged(() => changesIn(store, entry)) ?? [])
    .filter(({ path, from = path }) => [path, from].map(baseName).some(isRuleFile));
  const isUsers = ({ kind, path, actor }: Change): boolean =>
    (kind === "modified" || kind === "added" || parentPath(path) !== "") &&
    actor?.kind !== "git" &&
    turnsOfActor(actor).length === 0;
  return edits.length > 0 && edits.every(isUsers);
}

/** The same for `conf.yml` and `conf.local.yml` in one directory, and not for `conf.log`. */
function stemOf(path: string): string {
  return joinPath(parentPath(path), baseName(path).replace(/(?<=[^.])[._-].*(?=\.[^.]+$)/, ""));
}
