// The paths that only the history showed to be private. They are written down before checkpoints are removed.
import * as z from "zod";
import { CheckpointError } from "../../model/errors";
import { readFileIfPresent } from "../../model/file-system";
import { replaceFile } from "../disk/whole-files";
import { countShape, parseStored, pathsShape } from "../encoding/stored-json";
import type { Store } from "../store";

/** `upTo` is the number of the newest checkpoint at that time. */
const privateNamesShape = z.object({ upTo: countShape, paths: pathsShape });
export type PrivateNames = z.infer<typeof privateNamesShape>;

export function readPrivateNames(store: Store): PrivateNames | undefined {
  const path = store.pathOf("privateNames");
  const bytes = store.exists ? readFileIfPresent(store.fs, path) : undefined;
  const names = bytes && parseStored(bytes, privateNamesShape);
  if (!bytes || names) return names;
  throw new CheckpointError(
    "STORE_DAMAGED",
    `${path} is damaged. It lists files that must not leave this machine.`,
    "Delete it, and read the list of private files with care before the next export or push.",
  );
}

/** The caller holds the lock. */
export function writePrivateNames(store: Store, names: PrivateNames): void {
  if (names.paths.length === 0 && !readPrivateNames(store)) return;
  replaceFile(store.fs, store.pathOf("privateNames"), Buffer.from(JSON.stringify(names)), { durable: true });
}
