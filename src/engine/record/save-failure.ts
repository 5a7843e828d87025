// A failed save stays visible, to every process, until one succeeds.
import * as z from "zod";
import { hasCode, toCheckpointError, type ErrorJson } from "../../model/errors";
import { unlinkIfPresent } from "../../model/file-system";
import { errorFields, parseStored } from "../../store/encoding/stored-json";
import { createDisposable, readDisposable, writeDisposable } from "../../store/disk/whole-files";
import type { Engine } from "../engine";

const noteShape = z.object(errorFields);

const UNRECORDED: ErrorJson = {
  code: "IO_ERROR",
  message: "The last save failed, and so did noting why.",
  hint: "Check that the disk has free space, and save again.",
};

export function clearSaveFailure(engine: Engine): void {
  const { fs, store } = engine;
  engine.saveFailure = undefined;
  store.attempt("clear the note of a failed save", () => unlinkIfPresent(fs, store.pathOf("saveFailure")));
}

/** While another process has the lock, the note of an earlier failure is left as it is. */
export function noteSaveFailure(engine: Engine, thrown: unknown): void {
  // These are refusals of what was asked, and say nothing about whether the folder can be saved.
  if (hasCode(thrown, "CANCELLED", "INVALID_INPUT", "GATE_PENDING", "NOTHING_TO_DO", "FOLDER_BUSY")) return;
  // A newer version migrated the store while this save waited for the lock. Nothing may be written to it.
  if (hasCode(thrown, "STORE_TOO_NEW")) return;
  const { fs, store } = engine;
  const path = store.pathOf("saveFailure");
  const error = toCheckpointError(thrown).toJSON();
  engine.saveFailure = { error, checkpointCount: store.history.checkpointCount };
  store.attempt("note that the save failed", () => {
    const bytes = Buffer.from(JSON.stringify(error));
    if (!createDisposable(fs, path, bytes))
      store.amendNotes("note why the save failed", () => writeDisposable(fs, path, bytes));
    engine.saveFailure = undefined;
  });
}

export function lastSaveFailure({ fs, store, saveFailure }: Engine): ErrorJson | null {
  if (saveFailure?.checkpointCount === store.history.checkpointCount) return saveFailure.error;
  const path = store.pathOf("saveFailure");
  if (!store.exists || !fs.lstat(path)) return null;
  const bytes = readDisposable(fs, path);
  const note = (bytes && parseStored(bytes, noteShape)) ?? UNRECORDED;
  // The first release notes that it cannot read this store, which is not true of this version.
  return note.code === "STORE_TOO_NEW" ? null : note;
}
