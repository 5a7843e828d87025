// What a bisect needs to know. A command from the history is only ever a suggestion in a box.
import * as vscode from "vscode";
import { CheckpointError, hasCode } from "../../model/errors";
import { baseName } from "../../model/paths";
import { isLockfile } from "../../model/travel";
import { nameSome, plural } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import { chooseCheckpoint, findRef, type Chosen } from "../commands/choose-checkpoint";
import { chooseFolder } from "../commands/choose-folder";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { quoteWithCheck } from "../history/checkpoint-text";
import { checksRunHere } from "../history/own-checks";
import { answerTo, askInDialog } from "../ui/questions";
import { unsavedFilesOf } from "../unsaved/documents";
import { saveEditors } from "./editor-guard";

const ADD_SETUP = "Add Setup Command…";

export interface BisectRequest {
  folder: TrackedFolder;
  good: string;
  command: string;
  /** Relative to the folder. */
  directory: string;
  setup: string | undefined;
}

export async function askForBisect(folders: Folders, given: Arguments): Promise<BisectRequest> {
  const folder = await chooseFolder(folders, given);
  const asks = given.confirm !== false;
  const { checkpoint: good } = await chooseGood(
    folders,
    folder,
    given.good ?? (asks ? undefined : "passing"),
  );
  const states = await folder.call("bisectStates", { good: good.id });
  const suggests = asks && given.command === undefined;
  const [last] = suggests ? await checksRunHere(folder) : [];
  const command = suggests ? await askCommand(last?.command) : given.command?.trim();
  if (!command) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "A bisect needs a command to run.",
      'Pass one as "command", or leave out "confirm" to be asked.',
    );
  }
  const request = {
    folder,
    good: good.id,
    command,
    directory: command === last?.command ? last.directory : ".",
    setup: given.setup?.trim() || undefined,
  };
  const question = `Find what broke it since ${quoteWithCheck(good)}?`;
  return asks ? confirm(request, question, states.length) : request;
}

async function chooseGood(folders: Folders, folder: TrackedFolder, ref: string | undefined): Promise<Chosen> {
  const passing = await findRef([folder], "passing").catch((error: unknown) => {
    if (!hasCode(error, "UNKNOWN_REF")) throw error;
  });
  return chooseCheckpoint(
    folders,
    { folder: folder.key, ref },
    {
      placeHolder: "Choose a checkpoint where it still worked",
      offers: ({ id }) => id !== passing?.checkpoint.id,
      ...(passing && { suggested: { heading: "last passing", chosen: passing } }),
    },
  );
}

function askCommand(value: string | undefined): Promise<string> {
  const prompt = "The command to run. Exit code 0 means good, 125 skips a state, and any other means bad.";
  return askLine({ title: "Bisect", prompt, placeHolder: "npm test", value });
}

async function askLine(options: vscode.InputBoxOptions): Promise<string> {
  const validateInput = (typed: string): string | undefined => (typed.trim() ? undefined : "Type a command.");
  return (
    await answerTo(vscode.window.showInputBox({ ...options, validateInput, ignoreFocusOut: true }))
  ).trim();
}

async function confirm(request: BisectRequest, question: string, states: number): Promise<BisectRequest> {
  const { folder, good, command, directory, setup } = request;
  const { changes } = await folder.call("compare", {
    from: { kind: "checkpoint", ref: good },
    to: { kind: "folder" },
  });
  const lockfiles = changes.map(({ path }) => path).filter((path) => isLockfile(baseName(path)));
  const unsaved = unsavedFilesOf(folder).map(({ path }) => path);
  const paragraphs = [
    `This runs in ${directory === "." ? folder.name : directory}, to search ${plural(states, "state")}:\n${command}`,
    setup && `And in ${folder.name}, whenever a lockfile differs:\n${setup}`,
    !setup &&
      lockfiles.length > 0 &&
      `⚠ ${nameSome(lockfiles)} changed since then. A setup command can install each state's packages.`,
    unsaved.length > 0 && `Unsaved text in ${nameSome(unsaved)} is saved first.`,
    "The folder shows old files meanwhile, so pause your edits and your agents. It is put back at the end, even if you cancel.",
  ];
  const buttons = [unsaved.length > 0 ? "Save and Bisect" : "Bisect", ...(setup ? [] : [ADD_SETUP])];
  const choice = await askInDialog({ question, paragraphs, buttons });
  if (choice !== ADD_SETUP) {
    await saveEditors(folder, unsaved);
    return request;
  }
  const prompt = "Runs before the command whenever a lockfile differs, and once more at the end.";
  const typed = await askLine({ title: "Bisect: Setup", prompt, placeHolder: "npm ci" });
  return confirm({ ...request, setup: typed }, question, states);
}
