import { resolve } from "node:path";
import * as vscode from "vscode";
import type { Folders } from "../folders/folders";
import type { CommandRecorder, End, Started } from "./command-recorder";

/** Records tasks that run a process and end by themselves. */
export class TaskWatcher implements vscode.Disposable {
  private readonly running = new Map<vscode.TaskExecution, End>();
  private readonly terminals = new WeakSet<vscode.Terminal>();
  private readonly listeners = vscode.Disposable.from(
    vscode.tasks.onDidStartTaskProcess((event) => this.start(event)),
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      this.running.get(execution)?.(exitCode);
      this.running.delete(execution);
    }),
  );

  constructor(
    private readonly folders: Folders,
    private readonly recorder: CommandRecorder,
  ) {}

  /** Shell integration reports a task's command too. */
  owns(terminal: vscode.Terminal): boolean {
    return this.terminals.has(terminal);
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private start({ execution, processId }: vscode.TaskProcessStartEvent): void {
    for (const terminal of vscode.window.terminals) {
      void terminal.processId.then((id) => id === processId && this.terminals.add(terminal));
    }
    const { task } = execution;
    const folder = typeof task.scope === "object" ? task.scope.uri.fsPath : this.folders.all[0]?.key;
    const started = folder !== undefined && !task.isBackground && describeTask(task, folder);
    if (started) this.running.set(execution, this.recorder.start(started));
  }
}

function describeTask({ execution, group }: vscode.Task, folder: string): Started | undefined {
  if (!(execution instanceof vscode.ShellExecution || execution instanceof vscode.ProcessExecution))
    return undefined;
  const kind =
    group?.id === vscode.TaskGroup.Test.id
      ? "test"
      : group?.id === vscode.TaskGroup.Build.id
        ? "build"
        : null;
  return {
    command: commandOf(execution),
    directory: directoryOf(execution.options?.cwd ?? ".", folder),
    kind,
  };
}

function commandOf(execution: vscode.ShellExecution | vscode.ProcessExecution): Started["command"] {
  if (execution instanceof vscode.ProcessExecution) return [execution.process, ...execution.args];
  const { commandLine, command = "", args = [] } = execution;
  const words = [command, ...args].map((word) => (typeof word === "string" ? word : word.value));
  // The shell reads the words too, so one of them may be a pipe.
  return (
    commandLine ??
    words.map((word) => (args.length > 0 && /\s/.test(word) ? JSON.stringify(word) : word)).join(" ")
  );
}

/** VS Code gives the directory as it was written. For variables other than these, the task's folder has to do. */
function directoryOf(written: string, folder: string): string {
  const folderNamed = (name: string): string | undefined =>
    vscode.workspace.workspaceFolders?.find((each) => each.name === name)?.uri.fsPath;
  const path = written.replace(/\$\{workspace(?:Folder|Root)(?::([^}]*))?\}/g, (variable, name?: string) =>
    name === undefined ? folder : (folderNamed(name) ?? variable),
  );
  return path.includes("${") ? folder : resolve(folder, path);
}
