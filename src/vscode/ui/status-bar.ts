import * as vscode from "vscode";
import { clip, describePhase, formatAge, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import { PROTECTION, type ProtectionState } from "../folders/protection";
import type { TrackedFolder } from "../folders/tracked-folder";
import { waitingIn } from "../session/gate-text";
import { plainText } from "./plain-text";

const SHOW_HISTORY = { title: "Show History", command: "checkpoint.history.focus" };
const SAVE = { title: "Save a Checkpoint", command: "checkpoint.save" };
const SHOW_STORAGE = { title: "Show Storage", command: "checkpoint.showStorage" };
const SHOW_REQUEST = { title: "Show the Request for Approval", command: "checkpoint.session.focus" };

const ON_CLICK: Record<ProtectionState, vscode.Command> = {
  interrupted: SHOW_HISTORY,
  bisectAbandoned: { title: "Put the Folder Back", command: "checkpoint.undoRestore" },
  bisecting: SHOW_HISTORY,
  unavailable: SHOW_HISTORY,
  refused: SHOW_HISTORY,
  damaged: { title: "Verify the History", command: "checkpoint.verify" },
  saveFailed: SAVE,
  notProtected: SAVE,
  hooksMissing: { title: "Connect the Agent Again", command: "checkpoint.connectAgent" },
  hooksSkipped: { title: "Run Doctor", command: "checkpoint.doctor" },
  hookFailed: { title: "Run Doctor", command: "checkpoint.doctor" },
  savesFailing: SHOW_STORAGE,
  limitLowered: { title: "Prune…", command: "checkpoint.prune" },
  overBudget: SHOW_STORAGE,
  cleanUpFailed: SHOW_STORAGE,
  savesSlow: SHOW_STORAGE,
  off: SAVE,
  savingBaseline: SHOW_HISTORY,
  opening: SHOW_HISTORY,
  protected: SHOW_HISTORY,
};

/** The phase of the folder being edited, and the state of the least protected folder. */
export class StatusBar implements vscode.Disposable {
  readonly item = vscode.window.createStatusBarItem("checkpoint.status", vscode.StatusBarAlignment.Left);
  private readonly listeners: vscode.Disposable;

  constructor(private readonly folders: Folders) {
    this.item.name = "Checkpoint";
    this.listeners = vscode.Disposable.from(
      folders.onDidChange(() => this.render()),
      vscode.window.onDidChangeActiveTextEditor(() => this.render()),
    );
    this.render();
  }

  dispose(): void {
    this.listeners.dispose();
    this.item.dispose();
  }

  private render(): void {
    const { all, state } = this.folders;
    const folder = this.folders.ofActiveEditor() ?? all[0];
    if (!folder || !state) return this.item.hide();
    const { icon, isProblem } = PROTECTION[state];
    const isWaiting = all.some(({ overview }) => waitingIn(overview).length > 0);
    const words = `${PROTECTION[state].words}${isWaiting ? " · Approval needed" : ""}`;
    const asks = isWaiting && !isProblem;
    const phase = folder.overview && describePhase(folder.overview.workflow);
    const thread = folder.shownThread;
    const onThread = thread === undefined ? "" : ` · thread ${plainText(clip(thread, 30))}`;
    const text = `${clip(phase ?? "Checkpoint", 40)} · ${words}`;
    const click = asks ? SHOW_REQUEST : ON_CLICK[state];
    this.item.text = `$(${asks ? "bell-dot" : icon}) ${plainText(text)}${onThread}`;
    this.item.accessibilityInformation = {
      label: `Checkpoint: ${phase ?? "no phase"}, ${words}${thread === undefined ? "" : `, thread ${thread}`}`,
    };
    this.item.tooltip = plainText([...all.map(describeFolder), `Click: ${click.title}`].join("\n\n"));
    this.item.backgroundColor =
      isProblem || isWaiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.command = click;
    this.item.show();
  }
}

function describeFolder({ name, protection, overview, shownThread }: TrackedFolder): string {
  const latest = overview?.latest;
  return [
    `${name}: ${PROTECTION[protection.state].words}`,
    protection.detail,
    shownThread && `Thread: ${shownThread}`,
    protection.state === "off" &&
      "Only what you save by hand is protected. The setting checkpoint.auto.enabled turns them on.",
    ...waitingIn(overview).map(({ text }) => `Waiting for approval: ${clip(text, 100)}`),
    latest && `Last checkpoint: ${titleOf(latest)}, ${formatAge(latest.createdAt)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
