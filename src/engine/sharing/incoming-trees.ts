// Reads trees that came from elsewhere, and weighs them before anything lists their paths.
import { pairUp } from "../../history/tree-walk";
import { INCOMING_LIMITS, refused } from "../../model/incoming";
import { treeOf, type Hash, type Tree } from "../../model/tree";
import { unlessDamaged } from "../../store/objects/object-reader";
import { decodeTree, encodeTree } from "../../store/encoding/tree-codec";
import type { Source } from "./source";

/** About what a change takes in a list, besides its path. */
const BYTES_PER_CHANGE = 250;

export function readIncomingTree(source: Source, hash: Hash): Tree {
  const bytes = source.get(hash);
  const tree = unlessDamaged(() => decodeTree(bytes));
  const isOdd = (name: string): boolean =>
    /^\.{0,2}$|\0/.test(name) || Buffer.byteLength(name) > INCOMING_LIMITS.nameBytes;
  if (tree && ![...tree.keys()].some(isOdd) && encodeTree(tree).equals(bytes)) return tree;
  throw refused(
    `the tree ${hash.slice(0, 12)} is malformed, or has a name that leads out of its folder or into .git`,
    "Do not trust where it came from.",
  );
}

/** A few small trees can name each other so often that they stand for billions of paths. */
export class ChangeScales {
  private readonly known = new Map<string, { paths: number; bytes: number }>();

  constructor(private readonly read: (hash: Hash | undefined) => Tree) {}

  /** About the size of the list of changes from one tree to another. It stops counting past `limit`. */
  weigh(from: Hash | undefined, to: Hash | undefined, limit: number): number {
    return this.measure(from, to, limit).bytes;
  }

  private measure(
    from: Hash | undefined,
    to: Hash | undefined,
    limit: number,
  ): { paths: number; bytes: number } {
    const key = `${from} ${to}`;
    const total = this.known.get(key) ?? { paths: 0, bytes: 0 };
    if (from === to || this.known.has(key)) return total;
    for (const [name, old, now] of pairUp(this.read(from), this.read(to))) {
      const isSame =
        old?.kind === "skipped" ? now?.kind === "skipped" : treeOf(old) && treeOf(old) === treeOf(now);
      if (isSame || total.bytes > limit) continue;
      const inner = this.measure(treeOf(old), treeOf(now), limit);
      total.paths += inner.paths + 1;
      total.bytes += inner.bytes + BYTES_PER_CHANGE + (inner.paths + 1) * (name.length + 1);
    }
    this.known.set(key, total);
    return total;
  }
}
