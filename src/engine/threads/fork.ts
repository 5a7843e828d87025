import type { Activity } from "../../model/activity";
import type { ContextPatch } from "../../model/operations/context-schema";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import type { ThreadState } from "../../model/session-state";
import type { CheckpointRecord } from "../../store/journal/records";
import { readState } from "../../store/objects/state-objects";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import { isGated } from "../../workflow/gates";
import { upgradedState } from "../../workflow/state-shape";
import type { Engine } from "../engine";
import { findCheckpoint, requireFilesOfStep } from "../lookup/refs";
import { requireUnusedName } from "../lookup/thread-names";
import type { WriteRequest } from "../write/request";
import { writeFolder } from "../write/write-folder";
import { wholeOf } from "./switch";

export function fork(engine: Engine, input: ParsedInputOf<"fork">, activity: Activity): Promise<Outcome> {
  const { name, from, context } = input;
  return writeFolder(engine, "fork", input, activity, async () => {
    const { history, objects } = engine.store;
    requireUnusedName(history, name);
    const source = from === undefined ? headToFork(engine) : await findCheckpoint(engine, from, activity);
    requireFilesOfStep(source);
    const asItIs: WriteRequest["target"] = ({ tree, state, unsaved }) => ({
      tree: tree.hash,
      scope: new Scope(),
      state: forkedState(engine, state, context),
      unsaved,
      conflicts: [],
      skipped: [],
    });
    return {
      subject: name,
      source,
      touchesFiles: from !== undefined && source.tree !== null,
      thread: { name, origin: from === undefined ? "safety" : source },
      ancestry: { merges: source.lineage.merges ?? [] },
      target:
        from === undefined
          ? asItIs
          : wholeOf(source, forkedState(engine, readState(objects, source.state), context)),
    };
  });
}

export function headToFork({ store }: Engine): CheckpointRecord {
  const { head } = store.history;
  if (head) return head;
  throw new CheckpointError(
    "UNKNOWN_REF",
    "This folder has no checkpoint to fork from.",
    advise`Run ${{ kind: "save" }} first.`,
  );
}

/** Gates belong to their thread, so a new one has none, and cannot start in a phase that needs one. */
export function forkedState(
  engine: Engine,
  saved: ThreadState,
  context: ContextPatch | undefined,
): ThreadState {
  const state = { ...saved, gate: null };
  if (!context) return state;
  const definition = engine.readDefinition();
  const typed = context.workflow?.phase;
  const phase = typed ? canonicalPhase(typed, definition) : typed;
  if (phase && phase !== saved.phase && isGated(definition, phase)) {
    throw new CheckpointError(
      "GATE_PENDING",
      `${phase} needs approval, so a thread cannot start in it.`,
      "Fork first, then ask for approval there.",
    );
  }
  const patch = { ...context, workflow: { ...context.workflow, phase } };
  return applyContext(upgradedState(state, definition), patch, { definition, now: new Date().toISOString() });
}
