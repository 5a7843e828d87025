import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { CommitDraft, CommitResult } from "../../model/commit";
import { CheckpointError, explain, hasCode } from "../../model/errors";
import { joinAdvice } from "../../model/remedy";
import { nameSome } from "../../model/wording";
import { describeCommitted } from "../../model/wording/commit";
import { commitChanges, draftCommit, type CommitOptions } from "../../service/tasks/commit/commit";
import type { Arguments } from "../commands/arguments";
import { chooseByFolder, chooseFolder } from "../commands/choose-folder";
import { chooseTurn } from "../commands/choose-turn";
import type { Commands } from "../commands/register";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { PendingChanges } from "../pending/pending-changes";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { askInDialog } from "../ui/questions";
import type { Reports } from "../ui/reports";
import { setContext } from "../ui/run-command";
import { requireTrust } from "../ui/trust";
import { MessageEditor } from "./message-editor";
import { MESSAGE_SCHEME, subjectOf } from "./message-files";

const INCLUDE = "Include Mine";

export class CommitCommands implements vscode.Disposable {
  private readonly editor: MessageEditor;
  private readonly listener: vscode.Disposable;
  private readonly committing = new Set<TrackedFolder>();
  /** Of the last draft, if the user chose their own version of some lines for it. */
  private digestWithRewrites: string | undefined;

  readonly commands: Commands = {
    commitKept: async (given) => this.begin(await this.folderWithKept(given), [], given),
    commitTurn: async (given) => {
      const ref = given.turn ?? given.ref;
      const { folder, checkpoint } = await chooseTurn(
        this.folders,
        { ...given, ref },
        "Choose the turn to commit",
      );
      return this.begin(folder, [checkpoint.id], given);
    },
    acceptCommit: (given) => this.accept(messageMeant(given)),
    cancelCommit: (given) => this.editor.close(messageMeant(given)),
  };

  constructor(
    private readonly folders: Folders,
    private readonly pending: PendingChanges,
    private readonly reports: Reports,
    private readonly notifier: Notifier,
    workspaceStorage: string,
  ) {
    this.editor = new MessageEditor(join(workspaceStorage, "commit-messages"));
    this.listener = pending.onDidChange(() => void setContext("hasKept", this.withKept().length > 0));
  }

  dispose(): void {
    vscode.Disposable.from(this.editor, this.listener).dispose();
  }

  private withKept(): TrackedFolder[] {
    return this.folders.all.filter((folder) => this.pending.reviewOf(folder).kept.length > 0);
  }

  private folderWithKept(given: Arguments): Promise<TrackedFolder> {
    const choices = given.folder === undefined ? this.withKept() : [];
    return choices.length > 0
      ? chooseByFolder(choices, (folder) => folder)
      : chooseFolder(this.folders, given);
  }

  /** Given `text` is the message, and nothing is asked. */
  private begin(folder: TrackedFolder, turns: string[], { text }: Arguments): Promise<unknown> {
    return text === undefined ? this.showDraft(folder, turns) : this.commit(folder, turns, { message: text });
  }

  private async showDraft(folder: TrackedFolder, turns: string[]): Promise<void> {
    const subject = { folder: folder.key, turns };
    const prepare = (withRewrites: boolean): Promise<CommitDraft> =>
      withProgress("Checkpoint: preparing the commit", ({ signal }) =>
        draftCommit({ ...optionsFor(folder, turns, signal), withRewrites }),
      );
    const asMade = await prepare(false);
    const answer =
      asMade.rewritten.length > 0 &&
      (await askInDialog({
        question: `You have rewritten some of the agent's lines in ${nameSome(asMade.rewritten)}. Commit your version of them too?`,
        buttons: [INCLUDE, "Leave Mine Out"],
        isHarmless: true,
      }));
    const draft = answer === INCLUDE ? await prepare(true) : asMade;
    this.digestWithRewrites = answer === INCLUDE ? draft.digest : undefined;
    await this.editor.show(subject, draft);
  }

  /** Whatever goes wrong, the tab stays open with the message. */
  private async accept(uri: vscode.Uri): Promise<unknown> {
    const { folder: key, turns } = subjectOf(uri);
    const folder = this.folders.named(key);
    try {
      const result = await this.commit(folder, turns, await this.editor.read(uri));
      if ("commit" in result) await this.editor.close(uri);
      return result;
    } catch (error) {
      if (hasCode(error, "PLAN_CHANGED")) await this.showDraft(folder, turns);
      throw error;
    }
  }

  private async commit(
    folder: TrackedFolder,
    turns: string[],
    what: Parameters<typeof commitChanges>[1],
  ): Promise<CommitResult | { error: object }> {
    const { notifier } = this;
    if (this.committing.has(folder))
      throw new CheckpointError(
        "NOTHING_TO_DO",
        "A commit is being made already.",
        "Wait for git and its hooks to end.",
      );
    const withRewrites = what.digest !== undefined && what.digest === this.digestWithRewrites;
    let output = "";
    const outputButton = (): Record<string, () => unknown> =>
      output.trim() === ""
        ? {}
        : { "Show Output": this.reports.publish("Git's output", stripVTControlCharacters(output)) };
    this.committing.add(folder);
    try {
      const result = await withProgress("Checkpoint: committing", ({ signal }) =>
        commitChanges(
          { ...optionsFor(folder, turns, signal), withRewrites, onOutput: (text) => (output += text) },
          what,
        ),
      );
      notifier.info(describeCommitted(result));
      if (result.warnings.length > 0)
        notifier.warn(joinAdvice(result.warnings.map(explain)), outputButton(), folder.key);
      return result;
    } catch (error) {
      // A hook that was stopped may have changed files, so a cancellation is not always silent.
      const isAboutHooks =
        hasCode(error, "COMMIT_FAILED") || (hasCode(error, "CANCELLED") && error.data?.leftChanges);
      if (!isAboutHooks) throw error;
      notifier.warn(explain(error), outputButton(), folder.key);
      return { error: error.toJSON() };
    } finally {
      this.committing.delete(folder);
      void this.pending.refresh(folder);
    }
  }
}

function optionsFor(folder: TrackedFolder, turns: string[], signal: AbortSignal): CommitOptions {
  requireTrust("git would run this folder's hooks and filters");
  return {
    folder: folder.folder,
    // The extension host's own switch would turn any Electron program that a hook starts into Node.
    environment: { ...process.env, ELECTRON_RUN_AS_NODE: undefined },
    turns,
    call: (name, input) => folder.call(name, input),
    signal,
  };
}

function messageMeant({ uri }: Arguments): vscode.Uri {
  const meant = uri === undefined ? vscode.window.activeTextEditor?.document.uri : vscode.Uri.parse(uri);
  if (meant?.scheme === MESSAGE_SCHEME) return meant;
  throw new CheckpointError(
    "INVALID_INPUT",
    "No commit message is open.",
    'Run "Checkpoint: Commit Kept Changes" first.',
  );
}
