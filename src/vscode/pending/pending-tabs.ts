import { lstat } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import { isMissing } from "../../model/errors";
import type { Folders } from "../folders/folders";
import { fromStoredUri, reviewedUri, STORED_SCHEME, tagOf, toStoredUri } from "../stored-files/stored-uri";
import { setContext } from "../ui/run-command";
import { placeOf } from "../unsaved/documents";
import { fileAt, isSameFile, type WorkspaceFile } from "../unsaved/workspace-file";
import { marksAreOn } from "./editor-marks";
import type { PendingChanges, WaitingFile } from "./pending-changes";
import { describeFile } from "./pending-text";

/** How the title of a diff that was opened from here ends. */
const TO_REVIEW = "to review)";

/** Opens files that wait for review, and knows which one a tab shows. */
export class PendingTabs implements vscode.Disposable {
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly folders: Folders,
    private readonly pending: PendingChanges,
  ) {
    const publish = (): void => void setContext("showsPendingFile", this.active() !== undefined);
    this.listeners = vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(publish),
      vscode.window.tabGroups.onDidChangeTabGroups(publish),
      vscode.window.onDidChangeActiveTextEditor(publish),
      pending.onDidChange(publish),
    );
  }

  /** The file that the active tab shows, or in a multi-file diff the one with the focus. It may not wait any more. */
  activeFile(): WorkspaceFile | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!tab) return undefined;
    const uri = vscode.window.activeTextEditor?.document.uri;
    return this.fileIn(tab) ?? (uri && urisIn(tab).length === 0 ? this.fileAt(uri) : undefined);
  }

  active(): WaitingFile | undefined {
    const file = this.pending.hasAny ? this.activeFile() : undefined;
    return file && this.pending.waitingAt(file);
  }

  /** The text editor in the active tab that has the folder's own version of this file. */
  editorOf(file: WorkspaceFile): vscode.TextEditor | undefined {
    const { activeTextEditor, visibleTextEditors, tabGroups } = vscode.window;
    // The focus may be on a diff's left side, or in the Output panel. The sides of a diff have no column.
    const inTab = (isSameFile(this.activeFile(), file) ? visibleTextEditors : []).filter(
      ({ viewColumn }) => !viewColumn || viewColumn === tabGroups.activeTabGroup.viewColumn,
    );
    return [activeTextEditor, ...inTab].find(
      (editor) => editor && placeOf(editor.document, file.folder)?.path === file.path,
    );
  }

  /** A file of the folder, or its reviewed version. */
  fileAt(uri: vscode.Uri): WorkspaceFile | undefined {
    if (uri.scheme !== STORED_SCHEME) return this.pending.waitingIn(uri) ?? fileAt(this.folders, uri);
    const { folderTag, side, path } = fromStoredUri(uri);
    const folder = this.folders.all.find((each) => tagOf(each.folder) === folderTag);
    return folder && side?.kind === "reviewed" ? { folder, path } : undefined;
  }

  /** In the text editor if its marks can show the change, and otherwise as a diff. Gives the editor, if it is text. */
  async open(waiting: WaitingFile): Promise<vscode.TextEditor | undefined> {
    const { file } = waiting;
    const [left, right] = await sidesOf(waiting);
    const isText = right?.scheme === "file" && file.added !== null && !file.path.endsWith(".ipynb");
    const options = { preview: true };
    if (isText && marksAreOn() && file.kind !== "renamed" && file.hunks.some(({ kind }) => kind !== "mode"))
      return vscode.window.showTextDocument(right, options);
    const title = this.titleOf(waiting);
    const absent = toStoredUri({ folderTag: tagOf(waiting.folder.folder), side: null, path: file.path });
    // An image cannot be compared with an empty file, so one that came or went is shown by itself.
    if (file.added === null && !(left && right))
      await vscode.commands.executeCommand("vscode.open", left ?? right, options, title);
    else
      await vscode.commands.executeCommand(
        "vscode.diff",
        left ?? reviewedUri(waiting),
        right ?? absent,
        title,
        options,
      );
    return isText ? this.editorOf(waiting) : undefined;
  }

  /** In VS Code's multi-file diff. */
  async openAll(title: string, files: readonly WaitingFile[]): Promise<void> {
    const resources = files.map(async (waiting) => {
      const [left, right] = await sidesOf(waiting);
      const { folder, file } = waiting;
      // By its old path, which the diff's heading then shows.
      return [
        uriOf(waiting),
        file.from === undefined ? left : reviewedUri({ folder, path: file.from }),
        right,
      ];
    });
    await vscode.commands.executeCommand("vscode.changes", title, await Promise.all(resources));
  }

  /** Closes the diffs that have nothing left to show, and the tabs of new files and new names that were undone. */
  async closeSettled(undone: readonly WaitingFile[] = []): Promise<void> {
    const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const open = new Set(allTabs().flatMap(urisIn).map(String));
    const gone = new Set<string>();
    for (const waiting of undone.filter(({ file }) => file.kind === "added" || file.kind === "renamed")) {
      const uri = uriOf(waiting).toString();
      if (open.has(uri) && !(await statOf(waiting))) gone.add(uri);
    }
    const tabs = allTabs().filter((tab) => {
      if (tab.isDirty) return false;
      if (!isReviewTab(tab)) return urisIn(tab).some((uri) => gone.has(uri.toString()));
      const file = this.fileIn(tab);
      return !(file && this.pending.waitingAt(file));
    });
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs);
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private fileIn(tab: vscode.Tab): WorkspaceFile | undefined {
    const [file] = urisIn(tab).flatMap((uri) => this.fileAt(uri) ?? []);
    if (file || !isReviewTab(tab)) return file;
    // The API says nothing of a tab that compares two images but its title.
    return this.pending.all.find((waiting) => this.titleOf(waiting) === tab.label);
  }

  private titleOf({ folder, file }: WaitingFile): string {
    const name = this.folders.all.length > 1 ? `${folder.name}/${file.path}` : file.path;
    return `${name} (${[describeFile(file), TO_REVIEW].filter(Boolean).join(", ")}`;
  }
}

