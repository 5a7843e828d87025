import { existsSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { CheckpointError, hasCode } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { BisectResult } from "../../model/travel";
import { clip, plural, titleOf } from "../../model/wording";
import { bisect } from "../../service/tasks/bisect";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import { setContext } from "../ui/run-command";
import type { BisectRequest } from "./bisect-questions";
import { guardEditors, requireNoUnsavedText } from "./editor-guard";
import { runInShell } from "./shell-run";

const SKIP = 125;

/** The window's one bisect, with its output and progress. */
export class BisectRunner implements vscode.Disposable {
  private running: AbortController | undefined;
  private output: vscode.OutputChannel | undefined;

  constructor(private readonly notifier: Notifier) {}

  requireIdle(): void {
    if (!this.running) return;
    throw new CheckpointError("FOLDER_BUSY", "A bisect is already running.", "Wait for it or cancel it.");
  }

  async run(request: BisectRequest): Promise<BisectResult> {
    const { folder } = request;
    this.requireIdle();
    requireNoUnsavedText(folder);
    const running = new AbortController();
    this.setRunning(running);
    let savedPath: string | undefined;
    const guard = guardEditors(folder, this.notifier, (path) => {
      savedPath ??= path;
      running.abort();
    });
    try {
      const location = vscode.ProgressLocation.Notification;
      return await vscode.window.withProgress(
        { location, title: "Bisecting", cancellable: true },
        (progress, token) => {
          token.onCancellationRequested(() => running.abort());
          return this.search(request, running.signal, (message) => progress.report({ message }));
        },
      );
    } catch (error) {
      // Other cancellations are silent. This one may say where changed files went.
      if (hasCode(error, "CANCELLED")) {
        if (savedPath === undefined) this.notifier.info(advise`The bisect was cancelled. ${error.advice}`);
        else
          this.notifier.warn(advise`The bisect was stopped, because ${savedPath} was saved. ${error.advice}`);
      }
      throw error;
    } finally {
      guard.dispose();
      this.setRunning(undefined);
      await folder.refresh();
    }
  }

  cancel(): void {
    if (!this.running) {
      const hint = "One that was started elsewhere must be cancelled there.";
      throw new CheckpointError("NOTHING_TO_DO", "No bisect is running in this window.", hint);
    }
    this.running.abort();
  }

  dispose(): void {
    this.running?.abort();
    this.output?.dispose();
    this.output = undefined;
  }

  private search(
    { folder, good, command, directory, setup }: BisectRequest,
    signal: AbortSignal,
    report: (message: string) => void,
  ): Promise<BisectResult> {
    this.output ??= vscode.window.createOutputChannel("Checkpoint Bisect");
    this.output.clear();
    this.output.show(true);
    const onOutput = (text: string): void => this.output?.append(stripVTControlCharacters(text));
    const run = async (line: string, where: string): Promise<number> => {
      const place = join(folder.key, where);
      if (!existsSync(place)) {
        onOutput(`This state has no directory ${where}.\n`);
        return SKIP;
      }
      onOutput(`$ ${line}\n`);
      return runInShell({ line, directory: place, shell: vscode.env.shell, signal, onOutput });
    };
    return bisect({
      good,
      signal,
      call: (name, input) => folder.call(name, input),
      test: () => run(command, directory),
      setup: setup === undefined ? undefined : () => run(setup, "."),
      onProbe: async (checkpoint, runsLeft) => {
        const title = clip(titleOf(checkpoint), 60);
        onOutput(`── ${checkpoint.shortId} ${title}\n`);
        report(plainText(`trying "${title}", about ${plural(runsLeft, "run")} left`));
        await folder.refresh();
      },
      onVerdict: ({ shortId }, verdict) =>
        onOutput(`── ${shortId} is ${verdict === "skip" ? "skipped" : verdict}\n\n`),
    });
  }

  private setRunning(running: AbortController | undefined): void {
    this.running = running;
    void setContext("bisectRunsHere", running !== undefined);
  }
}
