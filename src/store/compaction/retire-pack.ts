// Frees space one pack at a time: what is needed is stored again elsewhere, read back, and only then is the pack dropped.
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import { unlessDamaged } from "../objects/object-reader";
import { decodePayload } from "../packs/block";
import type { Pack } from "../packs/pack";
import type { Transaction } from "../journal/transaction";
import type { Store } from "../store";
import type { Inventory, StoredCopy } from "./inventory";
import type { Reachable } from "./reachable";

export interface PackUse {
  number: number;
  length: number;
  /** Bytes of objects that nothing needs, of copies beyond those wanted, and of blocks that have lost their tables. */
  waste: number;
}

export function packUse({ packs }: Store, inventory: Inventory, { copies }: Reachable): PackUse[] {
  const waste = new Map<number, number>();
  for (const hash of inventory.newestCopies.keys())
    for (const { pack, bytes } of inventory.copiesOf(hash).slice(copies.get(hash) ?? 0))
      waste.set(pack, (waste.get(pack) ?? 0) + bytes);
  return packs.all.map(({ number, length }) => {
    const unlisted = Math.max(0, length - (inventory.listedBytes.get(number) ?? 0));
    return { number, length, waste: (waste.get(number) ?? 0) + unlisted };
  });
}

/**
 * The transaction's objects must not see the pack, and `needed` must be up to date under its lock.
 * False, with the pack left as it is, when the disk fails a read, since that may work later. A purge cannot wait for it.
 */
export async function retirePack(
  store: Store,
  { objects, commit, appendBlock }: Transaction,
  {
    pack,
    inventory,
    needed,
    isPurge,
  }: { pack: number; inventory: Inventory; needed: Reachable; isPurge: boolean },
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
  const lost = new Set<Hash>();
  const move = (hash: Hash): void => {
    if (!waiting.delete(hash)) return;
    const list = store.objects.pieceList(hash);
    if (list) return objects.putPieceList(hash, list.size, list.pieces);
    const bytes = store.objects.findPiece(hash)?.bytes;
    if (!bytes) return void lost.add(hash);
    const copy = inventory.newestCopies.get(hash);
    const dropped = unneededBases(copy);
    const last = dropped.at(-1);
    const ancestor = last === undefined ? copy?.base : inventory.newestCopies.get(last)?.base;
    const base =
      dropped.map((each) => standIns.get(each)).find(Boolean) ??
      (ancestor !== undefined && isNeeded(ancestor) ? ancestor : undefined);
    if (base !== undefined) move(base);
    // Copied, or each small object would keep its whole block in memory.
    (needed.copies.get(hash) === 2 ? objects.redundant : objects).put(Buffer.from(bytes), base);
    for (const each of dropped) standIns.set(each, hash);
  };

  const pause = (done: number): Promise<void> =>
    activity.pause({ stage: "compacting", done, total: affected.size });
  for (const hash of affected) {
    move(hash);
    if (activity.isDue()) await pause(affected.size - waiting.size);
  }
  const source = store.packs.all.find(({ number }) => number === pack);
  const failing = inventory.failingPacks();
  if (!isPurge && (failing.includes(pack) || (lost.size > 0 && failing.length > 0))) return false;
  // A purge carries over nothing that may hold what it is purging, or a hash of that.
  const mayStay = (hash: Hash): boolean => !isPurge || (isNeeded(hash) && !needed.unreadable.has(hash));
  if (source) carryDamaged(source, { objects, appendBlock }, inventory, lost, mayStay);
  for (const hash of lost) affected.delete(hash);
  objects.renewSpares([...affected].filter((hash) => needed.copies.get(hash) === 2));
  for (const hash of affected) {
    if (!unlessDamaged(() => objects.reader.findPiece(hash) ?? objects.reader.pieceList(hash))) return false;
    if (activity.isDue()) await pause(affected.size);
  }
  commit([{ kind: "drop-pack", pack }]);
  store.deletePack(pack);
  return true;
}

/** Copies what is left of objects that cannot be read: deltas that are whole, and damaged blocks as they are. */
function carryDamaged(
  pack: Pack,
  { objects, appendBlock }: Pick<Transaction, "objects" | "appendBlock">,
  inventory: Inventory,
  lost: ReadonlySet<Hash>,
  mayStay: (hash: Hash) => boolean,
): void {
  const wanted = new Set([...lost].filter(mayStay));
  for (const hash of wanted)
    for (const { base } of inventory.copiesOf(hash))
      if (base !== undefined && mayStay(base) && !objects.reader.findPiece(base)) wanted.add(base);
  for (const { offset, head } of wanted.size > 0 ? pack.blocks() : []) {
    const rows = [...head.objects].filter(([hash]) => wanted.has(hash));
    if (rows.length === 0) continue;
    const payload = unlessDamaged(() => decodePayload(head, pack.storedPayload(offset, head)));
    if (payload) {
      for (const [hash, { encoding, start, end }] of rows)
        objects.putUnproven(hash, { encoding, bytes: payload.subarray(start, end) });
    } else if ([...head.objects.keys()].every(mayStay)) {
      objects.flush();
      appendBlock(pack.storedBlock(offset, head));
    }
  }
}
