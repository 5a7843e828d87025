// The function that carries out each operation.
import { join } from "node:path";
import { agentEvent } from "../../engine/agents/agent-event";
import { takeFeedback } from "../../engine/agents/feedback";
import { sessionTurn } from "../../engine/agents/session-turn";
import { transcript } from "../../engine/agents/transcript";
import { editorWrite } from "../../engine/record/editor-writes";
import type { Engine } from "../../engine/engine";
import { putGraphStep, putGraphWrites } from "../../engine/graph/put";
import { deleteGraphThread, trimGraph } from "../../engine/graph/removal";
import { comments } from "../../engine/lookup/comments";
import { dismissHookFailure, noteHookFailure } from "../../engine/lookup/hook-failure";
import { deleteCheckpoint, label, pin } from "../../engine/record/annotate";
import { commandEnded, commandStarted } from "../../engine/record/commands";
import { addComment, deleteComment, editComment } from "../../engine/review/comments";
import { getConfig } from "../../engine/record/config";
import { coverage, include, markOffered } from "../../engine/record/coverage";
import { answerGate, gate, requestGate, reviewGate } from "../../engine/record/gate";
import { save } from "../../engine/record/save";
import {
  clearChannel,
  decide,
  editSession,
  followPlan,
  setChannel,
  setPhase,
  setStep,
} from "../../engine/record/state";
import { exportBundle, importBundle, previewExport } from "../../engine/sharing/bundles";
import { pull } from "../../engine/sharing/pull";
import { previewPush, push } from "../../engine/sharing/push";
import {
  addRemote,
  changeRemote,
  checkRemoteUrl,
  probeRemote,
  remotes,
  removeRemote,
} from "../../engine/sharing/remotes";
import { brief, handoff } from "../../engine/status/brief/brief";
import { lastCheck } from "../../engine/status/brief/check";
import { overview } from "../../engine/status/overview";
import { status } from "../../engine/status/status";
import { fork } from "../../engine/threads/fork";
import { deleteThread, renameThread, threads } from "../../engine/threads/manage";
import { merge } from "../../engine/threads/merge";
import { switchThread } from "../../engine/threads/switch";
import { applyChange } from "../../engine/travel/apply-change";
import { bisectEnd, bisectProbe, bisectStart } from "../../engine/travel/bisect";
import { bisectStates } from "../../engine/travel/bisect-states";
import { reapply } from "../../engine/travel/reapply";
import { restore } from "../../engine/travel/restore";
import { rewind, rewindPoint } from "../../engine/travel/rewind";
import { revert } from "../../engine/travel/revert";
import { continueRestore, redo, undo } from "../../engine/travel/undo";
import { forget } from "../../engine/upkeep/forget";
import { setConfig } from "../../engine/upkeep/lowered-limits";
import { prune } from "../../engine/upkeep/prune";
import { stats } from "../../engine/upkeep/stats";
import { scrub, spotCheck } from "../../engine/verify/scrub";
import { verify } from "../../engine/verify/verify";
import { lineHistory } from "../../engine/view/line-history";
import { compare, patch } from "../../engine/view/comparison";
import { deletedFiles } from "../../engine/view/deleted-files";
import { planCommit, settleCommit } from "../../engine/review/commit-plan";
import { keepChanges } from "../../engine/review/keep";
import { markedText, review } from "../../engine/review/review";
import { undoChanges } from "../../engine/review/undo";
import { countLines, diffFile } from "../../engine/view/diff-file";
import { fileHistory } from "../../engine/view/file-history";
import { graphRuns, graphStep, graphSteps } from "../../engine/view/graph-steps";
import { list } from "../../engine/view/list";
import { rowOf, rows, steps } from "../../engine/view/rows";
import { turnChanges } from "../../engine/view/turn-changes";
import { show } from "../../engine/view/show";
import { read } from "../../engine/view/side-reader";
import { turns } from "../../engine/view/turns";
import type { Activity } from "../../model/activity";
import { parseSetting } from "../../model/config-values";
import type { OperationName, operations, OutputOf, ParsedInputOf } from "../../model/operations";
import type { Overview } from "../../model/results";
import type { Forgotten } from "../../model/storage";
import { movedWarnings, type StoreLocation } from "../stores/find-store";
import { relatedStores } from "../stores/related-stores";
import { listOrphans, relink, type Place } from "../stores/relink";
import { listStores, removeStore } from "../stores/stores";
import { compareWorktrees, readWorktreeFile } from "../tasks/worktrees/compare";
import { saveAsCheckedOut } from "../tasks/worktrees/first-save";
import { listWorktrees } from "../tasks/worktrees/list";
import { namedWorktree } from "../tasks/worktrees/reach";
import { worktreeStamps } from "../tasks/worktrees/stamps";
import type { Git } from "../../workspace/git/git";
import { blameAcrossWorktrees, ofOwnFile } from "../tasks/worktrees/blame";
import { knowingOtherIds, searchWorktrees } from "../tasks/worktrees/histories";
import { doctor } from "../tasks/doctor";
import {
  passOnEditorWrite,
  removalWarnings,
  saveBeforeRemoval,
  saveWorktrees,
  withRemovedWorktrees,
} from "../tasks/worktrees/neighbours";
import { recoverWorktree } from "../tasks/recover-worktree";
import { catchUpWithSide, forkInto, type Folders } from "../tasks/side-folder";
import { pickWorktree } from "../tasks/worktrees/pick";
import { conversation } from "../../engine/view/conversation";
import { outsideCopy } from "../../engine/view/outside-copy";
import { unlinkIfPresent } from "../../model/file-system";
import { temporaryLogsIn } from "../stores/places";

