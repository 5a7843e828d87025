import * as vscode from "vscode";
import type { CommandRecorder, End } from "./command-recorder";
import type { TaskWatcher } from "./tasks";

const GUESSED = "the terminal could not tell for certain which command ran";

/** Records the commands of terminals that have shell integration. Those of tasks are left to `tasks`. */
export function watchTerminals(recorder: CommandRecorder, tasks: TaskWatcher): vscode.Disposable {
  const running = new Map<vscode.Terminal, End>();

  function end(terminal: vscode.Terminal, exitCode?: number): void {
    // A task's terminal may have been recognised only after its command began.
    if (!tasks.owns(terminal)) running.get(terminal)?.(exitCode);
    running.delete(terminal);
  }

  return vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(({ terminal, shellIntegration, execution }) => {
      end(terminal);
      const { value, confidence } = execution.commandLine;
      const directory = (execution.cwd ?? shellIntegration.cwd)?.fsPath;
      if (directory === undefined || value.trim() === "" || tasks.owns(terminal)) return;
      const isGuess = confidence === vscode.TerminalShellExecutionCommandLineConfidence.Low;
      running.set(
        terminal,
        recorder.start({ command: value, directory, unreliable: isGuess ? GUESSED : undefined }),
      );
    }),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, exitCode }) => end(terminal, exitCode)),
    vscode.window.onDidCloseTerminal((terminal) => end(terminal)),
  );
}
