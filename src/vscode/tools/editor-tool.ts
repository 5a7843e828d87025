import { LRUCache } from "lru-cache";
import * as vscode from "vscode";
import { requireHarmless } from "../../agents/tools/restore-tools";
import { failureText, requireOffered, runTool } from "../../agents/tools/table";
import type { Tool } from "../../agents/tools/tool";
import { CheckpointError } from "../../model/errors";
import { parseOrExplain } from "../../model/operations/parse-input";
import type { Outcome } from "../../model/results";
import type { WriteCall } from "../../service/tasks/run-write";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Confirm, Writer } from "../writes/writer";
import { describeInput, describePlannedWrite } from "./confirmation";
import { folderInput } from "./manifest";

interface Request {
  folder: TrackedFolder;
  input: Record<string, unknown>;
  signal: AbortSignal;
}

/** One tool of the table, as the editor's chat calls it. */
export class EditorTool implements vscode.LanguageModelTool<object> {
  /** What each confirmation showed. Only its input ties an invocation to its confirmation. */
  private readonly shown = new LRUCache<string, Set<string>>({ max: 20 });

  constructor(
    private readonly tool: Tool,
    private readonly folders: Folders,
    private readonly writer: Writer,
  ) {}

  prepareInvocation(
    options: vscode.LanguageModelToolInvocationPrepareOptions<object>,
    token: vscode.CancellationToken,
  ): Promise<vscode.PreparedToolInvocation> {
    const { title } = this.tool;
    return this.answer(options.input, token, async (request) => {
      const question = await this.question(request);
      const message = question === null ? null : new vscode.MarkdownString(question);
      return {
        invocationMessage: title,
        ...(message && { confirmationMessages: { title: `${title}?`, message } }),
      };
    });
  }

  invoke(
    options: vscode.LanguageModelToolInvocationOptions<object>,
    token: vscode.CancellationToken,
  ): Promise<vscode.LanguageModelToolResult> {
    return this.answer(options.input, token, async (request) => {
      const { folder, input, signal } = request;
      const carryOut = (stage: WriteCall): Promise<Outcome> => this.write(request, stage);
      const text = await runTool(this.tool, folder, input, { signal, carryOut });
      if (this.tool.writes === "store") await folder.refresh();
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    });
  }

  /** Null when nothing will be written. */
  private async question(request: Request): Promise<string | null> {
    const { folder, input, signal } = request;
    await requireOffered(this.tool, folder);
    const stage = this.tool.stage(folder, input);
    if (!stage) return this.tool.writes === "store" ? describeInput(folder.name, input) : null;
    const plan = await stage({ stage: "preview", restoreUnsaved: true }, { signal });
    requireHarmless(plan);
    this.shown.set(keyOf(request), new Set(plan.approval));
    return describePlannedWrite(folder.name, plan);
  }

  private async write(request: Request, stage: WriteCall): Promise<Outcome> {
    const { folder, signal } = request;
    const shown = this.shown.get(keyOf(request));
    const confirm: Confirm = (plans) => {
      for (const { outcome } of plans) {
        requireHarmless(outcome);
        if (shown && !outcome.approval.every((item) => shown.has(item))) throw planChanged();
      }
      return Promise.resolve();
    };
    const call: WriteCall = (input, options, source) =>
      stage(input, { ...options, signal: AbortSignal.any([signal, options.signal ?? signal]) }, source);
    const isUndo = this.tool.name === "checkpoint_undo";
    const [result] = await this.writer.run([{ folder, call }], {
      done: () => (isUndo ? "An agent undid the restore" : "An agent restored a checkpoint"),
      confirm,
      isUnattended: false,
    });
    if (!result?.outcome) throw result?.error ? CheckpointError.fromJSON(result.error) : planChanged();
    const { outcome, editorsLeftAlone = [] } = result;
    const left = editorsLeftAlone.map(({ path, detail }) => ({
      code: "UNSAVED_LEFT" as const,
      message: `The editor of ${path} was left as it was: ${detail}.`,
    }));
    return { ...outcome, warnings: [...outcome.warnings, ...left] };
  }

  /** The model is given the message of whatever a tool throws. */
  private async answer<Result>(
    given: object,
    token: vscode.CancellationToken,
    work: (request: Request) => Promise<Result>,
  ): Promise<Result> {
    const cancellation = new AbortController();
    if (token.isCancellationRequested) cancellation.abort();
    const listener = token.onCancellationRequested(() => cancellation.abort());
    try {
      const { folder, ...input } = parseOrExplain(folderInput, given, "input");
      return await work({ folder: this.folderCalled(folder), input, signal: cancellation.signal });
    } catch (error) {
      throw new Error(failureText(error), { cause: error });
    } finally {
      listener.dispose();
    }
  }

  private folderCalled(name: string | undefined): TrackedFolder {
    if (name) return this.folders.named(name);
    const [only, ...others] = this.folders.required();
    if (only && others.length === 0) return only;
    throw new CheckpointError(
      "INVALID_INPUT",
      "Several folders are open, and each has its own history.",
      `Set folder to one of: ${this.folders.all.map(({ key }) => key).join(", ")}.`,
    );
  }
}

function keyOf({ folder, input }: Request): string {
  return JSON.stringify([folder.key, input]);
}

function planChanged(): CheckpointError {
  return new CheckpointError(
    "PLAN_CHANGED",
    "The folder changed after the user was asked, so nothing was written.",
    "Call the tool again, to ask about the new plan.",
  );
}
