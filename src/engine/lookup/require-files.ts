import { CheckpointError } from "../../model/errors";
import type { CheckpointRecord } from "../../store/journal/records";

/** Restoring such a step would report work that was not done, and a fork of it would have no files. */
export function requireFilesOfStep({ graph, tree }: CheckpointRecord): void {
  if (!graph || tree !== null) return;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    "That step of a graph was saved without files.",
    "Choose another checkpoint. Steps have files unless the saver's `files` is false.",
  );
}
