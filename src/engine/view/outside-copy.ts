import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Content } from "../../model/results";
import { notesOnOutsideFile } from "../../model/wording/outside";
import { whereWriteLands } from "../../workspace/folder-path";
import type { Engine } from "../engine";
import { editsMadeOutside, presentOutside } from "../lookup/outside-edits";
import { findCheckpoint } from "../lookup/refs";

/** What a file outside the folder held before REF's turn wrote it, or else before the next turn that did. */
export async function outsideCopy(
  engine: Engine,
  { ref, path: given }: ParsedInputOf<"outsideCopy">,
  activity: Activity,
): Promise<Content> {
  const path = whereWriteLands(engine.fs, given);
  const edits = editsMadeOutside(engine, (edit) => edit.path === path);
  // A turn's id still finds its copy when all of its checkpoints have gone.
  let edit = edits.find(({ turn }) => turn.id === ref);
  if (!edit) {
    const { turn: own, createdAt } = await findCheckpoint(engine, ref, activity);
    edit =
      edits.find(({ turn }) => turn.id === own?.id) ?? edits.find(({ at }) => at >= Date.parse(createdAt));
  }
  if (!edit) {
    const last = edits.at(-1);
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `${path} is outside ${engine.folder}, and no agent's edit tool is known to have written it since then.`,
      last
        ? `The last turn that did is ${last.turn.id}.`
        : "Only what an edit tool replaces there is kept, and not what a command does.",
    );
  }
  const file = presentOutside(engine, edit);
  if (!edit.copy || !file.hasCopy)
    throw new CheckpointError(
      file.isNew ? "UNKNOWN_PATH" : "CONTENT_REMOVED",
      `There is no earlier version of ${path} (${notesOnOutsideFile(file)}).`,
      "The file itself stays as it is.",
    );
  const { hash, size } = edit.copy;
  return { kind: "file", size, bytes: engine.store.objects.get(hash, size) };
}
