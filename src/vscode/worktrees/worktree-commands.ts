import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import { clip } from "../../model/wording";
import { describeRemovedWork } from "../../model/wording/removed-worktrees";
import type { NamedWorktree, Worktree } from "../../model/worktrees";
import { settlingIn, type Arguments } from "../commands/arguments";
import { chooseByFolder, chooseFolder } from "../commands/choose-folder";
import type { Commands } from "../commands/register";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo } from "../ui/questions";
import { requireTrust } from "../ui/trust";
import { confirmListing } from "../writes/confirm";
import type { Writer } from "../writes/writer";
import type { KnownWorktrees } from "./known-worktrees";
import { showComparison } from "./show-comparison";
import { nameOfWorktree, summarizeWorktree } from "./worktree-rows";

interface Question {
  placeHolder: string;
  offers: (worktree: Worktree) => boolean;
  /** Said when there is none to offer. */
  ifNone: string;
}

const NO_OTHER = "This folder's repository has no other worktree.";

export function worktreeCommands(
  folders: Folders,
  known: KnownWorktrees,
  writer: Writer,
  notifier: Notifier,
): Commands {
  const folderMeant = (given: Arguments): Promise<TrackedFolder> =>
    given.folder === undefined && known.withSeveral.length > 0
      ? chooseByFolder(known.withSeveral, (folder) => folder)
      : chooseFolder(folders, given);

  return {
    refreshWorktrees: () => known.readAgain(),

    async openWorktreeChanges(given) {
      const folder = await folderMeant(given);
      const worktree = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose the worktree whose changes to show",
        offers: ({ changes }) => changes.length > 0,
        ifNone: "No worktree has changes.",
      });
      return showComparison(folder, { to: worktree, path: given.path }, notifier).catch((error: unknown) => {
        // The row that was clicked is out of date.
        known.readAgain();
        throw error;
      });
    },

    async compareWorktrees(given) {
      const folder = await folderMeant(given);
      const from = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose a worktree to compare",
        offers: () => true,
        ifNone: NO_OTHER,
      });
      const to = await chooseWorktree(folder, given.other, {
        placeHolder: `Choose the worktree to compare ${nameOfWorktree(from)} with`,
        offers: (each) => each.folder !== from.folder,
        ifNone: NO_OTHER,
      });
      return showComparison(folder, { from, to }, notifier);
    },

    async pickWorktree(given) {
      requireTrust("git has to say where the worktree's work begins");
      const folder = await folderMeant(given);
      const worktree = await chooseWorktree(folder, given.worktree, {
        placeHolder: `Choose the worktree whose work to bring into ${folder.name}`,
        offers: ({ isCurrent }) => !isCurrent,
        ifNone: NO_OTHER,
      });
      const [request, name] = [{ folder: worktree.folder, ...settlingIn(given) }, nameOfWorktree(worktree)];
      return writer.run(
        [
          {
            folder,
            call: (input, options) => folder.call("pickWorktree", { ...request, ...input }, options),
          },
        ],
        {
          done: () => `Picked the work of ${name}`,
          isFilesOnly: true,
          confirm: confirmListing({
            question: `Bring the work of ${name} into ${folder.name}?`,
            button: "Pick",
            ifNothing: `${name} has no work that ${folder.name} lacks.`,
          }),
          isUnattended: given.confirm === false,
        },
      );
    },

    async recoverWorktree(given) {
      requireTrust("git has to add the worktree again");
      // A remedy may name a worktree of any repository, and any folder's engine can recover that.
      const { from } = given;
      const folder = (from !== undefined && folders.required()[0]) || (await folderMeant(given));
      const worktree =
        from !== undefined
          ? { folder: from, branch: null, exists: false }
          : await chooseWorktree(folder, given.worktree, {
              placeHolder: "Choose the worktree to bring back",
              offers: ({ exists }) => !exists,
              ifNone: "No worktree that was removed has a history.",
            });
      const stores = await withProgress("Checkpoint: reading the worktree's history", (options) =>
        folder.call("stores", {}, options),
      );
      const work = stores.find((each) => each.folder === worktree.folder)?.worktree;
      const written = await writer.run(
        [
          {
            folder,
            call: (input, options) =>
              folder.call("recoverWorktree", { folder: worktree.folder, ...input }, options),
          },
        ],
        {
          done: () => `Recovered ${nameOfWorktree(worktree)}`,
          isFilesOnly: true,
          afterwards: () => ({ buttons: { "Open in New Window": () => openInNewWindow(worktree.folder) } }),
          confirm: confirmListing({
            question: `Bring back the worktree ${worktree.folder}?`,
            button: "Recover",
            notes: work && [describeRemovedWork(work)],
          }),
          isUnattended: given.confirm === false,
        },
      );
      known.readAgain();
      return written;
    },

    async openWorktree(given) {
      const folder = await folderMeant(given);
      const { folder: path, exists } = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose the worktree to open",
        offers: ({ exists, isCurrent }) => exists && !isCurrent,
        ifNone: NO_OTHER,
      });
      if (!exists)
        throw new CheckpointError(
          "FOLDER_MISSING",
          `The worktree ${path} was removed.`,
          advise`${{ kind: "recoverWorktree", folder: path }} brings it back.`,
        );
      await openInNewWindow(path);
    },
  };
}

/** The only one that could be meant is not asked about. */
async function chooseWorktree(
  folder: TrackedFolder,
  name: string | undefined,
  { placeHolder, offers, ifNone }: Question,
): Promise<NamedWorktree> {
  if (name !== undefined) return folder.call("findWorktree", { name });
  const all = await withProgress("Checkpoint: reading worktrees", (options) =>
    folder.call("worktrees", {}, options),
  );
  const items = all.filter(offers).map((worktree) => ({
    label: plainText(nameOfWorktree(worktree)),
    description: plainText(summarizeWorktree(worktree)),
    detail: plainText(
      [worktree.folder, worktree.prompt && clip(worktree.prompt, 200)].filter(Boolean).join(" · "),
    ),
    worktree,
  }));
  const [first, second] = items;
  if (!first) throw new CheckpointError("NOTHING_TO_DO", ifNone, "");
  if (!second) return first.worktree;
  const options = { placeHolder: plainText(placeHolder), matchOnDetail: true };
  return (await answerTo(vscode.window.showQuickPick(items, options))).worktree;
}

function openInNewWindow(path: string): Thenable<unknown> {
  return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(path), { forceNewWindow: true });
}
