import * as vscode from "vscode";
import { WORKFLOW_FILE, type WorkflowDefinition } from "../../model/workflow";
import type { Folders } from "../folders/folders";

export function rangeOf({ line, column }: WorkflowDefinition["problems"][number]): vscode.Range {
  // VS Code widens an empty range to the word that is there.
  return new vscode.Range(line - 1, column - 1, line - 1, column - 1);
}

/** Keeps what is wrong with each folder's workflow file in the Problems panel. */
export function showWorkflowProblems(folders: Folders): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection("checkpoint");
  let shown = "[]";
  const listener = folders.onDidChange(() => {
    const files = folders.all.map(({ uri, overview }) => ({
      uri: vscode.Uri.joinPath(uri, WORKFLOW_FILE),
      problems: overview?.definition.problems ?? [],
    }));
    // Setting them again would move the marks in a file that has been edited since it was saved.
    const now = JSON.stringify(files.map(({ uri, problems }) => [uri.path, problems]));
    if (now === shown) return;
    shown = now;
    collection.clear();
    for (const { uri, problems } of files) {
      const marks = problems.map((problem) => new vscode.Diagnostic(rangeOf(problem), problem.message));
      for (const mark of marks) mark.source = "Checkpoint";
      collection.set(uri, marks);
    }
  });
  return vscode.Disposable.from(listener, collection);
}
