// Remedies as the editor's commands. It is in the model because the extension's pages word them too.
import { explain } from "../errors";
import { entryFor, wordAdvice, type Advice, type Remedy, type RemedyTable } from "../remedy";

export interface RemedyButton {
  title: string;
  /** Without the `checkpoint.` in front. */
  command: string;
  given?: Partial<Record<"id" | "ref" | "path" | "from" | "agent" | "channel" | "remote", string>> &
    Partial<Record<"check" | "remove" | "sameProject" | "switchBranch", boolean>>;
  /** What a sentence calls it, if the Command Palette does not have it under `title`. */
  name?: string;
}

/** It opens that setting. */
export interface SettingButton {
  setting: string;
}

export const SWITCH_AND_RESTORE = "Switch and Restore…";

const HISTORY: RemedyButton = { title: "Show History", command: "history.focus", name: "the History view" };
const STORAGE: RemedyButton = { title: "Show Storage", command: "showStorage" };
const PRUNE: RemedyButton = { title: "Prune…", command: "prune" };
const REMOTES: RemedyButton = { title: "Manage Remotes…", command: "manageRemotes" };
const UNDER_REMOTES = { command: "manageRemotes", name: '"Checkpoint: Manage Remotes"' };

/** A string is a phrase for what has no button. */
export const BUTTONS: RemedyTable<RemedyButton | SettingButton | string> = {
  save: () => ({ title: "Save", command: "save" }),
  runCheck: () => "a task",
  listCheckpoints: () => HISTORY,
  review: () => ({ title: "Open Review Page", command: "openReview" }),
  listThreads: () => ({ title: "Switch Thread…", command: "switchThread" }),
  listUnprotected: () => ({
    title: "Show Unprotected Files",
    command: "coverage.focus",
    name: "the Unprotected Files view",
  }),
  show: () => HISTORY,
  undo: () => ({ title: "Undo Restore", command: "undoRestore" }),
  redo: () => ({ title: "Redo Restore", command: "redoRestore" }),
  finishWrite: () => ({ title: "Finish Interrupted Restore", command: "continueRestore" }),
  restore: ({ ref }) => ({ title: "Restore…", command: "restore", given: { ref } }),
  restoreOnBranch: ({ ref }) => ({
    title: SWITCH_AND_RESTORE,
    command: "restore",
    given: { ref, switchBranch: true },
    name: JSON.stringify(SWITCH_AND_RESTORE),
  }),
  reapply: ({ ref }) => ({ title: "Reapply…", command: "reapply", given: { ref }, name: '"Reapply…"' }),
  fileHistory: ({ path }) => ({ title: "Show File History", command: "showFileHistory", given: { path } }),
  outsideCopy: ({ ref, path }) => ({
    title: "Show the Copy",
    command: "openChange",
    given: { ref, path },
    name: "its row under the turn in the History view",
  }),
  verify: () => ({ title: "Verify History", command: "verify" }),
  repair: () => ({ title: "Repair History", command: "repair" }),
  doctor: () => ({ title: "Run Doctor", command: "doctor" }),
  showStorage: () => STORAGE,
  previewPrune: () => PRUNE,
  prune: () => PRUNE,
  newHistory: () => ({ title: "Start a New History", command: "startNewHistory" }),
  listStores: () => STORAGE,
  chooseFolder: () => "File > Open Folder",
  relink: ({ from }) => ({ title: "Relink Moved Folder…", command: "relink", given: { from } }),
  recoverWorktree: ({ folder }) => ({
    title: "Recover Worktree…",
    command: "recoverWorktree",
    given: { from: folder },
  }),
  changeSetting: ({ key }) => ({ setting: key }),
  replaceChannel: ({ channel }) => ({
    title: "Set Channel…",
    command: "setChannel",
    given: { channel },
    name: "its row in the Session view",
  }),
  requestApproval: () => ({ title: "Request Approval…", command: "requestApproval" }),
  showGate: () => ({ title: "Show Session", command: "session.focus", name: "the Session view" }),
  reviewGate: ({ id }) => ({
    title: "Review Changes",
    command: "reviewGate",
    given: { id },
    name: '"Checkpoint: Review Changes for Approval"',
  }),
  approve: () => ({ title: "Approve", command: "approveGate" }),
  reject: () => ({ title: "Reject", command: "rejectGate" }),
  connect: ({ agent }) => ({
    title: "Connect Agent…",
    command: "connectAgent",
    given: { agent },
  }),
  disconnect: ({ agent }) => ({ title: "Disconnect Agent…", command: "disconnectAgent", given: { agent } }),
  listRemotes: () => REMOTES,
  addRemote: () => ({ title: "Add Remote…", command: "addRemote" }),
  push: ({ remote }) => ({ title: "Push", command: "push", given: { remote } }),
  mendRemote: ({ remote }) => ({
    title: "Check and Push",
    command: "push",
    given: { remote, check: true },
    name: UNDER_REMOTES.name,
  }),
  removeRemote: ({ remote }) => ({
    ...UNDER_REMOTES,
    title: "Remove Remote…",
    given: { remote, remove: true },
  }),
  acceptRemote: ({ remote }) => ({
    ...UNDER_REMOTES,
    title: "Accept as This Project",
    given: { remote, sameProject: true },
  }),
  setPassword: ({ remote }) => ({
    title: "Set Remote Password…",
    command: "setRemotePassword",
    given: { remote },
  }),
};

function nameInEditor(remedy: Remedy): string {
  const entry = entryFor(BUTTONS, remedy);
  if (typeof entry === "string") return entry;
  if ("setting" in entry) return `the setting checkpoint.${entry.setting}`;
  return entry.name ?? JSON.stringify(`Checkpoint: ${entry.title.replace("…", "")}`);
}

export function inEditorWords(advice: Advice): string {
  // A name such as "the History view" may begin a sentence.
  return wordAdvice(advice, (remedy, before) => {
    const name = nameInEditor(remedy);
    return /(^|\. )$/.test(before) ? name.charAt(0).toUpperCase() + name.slice(1) : name;
  });
}

/** The cause of an error or a warning, and its way out. */
export function problemText(problem: Parameters<typeof explain>[0]): string {
  return inEditorWords(explain(problem));
}
