// The versions of files that the store holds as git's objects, which `forget` must find as well.
import type { Reference } from "../../store/encoding/references";
import { readGitObjects, readStoredGitState, type StoredGitObject } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";

/** It reads past damage: a purge drops a state that it cannot read. */
export function gitBlobsIn(objects: ObjectReader, references: readonly Reference[]): StoredGitObject[] {
  const states = new Set(references.flatMap(({ kind, hash }) => (kind === "gitState" ? hash : [])));
  const lists = new Set(
    [...states].flatMap((hash) => unlessDamaged(() => readStoredGitState(objects, hash))?.objects ?? []),
  );
  const blobs = new Map<string, StoredGitObject>();
  for (const list of lists)
    for (const object of unlessDamaged(() => readGitObjects(objects, list)) ?? [])
      if (object.type === "blob") blobs.set(`${object.id} ${object.path}`, object);
  return [...blobs.values()];
}
