import { lookUp } from "../../history/tree-walk";
import { restoredUnsaved } from "../../history/unsaved-edits";
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import type { Outcome } from "../../model/results";
import { nameSome } from "../../model/wording";
import { unsavedShape } from "../../store/encoding/stored-json";
import { readState } from "../../store/objects/state-objects";
import { restoredState } from "../../workflow/replay-state";
import type { Engine } from "../engine";
import { nameInLabel } from "../lookup/present";
import { findCheckpoint, requireFilesOfStep } from "../lookup/refs";
import type { WriteRequest } from "../write/request";
import { writeFolder } from "../write/write-folder";

export async function restore(
  engine: Engine,
  input: ParsedInputOf<"restore">,
  activity: Activity,
): Promise<Outcome> {
  const { ref, only, paths, ...options } = input;
  if (only === "context" && paths.length > 0) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "Paths cannot be chosen when only the context is restored.",
      "Leave out one or the other.",
    );
  }
  const source = await findCheckpoint(engine, ref, activity);
  requireFilesOfStep(source);
  const scope = new Scope(paths);
  const tree = only === "context" ? null : source.tree;
  // A graph's state is the graph's own.
  const restoresState = only !== "files" && paths.length === 0 && !source.graph;

  const name = nameInLabel(engine, source);
  const part = scope.isEverything ? only : nameSome(paths, 1);
  const what = part ? `${part} from ${name}` : name;

  const target: WriteRequest["target"] = (current, trees, { reader }) => {
    const savedUnsaved = tree ? reader.getList(source.unsaved, unsavedShape) : [];
    const exists = (path: string): boolean =>
      [tree ?? undefined, current.tree.hash].some((root) => lookUp(trees, root, path)) ||
      [...savedUnsaved, ...current.unsaved].some((text) => text.path === path);
    const unknown = paths.filter((path) => path !== "" && !exists(path));
    if (unknown.length > 0) {
      throw new CheckpointError(
        "UNKNOWN_PATH",
        `Neither the checkpoint nor the folder has ${nameSome(unknown)}.`,
        "Check the spelling. Nothing was changed.",
      );
    }
    const isChosen = ({ path }: UnsavedText): boolean => tree !== null && scope.contains(path);
    return {
      tree: tree ?? current.tree.hash,
      scope,
      state: restoresState ? restoredState(current.state, readState(reader, source.state)) : current.state,
      unsaved: restoredUnsaved(current.unsaved, savedUnsaved, isChosen),
      conflicts: [],
      skipped: [],
    };
  };

  // Files from another machine may share no other ancestor with this thread, and a later merge needs one.
  const { name: thread, head } = engine.store.history.thread();
  const isFromElsewhere =
    source.lineage.ownStart !== head?.lineage.ownStart ||
    (source.arrival?.sentAs !== undefined &&
      (source.thread !== thread || head?.arrival?.sentAs !== undefined));
  const merges = [...(source.lineage.merges ?? []), ...(isFromElsewhere ? [source.id] : [])];
  return writeFolder(engine, "restore", options, activity, () => ({
    byAgent: options.byAgent,
    subject: what,
    source,
    touchesFiles: tree !== null,
    ancestry: tree !== null && scope.isEverything ? { merges } : undefined,
    target,
  }));
}
