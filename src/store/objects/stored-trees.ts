import type { LRUCache } from "lru-cache";
import { meansOtherVersionControl } from "../../model/paths";
import { isContent, type Hash, type Tree, type TreeSummary, type Trees } from "../../model/tree";
import type { ObjectSink } from "./object-writer";
import { treeCache } from "../packs/read-memory";
import { decodeTree, encodeTree } from "../encoding/tree-codec";
import { listsNothing } from "./withheld";

const withoutVersionControlOf = new WeakMap<Tree, Tree>();

/**
 * The first release stored `.hg` and its like as ordinary files, and a bundle can hold anything. Every write is planned
 * between trees that were read here, so none can touch those files. The stored tree stays as it is.
 */
function withoutVersionControl(stored: Tree): Tree {
  let tree = withoutVersionControlOf.get(stored);
  if (tree) return tree;
  tree = stored;
  for (const [name, { kind }] of stored)
    if (meansOtherVersionControl(name) && kind !== "skipped")
      tree = new Map(tree).set(name, { kind: "skipped", reason: "version-control" });
  withoutVersionControlOf.set(stored, tree);
  return tree;
}

/** Trees on top of some objects. */
export class StoredTrees implements Trees {
  private readonly decoded: LRUCache<Hash, Tree>;

  /** With `asStored`, nothing reads as skipped that was not stored so: neither absent contents nor version control's data. */
  constructor(
    private readonly objects: ObjectSink,
    private readonly options: { asStored?: boolean } = {},
  ) {
    const { memory, withheld } = objects.reader;
    // What is withheld can come and go, and changes how a tree reads.
    this.decoded = memory && listsNothing(withheld()) ? memory.trees : treeCache();
  }

  read(hash: Hash | undefined): Tree {
    if (hash === undefined) return new Map();
    let tree = this.decoded.get(hash);
    if (!tree)
      this.decoded.set(hash, (tree = this.withoutWithheld(decodeTree(this.objects.reader.get(hash)))));
    return this.options.asStored ? tree : withoutVersionControl(tree);
  }

  write(tree: Tree, base?: Hash): TreeSummary {
    const summary = { hash: this.objects.put(encodeTree(tree), base), fileCount: 0, skippedCount: 0 };
    for (const entry of tree.values()) {
      if (entry.kind === "directory") {
        summary.fileCount += entry.fileCount;
        summary.skippedCount += entry.skippedCount;
      } else if (entry.kind !== "skipped") summary.fileCount++;
      else if (entry.reason !== "git") summary.skippedCount++;
    }
    this.decoded.set(summary.hash, tree);
    return summary;
  }

  get withheldPaths(): readonly string[] {
    const { paths, pruned } = this.objects.reader.withheld();
    return pruned.size === 0 ? paths : [...new Set([paths, ...pruned.values()].flat())];
  }

  private withoutWithheld(tree: Tree): Tree {
    const { reader } = this.objects;
    if (this.options.asStored || listsNothing(reader.withheld())) return tree;
    for (const [name, entry] of tree) {
      const reason = isContent(entry) && reader.whyAbsent(entry.hash);
      if (reason) tree.set(name, { kind: "skipped", reason });
    }
    return tree;
  }
}
