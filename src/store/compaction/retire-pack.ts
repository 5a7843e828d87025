// Frees space one pack at a time: what is needed is stored again elsewhere, read back, and only then is the pack dropped.
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import { unlessDamaged } from "../object-reader";
import type { Store, Transaction } from "../store";
import type { Inventory, StoredCopy } from "./inventory";
import type { Reachable } from "./reachable";

export interface PackUse {
  number: number;
  length: number;
  /** Bytes of objects that nothing needs, and of copies beyond those wanted. */
  waste: number;
}

export function packUse({ packs }: Store, inventory: Inventory, { copies }: Reachable): PackUse[] {
  const waste = new Map<number, number>();
  for (const hash of inventory.newestCopies.keys())
    for (const { pack, bytes } of inventory.copiesOf(hash).slice(copies.get(hash) ?? 0))
      waste.set(pack, (waste.get(pack) ?? 0) + bytes);
  return packs.all.map(({ number, length }) => ({ number, length, waste: waste.get(number) ?? 0 }));
}

/**
 * The transaction's objects must not see the pack, and `needed` must be up to date under its lock.
 * False, with the pack left as it is, when something in it that is needed cannot be read.
 */
export async function retirePack(
  store: Store,
  { objects, commit }: Transaction,
  { pack, inventory, needed }: { pack: number; inventory: Inventory; needed: Reachable },
  activity: Activity,
): Promise<boolean> {
  const isNeeded = (hash: Hash): boolean => needed.copies.has(hash);
  /** The copy's bases as far as the first that is needed, which stays readable whatever happens. */
  const unneededBases = (copy: StoredCopy | undefined): Hash[] => {
    const bases = new Set<Hash>();
    for (
      let base = copy?.base;
      base !== undefined && !isNeeded(base) && !bases.has(base);
      base = inventory.newestCopies.get(base)?.base
    )
      bases.add(base);
    return [...bases];
  };
  const restsOnPack = (hash: Hash, seen = new Set<Hash>()): boolean =>
    seen.size < seen.add(hash).size &&
    inventory
      .copiesOf(hash)
      .some(
        ({ pack: its, base }) =>
          its === pack || (base !== undefined && !isNeeded(base) && restsOnPack(base, seen)),
      );
  const affected = new Set(
    [...inventory.newestCopies.keys()].filter((hash) => isNeeded(hash) && restsOnPack(hash)),
  );

  /** For an unneeded base, the needed version that takes its place, so that its other deltas stay deltas. */
  const standIns = new Map<Hash, Hash>();
  const waiting = new Set(affected);
  const move = (hash: Hash): boolean => {
    if (!waiting.delete(hash)) return true;
    const list = store.objects.pieceList(hash);
    if (list) return (objects.putPieceList(hash, list.size, list.pieces), true);
    const bytes = store.objects.findPiece(hash)?.bytes;
    if (!bytes) return false;
    const copy = inventory.newestCopies.get(hash);
    const dropped = unneededBases(copy);
    const last = dropped.at(-1);
    const ancestor = last === undefined ? copy?.base : inventory.newestCopies.get(last)?.base;
    const base =
      dropped.map((each) => standIns.get(each)).find(Boolean) ??
      (ancestor !== undefined && isNeeded(ancestor) ? ancestor : undefined);
    if (base !== undefined && !move(base)) return false;
    // Copied, or each small object would keep its whole block in memory.
    (needed.copies.get(hash) === 2 ? objects.twice : objects).put(Buffer.from(bytes), base);
    for (const each of dropped) standIns.set(each, hash);
    return true;
  };

  const pause = (done: number): Promise<void> =>
    activity.pause({ stage: "compacting", done, total: affected.size });
  for (const hash of affected) {
    if (!move(hash)) return false;
    if (activity.isDue()) await pause(affected.size - waiting.size);
  }
  objects.renewSpares([...affected].filter((hash) => needed.copies.get(hash) === 2));
  for (const hash of affected) {
    if (!unlessDamaged(() => objects.reader.findPiece(hash) ?? objects.reader.pieceList(hash))) return false;
    if (activity.isDue()) await pause(affected.size);
  }
  commit([{ kind: "drop-pack", pack }]);
  store.deletePack(pack);
  return true;
}
