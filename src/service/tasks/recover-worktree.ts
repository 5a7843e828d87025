// Finds a removed worktree's store and its repository. The engine of that store does the rest.
import { join } from "node:path";
import { recover } from "../../engine/travel/recover";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { realPathOf } from "../stores/places";
import { isSetAsideFrom, type Place } from "../stores/relink";
import { lastLinkOf, setAsideIfReplaced } from "../stores/worktrees";
import type { Folders } from "./side-folder";
import { withWorktree } from "./worktrees/work";

export async function recoverWorktree(
  place: Place,
  { folder: given, ...options }: ParsedInputOf<"recoverWorktree">,
  activity: Activity,
  folders: Pick<Folders, "open">,
): Promise<Outcome> {
  const { fs, registry } = place;
  const folder = realPathOf(fs, given);
  const setAside = await setAsideIfReplaced({ ...place, folder }, false, activity);
  if (setAside)
    throw new CheckpointError(
      "FOLDER_REFUSED",
      `Another worktree is at ${folder} now.`,
      advise`To bring back the earlier one beside it, run ${{ kind: "recoverWorktree", folder: setAside }}.`,
    );
  const registration = registry.find(folder);
  const link = registration && lastLinkOf(place, registration);
  if (!link) throw unknownWorktree(place, folder, registration !== undefined);
  if (!fs.lstat(join(link.commonDirectory, "HEAD")))
    throw new CheckpointError(
      "GIT_UNAVAILABLE",
      `The repository that ${folder} belonged to is no longer at ${link.commonDirectory}.`,
      advise`Put the repository back first. For the files alone, run ${{ kind: "restore", ref: "latest", isElsewhere: true }} with ${{ kind: "chooseFolder" }}.`,
    );
  return withWorktree(folders, folder, activity, (engine) => recover(engine, link, options, activity));
}

function unknownWorktree(
  { registry, onNotice }: Place,
  folder: string,
  hasHistory: boolean,
): CheckpointError {
  const [earlier] = registry
    .all(onNotice)
    .map((each) => each.folder)
    .filter((name) => isSetAsideFrom(name, folder))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  return new CheckpointError(
    "UNKNOWN_PATH",
    hasHistory
      ? `${folder} was not a linked git worktree.`
      : `Nothing was ever saved in a worktree at ${folder}.`,
    earlier
      ? advise`An earlier one at that path has a history: ${{ kind: "recoverWorktree", folder: earlier }} brings it back.`
      : advise`${{ kind: "listStores" }} lists the worktrees that can be recovered.`,
  );
}
