import * as vscode from "vscode";
import type { CallOptions } from "../../model/activity";
import { isFailure } from "../../model/checkpoint";
import { hasCode, toCheckpointError, type ErrorJson } from "../../model/errors";
import type { SaveResult } from "../../model/results";
import { DEFAULT_PHASES } from "../../model/session-state";
import { nameSome, plural, titleOf } from "../../model/wording";
import { offerToProtect } from "../coverage/include";
import { groupFor, type Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { plainText, shorten } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { describeSkipped } from "../writes/write-text";
import type { Arguments } from "./arguments";
import { answerTo, chooseFolder } from "./questions";
import type { Commands } from "./register";

const MESSAGE_MS = 5000;

export type FolderSave = { folder: string } & (SaveResult | { error: ErrorJson });

export function saveCommands(folders: Folders, notifier: Notifier): Commands {
  async function saveIn(
    folder: TrackedFolder,
    save: (options: CallOptions) => Promise<SaveResult>,
  ): Promise<SaveResult> {
    const result = await withProgress(`Checkpoint: saving ${folder.name}`, save).finally(() =>
      folder.refresh(),
    );
    const missed = result.skipped.filter(isFailure).map(describeSkipped);
    if (missed.length > 0) {
      notifier.log.warn(["Not saved:", ...missed].join("\n  "));
      notifier.warn(
        `Saved ${folder.name} without ${plural(missed.length, "path")}: ${nameSome(missed)}.`,
        notifier.logButton,
      );
    }
    await offerToProtect(folder, result, notifier);
    return result;
  }

  async function save(given: Arguments): Promise<FolderSave[]> {
    const all = folders.required();
    const label = (given.label ?? (given.confirm === false ? "" : await askLabel())).trim() || undefined;
    const group = groupFor(all);
    const results: FolderSave[] = [];
    for (const folder of all) {
      try {
        const result = await saveIn(folder, (options) => folder.call("save", { label, group }, options));
        results.push({ folder: folder.name, ...result });
      } catch (error) {
        if (all.length === 1 || hasCode(error, "CANCELLED", "INVALID_INPUT")) throw error;
        notifier.error(error, `${folder.name} was not saved.`);
        results.push({ folder: folder.name, error: toCheckpointError(error).toJSON() });
      }
    }
    if (results.every((result) => !("error" in result))) {
      const title = plainText(shorten(titleOf({ label: label ?? null, type: "user" }), 40));
      vscode.window.setStatusBarMessage(`$(check) ${label ? `Saved "${title}"` : title}`, MESSAGE_MS);
    }
    return results;
  }

  async function setPhase(given: Arguments): Promise<SaveResult> {
    const folder = await chooseFolder(folders, given);
    const phase = given.phase ?? (await askPhase(folder));
    return saveIn(folder, (options) => folder.call("setPhase", { phase }, options));
  }

  return { save, setPhase };
}

function askLabel(): Promise<string> {
  return answerTo(
    vscode.window.showInputBox({
      title: "Save Checkpoint",
      placeHolder: "Label (optional), such as: Before the database migration",
    }),
  );
}

/** The usual phases, those used here before, and whatever the user types. */
async function askPhase(folder: TrackedFolder): Promise<string> {
  const current = (await folder.call("overview", {})).workflow.phase;
  const used = (await folder.call("list", { types: ["phase"], limit: 100 })).map(
    ({ workflow }) => workflow.phase,
  );
  const known = [...new Set([...DEFAULT_PHASES, current, ...used])].filter((phase) => phase !== null);
  const items = known.map((phase) => ({
    label: plainText(phase),
    description: phase === current ? "current" : undefined,
    phase,
  }));

  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { phase: string }>();
  pick.title = "Set Phase";
  pick.placeholder = "Choose a phase, or type a new one";
  pick.items = items;
  pick.onDidChangeValue((value) => {
    const typed = value.trim();
    const isNew = typed !== "" && !known.some((phase) => phase.toLowerCase() === typed.toLowerCase());
    // A label that starts with the typed text would be sorted above "Testing" when "Test" is typed.
    const custom = { label: plainText(`New phase: ${typed}`), phase: typed, alwaysShow: true };
    pick.items = isNew ? [...items, custom] : items;
  });
  const answer = new Promise<string | undefined>((resolve) => {
    pick.onDidAccept(() => resolve(pick.selectedItems[0]?.phase ?? (pick.value.trim() || undefined)));
    pick.onDidHide(() => resolve(undefined));
  });
  pick.show();
  return answerTo(answer.finally(() => pick.dispose()));
}
