import { CheckpointError } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { openLiveFile } from "../../workspace/live-file";
import type { Engine } from "../engine";

export class FileChanged extends CheckpointError {
  constructor(path: string) {
    super("IO_ERROR", `${path} changed while it was being compared.`, "Try again.");
  }
}

/** A file in the folder, provided that it is still as a scan saw it. */
export function readUnchanged({ fs, folder }: Engine, path: string, hash: Hash): Buffer {
  const bytes = openLiveFile(fs, folder, path)?.read();
  if (bytes && hashOf(bytes) === hash) return bytes;
  throw new FileChanged(path);
}
