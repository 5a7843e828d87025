import type { LRUCache } from "lru-cache";
import { isContent, type Hash, type Tree, type TreeSummary, type Trees } from "../../model/tree";
import type { ObjectSink } from "./object-writer";
import { treeCache } from "../packs/read-memory";
import { decodeTree, encodeTree } from "../encoding/tree-codec";
import { listsNothing } from "./withheld";

/** Trees on top of some objects. */
export class StoredTrees implements Trees {
  private readonly decoded: LRUCache<Hash, Tree>;

  /** With `asStored`, a file whose contents are absent on purpose does not read as skipped. */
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
    return tree;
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
