// The hashes that have left this machine without their bytes. Whoever saw one can claim to hold it, so a pull believes
// that only once it has the bytes from them.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import type { Store } from "../store";
import { parseStored } from "../encoding/stored-json";
import { readDisposable, writeDisposable } from "../disk/whole-files";
import { hashShape } from "../encoding/references";

export function readExposedHashes(store: Store): Set<Hash> {
  const bytes = readDisposable(store.fs, store.pathOf("exposedHashes"));
  return new Set(bytes && parseStored(bytes, z.array(hashShape)));
}

export async function noteExposedHashes(
  store: Store,
  hashes: ReadonlySet<Hash>,
  activity: Activity,
): Promise<void> {
  const known = readExposedHashes(store);
  if ([...hashes].every((hash) => known.has(hash))) return;
  await store.withLock(activity, () => {
    const all = new Set([...readExposedHashes(store), ...hashes]);
    writeDisposable(store.fs, store.pathOf("exposedHashes"), Buffer.from(JSON.stringify([...all])));
  });
}
