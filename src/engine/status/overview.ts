import { adviceOf, messageOf, warning } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import type { Overview, Warning } from "../../model/results";
import { WRITES, type WriteSummary } from "../../model/writes";
import { originalOf, type Lease, type WriteRecord } from "../../store/journal/records";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { lastSaveFailure } from "../record/save-failure";
import { currentGit } from "../lookup/current-git";
import { readConfig } from "../../store/directory/config-file";
import { pendingGates } from "../../workflow/gates";
import { shownState } from "../../workflow/state-shape";
import { lookAtPlan, stateNow } from "../lookup/session-state";
import { definitionWarnings, gateWarning } from "../record/warnings";
import { remoteWarnings } from "../sharing/remote-health";
import { folderState, folderWarnings } from "../lookup/folder-state";
import { cleanUpWarnings } from "../upkeep/clean-up-note";
import { readTimings, timingWarnings } from "../record/timings";
import { damageWarnings } from "../lookup/known-damage";
import { hookFailureWarnings } from "../lookup/hook-failure";
import { gitWarnings } from "../lookup/git-note";
import { findRepository, workTreesOf } from "../../workspace/git/repository";
import { presenceOf } from "../lookup/turns";

export function overview(engine: Engine): Overview {
  const { store } = engine;
  const { history, writes } = store;
  const { head, gates } = history.thread();
  const definition = engine.readDefinition();
  const reading = lookAtPlan(engine, readConfig(store), definition);
  const state = shownState(stateNow(engine, definition, reading), definition);
  const plan = "plan" in reading ? reading.plan : null;
  const saveFailure = lastSaveFailure(engine);

  const folder = folderState(store);
  const abandoned = folder.kind === "bisect-interrupted" ? summarizeBisect(folder.lease) : null;

  const warnings: Warning[] = [];
  if (saveFailure)
    warnings.push(
      warning("SAVE_FAILED", `The last save failed. ${saveFailure.message}`, adviceOf(saveFailure)),
    );
  const hasOnlyArrivals = head?.arrival?.sentAs !== undefined && history.recentTree === null;
  if (hasOnlyArrivals)
    warnings.push({
      code: "NOT_PROTECTED",
      message:
        "Not protected yet: this history came from elsewhere. Restore it, or save the folder as it is.",
    });
  if (!head)
    warnings.push({ code: "NOT_PROTECTED", message: "Not protected yet: this folder has no checkpoint." });
  warnings.push(
    ...folderWarnings(folder),
    ...damageWarnings(store),
    ...hookFailureWarnings(engine),
    ...gitWarnings(store),
    ...pendingGates(gates).map(gateWarning),
    ...definitionWarnings(definition),
    ...cleanUpWarnings(store),
    ...remoteWarnings(store),
    ...timingWarnings(readTimings(store)),
  );
  if ("warning" in reading) warnings.push(reading.warning);

  const threads = history.threadNames;
  const graphThreadCount = threads.filter(isGraphThread).length;
  return {
    folder: engine.folder,
    store: store.path,
    thread: history.currentThread,
    threadCount: threads.length - graphThreadCount,
    graphThreadCount,
    worktreeCount: countWorktrees(engine),
    isBisecting: folder.kind === "bisecting",
    head: head?.id ?? null,
    hasOnlyArrivals,
    latest: head && presenter(engine)(head),
    branch: currentGit(engine).branch,
    ...state,
    undo: abandoned ?? summarize(writes.intent?.operation === "undo" ? writes.intent : writes.undo.at(-1)),
    redo: summarize(writes.redo.at(-1)),
    interrupted: folder.kind === "interrupted" ? summarize(folder.write) : abandoned,
    saveFailure,
    definition,
    plan: plan && {
      source: plan.source,
      path: plan.path,
      files: plan.files,
      goal: plan.goal,
      taskCount: plan.tasks.length,
    },
    gates: [...gates],
    sessions: presenceOf(store),
    warnings,
  };
}

function countWorktrees({ fs, folder, options }: Engine): number {
  try {
    const repository = findRepository(fs, folder);
    return repository ? workTreesOf(fs, repository).length : 0;
  } catch (error) {
    options.onNotice(`Could not count git's worktrees: ${messageOf(error)}`);
    return 1;
  }
}

function summarize(write: WriteRecord | undefined): WriteSummary | null {
  if (!write) return null;
  const { operation, label, safety, at, group } = write;
  return {
    operation,
    kind: WRITES[operation].countsAs,
    label,
    original: originalOf(write),
    safety,
    at,
    group,
  };
}

function summarizeBisect({ safety }: Lease): WriteSummary {
  const original = { operation: "bisect", label: "Bisect" } as const;
  const { countsAs } = WRITES.bisect;
  return {
    ...original,
    kind: countsAs,
    original,
    safety: safety.id,
    at: safety.createdAt,
    group: null,
    isBisect: true,
  };
}