/** What the client lends to an operation that needs more than the folder's engine. */
export interface Host extends Omit<Folders, "engine"> {
  place: Place;
  /** Makes the folder's store if it has none, and gives its engine. */
  createStore: () => Promise<Engine>;
  /** An engine for another store, which the caller closes. */
  newEngine: (store: StoreLocation, folder?: string) => Engine;
  /** For asking git without opening a store. */
  newGit: () => Git;
}

export type Handler<First, Input, Output> = (
  first: First,
  input: Input,
  activity: Activity,
  host: Host,
) => Promise<Output> | Output;

/** An operation that needs no store is given the folder's place in the registry instead of an engine. */
type FirstOf<Name extends OperationName> = "none" extends (typeof operations)[Name]["store"] ? Place : Engine;

const restoreOwn = knowingOtherIds(restore, ({ ref }) => ref, { reads: false });

export const handlers: {
  [Name in OperationName]: Handler<FirstOf<Name>, ParsedInputOf<Name>, OutputOf<Name>>;
} = {
  doctor: (place, input, activity, { main }) => doctor(place, main, input, activity.options),
  orphans: listOrphans,
  relink: (place, { from }, activity) => relink(place, from, activity),
  worktrees: listWorktrees,
  worktreeStamps,
  findWorktree: namedWorktree,
  compareWorktrees,
  readWorktreeFile,
  stores: (place, _input, activity, host) => listStores(place, host.newGit(), activity),
  recoverWorktree,
  saveWorktrees: (engine, input, activity, host) => saveWorktrees({ ...host, engine }, input, activity),
  removeStore: (place, { folder }, activity) => removeStore(place, folder, activity),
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
  importBundle: (engine, { file }, activity, host) => importBundle(engine, file, host.createStore, activity),
  remotes,
  addRemote: creatingStore((engine, { url }) => checkRemoteUrl(engine, url), addRemote),
  changeRemote,
  removeRemote,
  probeRemote,
  previewPush,
  push,
  pull,
  prune,
  forget: forgetEverywhere,
  stats,
  revert,
  reapply,
  applyChange,
  review,
  markedText,
  keepChanges,
  undoChanges,
  planCommit,
  settleCommit,
  threads,
  fork: (engine, input, activity, host) =>
    input.into === undefined
      ? engine.run(() => fork(engine, input, activity), activity)
      : forkInto({ ...host, engine }, input, input.into, activity.options),
  switchThread,
  async merge(engine, input, activity, host) {
    const warnings = await catchUpWithSide({ ...host, engine }, input.name, activity.options);
    const outcome = await engine.run(() => merge(engine, input, activity), activity);
    return { ...outcome, warnings: [...warnings, ...outcome.warnings] };
  },
  pickWorktree,
  renameThread,
  deleteThread,
  fileHistory: ofOwnFile(fileHistory),
  deletedFiles,
  blame: blameAcrossWorktrees,
  lineHistory: ofOwnFile(lineHistory),
  bisectStates,
  bisectStart,
  bisectProbe,
  bisectEnd,
  async agentEvent(engine, event, activity) {
    if (event.isNewWorktree) await saveAsCheckedOut(engine, activity);
    return agentEvent(engine, event, activity);
  },
  sessionTurn,
  takeFeedback,
  comments,
  addComment,
  editComment,
  deleteComment,
  noteHookFailure,
  dismissHookFailure,
  editor: async ({ options }) => ({
    isOpen: options.unsaved !== undefined || ((await options.unsavedElsewhere?.()) ?? []).length > 0,
  }),
  async editorWrite(engine, input, activity, host) {
    const written = await editorWrite(engine, input, activity);
    await passOnEditorWrite({ ...host, engine }, input, activity);
    return written;
  },
  turns,
  transcript,
  conversation: knowingOtherIds(conversation, ({ ref }) => ref, { reads: true }),
  rewindPoint,
  rewind,
  outsideCopy,
  setPhase,
  setStep,
  decide,
  setChannel,
  clearChannel,
  editSession,
  followPlan,
  requestGate,
  gate,
  reviewGate,
  answerGate,
  brief,
  lastCheck,
  handoff,
  async commandStarted(engine, input, activity, host) {
    const warnings = await saveBeforeRemoval({ ...host, engine }, input, activity);
    const started = await commandStarted(engine, input, activity);
    if (started.run) started.saved.warnings.push(...warnings);
    return started;
  },
  commandEnded,
  list,
  rows,
  rowOf,
  steps,
  turnChanges,
  search: searchWorktrees,
  show,
  overview: warningOfMove(overview),
  status: warningOfMove(async (engine, input, activity, { place }) => {
    const found = await status(engine, input, activity);
    return { ...found, warnings: [...found.warnings, ...(await removalWarnings(place, engine, activity))] };
  }),
  compare,
  countLines,
  diffFile,
  patch,
  read: knowingOtherIds(read, ({ side }) => ("ref" in side ? side.ref : undefined), { reads: true }),
  restore: async (engine, input, activity, host) =>
    withRemovedWorktrees(host.place, await restoreOwn(engine, input, activity, host)),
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
  setConfig: creatingStore((_engine, input) => parseSetting(input), setConfig),
};

