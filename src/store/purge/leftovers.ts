// Where a purged object could still be named or held, outside the history.
import { join } from "node:path";
import { readFileIfPresent, unlinkIfPresent } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import * as z from "zod";
import { unlessDamaged, type ObjectReader } from "../objects/object-reader";
import type { Store } from "../store";
import { parseStored, unsavedShape } from "../encoding/stored-json";
import { decodeTree } from "../encoding/tree-codec";
import type { Purge } from "./pending";
import { referencesOfTree } from "../objects/walk";

/** A message about damage gives this much of a hash. */
const SHOWN_DIGITS = 12;
const NOTES = ["saveFailure", "hookFailure", "cleanUp", "remoteHealth", "exposedHashes", "gitNote"] as const;

/** Deletes half-written files, and the notes that name any of these objects. The caller holds the lock. */
export function dropNotesNaming(store: Store, hashes: readonly Hash[]): void {
  const { fs } = store;
  for (const directory of [store.path, store.pathOf("packs")])
    for (const name of fs.readdir(directory))
      if (/\.(tmp|format-\d+)$/.test(name)) unlinkIfPresent(fs, join(directory, name));
  // It names files, which may be the forgotten ones.
  unlinkIfPresent(fs, store.pathOf("uncommitted"));
  const starts = new Set(hashes.map((hash) => hash.slice(0, SHOWN_DIGITS)));
  for (const note of NOTES) {
    const words = readFileIfPresent(fs, store.pathOf(note))
      ?.toString("latin1")
      .match(/[0-9a-f]{12,}/g);
    if (words?.some((word) => starts.has(word.slice(0, SHOWN_DIGITS))))
      unlinkIfPresent(fs, store.pathOf(note));
  }
}

/** Of objects that nothing readable names, those that neither hold what is being purged nor lead to it. */
export function harmlessAmong(objects: ObjectReader, orphans: readonly Hash[], purge: Purge): Hash[] {
  if (purge.isBlind) return [];
  const doomed = new Set([...purge.hashes, ...purge.replaced]);
  const namedBy = new Map<Hash, Hash[]>();
  for (const hash of orphans.filter((each) => !doomed.has(each))) {
    const bytes = objects.findPiece(hash)?.bytes;
    const isSecret = bytes
      ? (purge.sessions.length > 0 && parseStored(bytes, z.string()) !== undefined) ||
        (purge.paths.length > 0 && Boolean(parseStored(bytes, unsavedShape)?.length))
      : !objects.pieceList(hash);
    if (isSecret) doomed.add(hash);
    for (const named of bytes ? hashesIn(bytes) : [])
      namedBy.set(named, [...(namedBy.get(named) ?? []), hash]);
  }
  for (const hash of doomed) for (const parent of namedBy.get(hash) ?? []) doomed.add(parent);
  return orphans.filter((hash) => !doomed.has(hash));
}

function hashesIn(bytes: Buffer): Hash[] {
  const tree = unlessDamaged(() => decodeTree(bytes));
  if (!tree) return bytes.toString("latin1").match(/[0-9a-f]{64}/g) ?? [];
  return referencesOfTree(tree).map(({ hash }) => hash);
}
