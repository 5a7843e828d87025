// Damage to a checkpoint stays visible until a verify finds it gone, though new saves are whole again.
import { hasCode } from "../../model/errors";
import { unlinkIfPresent } from "../../model/file-system";
import type { Store } from "../../store/store";
import { parseStored, pathsShape } from "../../store/stored-json";
import { readDisposable, writeDisposable } from "../../store/whole-files";

export function knownDamage(store: Store): string[] {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("damaged")) : undefined;
  return (bytes && parseStored(bytes, pathsShape)) ?? [];
}

export function noteDamage(store: Store, ids: readonly string[]): void {
  if (ids.length === 0) unlinkIfPresent(store.fs, store.pathOf("damaged"));
  else writeDisposable(store.fs, store.pathOf("damaged"), Buffer.from(JSON.stringify(ids)));
}

export function noteDamageOf(store: Store, id: string): void {
  store.attempt("note the damaged checkpoint", () => {
    const known = knownDamage(store);
    if (!known.includes(id)) noteDamage(store, [...known, id]);
  });
}

/** Runs a read of one checkpoint's objects, and notes the checkpoint if one of them is lost. */
export function readingFrom<T>(store: Store, id: string | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (id && hasCode(error, "STORE_DAMAGED") && error.data?.hash) noteDamageOf(store, id);
    throw error;
  }
}

/** For a checkpoint that was deleted. */
export function forgetDamageOf(store: Store, ids: readonly string[]): void {
  store.attempt("update the list of damaged checkpoints", () => {
    const known = knownDamage(store);
    const left = known.filter((each) => !ids.includes(each));
    if (left.length < known.length) noteDamage(store, left);
  });
}
