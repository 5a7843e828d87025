import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { DEFAULT_PHASES } from "../../model/session-state";
import { WORKFLOW_FILE } from "../../model/workflow";
import type { Folders } from "../folders/folders";
import { rangeOf } from "../session/workflow-problems";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const TEMPLATE = `{
  "phases": [${DEFAULT_PHASES.map((phase) => `"${phase}"`).join(", ")}],

  // Phases that cannot be entered without approval, such as "Implementation".
  "gates": [],

  // Your own session state, such as "risks": { "default": [], "reducer": "append" }.
  "channels": {}
}
`;

export function workflowFileCommands(folders: Folders): Commands {
  return {
    async openWorkflowFile(given) {
      const folder = await chooseFolder(folders, given);
      const uri = vscode.Uri.joinPath(folder.uri, WORKFLOW_FILE);
      if (existsSync(uri.fsPath)) {
        const [problem] = folder.overview?.definition.problems ?? [];
        await vscode.window.showTextDocument(uri, { selection: problem && rangeOf(problem) });
        return;
      }
      // Nothing is written to the folder until the user saves it.
      const editor = await vscode.window.showTextDocument(uri.with({ scheme: "untitled" }));
      if (editor.document.getText() === "")
        await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), TEMPLATE));
    },
  };
}
