// Brings back a removed worktree. The engine is that of the worktree's own folder, so its history goes on.
import type { Activity } from "../../model/activity";
import { CheckpointError, warning } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Outcome, Warning } from "../../model/results";
import { repositoryAt } from "../../workspace/git/repository";
import type { Engine } from "../engine";
import { lastStateOf } from "../lookup/last-state";
import { shortIdOf } from "../lookup/present";
import { planCheckout, type WorktreeLink } from "../write/worktree-checkout";
import { writeFolder, type WriteOptions } from "../write/write-folder";
import { restoring } from "./restore";
import { continueRestore } from "./undo";

export async function recover(
  engine: Engine,
  link: WorktreeLink,
  given: WriteOptions,
  activity: Activity,
): Promise<Outcome> {
  const outcome = await bringBack(engine, link, given, activity);
  const catalog = await engine.catalog.current(activity.uncancellable());
  return { ...outcome, savedAt: catalog.byId(outcome.source.id)?.createdAt };
}

function bringBack(
  engine: Engine,
  link: WorktreeLink,
  given: WriteOptions,
  activity: Activity,
): Promise<Outcome> {
  const { fs, folder, store } = engine;
  // The editor that asks has another folder open.
  const options = { ...given, restoreUnsaved: false };
  if (store.writes.intent?.operation === "recover" && repositoryAt(fs, link.workTree))
    return continueRestore(engine, options, activity);

  return writeFolder(engine, "recover", options, activity, async () => {
    requireRoom(engine, link);
    const last = lastStateOf(store, await engine.catalog.current(activity));
    if (!last)
      throw new CheckpointError(
        "NOTHING_TO_DO",
        `No checkpoint of ${folder} holds it as a worktree.`,
        advise`${{ kind: "listStores" }} lists the histories that there are.`,
      );
    const { source, git, passedOver } = last;
    const checkout = planCheckout(engine, link, git, source.git);
    const warnings: Warning[] = [...checkout.warnings];
    if (passedOver)
      warnings.push(
        warning(
          "RECOVERY",
          `Its newest checkpoint seems to have caught it while it was being deleted, so the files come from ${shortIdOf(engine, source.id)}.`,
          advise`If those that had gone were deleted on purpose, run ${{ kind: "restore", ref: shortIdOf(engine, passedOver.id), isElsewhere: true }} there afterwards.`,
        ),
      );
    const files = { only: "files" as const, paths: [], ignored: true, git: false };
    const request = await restoring(engine, { ...source, gitState: undefined }, files, activity)();
    return {
      ...request,
      subject: "the worktree",
      ancestry: undefined,
      checkout,
      target: (...ground) => ({
        ...request.target(...ground),
        git: { outcome: checkout.outcome, followed: [] },
        warnings,
      }),
    };
  });
}

/** Only an empty directory, or the worktree itself with nothing left in it, may be at the path. */
function requireRoom({ fs, folder }: Engine, { workTree, commonDirectory }: WorktreeLink): void {
  const there = fs.lstat(workTree)?.isDirectory() ? repositoryAt(fs, workTree) : undefined;
  const isOwn = there?.isLinkedWorktree && fs.realpath(there.commonDirectory) === commonDirectory;
  const path = isOwn ? folder : workTree;
  const stats = fs.lstat(path);
  if (!stats || (stats.isDirectory() && fs.readdir(path).every((name) => isOwn && name === ".git"))) return;
  if (isOwn)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `The worktree ${folder} has not been removed.`,
      advise`To get files back, restore one of its checkpoints: ${{ kind: "listCheckpoints", isElsewhere: true }} shows them there.`,
    );
  throw new CheckpointError(
    "FOLDER_REFUSED",
    `Something else is at ${path} now.`,
    "Nothing was changed. Move it away, and try again.",
  );
}
