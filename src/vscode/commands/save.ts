import * as vscode from "vscode";
import type { CallOptions } from "../../model/activity";
import { isFailure } from "../../model/checkpoint";
import { explain, hasCode, toCheckpointError, type ErrorJson } from "../../model/errors";
import { advise } from "../../model/remedy";
import { problemText } from "../../model/wording/remedy-buttons";
import type { SaveResult } from "../../model/results";
import { clip, nameSome, plural, titleOf } from "../../model/wording";
import { offerToProtect } from "../coverage/include";
import { groupFor, type Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo } from "../ui/questions";
import { offer } from "../ui/run-command";
import { describeSkipped } from "../writes/write-text";
import type { Arguments } from "./arguments";
import type { Commands } from "./register";

const MESSAGE_MS = 5000;

export type FolderSave = { folder: string } & (SaveResult | { error: ErrorJson });

/** Runs a save that the user asked for, and tells of whatever was wrong with it. */
export async function saveIn(
  folder: TrackedFolder,
  notifier: Notifier,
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
  // A request for approval has a notification of its own.
  const warnings = result.warnings.filter(({ code }) => code !== "GATE_PENDING");
  const [first, ...others] = warnings;
  if (first) {
    for (const other of others) notifier.log.warn(problemText(other));
    const more = others.length > 0 ? ` The log has ${plural(others.length, "more warning")}.` : "";
    const open = offer("openWorkflowFile", { folder: folder.key });
    notifier.warn(
      advise`Saved ${folder.name}, with a warning: ${explain(first)}${more}`,
      {
        ...(first.code === "WORKFLOW_FILE" && { "Open File": open }),
        ...(others.length > 0 && notifier.logButton),
      },
      folder.key,
    );
  }
  await offerToProtect(folder, result, notifier);
  return result;
}

export function saveCommands(folders: Folders, notifier: Notifier): Commands {
  async function save(given: Arguments): Promise<FolderSave[]> {
    const all = folders.required();
    const label = (given.label ?? (given.confirm === false ? "" : await askLabel())).trim() || undefined;
    const group = groupFor(all);
    const results: FolderSave[] = [];
    for (const folder of all) {
      try {
        const result = await saveIn(folder, notifier, (options) =>
          folder.call("save", { label, group }, options),
        );
        results.push({ folder: folder.name, ...result });
      } catch (error) {
        if (all.length === 1 || hasCode(error, "CANCELLED", "INVALID_INPUT")) throw error;
        notifier.error(error, `${folder.name} was not saved.`);
        results.push({ folder: folder.name, error: toCheckpointError(error).toJSON() });
      }
    }
    if (results.every((result) => !("error" in result))) {
      const title = plainText(clip(titleOf({ label: label ?? null, type: "user" }), 40));
      vscode.window.setStatusBarMessage(`$(check) ${label ? `Saved "${title}"` : title}`, MESSAGE_MS);
    }
    return results;
  }

  return { save };
}

function askLabel(): Promise<string> {
  return answerTo(
    vscode.window.showInputBox({
      title: "Save Checkpoint",
      placeHolder: "Label (optional), such as: Before the database migration",
    }),
  );
}
