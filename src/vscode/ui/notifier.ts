import * as vscode from "vscode";
import { toCheckpointError } from "../../model/errors";
import { plainText } from "./plain-text";
import { remediesFor, type Buttons } from "./remedies";
import { offer } from "./run-command";

type Show = (message: string, ...titles: string[]) => Thenable<string | undefined>;

/** Every notification passes here, so that it is plain text, is logged and never holds up its caller. */
export class Notifier {
  readonly logButton: Buttons = { "Show Log": () => this.log.show(true) };

  constructor(readonly log: vscode.LogOutputChannel) {}

  info(message: string, buttons: Buttons = {}): void {
    this.log.info(message);
    this.show(vscode.window.showInformationMessage, message, buttons);
  }

  warn(message: string, buttons: Buttons = {}): void {
    this.log.warn(message);
    this.show(vscode.window.showWarningMessage, message, buttons);
  }

  /** `lead` is a sentence that says what failed, where the user did not just ask for it. */
  error(thrown: unknown, lead?: string): void {
    const error = toCheckpointError(thrown);
    if (error.code === "CANCELLED") return;
    const message = [lead, error.message, error.hint].filter(Boolean).join(" ");
    if (error.code === "NOTHING_TO_DO") return this.info(message);
    this.log.error(`${error.code}: ${message}`, ...(error.data ? [error.data] : []));
    const wayOut = error.code === "CONFLICT" && error.data?.wayOut;
    this.show(vscode.window.showErrorMessage, message, {
      ...(wayOut ? { "Restore…": offer("restore", wayOut) } : {}),
      ...remediesFor(error.code),
      ...this.logButton,
    });
  }

  private show(show: Show, message: string, buttons: Buttons): void {
    Promise.resolve(show(plainText(message), ...Object.keys(buttons)))
      .then((title) => (title === undefined ? undefined : buttons[title]?.()))
      .catch((error: unknown) => this.error(error));
  }
}
