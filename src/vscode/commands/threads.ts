import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import type { Side } from "../../model/operations";
import type { Thread } from "../../model/travel";
import { plural } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ReviewPanels } from "../review/review-panels";
import { askStrategy, chooseThread, parseStrategy } from "../threads/thread-questions";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { askAndApply, askInDialog } from "../ui/questions";
import { confirmListing } from "../writes/confirm";
import type { Writer } from "../writes/writer";
import { settlingIn } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const isOwn = ({ name }: Thread): boolean => !isGraphThread(name);
const isOther = (thread: Thread): boolean => !thread.current && isOwn(thread);

export function threadCommands(folders: Folders, writer: Writer, panels: ReviewPanels): Commands {
  return {
    async switchThread(given) {
      const folder = await chooseFolder(folders, given);
      const placeHolder = "Choose the thread to switch to";
      const thread = await chooseThread(folder, given.thread, { placeHolder, offers: isOther });
      const { name } = thread;
      if (thread.folder !== null && given.thread === undefined) return openSideFolder(name, thread.folder);
      return writer.run(
        [{ folder, call: (input, options) => folder.call("switchThread", { name, ...input }, options) }],
        {
          done: () => `Switched to the thread "${name}"`,
          confirm: confirmListing({
            question: `Switch to the thread "${name}"?`,
            button: "Switch",
            notes: [`The folder as it is now, with any unsaved text, stays on "${folder.overview?.thread}".`],
          }),
          isUnattended: given.confirm === false,
        },
      );
    },

    async mergeThread(given) {
      const folder = await chooseFolder(folders, given);
      const into = `into "${folder.overview?.thread}"`;
      const placeHolder = plainText(`Choose the thread to merge ${into}`);
      const {
        name,
        merged,
        folder: side,
      } = await chooseThread(folder, given.thread, { placeHolder, offers: isOther });
      // A first merge is recorded even if it changes nothing. A directory may have work that is not known here yet.
      const ifNothing = merged && side === null ? `"${name}" has nothing new to merge ${into}.` : undefined;
      const typed = given.state ?? (given.confirm === false ? "merge" : undefined);
      const state = typed === undefined ? await askStrategy(folder, name) : parseStrategy(typed);
      const request = { name, state, ...settlingIn(given) };
      return writer.run(
        [{ folder, call: (input, options) => folder.call("merge", { ...request, ...input }, options) }],
        {
          done: () => `Merged "${name}" ${into}`,
          confirm: confirmListing({
            question: `Merge "${name}" ${into}?`,
            button: "Merge",
            ifNothing,
            onFilesOnly: () => (request.state = "preserve"),
          }),
          isUnattended: given.confirm === false,
        },
      );
    },

    async compareThreads(given) {
      const folder = await chooseFolder(folders, given);
      const threads = (await folder.call("threads", {})).filter(isOwn);
      const current = threads.find((thread) => thread.current)?.name;
      const isObvious = given.thread !== undefined || threads.length <= 2;
      const left = await chooseThread(folder, given.other ?? (isObvious ? current : undefined), {
        placeHolder: "Choose the thread for the left side",
        offers: isOwn,
      });
      const right = await chooseThread(folder, given.thread, {
        placeHolder: plainText(`Choose the thread to compare with "${left.name}"`),
        offers: (thread) => isOwn(thread) && thread.name !== left.name,
      });
      await panels.show(folder, await sideOf(folder, left), await sideOf(folder, right));
    },

    async renameThread(given) {
      const folder = await chooseFolder(folders, given);
      const { name } = await chooseThread(folder, given.thread, {
        placeHolder: "Choose a thread to rename",
        offers: isOwn,
      });
      const renamed = await askAndApply(
        given.name,
        { title: "Rename Thread", placeholder: "Name", value: name },
        (to) => folder.call("renameThread", { name, to }),
      );
      await folder.refresh();
      return renamed;
    },

    async deleteThread(given) {
      const folder = await chooseFolder(folders, given);
      const placeHolder = "Choose a thread to delete";
      const thread = await chooseThread(folder, given.thread, {
        placeHolder,
        offers: ({ current }) => !current,
      });
      const { name } = thread;
      if (given.confirm !== false) {
        const { removed, merged } = await folder.call("deleteThread", { name, dryRun: true });
        const paragraphs = [
          thread.folder !== null &&
            `${thread.folder} keeps its files and history, but can no longer be merged here.`,
          !isOwn(thread) && "⚠ Its graph loses its state, and can no longer be resumed.",
          isOwn(thread) && !merged && "⚠ It has work that the current thread does not have.",
          `Your files do not change, but its ${plural(removed, "checkpoint")} cannot be brought back.`,
        ];
        await askInDialog({ question: `Delete the thread "${name}"?`, paragraphs, buttons: ["Delete"] });
      }
      const deleted = await folder.call("deleteThread", { name });
      await folder.refresh();
      return deleted;
    },
  };
}

async function sideOf(folder: TrackedFolder, thread: Thread): Promise<Side> {
  const { name } = thread;
  if (thread.current) return { kind: "folder" };
  // Planning a merge is what copies the newest work from a thread's own directory.
  if (thread.folder !== null)
    await withProgress("Checkpoint: comparing", (options) =>
      folder.call("merge", { name, stage: "preview" }, options),
    );
  const head = (await folder.call("threads", {})).find((each) => each.name === name)?.head;
  if (head) return { kind: "checkpoint", ref: head };
  throw new CheckpointError("UNKNOWN_REF", `The thread "${name}" has no checkpoint.`, "Choose another.");
}

async function openSideFolder(name: string, path: string): Promise<void> {
  const question = `The thread "${name}" lives in ${path}.`;
  await askInDialog({ question, buttons: ["Open in New Window"], isHarmless: true });
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(path), { forceNewWindow: true });
}
