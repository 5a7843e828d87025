import { homedir } from "node:os";
import { basename, join } from "node:path";
import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import type { Arrived, Exported } from "../../model/sharing";
import { describeUnsent } from "../../model/wording/sharing";
import { formatBytes, plural, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { announceArrival } from "../sharing/arrival";
import { confirmExport, offerToSave } from "../sharing/outgoing";
import type { Notifier } from "../ui/notifier";
import { plainText, quote } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo } from "../ui/questions";
import type { Arguments } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const FILTERS = { "Checkpoint bundle": ["checkpoint"], "All files": ["*"] };

type Selection = Pick<Arguments, "ref" | "thread">;

export function bundleCommands(folders: Folders, notifier: Notifier): Commands {
  async function exportBundle(given: Arguments): Promise<Exported> {
    const folder = await chooseFolder(folders, given);
    const asks = given.confirm !== false;
    const isChosen = !asks || (given.ref ?? given.thread ?? given.file) !== undefined;
    const selection = isChosen ? { ref: given.ref, thread: given.thread } : await askSelection(folder);
    let extras = { prompts: given.prompts, ignored: given.ignored };
    if (asks) {
      const { ref = "latest", thread = folder.overview?.thread } = selection;
      if (ref === "latest" && thread === folder.overview?.thread)
        await offerToSave(folder, notifier, "Export");
      extras = await confirmExport(
        await subjectOf(folder, selection),
        (chosen) =>
          withProgress("Checkpoint: measuring the export", (options) =>
            folder.call("previewExport", { ...selection, ...chosen }, options),
          ),
        extras,
      );
    }
    const file = given.file ?? (await askWhereToWrite(folder));
    const exported = await withProgress(`Checkpoint: exporting ${basename(file)}`, (options) =>
      folder.call("exportBundle", { file, ...selection, ...extras }, options),
    );
    notifier.info(
      `Exported ${plural(exported.holds.checkpoints, "checkpoint")} to ${exported.file} (${formatBytes(exported.sizeBytes)}).`,
      { "Copy Path": () => vscode.env.clipboard.writeText(exported.file) },
    );
    if (exported.damaged.length > 0) notifier.warn(describeUnsent(exported.damaged).message);
    return exported;
  }

  async function importBundle(given: Arguments): Promise<Arrived> {
    const folder = await chooseFolder(folders, given);
    const file = given.file ?? (await askWhatToRead());
    const arrived = await withProgress(`Checkpoint: importing ${basename(file)}`, (options) =>
      folder.call("importBundle", { file }, options),
    );
    await announceArrival(folder, arrived, basename(file), notifier);
    return arrived;
  }

  return { export: exportBundle, import: importBundle };
}

async function askSelection(folder: TrackedFolder): Promise<Selection> {
  const threads = (await folder.call("threads", {})).filter(({ name, head }) => head && !isGraphThread(name));
  const item = (
    icon: string,
    label: string,
    description: string,
    selection: Selection,
  ): vscode.QuickPickItem & { selection: Selection } => ({
    label: plainText(label),
    description,
    iconPath: new vscode.ThemeIcon(icon),
    selection,
  });
  const items = [
    item("bookmark", "The newest checkpoint", "enough to carry on elsewhere", { ref: "latest" }),
    item("history", "The whole history", "", {}),
    ...(threads.length > 1 ? threads : []).map(({ name, current }) =>
      item("repo-forked", `The thread "${name}"`, current ? "current" : "", { thread: name }),
    ),
  ];
  return (await answerTo(vscode.window.showQuickPick(items, { placeHolder: "Choose what to export" })))
    .selection;
}

async function subjectOf(folder: TrackedFolder, { ref, thread }: Selection): Promise<string> {
  if (ref !== undefined) return quote(titleOf(await folder.call("show", { ref })));
  return thread === undefined ? `the whole history of ${folder.name}` : `the thread ${quote(thread)}`;
}

/** It starts outside the folder, where the next checkpoint would capture the bundle. */
async function askWhereToWrite(folder: TrackedFolder): Promise<string> {
  const defaultUri = vscode.Uri.file(join(homedir(), `${basename(folder.key)}.checkpoint`));
  const options = { title: "Export Checkpoints", saveLabel: "Export", defaultUri, filters: FILTERS };
  return pathOf(await answerTo(vscode.window.showSaveDialog(options)));
}

async function askWhatToRead(): Promise<string> {
  const defaultUri = vscode.Uri.file(homedir());
  const options = { title: "Import Checkpoints", openLabel: "Import", defaultUri, filters: FILTERS };
  return pathOf(await answerTo(vscode.window.showOpenDialog(options).then((chosen) => chosen?.[0])));
}

function pathOf(uri: vscode.Uri): string {
  if (uri.scheme === "file") return uri.fsPath;
  throw new CheckpointError(
    "INVALID_INPUT",
    "That place is not on the machine that has the folder.",
    "Choose one there, and copy the file between the machines.",
  );
}