/** A file's own name may end in the same words as our titles. */
function isReviewTab(tab: vscode.Tab): boolean {
  return tab.label.endsWith(TO_REVIEW) && !urisIn(tab).some(({ fsPath }) => basename(fsPath) === tab.label);
}

/** The newer side first. */
function urisIn({ input }: vscode.Tab): vscode.Uri[] {
  const { TabInputText, TabInputCustom, TabInputNotebook, TabInputTextDiff, TabInputNotebookDiff } = vscode;
  if (input instanceof TabInputTextDiff || input instanceof TabInputNotebookDiff)
    return [input.modified, input.original];
  const isOne =
    input instanceof TabInputText || input instanceof TabInputCustom || input instanceof TabInputNotebook;
  return isOne ? [input.uri] : [];
}

function uriOf({ folder, path }: WorkspaceFile): vscode.Uri {
  return vscode.Uri.joinPath(folder.uri, path);
}

async function statOf(file: WorkspaceFile): Promise<{ isSymbolicLink(): boolean } | undefined> {
  try {
    return await lstat(uriOf(file).fsPath);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A side on which there is no file is undefined. A link is shown as its target's name, and is not followed. */
async function sidesOf(waiting: WaitingFile): Promise<[vscode.Uri | undefined, vscode.Uri | undefined]> {
  const { folder, path, file } = waiting;
  const left = file.kind === "added" ? undefined : reviewedUri(waiting);
  if (file.kind === "deleted") return [left, undefined];
  if (!(await statOf(waiting))?.isSymbolicLink()) return [left, uriOf(waiting)];
  return [left, toStoredUri({ folderTag: tagOf(folder.folder), side: { kind: "folder" }, path })];
}
