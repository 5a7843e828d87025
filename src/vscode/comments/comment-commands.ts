// VS Code calls these with a thread's own objects, which are not the arguments that `registerCommands` checks.
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import type { CommentThreads } from "./comment-threads";
import { ShownComment } from "./shown-comment";

export function registerCommentCommands(threads: CommentThreads, notifier: Notifier): vscode.Disposable {
  const onComment =
    (verb: string, act: (comment: ShownComment) => unknown) =>
    async (given: unknown): Promise<void> => {
      const comment = given instanceof ShownComment ? given : await chooseComment(threads, verb);
      if (comment) await act(comment);
    };
  const commands: Record<string, (given: unknown) => unknown> = {
    addComment: (given) =>
      isReply(given)
        ? threads.add(given).then(focusCode)
        : vscode.commands.executeCommand("workbench.action.addComment"),
    editComment: onComment("edit", async (comment) => {
      const { uri, range } = comment.thread;
      const editor = vscode.window.visibleTextEditors.find(
        ({ document }) => document.uri.toString() === uri.toString(),
      );
      if (!editor) await vscode.window.showTextDocument(uri, { selection: range });
      else if (range) editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      comment.edit();
    }),
    saveComment: onComment("save", (comment) => threads.save(comment).then(focusCode)),
    cancelCommentEdit: onComment("leave as it was", (comment) => {
      threads.cancelEdit(comment);
      return focusCode();
    }),
    deleteComment: onComment("delete", (comment) => threads.delete(comment)),
  };
  const registrations = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`checkpoint.${name}`, async (given: unknown) => {
      try {
        await run(given);
      } catch (error) {
        notifier.error(error);
      }
    }),
  );
  return vscode.Disposable.from(...registrations);
}

/** The box that had the focus has gone, and VS Code gives it to nothing else. */
async function focusCode(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
}

function isReply(given: unknown): given is vscode.CommentReply {
  return typeof given === "object" && given !== null && "thread" in given && "text" in given;
}

/** The one on the cursor's line, or else the one that the user picks. */
async function chooseComment(threads: CommentThreads, verb: string): Promise<ShownComment | undefined> {
  const editor = vscode.window.activeTextEditor;
  const [here, another] = editor
    ? threads.at(editor.document.uri).filter(({ line }) => line === editor.selection.active.line + 1)
    : [];
  if (here && !another) return here;
  if (threads.all.length === 0)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      "No comment is waiting.",
      "To leave one, click + beside a line of a file that an agent has changed.",
    );
  const items = threads.all.map((comment) => ({
    label: plainText(clip(comment.body, 100)),
    description: plainText(`${comment.file.path}:${comment.line}`),
    comment,
  }));
  const options = { placeHolder: `Choose a comment to ${verb}`, matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.comment;
}
