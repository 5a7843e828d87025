// Makes edits that were made elsewhere, or at another time, on today's tree. Renames are followed both ways.
import type { Skipped } from "../../model/checkpoint";
import { Scope } from "../../model/paths";
import type { Conflict } from "../../model/results";
import {
  pathStateOf,
  samePathState,
  type Edit,
  type FileEntry,
  type Hash,
  type PathState,
  type Trees,
} from "../../model/tree";
import { findRenames, type PlacedFile, type Rename } from "../renames";
import { resolveEdit } from "../replay";
import { diffTrees } from "../tree-diff";
import { editTree } from "../tree-edit";
import { lookUp } from "../tree-walk";
import { mergeFile, mergeLimitOf } from "./file-merge";
import { MAX_MERGE_BYTES, type MergeStyle } from "./text-merge";
import { outsideVersionControl, skippedVersionControl } from "../other-version-control";

export interface EditSet {
  edits: readonly Edit[];
  /** How `root` differs from the edits' starting point. It shows where a missing file has gone. */
  editsHere(root: Hash): Edit[];
}

export interface MergeOptions extends MergeStyle {
  read(file: PlacedFile): Buffer;
  put(bytes: Buffer, base: Hash): Hash;
  markers: boolean;
  keep: readonly string[];
  take: readonly string[];
}

export interface MergedTree {
  tree: Hash;
  conflicts: Conflict[];
  marked: string[];
  skipped: Skipped[];
}

export function editsSince(trees: Trees, base: Hash | undefined): EditSet["editsHere"] {
  return (root) => diffTrees(trees, base, root).edits;
}

export function mergeEditSets(
  trees: Trees,
  root: Hash,
  editSets: readonly EditSet[],
  options: MergeOptions,
): MergedTree {
  const merge = new TreeMerge(trees, root, options);
  for (const editSet of editSets) merge.apply(editSet);
  return merge.result();
}

/** An edit with what is there now, which after a rename is at another path. */
interface Placed extends Edit {
  now: PathState | null;
  /** The path that it moves away from. */
  from?: string;
  /** It cannot be made without a decision, for this reason. */
  doubt?: string;
}

class TreeMerge {
  private readonly conflicts = new Map<string, Conflict>();
  private readonly marked = new Set<string>();
  private readonly skipped = new Map<string, Skipped>();
  private readonly isKept: (path: string) => boolean;
  private readonly isTaken: (path: string) => boolean;

  constructor(
    private readonly trees: Trees,
    private root: Hash,
    private readonly options: MergeOptions,
  ) {
    const within = (paths: readonly string[]): ((path: string) => boolean) => {
      const scope = new Scope(paths);
      return (path) => paths.length > 0 && scope.contains(path);
    };
    [this.isKept, this.isTaken] = [within(options.keep), within(options.take)];
  }

  apply(editSet: EditSet): void {
    const replacements = new Map<string, PathState | null>();
    for (const edit of this.place(editSet)) {
      const { path, now, from } = edit;
      if (this.isKept(path) || (from !== undefined && this.isKept(from))) continue;
      const result = this.isTaken(path) ? edit.after : this.settle(edit);
      if (result === undefined) continue;
      if (from !== undefined) replacements.set(from, null);
      if (from !== undefined || !samePathState(now, result)) replacements.set(path, result);
    }
    let edited = editTree(this.trees, this.root, replacements);
    const taken = edited.obstructed.filter(this.isTaken);
    if (taken.length > 0) {
      const inTheWay = diffTrees(this.trees, this.root, undefined, new Scope(taken)).edits;
      edited = editTree(this.trees, this.root, [
        ...inTheWay.map(({ path }): [string, null] => [path, null]),
        ...replacements,
      ]);
    }
    for (const path of edited.obstructed)
      this.conflict({ path, detail: "a file and a folder both need this name" });
    this.root = edited.root.hash;
  }

  result(): MergedTree {
    const { root: tree, conflicts, marked, skipped } = this;
    return { tree, conflicts: [...conflicts.values()], marked: [...marked], skipped: [...skipped.values()] };
  }

