import { CheckpointError, explain } from "../../model/errors";
import { joinAdvice } from "../../model/remedy";
import { problemText } from "../../model/wording/remedy-buttons";
import { describeRemovedWork } from "../../model/wording/removed-worktrees";
import type { Pruned } from "../../model/storage";
import {
  describeLastSave,
  describePrune,
  describeReasons,
  describeVersions,
  PRUNED_VERSIONS,
  GONE_MAY_RETURN,
  isNothingToPrune,
} from "../../model/wording/storage";
import { clip, formatAge, formatBytes, formatCount, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import type { StoragePanel } from "../storage/storage-panel";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { askInDialog } from "../ui/questions";
import { runCommand } from "../ui/run-command";
import { required } from "./arguments";
import { chooseFolder } from "./choose-folder";
import type { Commands } from "./register";

const RECOVER = "Recover Worktree…";
const MAX_LISTED = 8;

export function storageCommands(folders: Folders, panel: StoragePanel, notifier: Notifier): Commands {
  return {
    showStorage: async (given) => panel.show(await chooseFolder(folders, given)),

    async prune(given) {
      const folder = await chooseFolder(folders, given);
      const prune = (dryRun: boolean): Promise<Pruned> =>
        withProgress(
          `Checkpoint: ${dryRun ? "measuring" : "pruning"} the history of ${folder.name}`,
          (options) => folder.call("prune", { dryRun }, options),
        );
      const plan = given.confirm === false ? undefined : await prune(true);
      // An empty plan is still carried out, which is what clears the warning of a failed clean-up.
      if (plan && !isNothingToPrune(plan))
        await askInDialog({
          question: `Prune the history of ${folder.name}?`,
          paragraphs: previewOf(plan),
          buttons: ["Prune"],
        });
      const pruned = await prune(false);
      const message = joinAdvice([
        `${folder.name}: ${describePrune(pruned)}`,
        ...pruned.warnings.map(explain),
      ]);
      if (pruned.warnings.length > 0) notifier.warn(message, {}, folder.key);
      else notifier.info(message);
      await Promise.all([folder.refresh(), panel.refresh()]);
      return pruned;
    },

    async removeStore(given) {
      const gone = required(given, "from");
      const folder = await chooseFolder(folders, given);
      if (given.confirm !== false) {
        const use = (await folder.call("stores", {})).find((each) => each.isOrphan && each.folder === gone);
        if (!use) {
          await panel.refresh();
          const hint = "The folder is back, or its history was removed already.";
          throw new CheckpointError("NOTHING_TO_DO", `No history has lost the folder ${gone}.`, hint);
        }
        const facts = `Size: ${formatBytes(use.sizeBytes)}. Last saved: ${describeLastSave(use)}.`;
        const { worktree } = use;
        const answer = await askInDialog({
          question: `Remove the whole history of ${gone}?`,
          paragraphs: [
            ...(worktree
              ? [
                  `It was ${worktree.isGuess ? "probably " : ""}a worktree, and can be recovered. ${describeRemovedWork(worktree)}`,
                ]
              : []),
            facts,
            GONE_MAY_RETURN,
          ],
          buttons: worktree ? [RECOVER, "Remove"] : ["Remove"],
        });
        if (answer === RECOVER) {
          await runCommand("recoverWorktree", { from: gone });
          return panel.refresh();
        }
      }
      const removed = await withProgress(`Checkpoint: removing the history of ${gone}`, (options) =>
        folder.call("removeStore", { folder: gone }, options),
      );
      notifier.info(`Removed the history of ${gone}, which took ${formatBytes(removed.sizeBytes)}.`);
      await panel.refresh();
      return removed;
    },
  };
}

function previewOf(plan: Pruned): string[] {
  const listed = plan.examples
    .slice(-MAX_LISTED)
    .reverse()
    .map((each) => `${clip(titleOf(each), 50)} · ${formatAge(each.createdAt)}`);
  const older = plan.removed.length - listed.length;
  return [
    ...plan.warnings.map((warning) => `⚠ ${problemText(warning)}`),
    [describePrune(plan), ...describeReasons(plan)].join("\n"),
    [...listed, ...(older > 0 ? [`and ${formatCount(older)} older`] : [])].join("\n"),
    plan.versions.length > 0 ? [PRUNED_VERSIONS, ...describeVersions(plan, MAX_LISTED)].join("\n") : "",
    "Your files do not change, and checkpoints that you saved or pinned stay. This cannot be undone.",
  ].filter(Boolean);
}
