// What a command asks when its arguments do not say. Dismissing a question cancels the command.
import * as vscode from "vscode";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import { problemText } from "../../model/wording/remedy-buttons";
import { plainText } from "./plain-text";

export function cancelled(): CheckpointError {
  return new CheckpointError("CANCELLED", "Cancelled.", "Nothing was changed.");
}

export async function answerTo<Answer>(question: Thenable<Answer | undefined>): Promise<Answer> {
  const answer = await question;
  if (answer === undefined) throw cancelled();
  return answer;
}

interface Dialog {
  question: string;
  /** Empty ones are left out. */
  paragraphs?: readonly (string | false | undefined)[];
  buttons: readonly string[];
  /** Nothing is replaced or removed, so it has no warning sign. */
  isHarmless?: boolean;
}

/** A modal dialog. Gives the button that was chosen. */
export function askInDialog({ question, paragraphs = [], buttons, isHarmless }: Dialog): Promise<string> {
  const show = isHarmless ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const detail = plainText(paragraphs.filter(Boolean).join("\n\n"));
  return answerTo(show(plainText(question), { modal: true, detail }, ...buttons));
}

/** Stays open, with the reason under it, until `apply` takes what was typed. Given text is applied at once. */
export function askAndApply<Result>(
  given: string | undefined,
  question: { title: string; prompt?: string; placeholder?: string; value?: string },
  apply: (typed: string) => Promise<Result>,
): Promise<Result> {
  if (given !== undefined) return apply(given);
  const box = Object.assign(vscode.window.createInputBox(), question, {
    title: plainText(question.title),
    prompt: question.prompt && plainText(question.prompt),
    ignoreFocusOut: true,
  });
  let applying: Promise<Result> | undefined;
  const answer = new Promise<Result>((resolve, reject) => {
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidHide(() => (applying ? resolve(applying) : reject(cancelled())));
    box.onDidAccept(async () => {
      if (applying) return;
      box.busy = true;
      try {
        resolve(await (applying = apply(box.value)));
      } catch (error) {
        if (!hasCode(error, "INVALID_INPUT")) return reject(toCheckpointError(error));
        box.validationMessage = plainText(problemText(error));
        box.busy = false;
        applying = undefined;
      }
    });
  });
  box.show();
  return answer.finally(() => box.dispose());
}

export interface Suggestion {
  value: string;
  label?: string;
  description?: string;
}

interface TypedQuestion {
  title: string;
  placeholder: string;
  typedAs: string;
  /** Enter takes the text as it was typed, not a suggestion that it resembles. For answers that destroy something. */
  isExact?: boolean;
}

/** One of the suggestions, or whatever the user types. */
export function pickOrType(
  suggestions: readonly Suggestion[],
  { title, placeholder, typedAs, isExact }: TypedQuestion,
): Promise<string> {
  const items = suggestions.map(({ value, label = value, description }) => ({
    label: plainText(label),
    description,
    value,
  }));
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { value: string }>();
  Object.assign(pick, { title, placeholder, items });
  /** Until the list shows this row, what is highlighted in it is left over from before the last key. */
  let awaited: (typeof pick.items)[number] | undefined;
  pick.onDidChangeValue((text) => {
    const typed = text.trim();
    if (isExact) {
      const asTyped = { label: plainText(typed), description: `${typedAs} as typed`, value: typed };
      awaited = typed
        ? { ...asTyped, ...items.find(({ value }) => value === typed), alwaysShow: true }
        : undefined;
      pick.items = awaited ? [awaited, ...items.filter(({ value }) => value !== typed)] : items;
      if (awaited) pick.activeItems = [awaited];
      return;
    }
    const isNew = typed !== "" && !items.some(({ value }) => value.toLowerCase() === typed.toLowerCase());
    // A label that starts with the typed text would be sorted above "Testing" when "Test" is typed.
    const custom = { label: plainText(`${typedAs}: ${typed}`), value: typed, alwaysShow: true };
    pick.items = isNew ? [...items, custom] : items;
  });
  pick.onDidChangeActive(([active]) => {
    if (active === awaited) awaited = undefined;
  });
  const answer = new Promise<string | undefined>((resolve) => {
    pick.onDidAccept(() =>
      resolve((awaited ?? pick.selectedItems[0])?.value ?? (pick.value.trim() || undefined)),
    );
    pick.onDidHide(() => resolve(undefined));
  });
  pick.show();
  return answerTo(answer.finally(() => pick.dispose()));
}
