import * as vscode from "vscode";
import { baseName } from "../../model/paths";
import { isContent } from "../../model/tree";
import { GONE_WORDS, type FileVersionEntry } from "../../model/travel";
import { clip, promptOf, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { actorName, describeActor } from "../history/actor-text";
import { iconOf, shortAge, tooltipOf } from "../history/checkpoint-text";
import { RowTree } from "../ui/row-tree";
import { base, noteRow, type Row } from "../ui/rows";
import { runCommand, setContext } from "../ui/run-command";
import { fileAt, type WorkspaceFile } from "../unsaved/workspace-file";

const LABEL_LENGTH = 28;

/** The File History view. It is out of sight until it is asked for, and then follows the active editor. */
export class FileHistoryTree extends RowTree {
  file: WorkspaceFile | undefined;

  constructor(folders: Folders) {
    super("checkpoint.fileHistory", folders);
    this.listeners.push(
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const file = this.file && editor && fileAt(folders, editor.document.uri);
        if (file) this.follow(file);
      }),
    );
  }

  async show(file: WorkspaceFile): Promise<void> {
    this.follow(file);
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
    const versions = await folder.call("fileHistory", { path, limit: length + 1 });
    if (versions.length === 0) return [noteRow(folder, `No checkpoint holds ${baseName(path)}`)];
    return [
      ...versions.slice(0, length).map((version) => versionRow(folder, version)),
      ...(versions.length > length ? [this.moreRow(list)] : []),
    ];
  }

  private follow(file: WorkspaceFile): void {
    this.file = file;
    this.view.description = file.path;
    this.redraw();
  }
}

/** The row of a deletion stands for the version that was deleted. */
function versionRow(folder: TrackedFolder, { checkpoint, change, gone }: FileVersionEntry): Row {
  const { path, kind, from, actor, after } = change;
  const isTurns = actor?.kind === "agent" && actor.turn === checkpoint.turn?.id;
  const title = (isTurns && promptOf(checkpoint)) || titleOf(checkpoint);
  const what = from === undefined ? kind : `renamed from ${from}`;
  const facts = [
    gone && GONE_WORDS[gone],
    kind !== "modified" && what,
    actorName(actor),
    shortAge(checkpoint.createdAt),
  ];
  const description = facts.filter(Boolean).join(" · ");
  const target = { folder: folder.key, ref: checkpoint.id, path };
  return {
    ...base(folder, `version:${checkpoint.id}:${path}`),
    target: { ...target, before: !isContent(after) },
    label: clip(title, LABEL_LENGTH),
    description,
    tooltip: `${path}, ${what}. ${describeActor(actor)}\n\n${tooltipOf(checkpoint)}`,
    accessibilityInformation: { label: `${clip(title, 100)}, ${description}` },
    iconPath: new vscode.ThemeIcon(kind === "deleted" ? "trash" : isTurns ? "comment" : iconOf(checkpoint)),
    ...(!gone && {
      contextValue: "version",
      command: { title: "Open Changes", command: "checkpoint.openChange", arguments: [target] },
    }),
  };
}
