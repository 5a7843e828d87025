// Writes objects again without what is being forgotten. An object's hash follows from the hashes in it, so whatever
// names a changed object changes too.
import type { ZodType } from "zod";
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import { isAtOrUnder, joinPath } from "../../model/paths";
import { isContent, type Edit, type Hash, type PathState } from "../../model/tree";
import { unlessDamaged } from "../objects/object-reader";
import { putJson, type ObjectWriter } from "../objects/object-writer";
import { withoutWords } from "../objects/state-objects";
import { changesShape, editsShape, unsavedShape } from "../encoding/stored-json";
import { decodeTree, encodeTree } from "../encoding/tree-codec";
import { ERASED } from "../objects/withheld";
import type { Purge } from "./pending";

export interface RedactedTree {
  hash: Hash;
  /** How many files beneath it are now skipped. */
  removed: number;
}

export class Redaction {
  /** Each object that was looked at, and what takes its place. */
  readonly trees = new Map<Hash, RedactedTree>();
  readonly states = new Map<Hash, Hash>();
  readonly unsavedLists = new Map<Hash, Hash | null>();
  readonly changeLists = new Map<Hash, Hash>();
  readonly editLists = new Map<Hash, Hash>();
  /** Set once a checkpoint is met that may hold the contents. An unreadable tree from before that is left alone. */
  hasAppeared = false;
  private readonly gone: ReadonlySet<Hash>;
  /** The last new tree of each directory, which the next is a delta on. */
  private readonly lastAt = new Map<string, Hash>();

  constructor(
    private readonly objects: ObjectWriter,
    private readonly purge: Purge,
    private readonly activity: Activity,
  ) {
    this.gone = new Set(purge.hashes);
  }

  isGone(hash: Hash): boolean {
    return this.gone.has(hash);
  }

  isForgottenPath(path: string): boolean {
    return this.purge.paths.some((each) => isAtOrUnder(path, each));
  }

  async tree(hash: Hash, path = ""): Promise<RedactedTree> {
    const known = this.trees.get(hash);
    if (known) return known;
    if (this.activity.isDue()) await this.activity.pause({ stage: "measuring", done: this.trees.size });
    const tree = unlessDamaged(() => decodeTree(this.objects.reader.get(hash)));
    // The hash of an unreadable tree could confirm a guess, and healing it would bring the contents' hash back.
    const result = { hash: !tree && this.mayHoldContents(path) ? ERASED : hash, removed: 0 };
    let isChanged = false;
    for (const [name, entry] of tree ?? []) {
      if (isContent(entry) && this.gone.has(entry.hash)) {
        tree?.set(name, { kind: "skipped", reason: "withheld" });
        result.removed++;
        isChanged = this.hasAppeared = true;
      } else if (entry.kind === "directory") {
        const child = this.trees.get(entry.hash) ?? (await this.tree(entry.hash, joinPath(path, name)));
        if (child.hash === entry.hash) continue;
        const fileCount = Math.max(0, entry.fileCount - child.removed);
        tree?.set(name, {
          ...entry,
          hash: child.hash,
          fileCount,
          skippedCount: entry.skippedCount + child.removed,
        });
        result.removed += child.removed;
        isChanged = true;
      }
    }
    if (tree && isChanged) {
      result.hash = this.objects.redundant.put(encodeTree(tree), this.lastAt.get(path));
      this.lastAt.set(path, result.hash);
    }
    this.trees.set(hash, result);
    return result;
  }

  state(hash: Hash): void {
    if (this.states.has(hash)) return;
    this.states.set(
      hash,
      unlessDamaged(() => withoutWords(this.objects.redundant, hash, (words) => this.gone.has(words))) ??
        hash,
    );
  }

  unsaved(hash: Hash | null): void {
    if (hash === null || this.unsavedLists.has(hash)) return;
    if (!this.gone.has(hash)) return void this.unsavedLists.set(hash, hash);
    const left = this.readList(hash, unsavedShape)?.filter(
      ({ path, untitled }) => untitled === true || !this.isForgottenPath(path),
    );
    this.unsavedLists.set(hash, left?.length ? putJson(this.objects.redundant, left) : null);
  }

  /** The rows stay, so that the history still says when the file changed. False if the list cannot be read. */
  changes(hash: Hash): boolean {
    if (hash === ERASED || this.changeLists.has(hash)) return true;
    const changes = this.readList(hash, changesShape);
    if (changes) this.changeLists.set(hash, this.rows(changes) ?? hash);
    return changes !== undefined;
  }

  /** For a list that cannot be read: the same changes, worked out from the trees. */
  replaceChanges(hash: Hash, changes: Change[] | undefined): void {
    this.hasAppeared = true;
    this.changeLists.set(hash, changes ? (this.rows(changes) ?? putJson(this.objects, changes)) : ERASED);
  }

  /** An undo must not take an unreadable list for an empty one, so that keeps its hash until a repair clears it. */
  edits(hash: Hash): void {
    if (!this.editLists.has(hash))
      this.editLists.set(hash, this.rows(this.readList(hash, editsShape) ?? []) ?? hash);
  }

  /** The objects that something else has taken the place of. */
  replaced(): Hash[] {
    const trees = [...this.trees].map(([old, { hash }]) => [old, hash] as const);
    return [trees, this.states, this.unsavedLists, this.changeLists, this.editLists].flatMap((pairs) =>
      [...pairs].flatMap(([old, fresh]) => (old === fresh ? [] : old)),
    );
  }

  /** `undefined` when no row names the contents. */
  private rows(rows: readonly (Change | Edit)[]): Hash | undefined {
    const isNamed = (state: PathState | null | undefined): boolean =>
      isContent(state) && this.gone.has(state.hash);
    if (!rows.some(({ before, after }) => isNamed(before) || isNamed(after))) return undefined;
    this.hasAppeared = true;
    const erased = { size: 0, hash: ERASED };
    return putJson(
      this.objects,
      rows.map((row) => ({
        ...row,
        ...(isNamed(row.before) && { before: { ...row.before, ...erased } }),
        ...(isNamed(row.after) && {
          after: { ...row.after, ...erased },
          ...("hash" in row && { hash: ERASED }),
        }),
      })),
    );
  }

  private mayHoldContents(directory: string): boolean {
    const isOnTheWay = (path: string): boolean =>
      directory === "" || isAtOrUnder(path, directory) || isAtOrUnder(directory, path);
    return this.hasAppeared && this.purge.paths.some(isOnTheWay);
  }

  private readList<T>(hash: Hash, shape: ZodType<T[]>): T[] | undefined {
    return unlessDamaged(() => this.objects.reader.getList(hash, shape));
  }
}
