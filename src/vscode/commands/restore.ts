import * as vscode from "vscode";
import { isMissed } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { changesGit, offersGit } from "../../model/wording/git-outcome";
import { changesContext, changesFiles } from "../../model/wording/outcome-summary";
import { SWITCH_AND_RESTORE } from "../../model/wording/remedy-buttons";
import { chooseVersion } from "../file-history/choose-version";
import type { Folders } from "../folders/folders";
import { quoteWithCheck } from "../history/checkpoint-text";
import type { ReviewPanels } from "../review/review-panels";
import type { Notifier } from "../ui/notifier";
import { askInDialog, cancelled } from "../ui/questions";
import { runCommand } from "../ui/run-command";
import { askHowToRestore, REAPPLY } from "../writes/other-branch-question";
import type { FolderWrite } from "../writes/report";
import { describePreview, isOverAnotherProject, WITH_GIT, WITH_IGNORED } from "../writes/write-text";
import type { Confirm, Plan, Write, Writer } from "../writes/writer";
import { required, type Arguments } from "./arguments";
import { chooseCheckpoint, findRef, readableOf, type Chosen } from "./choose-checkpoint";
import { chooseFile, openedVersion } from "./choose-file";
import { chooseByFolder } from "./choose-folder";
import type { Commands } from "./register";

const NARROWER = { "Files Only": "files", "Context Only": "context" } as const;
const ABOUT_REAPPLY =
  "Reapply instead keeps what was committed since, and brings back only what was uncommitted.";

interface Request extends Pick<Arguments, "only" | "path" | "confirm" | "ignored" | "git" | "switchBranch"> {
  /** What `path` is called in the checkpoint. */
  formerPath?: string;
  /** What is being restored, as the user knows it. */
  subject: string;
  /** Said in the preview, after the plans. */
  notes: string[];
  /** Asks again after the user has looked at the changes. */
  resume: () => unknown;
}

