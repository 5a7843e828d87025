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
import { resolveEdit } from "../replay";
import { diffTrees } from "../tree-diff";
import { editTree } from "../tree-edit";
import { lookUp } from "../tree-walk";
import { Lookalikes, type PlacedFile } from "./lookalikes";
import { mergeText, type SideNames } from "./text-merge";

export const MAX_MERGE_BYTES = 16 * 1024 * 1024;

export interface EditSet {
  edits: readonly Edit[];
  /** The files of `root` at paths that the edits' starting point lacked: where a missing file may have gone. */
  arrivals(root: Hash): PlacedFile[];
}

export interface MergeOptions {
  read(file: PlacedFile): Buffer;
  put(bytes: Buffer, base: Hash): Hash;
  names: SideNames;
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

export function arrivalsSince(trees: Trees, base: Hash | undefined): EditSet["arrivals"] {
  return (root) => addedFiles(diffTrees(trees, base, root).edits);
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

function addedFiles(edits: readonly Edit[]): PlacedFile[] {
  return edits.flatMap(({ path, before, after }) =>
    !before && after?.kind === "file" ? [{ path, entry: after }] : [],
  );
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
  private readonly lookalikes: Lookalikes;
  private readonly isKept: (path: string) => boolean;
  private readonly isTaken: (path: string) => boolean;

  constructor(
    private readonly trees: Trees,
    private root: Hash,
    private readonly options: MergeOptions,
  ) {
    this.lookalikes = new Lookalikes((file) => options.read(file));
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
    for (const edit of editSet.edits) {
      const { path } = edit;
      const entry = lookUp(this.trees, this.root, path);
      if (entry?.kind !== "skipped") placed.set(path, { ...edit, now: pathStateOf(entry) });
      else if (edit.after?.kind !== "directory" && edit.before?.kind !== "directory") {
        const detail = "not changed, because what is there now is not captured";
        this.skipped.set(path, { path, reason: entry.reason, detail, notRestored: true });
      }
    }

    let arrivals: PlacedFile[] | undefined;
    let destinations = addedFiles([...placed.values()].filter(({ now }) => now === null));
    for (const { path, before, after, now } of [...placed.values()]) {
      if (before?.kind !== "file") continue;
      const file = { path, entry: before };
      if (now === null) {
        // It was moved here since.
        arrivals ??= editSet.arrivals(this.root);
        const moved = this.lookalikes.find(file, arrivals);
        if (!moved) continue;
        const brought = placed.get(moved.path);
        if (brought) {
          // The same move on both sides: each one's edits are to the file that it left behind.
          if (!after && this.lookalikes.find(file, addedFiles([brought])))
            placed.set(moved.path, { ...brought, before });
          continue;
        }
        placed.delete(path);
        const doubt = after
          ? undefined
          : `moved from ${path} here, and removed or moved elsewhere by the change`;
        placed.set(moved.path, { path: moved.path, before, after, now: moved.entry, doubt });
      } else if (!after && now.kind === "file" && !samePathState(now, before)) {
        // The edits move it, and it was changed here since.
        const moved = this.lookalikes.find(file, destinations);
        if (!moved) continue;
        destinations = destinations.filter((each) => each !== moved);
        placed.delete(path);
        placed.set(moved.path, { path: moved.path, before, after: moved.entry, now, from: path });
      }
    }
    return [...placed.values()];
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
      const isTooLarge = Math.max(base?.size ?? 0, ours.size, theirs.size) > MAX_MERGE_BYTES;
      const merged = isTooLarge ? undefined : mergeText(read(base), read(ours), read(theirs), options.names);
      if (!merged)
        detail = `both sides changed it, and it is ${isTooLarge ? "too large to merge" : "binary"}`;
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
