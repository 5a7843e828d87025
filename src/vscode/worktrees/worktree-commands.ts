import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { baseName } from "../../model/paths";
import { advise } from "../../model/remedy";
import { isContent } from "../../model/tree";
import { clip, nameSome } from "../../model/wording";
import type { Worktree } from "../../model/worktrees";
import { settlingIn, type Arguments } from "../commands/arguments";
import { chooseByFolder, chooseFolder } from "../commands/choose-folder";
import type { Commands } from "../commands/register";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import type { Notifier } from "../ui/notifier";
import { plainText } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo } from "../ui/questions";
import { requireTrust } from "../ui/trust";
import { confirmListing } from "../writes/confirm";
import type { Writer } from "../writes/writer";
import type { KnownWorktrees } from "./known-worktrees";
import { nameOfWorktree, summarizeWorktree } from "./worktree-rows";
import { worktreeUri } from "./worktree-uri";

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

  async function show(
    folder: TrackedFolder,
    from: string | null,
    to: string,
    path?: string,
  ): Promise<Change[]> {
    const { changes, skipped, base } = await withProgress("Checkpoint: comparing", (options) =>
      folder.call("compareWorktrees", { from, to }, options),
    );
    const title = from === null ? `Changes in ${basename(to)}` : `${basename(from)} ↔ ${basename(to)}`;
    const sidesOf = ({ path, from: oldPath = path, before, after }: Change): (vscode.Uri | undefined)[] => [
      isContent(before)
        ? worktreeUri(
            folder,
            from ?? to,
            oldPath,
            base ? { kind: "commit", id: base } : { kind: "content", id: before.hash },
          )
        : undefined,
      isContent(after) ? worktreeUri(folder, to, path, { kind: "content", id: after.hash }) : undefined,
    ];
    const shown = changes.filter((change) => path === undefined || change.path === path);
    const left =
      path === undefined && skipped.length > 0
        ? `Not compared, because they are ignored or not captured: ${nameSome(skipped.map((each) => each.path))}.`
        : "";
    const [first] = shown;
    if (!first) {
      known.readAgain();
      const subject =
        from === null
          ? `${path ?? basename(to)} has no changes now.`
          : "The project's files are the same in both.";
      throw new CheckpointError("NOTHING_TO_DO", subject, left);
    }
    if (path === undefined) {
      const resources = shown.map((change) => [emptyUri(folder, change.path), ...sidesOf(change)]);
      await vscode.commands.executeCommand("vscode.changes", title, resources);
      if (left) notifier.info(left);
    } else {
      const sides = sidesOf(first).map((uri) => uri ?? emptyUri(folder, path));
      await vscode.commands.executeCommand("vscode.diff", ...sides, `${baseName(path)} (${basename(to)})`, {
        preview: true,
      });
    }
    return shown;
  }

  return {
    refreshWorktrees: () => known.readAgain(),

    async openWorktreeChanges(given) {
      const folder = await folderMeant(given);
      const worktree = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose the worktree whose changes to show",
        offers: ({ changes }) => changes.length > 0,
        ifNone: "No worktree has changes.",
      });
      return show(folder, null, worktree, given.path);
    },

    async compareWorktrees(given) {
      const folder = await folderMeant(given);
      const right = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose a worktree to compare",
        offers: () => true,
        ifNone: NO_OTHER,
      });
      const left = await chooseWorktree(folder, given.other, {
        placeHolder: `Choose the worktree to compare ${basename(right)} with`,
        offers: (each) => each.folder !== right,
        ifNone: NO_OTHER,
      });
      return show(folder, left, right);
    },

    async pickWorktree(given) {
      requireTrust("git has to say where the worktree's work begins");
      const folder = await folderMeant(given);
      const worktree = await chooseWorktree(folder, given.worktree, {
        placeHolder: `Choose the worktree whose work to bring into ${folder.name}`,
        offers: ({ isCurrent }) => !isCurrent,
        ifNone: NO_OTHER,
      });
      const [request, name] = [{ folder: worktree, ...settlingIn(given) }, basename(worktree)];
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
      const path = given.from;
      const folder = (path !== undefined && folders.required()[0]) || (await folderMeant(given));
      const worktree =
        path ??
        (await chooseWorktree(folder, given.worktree, {
          placeHolder: "Choose the worktree to bring back",
          offers: ({ exists }) => !exists,
          ifNone: "No worktree that was removed has a history.",
        }));
      const written = await writer.run(
        [
          {
            folder,
            call: (input, options) => folder.call("recoverWorktree", { folder: worktree, ...input }, options),
          },
        ],
        {
          done: () => `Recovered ${basename(worktree)}`,
          isFilesOnly: true,
          afterwards: () => ({ buttons: { "Open in New Window": () => openInNewWindow(worktree) } }),
          confirm: confirmListing({ question: `Bring back the worktree ${worktree}?`, button: "Recover" }),
          isUnattended: given.confirm === false,
        },
      );
      known.readAgain();
      return written;
    },

    async openWorktree(given) {
      const folder = await folderMeant(given);
      const path = await chooseWorktree(folder, given.worktree, {
        placeHolder: "Choose the worktree to open",
        offers: ({ exists, isCurrent }) => exists && !isCurrent,
        ifNone: NO_OTHER,
      });
      if (!existsSync(path))
        throw new CheckpointError(
          "FOLDER_MISSING",
          `The worktree ${path} was removed.`,
          advise`${{ kind: "recoverWorktree", folder: path }} brings it back.`,
        );
      await openInNewWindow(path);
    },
  };
}

/** Gives its real path. The only one that could be meant is not asked about. */
async function chooseWorktree(
  folder: TrackedFolder,
  name: string | undefined,
  { placeHolder, offers, ifNone }: Question,
): Promise<string> {
  if (name !== undefined) return (await folder.call("findWorktree", { name })).folder;
  const all = await withProgress("Checkpoint: reading worktrees", (options) =>
    folder.call("worktrees", {}, options),
  );
  const items = all.filter(offers).map((worktree) => ({
    label: plainText(nameOfWorktree(worktree)),
    description: plainText(summarizeWorktree(worktree)),
    detail: plainText(
      [worktree.folder, worktree.prompt && clip(worktree.prompt, 200)].filter(Boolean).join(" · "),
    ),
    path: worktree.folder,
  }));
  const [first, second] = items;
  if (!first) throw new CheckpointError("NOTHING_TO_DO", ifNone, "");
  if (!second) return first.path;
  const options = { placeHolder: plainText(placeHolder), matchOnDetail: true };
  return (await answerTo(vscode.window.showQuickPick(items, options))).path;
}

function emptyUri(folder: TrackedFolder, path: string): vscode.Uri {
  return toStoredUri({ folderTag: tagOf(folder.folder), side: null, path });
}

function openInNewWindow(path: string): Thenable<unknown> {
  return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(path), { forceNewWindow: true });
}
