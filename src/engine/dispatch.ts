import { Activity, type CallOptions } from "../model/activity";
import { toCheckpointError } from "../model/errors";
import type { OperationName, OutputOf, ParsedInputOf } from "../model/operations";
import { deleteCheckpoint, label, pin } from "./record/annotate";
import { compare } from "./view/comparison";
import { getConfig } from "./record/config";
import { setConfig } from "./upkeep/lowered-limits";
import { countLines } from "./view/count-lines";
import { coverage, include, markOffered } from "./record/coverage";
import { diffFile } from "./view/diff-file";
import type { Engine } from "./engine";
import { list } from "./view/list";
import { overview } from "./status/overview";
import { patch } from "./view/patch";
import { restore } from "./travel/restore";
import { save } from "./record/save";
import { brief, handoff } from "./status/brief";
import { commandEnded, commandStarted } from "./record/commands";
import { answerGate, gate, requestGate } from "./record/gate";
import { clearChannel, decide, editSession, followPlan, setChannel, setPhase, setStep } from "./record/state";
import { show } from "./view/show";
import { read } from "./view/side-reader";
import { status } from "./status/status";
import { continueRestore, redo, undo } from "./travel/undo";
import { scrub, spotCheck } from "./verify/scrub";
import { verify } from "./verify/verify";
import { agentEvent } from "./agents/agent-event";
import { dismissHookFailure, noteHookFailure } from "./lookup/hook-failure";
import { transcript } from "./agents/transcript";
import { noteUserEdits } from "./agents/user-edits";
import { putGraphStep, putGraphWrites } from "./graph/put";
import { graphStep, graphSteps } from "./view/graph-steps";
import { deleteGraphThread, trimGraph } from "./graph/removal";
import { graphRuns } from "./graph/runs";
import { exportBundle, previewExport } from "./sharing/bundles";
import { pull } from "./sharing/pull";
import { previewPush, push } from "./sharing/push";
import { addRemote, changeRemote, probeRemote, remotes, removeRemote } from "./sharing/remotes";
import { prune } from "./upkeep/prune";
import { stats } from "./upkeep/stats";
import { applyChange } from "./travel/apply-change";
import { bisectEnd, bisectProbe, bisectStart, bisectStates } from "./travel/bisect";
import { blame } from "./view/blame";
import { deletedFiles } from "./view/deleted-files";
import { fileHistory } from "./view/file-history";
import { reapply } from "./travel/reapply";
import { revert } from "./travel/revert";
import { fork } from "./threads/fork";
import { deleteThread, renameThread, threads } from "./threads/manage";
import { merge } from "./threads/merge";
import { switchThread } from "./threads/switch";

/** The others are about the registry, and must work when no store can be opened or has been made. */
export type EngineOperation = Exclude<
  OperationName,
  "doctor" | "orphans" | "relink" | "stores" | "removeStore" | "importBundle" | "forget"
>;

type Handler<Name extends OperationName> = (
  engine: Engine,
  input: ParsedInputOf<Name>,
  activity: Activity,
) => Promise<OutputOf<Name>> | OutputOf<Name>;

const handlers: { [Name in EngineOperation]: Handler<Name> } = {
  save,
  putGraphStep,
  putGraphWrites,
  graphStep,
  graphSteps,
  graphRuns,
  trimGraph,
  deleteGraphThread,
  previewExport,
  exportBundle,
  remotes,
  addRemote,
  changeRemote,
  removeRemote,
  probeRemote,
  previewPush,
  push,
  pull,
  prune,
  stats,
  revert,
  reapply,
  applyChange,
  threads,
  fork,
  switchThread,
  merge,
  renameThread,
  deleteThread,
  fileHistory,
  deletedFiles,
  blame,
  bisectStates,
  bisectStart,
  bisectProbe,
  bisectEnd,
  agentEvent,
  noteHookFailure,
  dismissHookFailure,
  editor: async ({ options }) => ({
    isOpen: options.unsaved !== undefined || ((await options.unsavedElsewhere?.()) ?? []).length > 0,
  }),
  noteUserEdits,
  transcript,
  setPhase,
  setStep,
  decide,
  setChannel,
  clearChannel,
  editSession,
  followPlan,
  requestGate,
  gate,
  answerGate,
  brief,
  handoff,
  commandStarted,
  commandEnded,
  list,
  show,
  overview,
  status,
  compare,
  countLines,
  diffFile,
  patch,
  read,
  restore,
  continueRestore,
  undo,
  redo,
  label,
  pin,
  delete: deleteCheckpoint,
  coverage,
  include,
  markOffered,
  verify,
  scrub,
  spotCheck,
  getConfig,
  setConfig,
};

export async function dispatch<Name extends EngineOperation>(
  engine: Engine,
  name: Name,
  input: ParsedInputOf<Name>,
  options?: CallOptions,
): Promise<OutputOf<Name>> {
  const activity = new Activity(options);
  const handler: Handler<Name> = handlers[name];
  try {
    activity.throwIfCancelled();
    if (name === "verify") return await handler(engine, input, activity);
    return await engine.run(() => handler(engine, input, activity), activity);
  } catch (error) {
    throw toCheckpointError(error);
  }
}