/** Checks the input before the store is made, so that a refusal leaves no new store behind. */
function creatingStore<Input, Output>(
  check: (engine: Engine, input: Input) => unknown,
  handler: Handler<Engine, Input, Output>,
): Handler<Engine, Input, Output> {
  return async (found, input, activity, host) => {
    check(found, input);
    const engine = await host.createStore();
    return engine.run(() => handler(engine, input, activity, host), activity);
  };
}

function warningOfMove<Input, Output extends Overview>(
  handler: Handler<Engine, Input, Output>,
): Handler<Engine, Input, Output> {
  return async (engine, input, activity, host) => {
    const result = await handler(engine, input, activity, host);
    return { ...result, warnings: [...result.warnings, ...movedWarnings(host.place)] };
  };
}

async function forgetEverywhere(
  engine: Engine,
  input: ParsedInputOf<"forget">,
  activity: Activity,
  { place, newEngine }: Host,
): Promise<Forgotten> {
  const related = (await relatedStores(place, engine, activity)).map(({ store, ...rest }) => ({
    ...rest,
    // A turn's prompt is copied to each work tree that it writes in.
    isOwn: rest.isOwn || (rest.isWorkTree === true && input.what.kind === "session"),
    engine: newEngine({ path: store, exists: true }),
  }));
  try {
    const forgotten = await forget(engine, input, activity, related);
    const { fs, registry } = place;
    const logs = temporaryLogsIn(registry.home);
    if (!input.dryRun && fs.stat(logs))
      for (const name of fs.readdir(logs)) unlinkIfPresent(fs, join(logs, name));
    return forgotten;
  } finally {
    for (const each of related) each.engine.close();
  }
}
