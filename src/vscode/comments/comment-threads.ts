// Shows the comments that wait for an agent as VS Code's comment threads. The store has them, and this only follows it.
// A thread has no `state`: with package.json's default for `comments.openView`, that keeps the Comments panel shut.
import * as vscode from "vscode";
import pLimit from "p-limit";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import type { ReviewComment } from "../../model/review";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { PendingChanges } from "../pending/pending-changes";
import { setContext } from "../ui/run-command";
import { fileAt, filesAt, type WorkspaceFile } from "../unsaved/workspace-file";
import { ShownComment } from "./shown-comment";

/** A burst of changes to the history or to a file makes one read. */
const GATHER_MS = 200;

export class CommentThreads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("checkpoint", "Checkpoint");
  private readonly shown = new Set<ShownComment>();
  private readonly followed = new Map<TrackedFolder, { listener: vscode.Disposable; isRead: boolean }>();
  private readonly stale = new Set<TrackedFolder>();
  /** One call at a time, so that an older list never replaces what a command has just done. */
  private readonly inTurn = pLimit(1);
  private readonly listeners: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;
  private offeredIn = "";
  /** The files that have been under review since each folder's last prompt. An undo may need a word on why. */
  private readonly seen = new WeakMap<
    TrackedFolder,
    { prompt: string | null | undefined; paths: Set<string> }
  >();

  constructor(
    private readonly folders: Folders,
    private readonly pending: PendingChanges,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.controller.options = { prompt: "Comment for the agent", placeHolder: "Comment for the agent" };
    this.listeners = vscode.Disposable.from(
      folders.onDidChange(() => this.follow()),
      pending.onDidChange(() => this.offer()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const [comment] = this.at(document.uri);
        if (comment) this.readSoon(comment.file.folder);
      }),
    );
    this.follow();
  }

  get all(): ShownComment[] {
    return [...this.shown];
  }

  at(uri: vscode.Uri): ShownComment[] {
    return this.all.filter(({ thread }) => thread.uri.toString() === uri.toString());
  }

  /** `thread` is the empty one that VS Code opened. */
  add({ thread, text }: vscode.CommentReply): Promise<void> {
    const file = this.underReviewAt(thread.uri) ?? fileAt(this.folders, thread.uri);
    if (!file)
      throw new CheckpointError("UNKNOWN_PATH", "This file is in no open folder.", "Open its folder first.");
    const comment = new ShownComment(thread, file, text);
    this.shown.add(comment);
    return this.save(comment);
  }

  /** If it is refused, its text stays in the box. */
  save(comment: ShownComment): Promise<void> {
    const { body: text, file, thread } = comment;
    return this.inTurn(async () => {
      const { stored, line } = comment;
      const unsaved = documentAt(thread.uri)?.getText();
      try {
        comment.stopEditing(
          stored
            ? { ...stored, text: (await file.folder.call("editComment", { id: stored.id, text })).text }
            : await file.folder.call("addComment", { path: file.path, line, text, unsaved }),
        );
      } catch (error) {
        if (!stored) comment.makeDraft("Not saved");
        comment.edit();
        throw error;
      } finally {
        this.readSoon(file.folder);
      }
    });
  }

  cancelEdit(comment: ShownComment): void {
    if (comment.stored) comment.stopEditing(comment.stored);
    else this.remove(comment);
  }

  delete(comment: ShownComment): Promise<void> {
    return this.inTurn(async () => {
      if (comment.stored) await comment.file.folder.call("deleteComment", { id: comment.stored.id });
      this.remove(comment);
    });
  }

  dispose(): void {
    clearTimeout(this.timer);
    const listeners = [...this.followed.values()].map(({ listener }) => listener);
    vscode.Disposable.from(this.listeners, this.controller, ...listeners).dispose();
  }

  private follow(): void {
    for (const [folder, { listener }] of this.followed) {
      if (this.folders.all.includes(folder)) continue;
      listener.dispose();
      this.followed.delete(folder);
      for (const comment of this.of(folder)) this.remove(comment);
    }
    for (const folder of this.folders.all) {
      const known = this.followed.get(folder) ?? {
        listener: folder.onDidChangeHistory(() => this.readSoon(folder)),
        isRead: false,
      };
      this.followed.set(folder, known);
      // Time alone can end a comment's wait, or its session.
      if (folder.overview && (!known.isRead || this.of(folder).length > 0)) this.readSoon(folder);
    }
    this.offer();
  }

  /** Puts the "+" in the gutter of the files that are under review, or were since the last prompt. */
  private offer(): void {
    const offeredIn = JSON.stringify(this.folders.all.map((folder) => [folder.key, this.pathsIn(folder)]));
    if (offeredIn === this.offeredIn) return;
    this.offeredIn = offeredIn;
    // Setting it is the only way to make VS Code ask again.
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        this.underReviewAt(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  /** Where folders are nested, the agent may work in an outer one. */
  private underReviewAt(uri: vscode.Uri): WorkspaceFile | undefined {
    return filesAt(this.folders, uri).find(({ folder, path }) => this.pathsIn(folder).includes(path));
  }

  private pathsIn(folder: TrackedFolder): string[] {
    const { files, kept } = this.pending.reviewOf(folder);
    const prompt = folder.overview?.agent.prompt;
    const seen = this.seen.get(folder);
    const paths = seen && seen.prompt === prompt ? seen.paths : new Set<string>();
    for (const { path } of [...files, ...kept]) paths.add(path);
    // An undone rename brings the old name back.
    for (const { path, from = path } of files) paths.add(from);
    this.seen.set(folder, { prompt, paths });
    return [...paths].sort();
  }

  private of(folder: TrackedFolder): ShownComment[] {
    return this.all.filter(({ file }) => file.folder === folder);
  }

  private readSoon(folder: TrackedFolder): void {
    this.stale.add(folder);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const each of this.stale) void this.inTurn(() => this.read(each));
      this.stale.clear();
    }, GATHER_MS);
  }

  private async read(folder: TrackedFolder): Promise<void> {
    const known = this.followed.get(folder);
    // Without an overview the store cannot be read, and the status bar says so.
    if (!known || !folder.overview) return;
    known.isRead = true;
    try {
      const saved = await folder.call("comments", {});
      const unsaved = [...new Set(saved.map(({ path }) => path))].flatMap((path) => {
        const document = documentAt(vscode.Uri.joinPath(folder.uri, path));
        return document?.isDirty ? { path, text: document.getText() } : [];
      });
      const comments = unsaved.length > 0 ? await folder.call("comments", { unsaved }) : saved;
      if (this.followed.has(folder)) this.show(folder, comments);
    } catch (error) {
      this.log.warn(
        `Could not read the comments in ${folder.name}. ${problemText(toCheckpointError(error))}`,
      );
    }
  }

  private show(folder: TrackedFolder, comments: readonly ReviewComment[]): void {
    for (const each of this.of(folder)) {
      if (!each.stored) continue;
      const now = comments.find(({ id }) => id === each.stored?.id);
      // A thread cannot move to another file, so a renamed file gets a new one.
      if (!each.isEditing && now?.path !== each.file.path) this.remove(each);
      else if (!now) each.makeDraft("This comment no longer waits. Save it to send it again.");
    }
    const shown = this.of(folder);
    for (const comment of comments)
      (shown.find(({ stored }) => stored?.id === comment.id) ?? this.open(folder, comment)).show(comment);
    this.publish();
  }

  private open(folder: TrackedFolder, { path, line, text }: ReviewComment): ShownComment {
    const range = new vscode.Range(line - 1, 0, line - 1, 0);
    const thread = this.controller.createCommentThread(vscode.Uri.joinPath(folder.uri, path), range, []);
    const comment = new ShownComment(thread, { folder, path }, text);
    this.shown.add(comment);
    return comment;
  }

  private remove(comment: ShownComment): void {
    comment.thread.dispose();
    this.shown.delete(comment);
    this.publish();
  }

  private publish(): void {
    void setContext("hasComments", this.shown.size > 0);
  }
}

function documentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}
