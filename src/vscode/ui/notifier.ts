import * as vscode from "vscode";
import { explain, toCheckpointError } from "../../model/errors";
import { advise, type Advice } from "../../model/remedy";
import { inEditorWords } from "../../model/wording/remedy-buttons";
import { plainText } from "./plain-text";
import { buttonsFor, type Buttons } from "./remedies";

const BRIEF_MS = 4000;

type Show = (message: string, ...titles: string[]) => Thenable<string | undefined>;

/** Every notification passes here, so that it is plain text, is logged and never holds up its caller. */
export class Notifier {
  readonly logButton: Buttons = { "Show Log": () => this.log.show(true) };
  private briefMessage: vscode.Disposable | undefined;

  constructor(readonly log: vscode.LogOutputChannel) {}

  /** Each remedy in `message` gets a button. Without `folder`, its command asks for one. */
  info(message: Advice, buttons: Buttons = {}, folder?: string): void {
    this.log.info(inEditorWords(message));
    this.show(vscode.window.showInformationMessage, message, buttons, folder);
  }

  /** In the status bar, for a moment. */
  brief(message: string): void {
    this.log.debug(message);
    this.briefMessage?.dispose();
    this.briefMessage = vscode.window.setStatusBarMessage(plainText(message), BRIEF_MS);
  }

  warn(message: Advice, buttons: Buttons = {}, folder?: string): void {
    this.log.warn(inEditorWords(message));
    this.show(vscode.window.showWarningMessage, message, buttons, folder);
  }

  /** `lead` is a sentence that says what failed, where the user did not just ask for it. */
  error(thrown: unknown, lead?: string, folder?: string): void {
    const error = toCheckpointError(thrown);
    if (error.code === "CANCELLED") return;
    const message = lead ? advise`${lead} ${explain(error)}` : explain(error);
    if (error.code === "NOTHING_TO_DO") return this.info(message, {}, folder);
    this.log.error(`${error.code}: ${inEditorWords(message)}`, ...(error.data ? [error.data] : []));
    // A write to several folders says which of them has the conflict.
    const place =
      error.code === "CONFLICT" && typeof error.data?.folder === "string" ? error.data.folder : folder;
    this.show(vscode.window.showErrorMessage, message, this.logButton, place);
  }

  private show(show: Show, message: Advice, others: Buttons, folder?: string): void {
    const buttons = { ...buttonsFor(message, folder), ...others };
    Promise.resolve(show(plainText(inEditorWords(message)), ...Object.keys(buttons)))
      .then((title) => (title === undefined ? undefined : buttons[title]?.()))
      .catch((error: unknown) => this.error(error));
  }
}