  private place(editSet: EditSet): Placed[] {
    const placed = new Map<string, Placed>();
    for (const each of skippedVersionControl(editSet.edits)) this.skipped.set(each.path, each);
    for (const edit of outsideVersionControl(editSet.edits)) {
      const { path } = edit;
      const entry = lookUp(this.trees, this.root, path);
      if (entry?.kind !== "skipped") placed.set(path, { ...edit, now: pathStateOf(entry) });
      else if (edit.after?.kind !== "directory" && edit.before?.kind !== "directory") {
        const detail = "not changed, because what is there now is not captured";
        this.skipped.set(path, { path, reason: entry.reason, detail, notRestored: true });
      }
    }

    // Renames are looked for only when a file needs one, since that means reading files.
    const edits = [...placed.values()];
    let movedByEdits: Map<string, Rename<PlacedFile>> | undefined;
    let movedHere: typeof movedByEdits;
    const moveByEdits = (path: string): Rename<PlacedFile> | undefined =>
      (movedByEdits ??= this.renamesIn(edits)).get(path);
    const moveHere = (path: string): Rename<PlacedFile> | undefined => {
      movedHere ??= this.renamesIn([
        ...editSet.editsHere(this.root).filter((edit) => !edit.before || !placed.has(edit.path)),
        ...edits.flatMap((edit) => (edit.now === null ? { ...edit, after: null } : [])),
      ]);
      return movedHere.get(path);
    };
    for (const { path, before, after, now } of edits) {
      if (before?.kind !== "file") continue;
      if (now === null) {
        // It was moved here since.
        const move = moveHere(path);
        if (!move || move.isAmbiguous) continue;
        const { to } = move;
        const brought = placed.get(to.path);
        if (brought) {
          // The same move on both sides: each one's edits are to the file that it left behind.
          if (!after && moveByEdits(path)?.to.path === to.path) placed.set(to.path, { ...brought, before });
          continue;
        }
        placed.delete(path);
        const doubt = after
          ? undefined
          : `moved from ${path} here, and removed or moved elsewhere by the change`;
        placed.set(to.path, { path: to.path, before, after, now: to.entry, doubt });
      } else if (!after && now.kind === "file" && !samePathState(now, before)) {
        // The edits move it, and it was changed here since.
        const move = moveByEdits(path);
        if (!move || move.isAmbiguous || placed.get(move.to.path)?.now !== null) continue;
        const { to } = move;
        placed.delete(path);
        placed.set(to.path, { path: to.path, before, after: to.entry, now, from: path });
      }
    }
    return [...placed.values()];
  }

  /** By the old path. */
  private renamesIn(edits: readonly Edit[]): Map<string, Rename<PlacedFile>> {
    const [deleted, added]: [PlacedFile[], PlacedFile[]] = [[], []];
    for (const { path, before, after } of edits) {
      if (before?.kind === "file" && !after) deleted.push({ path, entry: before });
      if (after?.kind === "file" && !before) added.push({ path, entry: after });
    }
    const renames = findRenames(deleted, added, (file) => this.options.read(file));
    return new Map(renames.map((rename) => [rename.from.path, rename]));
  }

  /** `undefined` for a conflict. */
  private settle(edit: Placed): PathState | null | undefined {
    const { path, before, after, now, doubt } = edit;
    if (doubt) return this.conflict({ path, detail: doubt });
    let detail = !now
      ? "deleted here, and edited by the change"
      : !after
        ? "edited here, and deleted by the change"
        : "both sides changed it, and it is not a plain file";
    const found = { canMark: false };
    const mergeFiles = (
      base: FileEntry | null,
      ours: FileEntry,
      theirs: FileEntry,
    ): Pick<FileEntry, "hash" | "size"> | undefined => {
      const { options } = this;
      const read = (entry: FileEntry | null): Buffer =>
        entry ? options.read({ path: edit.from ?? path, entry }) : Buffer.alloc(0);
      const size = Math.max(base?.size ?? 0, ours.size, theirs.size);
      const merged =
        size > mergeLimitOf(path)
          ? undefined
          : mergeFile(path, read(base), read(ours), read(theirs), options);
      if (!merged)
        detail = `both sides changed it, and it is ${size > MAX_MERGE_BYTES ? "too large to merge" : "binary"}`;
      else if (merged.conflicts > 0 && !options.markers)
        [detail, found.canMark] = [base ? "both sides changed the same lines" : "both sides added it", true];
      else {
        if (merged.conflicts > 0) this.marked.add(path);
        return { hash: options.put(merged.bytes, ours.hash), size: merged.bytes.length };
      }
      return undefined;
    };

    if (
      before?.kind !== "file" &&
      now?.kind === "file" &&
      after?.kind === "file" &&
      !samePathState(now, after)
    ) {
      const merged = now.hash === after.hash ? now : mergeFiles(null, now, after);
      if (merged) return { ...now, ...merged };
    } else {
      const result = resolveEdit(now, edit, {
        wasInterrupted: false,
        merge: (_path, ...files) => mergeFiles(...files),
      });
      if (result !== undefined) return result;
    }
    return this.conflict({ path, detail, ...(found.canMark && { canMark: true }) });
  }

  /** Of several on one path, one that needs a side outweighs one that markers could show. */
  private conflict(conflict: Conflict): undefined {
    if (!this.conflicts.has(conflict.path) || !conflict.canMark) this.conflicts.set(conflict.path, conflict);
    return undefined;
  }
}
