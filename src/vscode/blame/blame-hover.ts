import * as vscode from "vscode";
import { hasCode } from "../../model/errors";
import { fileAt } from "../unsaved/workspace-file";
import type { BlameAnnotations } from "./blame-annotations";
import { HOVER_COMMANDS, hoverOf } from "./blame-text";
import type { BlamedLines } from "./blamed-lines";

const SETTING = "checkpoint.blame.onHover";

/**
 * Says who wrote the line that the cursor is on, if that is known, and any line of the blame column. Elsewhere it stays
 * out of the language's own hovers.
 */
export function registerBlameHover(lines: BlamedLines, column: BlameAnnotations): vscode.Disposable {
  async function provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const isOnColumn = column.isShown && position.character === 0;
    const file = fileAt(lines.folders, document.uri);
    if (!file?.folder.overview?.head || !(isOnColumn || isCurrentLine(document, position))) return undefined;
    const all = await lines.of(document)?.catch((error: unknown) => {
      // The file has no lines to follow, or was edited meanwhile.
      if (!hasCode(error, "PATH_SKIPPED", "UNKNOWN_PATH", "INVALID_INPUT", "CANCELLED")) throw error;
    });
    const line = all?.[position.line];
    const isKnown = line?.actor.kind === "agent" || line?.actor.kind === "user" || line?.prompt;
    if (!line || !(isOnColumn || isKnown)) return undefined;
    const { folder, path } = file;
    const saved =
      line.checkpoint === null || line.worktree
        ? undefined
        : await folder.call("show", { ref: line.checkpoint });
    const markdown = new vscode.MarkdownString(hoverOf(line, { folder: folder.key, path }, saved?.turn?.id));
    markdown.isTrusted = { enabledCommands: Object.values(HOVER_COMMANDS) };
    return new vscode.Hover(markdown, isOnColumn ? new vscode.Range(position, position) : undefined);
  }

  return vscode.languages.registerHoverProvider({ scheme: "file" }, { provideHover });
}

function isCurrentLine(document: vscode.TextDocument, { line }: vscode.Position): boolean {
  const editor = vscode.window.activeTextEditor;
  const isOn = vscode.workspace.getConfiguration().get(SETTING, true);
  return isOn && editor?.document === document && editor.selection.active.line === line;
}
