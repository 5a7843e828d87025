// How one stored copy of an agent's log relates to the copy before it.
import type { Transcript } from "../../model/agents";
import { damaged } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { hashOf } from "../encoding/hashing";
import { PIECE_SIZE } from "../packs/block";
import type { ObjectReader } from "./object-reader";

/** Whether the copy that has these pieces only adds to `start`. */
export function startsWith(objects: ObjectReader, pieces: readonly Hash[], start: Transcript): boolean {
  return objects.piecesOf(start.hash).every((hash, index) => {
    const own = pieces[index];
    if (own === hash || own === undefined) return own === hash;
    const bytes = objects.findBase(own)?.bytes;
    return bytes !== undefined && hashOf(bytes.subarray(0, start.size - index * PIECE_SIZE)) === hash;
  });
}

/** The lines that `previous` does not have in full. It is the whole log if that was rewritten, or `previous` is gone. */
export function additionTo(
  objects: ObjectReader,
  copy: Transcript,
  previous: Transcript | undefined,
): { bytes: Buffer; continues: boolean } {
  const pieces = objects.piecesOf(copy.hash);
  const continues = !!previous && objects.holds(previous.hash) && startsWith(objects, pieces, previous);
  const known = continues ? previous.size : 0;
  const added: Buffer[] = [];
  for (const [index, hash] of [...pieces.entries()].reverse()) {
    const piece = objects.findBase(hash)?.bytes;
    if (!piece) throw damaged("a copy of an agent's log is missing or corrupt");
    const start = piece.subarray(0, Math.max(0, known - index * PIECE_SIZE)).lastIndexOf("\n") + 1;
    added.unshift(piece.subarray(start));
    if (start > 0) break;
  }
  return { bytes: Buffer.concat(added), continues };
}
