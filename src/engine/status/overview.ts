import { adviceOf, warning } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import { advise } from "../../model/remedy";
import type { Overview, Warning, WriteSummary } from "../../model/results";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { lastSaveFailure } from "../record/save-failure";
import { currentGit, currentState } from "../capture/snapshot";
import { readConfig } from "../../store/directory/config-file";
import { pendingGates } from "../../workflow/gates";
import { shownState } from "../../workflow/state-shape";
import { lookAtPlan } from "../record/plan-sync";
import { definitionWarnings, gateWarning } from "../record/warnings";
import { remoteWarnings } from "../sharing/remote-health";
import { interruptionWarning, isBisecting } from "../lookup/lease";
import { cleanUpWarnings } from "../upkeep/clean-up-note";
import { readTimings, timingWarnings } from "../record/timings";
import { damageWarnings } from "../lookup/known-damage";
import { hookFailureWarnings } from "../lookup/hook-failure";
import { presenceOf } from "../lookup/turns";

export function overview(engine: Engine): Overview {
  const { store } = engine;
  const { history, writes } = store;
  const { head, gates } = history.thread();
  const definition = engine.readDefinition();
  const state = shownState(currentState(engine), definition);
  const reading = lookAtPlan(engine, readConfig(store), definition);
  const plan = reading && "plan" in reading ? reading.plan : null;
  const saveFailure = lastSaveFailure(engine);

  const { lease } = writes;
  const bisecting = isBisecting(writes);
  const abandoned: WriteSummary | null =
    lease && !bisecting
      ? {
          kind: "restore",
          label: "Bisect",
          safety: lease.safety.id,
          at: lease.safety.createdAt,
          group: null,
          isBisect: true,
        }
      : null;
  const interrupted = lease ? abandoned : store.isWriteRunning ? null : writes.intent;

  const warnings: Warning[] = [];
  if (saveFailure)
    warnings.push(
      warning("SAVE_FAILED", `The last save failed. ${saveFailure.message}`, adviceOf(saveFailure)),
    );
  const hasOnlyArrivals = head?.sentAs !== undefined && history.recentTree === null;
  if (hasOnlyArrivals)
    warnings.push({
      code: "NOT_PROTECTED",
      message:
        "Not protected yet: this history came from elsewhere. Restore it, or save the folder as it is.",
    });
  if (!head)
    warnings.push({ code: "NOT_PROTECTED", message: "Not protected yet: this folder has no checkpoint." });
  if (bisecting)
    warnings.push({
      code: "BISECTING",
      message: "A bisect is running: the folder may show an old state, and automatic checkpoints are paused.",
    });
  else if (abandoned)
    warnings.push(
      warning(
        "INTERRUPTED",
        "A bisect did not finish: the folder may show an old state, and automatic checkpoints are paused.",
        advise`Put it back with ${{ kind: "undo" }}.`,
      ),
    );
  else if (interrupted) warnings.push(interruptionWarning(interrupted));
  warnings.push(
    ...damageWarnings(store),
    ...hookFailureWarnings(engine),
    ...pendingGates(gates).map(gateWarning),
    ...definitionWarnings(definition),
    ...cleanUpWarnings(store),
    ...remoteWarnings(store),
    ...timingWarnings(readTimings(store)),
  );
  if (reading && "warning" in reading) warnings.push(reading.warning);

  const threads = history.threadNames;
  const graphThreadCount = threads.filter(isGraphThread).length;
  return {
    folder: engine.folder,
    store: store.path,
    thread: history.currentThread,
    threadCount: threads.length - graphThreadCount,
    graphThreadCount,
    isBisecting: bisecting,
    head: head?.id ?? null,
    hasOnlyArrivals,
    latest: head && presenter(engine)(head),
    branch: currentGit(engine).branch,
    ...state,
    undo: abandoned ?? summarize(writes.intent?.kind === "undo" ? writes.intent : writes.undo.at(-1)),
    redo: summarize(writes.redo.at(-1)),
    interrupted: abandoned ?? summarize(interrupted),
    saveFailure,
    definition,
    plan: plan && { source: plan.source, path: plan.path, files: plan.files, goal: plan.goal },
    gates: [...gates],
    sessions: presenceOf(history),
    warnings,
  };
}

function summarize(write: WriteSummary | null | undefined): WriteSummary | null {
  return write
    ? { kind: write.kind, label: write.label, safety: write.safety, at: write.at, group: write.group }
    : null;
}
