// What the last verify could not heal stays visible, though new saves are whole again.
import { unlinkIfPresent } from "../../model/file-system";
import type { Store } from "../../store/store";
import { parseStored, pathsShape } from "../../store/stored-json";
import { readDisposable, writeDisposable } from "../../store/whole-files";

export function knownDamage(store: Store): string[] {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("damaged")) : undefined;
  return (bytes && parseStored(bytes, pathsShape)) ?? [];
}

/** The caller holds the lock. */
export function noteDamage(store: Store, ids: readonly string[]): void {
  if (ids.length === 0) unlinkIfPresent(store.fs, store.pathOf("damaged"));
  else writeDisposable(store.fs, store.pathOf("damaged"), Buffer.from(JSON.stringify(ids)));
}

/** For a checkpoint that was deleted. The caller holds the lock. */
export function forgetDamageOf(store: Store, id: string): void {
  store.attempt("update the list of damaged checkpoints", () => {
    const known = knownDamage(store);
    if (known.includes(id))
      noteDamage(
        store,
        known.filter((each) => each !== id),
      );
  });
}