export function restoreCommands(
  folders: Folders,
  writer: Writer,
  panels: ReviewPanels,
  notifier: Notifier,
): Commands {
  async function showChanges(plans: readonly Plan[], { subject, path, resume }: Request): Promise<void> {
    const { folder, outcome } = await chooseByFolder(plans, (plan) => plan.folder);
    await panels.show(folder, { kind: "folder" }, { kind: "checkpoint", ref: outcome.source.id }, { path });
    notifier.info(`This is what restoring ${subject} would change. Nothing has been written.`, {
      "Restore…": resume,
    });
  }

  function run(
    sources: { folder: Chosen["folder"]; ref: string }[],
    request: Request,
  ): Promise<FolderWrite[]> {
    const { subject, path, formerPath, notes } = request;
    let { only, ignored, git } = request;
    const switching = new Set(request.switchBranch ? sources.map(({ folder }) => folder) : []);
    const writes = sources.map(({ folder, ref }): Write => ({
      folder,
      call: (input, options) =>
        folder.call(
          "restore",
          {
            ...input,
            ref,
            only,
            ignored,
            git,
            switchBranch: switching.has(folder),
            paths: path === undefined ? [] : [path],
            formerPath,
          },
          options,
        ),
    }));

    async function reapplyInstead(plans: readonly Plan[]): Promise<never> {
      for (const { folder, outcome } of plans)
        await runCommand("reapply", { folder: folder.key, ref: outcome.source.id, only, path });
      throw cancelled();
    }

    let hasAskedHow = false;
    const confirm: Confirm = async (plans, leads) => {
      const branches = plans.flatMap(({ outcome: { otherBranch } }) =>
        otherBranch?.isPartial === false ? otherBranch : [],
      );
      const isFromOtherBranch = branches.length > 0;
      if (isFromOtherBranch && !hasAskedHow) {
        hasAskedHow = true;
        const way = await askHowToRestore(subject, branches);
        if (way === REAPPLY)
          await reapplyInstead(plans.filter(({ outcome }) => outcome.otherBranch?.canReapply));
        if (way === SWITCH_AND_RESTORE) {
          for (const { folder, outcome } of plans) if (outcome.otherBranch?.canSwitch) switching.add(folder);
          return "replan";
        }
      }
      const files = plans.some(({ outcome }) => changesFiles(outcome) || changesGit(outcome));
      const context = plans.some(({ outcome }) => changesContext(outcome));
      const mustTell = plans.some(
        ({ outcome }) =>
          outcome.warnings.length > 0 ||
          outcome.git !== undefined ||
          outcome.skipped.some((each) => isMissed(each) || each.lost),
      );
      const offers = [
        ...(plans.some(({ outcome }) => outcome.ignored.length > 0) ? [WITH_IGNORED] : []),
        ...(plans.some(({ outcome }) => offersGit(outcome)) ? [WITH_GIT] : []),
      ];
      if (!files && !context && !mustTell && offers.length === 0) {
        throw new CheckpointError(
          "NOTHING_TO_DO",
          `Restoring ${subject} would change nothing.`,
          notes.join(" "),
        );
      }
      const moved = plans.filter(
        ({ folder, outcome }) =>
          vscode.workspace.isTrusted &&
          !switching.has(folder) &&
          outcome.otherBranch?.canReapply !== false &&
          outcome.warnings.some(({ code }) => code === "GIT_MOVED"),
      );
      const reapply = moved.length > 0 ? [REAPPLY] : [];
      // The first button is the one that Enter presses, and must not mix two branches' files.
      const buttons = isFromOtherBranch
        ? ["Show Changes", "Restore Here", ...offers]
        : [
            ...(files || context || offers.length === 0
              ? [switching.size > 0 ? "Switch and Restore" : "Restore"]
              : []),
            ...offers,
            ...reapply,
            ...(files && context ? Object.keys(NARROWER) : []).filter(
              (name) => switching.size === 0 || name === "Files Only",
            ),
            "Show Changes",
          ];
      const choice = await askInDialog({
        question: isOverAnotherProject(plans)
          ? `This looks like a different project. Restore ${subject} over it?`
          : `Restore ${subject}${isFromOtherBranch ? " on this branch" : ""}?`,
        paragraphs: [
          describePreview(plans, { leads, notes }),
          moved.length > 0 && !isFromOtherBranch && ABOUT_REAPPLY,
        ],
        buttons,
      });
      if (choice === WITH_GIT) switching.clear();
      if (choice === "Show Changes") {
        await showChanges(plans, request);
        throw cancelled();
      }
      if (choice === REAPPLY) await reapplyInstead(moved);
      if (choice in NARROWER) only = NARROWER[choice as keyof typeof NARROWER];
      ignored = choice === WITH_IGNORED || (ignored && only !== "context");
      git = choice === WITH_GIT || (git && only !== "context");
      return offers.includes(choice) ? "replan" : undefined;
    };

    return writer.run(writes, {
      done: () => `Restored ${only ? `the ${only} of ` : ""}${subject}`,
      confirm,
      isUnattended: request.confirm === false,
    });
  }

  async function restore(given: Arguments): Promise<FolderWrite[]> {
    if (given.path !== undefined) return restoreFile(given);
    const placeHolder = "Choose a checkpoint to restore";
    const chosen = await chooseCheckpoint(folders, given, {
      placeHolder,
      asGroups: true,
    });
    const siblings = await siblingsOf(folders, chosen);
    const without = folders.all.filter((folder) => !siblings.some((sibling) => sibling.folder === folder));
    return run(
      siblings.map(({ folder, checkpoint }) => ({ folder, ref: checkpoint.id })),
      {
        ...given,
        subject: quoteWithCheck(chosen.checkpoint),
        notes: without.map(({ name }) => `${name} is not part of this checkpoint, and is left alone.`),
        resume: () => rerun("restore", given, chosen),
      },
    );
  }

  async function restoreFile(asked: Arguments): Promise<FolderWrite[]> {
    const partial = { ...asked, ...openedVersion(folders, asked) };
    const file = await chooseFile(folders, partial);
    const version = partial.ref === undefined ? await chooseVersion(file) : {};
    const given = { ...partial, folder: file.folder.key, path: file.path, ...version };
    const chosen = await findRef([file.folder], required(given, "ref"));
    const { folder, checkpoint } = chosen;
    const path = given.presentPath ?? given.path;
    return run([{ folder, ref: given.before ? `${checkpoint.id}~1` : checkpoint.id }], {
      ...given,
      path,
      formerPath: given.presentPath === undefined ? undefined : given.path,
      subject: `${path} from ${given.before ? "before " : ""}${quoteWithCheck(chosen.checkpoint)}`,
      notes: [],
      resume: () => rerun("restoreFile", given, chosen),
    });
  }

  /** The view's title passes the selected row, whose checkpoint and file have no say here. */
  function restoreLastPassing({ folder, only, confirm }: Arguments): Promise<FolderWrite[]> {
    return restore({ folder, only, confirm, ref: "passing" });
  }

  return {
    restore,
    restoreFile,
    restoreLastPassing,
    // The row of a turn, a rebase or a run of saves stands for two states, so its menu says which.
    restoreBefore: (given) => restore({ ...given, ref: required(given, "ref") }),
    restoreAfter: (given) => restore({ ...given, ref: required(given, "until") }),
  };
}

/** The checkpoint, and those that the other folders took with it. */
export async function siblingsOf(folders: Folders, chosen: Chosen): Promise<Chosen[]> {
  const { group, type } = chosen.checkpoint;
  if (group === null) return [chosen];
  const siblings: Chosen[] = [];
  for (const folder of await readableOf(folders.all)) {
    const checkpoint =
      folder === chosen.folder
        ? chosen.checkpoint
        : (await folder.call("list", { group, types: [type], all: true })).at(-1);
    if (checkpoint) siblings.push({ folder, checkpoint });
  }
  return siblings;
}

function rerun(command: string, given: Arguments, { folder, checkpoint }: Chosen): Thenable<unknown> {
  return runCommand(command, {
    ...given,
    folder: folder.key,
    ref: checkpoint.id,
  });
}
