import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import type { Verdict } from "../../model/pages/review-messages";
import { filesOfTurn, idsOf } from "../../model/review";
import { required, type Arguments } from "../commands/arguments";
import { chooseFolder, foldersMeant } from "../commands/choose-folder";
import type { Commands } from "../commands/register";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ViewOptions } from "../history/view-options";
import type { Notifier } from "../ui/notifier";
import type { Choice, ReviewActions } from "./actions";
import { EditorMarks } from "./editor-marks";
import { hunksOfPeek, type PeekedChange } from "./gutter";
import { MarkedDocuments } from "./marked-documents";
import type { PendingChanges, WaitingFile } from "./pending-changes";
import { PendingTabs } from "./pending-tabs";
import { titleOfTurn } from "./pending-text";
import { PendingTree } from "./pending-tree";
import { ReviewWalk } from "./review-walk";

/** The list, the marks in the text editor and the keys, and the commands that they run. */
export class ReviewLoop implements vscode.Disposable {
  readonly tree: PendingTree;
  readonly documents: MarkedDocuments;
  readonly marks: EditorMarks;
  private readonly tabs: PendingTabs;
  private readonly walk: ReviewWalk;
  private readonly peekCommands: vscode.Disposable[];

  constructor(
    private readonly folders: Folders,
    private readonly pending: PendingChanges,
    private readonly actions: ReviewActions,
    private readonly options: ViewOptions,
    notifier: Notifier,
  ) {
    this.tree = new PendingTree(folders, pending, options, notifier.log);
    this.documents = new MarkedDocuments(pending);
    this.marks = new EditorMarks(pending, this.documents, notifier.log);
    this.tabs = new PendingTabs(folders, pending);
    this.walk = new ReviewWalk(this.tree, pending, this.documents, this.tabs, actions, notifier);
    // They get three arguments from VS Code, where every other command takes one.
    this.peekCommands = (["keep", "undo"] as const).map((verdict) =>
      vscode.commands.registerCommand(
        `checkpoint.${verdict}Peeked`,
        (uri?: vscode.Uri, changes?: PeekedChange[], index = 0) =>
          this.settlePeeked(verdict, uri, changes?.[index as number]).catch((error: unknown) =>
            notifier.error(error),
          ),
      ),
    );
  }

  get commands(): Commands {
    return {
      nextChange: () => this.walk.move(1),
      previousChange: () => this.walk.move(-1),
      keepChange: () => this.walk.settle("keep"),
      undoChange: () => this.walk.settle("undo"),
      keepFile: (given) => this.settleFile("keep", given),
      undoFile: (given) => this.settleFile("undo", given),
      keepAll: (given) => this.settleAll("keep", given),
      undoAll: (given) => this.settleAll("undo", given),
      keepPending: (given) => this.settleShown("keep", given),
      undoPending: (given) => this.settleShown("undo", given),
      openPending: async (given) => this.walk.open(await this.fileMeant(given), given.hunks, given.turn),
      openAllChanges: (given) => this.openAll(given),
      groupPendingByTurn: () => this.options.set("pendingBy", "turn"),
      groupPendingByFile: () => this.options.set("pendingBy", "file"),
    };
  }

  dispose(): void {
    vscode.Disposable.from(this.tree, this.marks, this.documents, this.tabs, ...this.peekCommands).dispose();
  }

  private async settle(
    verdict: Verdict,
    choices: Map<TrackedFolder, Choice>,
    given: Arguments,
  ): Promise<boolean> {
    const before = this.pending.all;
    let isDone = true;
    if (verdict === "undo") isDone = await this.actions.undoIn(choices, given.confirm === false);
    else for (const [folder, choice] of choices) isDone &&= await this.actions.keep(folder, choice);
    await this.tabs.closeSettled(verdict === "undo" ? before : []);
    return isDone;
  }

  /** A row, or the line above a hunk. */
  private async settleShown(verdict: Verdict, given: Arguments): Promise<boolean> {
    const { turn, path } = given;
    const choice = { hunks: required(given, "hunks"), turn, paths: path === undefined ? [] : [path] };
    return this.settle(verdict, new Map([[await chooseFolder(this.folders, given), choice]]), given);
  }

  private async settleFile(verdict: Verdict, given: Arguments): Promise<boolean> {
    const waiting = await this.fileMeant(given);
    const choice = { hunks: await this.hunksShown(waiting), paths: [waiting.path] };
    return this.settle(verdict, new Map([[waiting.folder, choice]]), given);
  }

  /** An editor with unsaved text does not reload, so it lacks what an agent has written to the file since. */
  private async hunksShown(waiting: WaitingFile): Promise<string[]> {
    const { path, file } = waiting;
    const document = this.tabs.editorOf(waiting)?.document;
    if (!document?.isDirty || file.kind === "deleted") return idsOf([file]);
    const marked = new Set((await this.documents.marksOf(document)).map(({ hunk }) => hunk.id));
    const hunks = idsOf([file]).filter((id) => marked.has(id));
    if (hunks.length > 0) return hunks;
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `The changes that wait are in the file on disk, and not in the unsaved text of ${path}.`,
      "Open the review page to see them.",
    );
  }

  private settleAll(verdict: Verdict, given: Arguments): Promise<boolean> {
    const choices = foldersMeant(this.folders, given)
      .map((folder) => [folder, { hunks: idsOf(this.pending.reviewOf(folder).files) }] as const)
      .filter(([, { hunks }]) => hunks.length > 0);
    if (choices.length === 0) throw nothingWaits();
    return this.settle(verdict, new Map(choices), given);
  }

  private async settlePeeked(verdict: Verdict, uri?: vscode.Uri, change?: PeekedChange): Promise<void> {
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri?.toString());
    const waiting = document && this.pending.waitingIn(document.uri);
    if (!waiting || !change) return this.actions.sayChanged();
    const wasShown = this.documents.hasShown(document);
    const hunks = hunksOfPeek(await this.documents.marksOf(document), change);
    if (hunks.length === 0 || !hunks.every(wasShown)) return this.actions.sayChanged();
    await vscode.commands.executeCommand("closeQuickDiff");
    const choice = { hunks: hunks.map(({ id }) => id), paths: [waiting.path] };
    await this.settle(verdict, new Map([[waiting.folder, choice]]), {});
  }

  private async fileMeant(given: Arguments): Promise<WaitingFile> {
    const { path, uri } = given;
    const file =
      path === undefined
        ? (uri && this.tabs.fileAt(vscode.Uri.parse(uri))) || this.tabs.activeFile()
        : { folder: await chooseFolder(this.folders, given), path };
    const waiting = file && this.pending.waitingAt(file);
    if (waiting) return waiting;
    throw nothingWaits(` in ${file?.path ?? "this editor"}`);
  }

  private async openAll(given: Arguments): Promise<void> {
    let title = "Changes to Review";
    const files = foldersMeant(this.folders, given).flatMap((folder) => {
      const review = this.pending.reviewOf(folder);
      const turn = review.turns.find(({ id }) => id === given.turn);
      if (turn) title = titleOfTurn(turn, 40);
      const chosen = given.turn === undefined ? review.files : filesOfTurn(review, given.turn);
      return chosen.map((file) => ({ folder, path: file.path, file }));
    });
    if (files.length === 0) throw nothingWaits(given.turn === undefined ? "" : " in that turn");
    await this.tabs.openAll(title, files);
  }
}

function nothingWaits(where = ""): CheckpointError {
  return new CheckpointError(
    "NOTHING_TO_DO",
    `Nothing waits for review${where}.`,
    "An agent's changes wait until they are kept, undone or committed.",
  );
}
