import * as vscode from "vscode";
import type { Side } from "../../model/operations";
import { PENDING_TITLE } from "../../model/pages/review";
import { REVIEW_KEYS } from "../../model/pages/review-messages";
import type { Commands } from "../commands/register";
import type { TrackedFolder } from "../folders/tracked-folder";
import { ReviewTab, SHOWS_CONVERSATION, type ReviewOptions } from "./review-tab";
import { PENDING_SIDES, sidesOfTurn } from "./sides";

const PENDING_PAGE = "checkpoint.pendingReview";
const PENDING_FOLDER = "review.pendingFolder";

/** The window's two review pages. What waits has its own, so that a look at the history does not lose one's place. */
export class ReviewPanels implements vscode.Disposable {
  private readonly history: ReviewTab;
  private readonly pending: ReviewTab;
  private readonly reviver: vscode.Disposable;

  constructor(private readonly options: ReviewOptions) {
    this.history = new ReviewTab(options, { viewType: "checkpoint.review", title: "Changes" });
    this.pending = new ReviewTab(options, { viewType: PENDING_PAGE, title: PENDING_TITLE });
    this.reviver = vscode.window.registerWebviewPanelSerializer(PENDING_PAGE, {
      deserializeWebviewPanel: (panel) => {
        const folder = options.folders.all.find(
          ({ key }) => key === options.workspaceState.get(PENDING_FOLDER),
        );
        return this.pending.revive(panel, folder, PENDING_SIDES);
      },
    });
  }

  /** A comparison that fails is shown in the page, so this does not reject for it. */
  show(folder: TrackedFolder, from: Side, to: Side, options: { path?: string } = {}): Promise<void> {
    return this.history.show(folder, { from, to }, options.path);
  }

  /** Shows a turn with its conversation unfolded. */
  async showConversation(folder: TrackedFolder, ref: string): Promise<void> {
    await this.options.memento.update(SHOWS_CONVERSATION, true);
    await this.history.show(folder, sidesOfTurn(ref));
  }

  /** Shows what waits for review. */
  async showPending(folder: TrackedFolder, path?: string): Promise<void> {
    await this.options.workspaceState.update(PENDING_FOLDER, folder.key);
    await this.pending.show(folder, PENDING_SIDES, path);
  }

  /** While the page of what waits is the active tab, the review's keys act on it and not on a text editor. */
  takingKeys(commands: Commands): Commands {
    const taken = REVIEW_KEYS.map((key): [string, Commands[string]] => [
      `${key}Change`,
      (given) => (this.pending.isActive ? this.pending.press(key) : commands[`${key}Change`]?.(given)),
    ]);
    return { ...commands, ...Object.fromEntries(taken) };
  }

  dispose(): void {
    vscode.Disposable.from(this.reviver, this.history, this.pending).dispose();
  }
}
