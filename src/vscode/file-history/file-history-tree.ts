import * as vscode from "vscode";
import { baseName } from "../../model/paths";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { RowTree } from "../ui/row-tree";
import { noteRow, type Row } from "../ui/rows";
import { runCommand, setContext } from "../ui/run-command";
import { fileAt, isSameFile, type WorkspaceFile } from "../unsaved/workspace-file";
import { versionRow } from "./version-row";

/** Lines from 1, in the text that the editor had when they were selected. */
export interface SelectedLines {
  first: number;
  last: number;
  text: string;
}

/** The File History view. It is out of sight until it is asked for, and then follows the active editor. */
export class FileHistoryTree extends RowTree {
  file: WorkspaceFile | undefined;
  private lines: SelectedLines | undefined;

  constructor(folders: Folders) {
    super("checkpoint.fileHistory", folders);
    this.listeners.push(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const file = this.file && editor && fileAt(folders, editor.document.uri);
        if (file && !isSameFile(file, this.file)) this.follow(file);
      }),
    );
  }

  async show(file: WorkspaceFile, lines?: SelectedLines): Promise<void> {
    this.follow(file, lines);
    await setContext("showsFileHistory", true);
    await runCommand("fileHistory.focus");
  }

  async hide(): Promise<void> {
    this.file = undefined;
    await setContext("showsFileHistory", false);
  }

  protected override async topRows(): Promise<Row[]> {
    return this.file && this.folders.all.includes(this.file.folder) ? this.rowsOf(this.file.folder) : [];
  }

  protected async rowsOf(folder: TrackedFolder): Promise<Row[]> {
    const path = this.file?.path;
    if (path === undefined) return [];
    const list = `${folder.key}:${path}`;
    const length = this.lengthOf(list);
    const { lines } = this;
    const versions = lines
      ? await folder.call("lineHistory", { path, ...lines })
      : await folder.call("fileHistory", { path, limit: length + 1, withUnsaved: true });
    if (versions.length === 0)
      return [noteRow(folder, `No checkpoint holds ${lines ? "these lines" : baseName(path)}`)];
    return [
      ...versions.slice(0, length).map((version) => versionRow(folder, path, version)),
      ...(versions.length > length ? [this.moreRow(list)] : []),
    ];
  }

  private follow(file: WorkspaceFile, lines?: SelectedLines): void {
    [this.file, this.lines] = [file, lines];
    const { first, last } = lines ?? {};
    const part = !lines ? "" : first === last ? `line ${first} of ` : `lines ${first}–${last} of `;
    this.view.description = part + file.path;
    this.redraw();
  }
}
