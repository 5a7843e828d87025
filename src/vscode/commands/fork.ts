import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { isMissed } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Outcome } from "../../model/results";
import { nameSome, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { askPhaseOfFork } from "../threads/thread-questions";
import type { Notifier } from "../ui/notifier";
import { quote } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo, askAndApply } from "../ui/questions";
import { confirmListing } from "../writes/confirm";
import type { FolderWrite } from "../writes/report";
import { describeSkipped } from "../writes/write-text";
import type { Writer } from "../writes/writer";
import { required, type Arguments } from "./arguments";
import { chooseCheckpoint, type Chosen } from "./choose-checkpoint";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

interface Fork {
  folder: TrackedFolder;
  request: Pick<InputOf<"fork">, "name" | "from" | "context">;
  /** Where it starts, as the user knows it. */
  origin: string;
}

export function forkCommands(folders: Folders, writer: Writer, notifier: Notifier): Commands {
  /** Without a checkpoint, the folder as it is. */
  async function chooseOrigin(given: Arguments): Promise<Pick<Chosen, "folder"> & Partial<Chosen>> {
    const question = { placeHolder: "Choose the checkpoint to fork from" };
    if (given.ref !== undefined) return chooseCheckpoint(folders, given, question);
    const folder = await chooseFolder(folders, given);
    if (given.name !== undefined) return { folder };
    const items = [
      { label: "$(folder) The folder as it is", isFolder: true },
      { label: "$(history) A checkpoint…", isFolder: false },
    ];
    const placeHolder = "Choose where the new thread starts";
    const { isFolder } = await answerTo(vscode.window.showQuickPick(items, { placeHolder }));
    return isFolder ? { folder } : chooseCheckpoint(folders, { folder: folder.key }, question);
  }

  async function askForFork(given: Arguments): Promise<Fork> {
    const { folder, checkpoint } = await chooseOrigin(given);
    const origin = checkpoint ? quote(titleOf(checkpoint)) : "the folder as it is";
    const question = {
      title: "Fork Thread",
      prompt: `Name the thread. It starts from ${origin}.`,
      placeholder: "second-try",
    };
    // The preview refuses a name that is taken or not allowed.
    const name = await askAndApply(given.name, question, async (typed) => {
      await folder.call("fork", { name: typed, stage: "preview" });
      return typed.trim();
    });
    const { workflow } = checkpoint ?? (await folder.call("overview", {}));
    const phase =
      given.phase ??
      (given.name === undefined && workflow.phase !== null
        ? await askPhaseOfFork(folder, workflow.phase)
        : undefined);
    const context = phase === undefined ? undefined : { workflow: { phase } };
    return { folder, origin, request: { name, from: checkpoint?.id, context } };
  }

  async function fork(given: Arguments): Promise<FolderWrite[]> {
    const { folder, origin, request } = await askForFork(given);
    const confirm = confirmListing({
      question: `Fork "${request.name}" from ${origin}?`,
      button: "Fork",
      notes: [`The folder as it is now stays on the thread "${folder.overview?.thread}".`],
    });
    return writer.run(
      [{ folder, call: (input, options) => folder.call("fork", { ...request, ...input }, options) }],
      {
        done: () => `Now on the new thread "${request.name}"`,
        confirm,
        isUnattended: given.confirm === false,
      },
    );
  }

  async function forkIntoFolder(given: Arguments): Promise<Outcome> {
    const { folder, request } = await askForFork(given);
    const question = {
      title: "Fork into Folder",
      prompt: "The full path of a new or empty folder, outside this one.",
      value: join(
        dirname(folder.key),
        `${basename(folder.key)}-${request.name.replace(/[^\p{L}\p{N}_.]+/gu, "-")}`,
      ),
    };
    const into = await askAndApply(given.into, question, async (typed) => {
      await folder.call("fork", { ...request, into: typed, stage: "preview" }).catch((error: unknown) => {
        // As INVALID_INPUT, it leaves the box open for another path.
        throw hasCode(error, "FOLDER_REFUSED")
          ? new CheckpointError("INVALID_INPUT", error.message, error.advice)
          : error;
      });
      return typed;
    });
    const outcome = await withProgress("Checkpoint: forking", (options) =>
      folder.call("fork", { ...request, into }, options),
    );
    await folder.refresh();
    const missed = outcome.skipped.filter(isMissed).map(describeSkipped);
    if (missed.length > 0) notifier.warn(`Not written in ${into}: ${nameSome(missed)}.`);
    notifier.info([`Forked "${request.name}".`, ...outcome.warnings.map(problemText)].join(" "), {
      "Open in New Window": () =>
        vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(into), {
          forceNewWindow: true,
        }),
    });
    return outcome;
  }

  return {
    fork,
    forkIntoFolder,
    // The row of a turn stands for two states, so its menu says which.
    forkBefore: (given) => fork({ ...given, ref: required(given, "ref") }),
  };
}
