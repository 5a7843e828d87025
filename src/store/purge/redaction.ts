// Writes objects again without what is being forgotten. An object's hash follows from the hashes in it, so whatever
// names a changed object changes too.
import type { ZodType } from "zod";
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import { isAtOrUnder, joinPath } from "../../model/paths";
import { isContent, type Hash } from "../../model/tree";
import { unlessDamaged } from "../objects/object-reader";
import { putJson, type ObjectWriter } from "../objects/object-writer";
import { withoutGitObjects, type RedactedLists } from "../objects/git-objects";
import { reviewedFilesShape } from "../objects/reviewed-files";
import { withoutWords } from "../objects/state-objects";
import { changesShape, editsShape, unsavedShape } from "../encoding/stored-json";
import { decodeTree, encodeTree } from "../encoding/tree-codec";
import type { Purge } from "./pending";
import {
  ERASED,
  mapReferences,
  type Declared,
  type ObjectKind,
  type Reference,
} from "../encoding/references";
import { commentsShape } from "../objects/comments";
import { outsideEditsShape } from "../objects/outside-edits";

export interface RedactedTree {
  hash: Hash;
  /** How many files beneath it are now skipped. */
  removed: number;
}

export class Redaction {
  readonly trees = new Map<Hash, RedactedTree>();
  /** Set once a checkpoint is met that may hold the contents. An unreadable tree from before that is left alone. */
  hasAppeared = false;
  private readonly gone: ReadonlySet<Hash>;
  /** The last new tree of each directory, which the next is a delta on. */
  private readonly lastAt = new Map<string, Hash>();
  /** The objects that no record names any more. */
  readonly replaced = new Set<Hash>();
  private readonly results = new Map<string, Hash | null>();
  private readonly gitLists: RedactedLists = new Map();

  private readonly unlessGone = (hash: Hash): Hash | null => (this.gone.has(hash) ? null : hash);
  /** An undo must not take an unreadable list for an empty one, so that keeps its hash until a repair clears it. */
  private readonly edits = (hash: Hash): Hash =>
    this.rows(editsShape, this.readList(hash, editsShape) ?? []) ?? hash;

  /** Null for the kinds that a purge leaves as they are. A state is redacted together with its parts. */
  private readonly byKind: Record<ObjectKind, ((hash: Hash) => Promise<Hash> | Hash | null) | null> = {
    tree: async (hash) => (await this.tree(hash)).hash,
    state: (hash) =>
      unlessDamaged(() => withoutWords(this.objects.redundant, hash, (words) => this.gone.has(words))) ??
      hash,
    unsaved: (hash) => this.unsaved(hash),
    changes: (hash) => this.changes(hash, () => undefined),
    edits: this.edits,
    plannedEdits: this.edits,
    outside: (hash) => this.rows(outsideEditsShape, this.readList(hash, outsideEditsShape) ?? []) ?? hash,
    reviewed: (hash) => this.reviewed(hash),
    comments: (hash) => this.comments(hash),
    file: this.unlessGone,
    words: this.unlessGone,
    transcript: this.unlessGone,
    // An unreadable one may lead to the contents, so it is dropped.
    gitState: (hash) =>
      unlessDamaged(() => withoutGitObjects(this.objects, hash, this.gone, this.gitLists)) ?? null,
    ...{ gitObjects: null, gitObject: null },
    ...{ workflow: null, agent: null, channel: null, actors: null, paths: null, plan: null },
    ...{ graphStep: null, graphWrites: null, graphValue: null },
    ...{ withheld: null, standIn: null, senderWithheld: null },
  };

  constructor(
    private readonly objects: ObjectWriter,
    private readonly purge: Purge,
    private readonly activity: Activity,
  ) {
    this.gone = new Set(purge.hashes);
  }

  /** Redacts an object that the history needs. */
  async add({ kind, hash }: Reference): Promise<void> {
    const redact = this.byKind[kind];
    if (!redact || this.results.has(`${kind} ${hash}`)) return;
    this.note({ kind, hash }, await redact(hash));
  }

  /** What a record is to name instead. Null removes the reference. */
  replace({ kind, hash, size, isWeak }: Reference): Hash | null {
    if (!this.byKind[kind]) return hash;
    const result = this.results.get(`${kind} ${hash}`);
    if (result !== undefined) return result;
    // The history no longer needs it, so it may be gone, and it may have named what is being forgotten.
    if (hash !== ERASED) this.replaced.add(hash);
    return isWeak || size !== undefined ? null : ERASED;
  }

  isForgottenPath(path: string): boolean {
    return this.purge.paths.some((each) => isAtOrUnder(path, each));
  }

  private async tree(hash: Hash, path = ""): Promise<RedactedTree> {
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
    this.note({ kind: "tree", hash }, result.hash);
    return result;
  }

  private note({ kind, hash }: Reference, result: Hash | null): void {
    this.results.set(`${kind} ${hash}`, result);
    // A write names one list both as its plan and as what it did.
    if (kind === "plannedEdits") this.results.set(`edits ${hash}`, result);
    if (result !== hash) this.replaced.add(hash);
  }

  private unsaved(hash: Hash): Hash | null {
    if (!this.gone.has(hash)) return hash;
    const left = this.readList(hash, unsavedShape)?.filter(
      ({ path, untitled }) => untitled === true || !this.isForgottenPath(path),
    );
    return left?.length ? putJson(this.objects.redundant, left) : null;
  }

  /** An unreadable list may name the contents, so it is dropped. */
  private reviewed(hash: Hash): Hash | null {
    const files = this.readList(hash, reviewedFilesShape);
    const left = files?.filter(({ versions }) => !versions.some((version) => this.gone.has(version.hash)));
    return !left ? null : left.length === files?.length ? hash : putJson(this.objects.redundant, left);
  }

  /** A comment on a forgotten file goes whole, since its own text may quote the file too. So does an unreadable list. */
  private comments(hash: Hash): Hash | null {
    const all = this.readList(hash, commentsShape) ?? [];
    const left = all.filter(({ path }) => !this.isForgottenPath(path));
    if (left.length === 0) return null;
    return left.length < all.length ? putJson(this.objects.redundant, left) : hash;
  }

  /** The rows stay, so that the history still says when the file changed. `workOut` replaces an unreadable list. */
  changes(hash: Hash, workOut: () => Change[] | undefined): Hash {
    const known = hash === ERASED ? hash : this.results.get(`changes ${hash}`);
    if (known) return known;
    const stored = this.readList(hash, changesShape);
    this.hasAppeared ||= !stored;
    const rows = stored ?? workOut();
    const result = rows
      ? (this.rows(changesShape, rows) ?? (stored ? hash : putJson(this.objects, rows)))
      : ERASED;
    this.note({ kind: "changes", hash }, result);
    return result;
  }

  /** Stores the list without the hashes and sizes of the contents. `undefined` when no row names them. */
  private rows<T>(shape: Declared<T>, rows: NoInfer<T>): Hash | undefined {
    const redacted = mapReferences(shape, rows, {
      replace: ({ hash }) => (this.gone.has(hash) ? ERASED : hash),
      amend: (changed) => ("size" in changed ? { ...changed, size: 0 } : changed),
    });
    if (redacted === rows) return undefined;
    this.hasAppeared = true;
    return putJson(this.objects, redacted);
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
