// One bounded slice of the scrub's round: first what the newest checkpoint needs, then every block. It only reads.
import type { Activity } from "../../model/activity";
import { isContent, type Hash } from "../../model/tree";
import { unlessDamaged } from "../../store/objects/object-reader";
import { PIECE_SIZE } from "../../store/packs/block";
import { readState } from "../../store/objects/state-objects";
import type { Store } from "../../store/store";
import { decodeTree } from "../../store/encoding/tree-codec";
import { checkBlocks, spotOf, type PackPosition } from "./block-check";
import { readExamination } from "../lookup/known-damage";
import type { ScrubCursor } from "./scrub-note";

/** Finding and checking even a tiny object takes about as long as reading this much. */
const MIN_COST_BYTES = 4096;

export const ROUND_START: ScrubCursor = { path: [], piece: 0 };

export interface Slice {
  /** Where the next slice starts, or null at the end of the round. */
  next: ScrubCursor | null;
  /** It met damage that the last examination did not account for, and stopped there. */
  foundDamage: boolean;
}

/** `store` must have nothing in memory, so that all that is checked comes from the disk. */
export function checkSlice(
  store: Store,
  from: ScrubCursor,
  maxBytes: number,
  activity: Activity,
): Promise<Slice> {
  return new SliceCheck(store, maxBytes, activity).run(from);
}

const DAMAGE: Slice = { next: null, foundDamage: true };

class SliceCheck {
  private spent = 0;

  constructor(
    private readonly store: Store,
    private readonly maxBytes: number,
    private readonly activity: Activity,
  ) {}

  async run(from: ScrubCursor): Promise<Slice> {
    if ("pack" in from) return this.blocks(from);
    const { history, objects } = this.store;
    const { isSuspect } = this.store.damage;
    const { head, state } = history.thread();
    if (from.path.length === 0 && !unlessDamaged(() => readState(objects, state))) return DAMAGE;
    // The next save shares the recent tree's objects unread, unless it has been told not to.
    const recent = (isSuspect ? null : history.recentTree) ?? head?.tree;
    const root = (recent === head?.tree && head?.fullTree) || recent;
    return (root && (await this.tree(root, [], from))) || this.blocks({ pack: 0, offset: 0 });
  }

  /** Goes on by name, so a round gets further though the newest tree changes between slices. `undefined` at its end. */
  private async tree(
    hash: Hash,
    path: string[],
    from: { path: string[]; piece: number },
  ): Promise<Slice | undefined> {
    const { objects } = this.store;
    const tree = unlessDamaged(() => decodeTree(objects.get(hash)));
    if (!tree) return DAMAGE;
    const [firstName = "", ...beneath] = from.path;
    for (const [name, entry] of tree) {
      if (name < firstName) continue;
      const start = name === firstName ? { path: beneath, piece: from.piece } : { path: [], piece: 0 };
      const pieces = isContent(entry) && !objects.isWithheld(entry.hash) ? objects.piecesOf(entry.hash) : [];
      for (const [piece, pieceHash] of pieces.entries()) {
        if (piece < start.piece) continue;
        if (this.spent >= this.maxBytes)
          return { next: { path: [...path, name], piece }, foundDamage: false };
        if (!objects.isIntact(pieceHash)) return DAMAGE;
        await this.spend(isContent(entry) ? Math.min(PIECE_SIZE, entry.size - piece * PIECE_SIZE) : 0);
      }
      if (entry.kind !== "directory") continue;
      const stopped = await this.tree(entry.hash, [...path, name], start);
      if (stopped) return stopped;
    }
    await this.spend(0);
    return undefined;
  }

  private async blocks(from: PackPosition): Promise<Slice> {
    const known = new Set(readExamination(this.store)?.spots);
    for (const stretch of checkBlocks(this.store, from)) {
      const { pack, offset, length, isIntact } = stretch;
      if (!isIntact && !known.has(spotOf(stretch))) return DAMAGE;
      await this.spend(length);
      if (isIntact && this.spent >= this.maxBytes)
        return { next: { pack, offset: offset + length }, foundDamage: false };
    }
    return { next: null, foundDamage: false };
  }

  private async spend(bytes: number): Promise<void> {
    this.spent += Math.max(bytes, MIN_COST_BYTES);
    if (this.activity.isDue()) await this.activity.pause();
  }
}
