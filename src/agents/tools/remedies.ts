// Remedies as an agent hears them: a tool to call, or a command to ask the user for.
import { entryFor, remediesIn, wordAdvice, type Advice, type RemedyTable } from "../../model/remedy";
import { commandFor } from "../../model/wording/remedy-commands";

const APPROVAL =
  "Only the user can approve. Ask with checkpoint_request_approval, and read the answer with checkpoint_read_approval.";

const user = (): "user" => "user";
/** An agent is never told the command that approves. */
const approval = (): "approval" => "approval";

export const TOOL_FOR: RemedyTable<`checkpoint_${string}` | "user" | "approval"> = {
  save: () => "checkpoint_save",
  runCheck: user,
  listCheckpoints: () => "checkpoint_list",
  review: user,
  listThreads: user,
  listUnprotected: () => "checkpoint_status",
  show: () => "checkpoint_show",
  undo: user,
  redo: user,
  finishWrite: user,
  restore: ({ ref }) => `checkpoint_restore with ref ${ref}`,
  restoreOnBranch: user,
  reapply: user,
  fileHistory: () => "checkpoint_list with that path",
  outsideCopy: user,
  verify: user,
  repair: user,
  doctor: user,
  showStorage: user,
  previewPrune: user,
  prune: user,
  newHistory: user,
  listStores: user,
  chooseFolder: user,
  relink: user,
  recoverWorktree: user,
  changeSetting: user,
  replaceChannel: user,
  requestApproval: approval,
  approve: approval,
  reject: approval,
  showGate: () => "checkpoint_read_approval",
  reviewGate: user,
  connect: user,
  disconnect: user,
  listRemotes: user,
  addRemote: user,
  push: user,
  mendRemote: user,
  removeRemote: user,
  acceptRemote: user,
  setPassword: user,
};

export function forAgent(advice: Advice): string {
  const entries = remediesIn(advice).map((remedy) => entryFor(TOOL_FOR, remedy));
  if (entries.includes("approval")) return APPROVAL;
  const text = wordAdvice(advice, (remedy) => {
    const entry = entryFor(TOOL_FOR, remedy);
    return entry === "user" ? commandFor(remedy) : entry;
  });
  return entries.includes("user") ? `This is for the user to do, so ask them: ${text}` : text;
}
