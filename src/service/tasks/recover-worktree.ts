// Finds a removed worktree's store and its repository. The engine of that store does the rest.
import { join } from "node:path";
import type { Engine } from "../../engine/engine";
import { recover } from "../../engine/travel/recover";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import type { StoreLocation } from "../stores/find-store";
import { likelyLinkOf } from "../stores/likely-worktree";
import { realPathOf } from "../stores/places";
import { isSetAsideFrom, type Place } from "../stores/relink";
import { findReplaced, lastLinkOf, movedTo, setAsideIfReplaced } from "../stores/worktrees";
import type { Reach } from "./worktrees/reach";
import { withWorktree } from "./worktrees/work";

export async function recoverWorktree(
  place: Place,
  { folder: given, ...options }: ParsedInputOf<"recoverWorktree">,
  activity: Activity,
  host: Pick<Reach, "open" | "newGit"> & { newEngine: (store: StoreLocation, folder: string) => Engine },
): Promise<Outcome> {
  const { fs, registry } = place;
  const folder = realPathOf(fs, given);
  const taken = findReplaced({ ...place, folder }, false);
  if (taken)
    throw new CheckpointError(
      "FOLDER_REFUSED",
      `Another worktree is at ${folder} now.`,
      advise`To bring back the earlier one beside it, run ${{ kind: "recoverWorktree", folder: taken.folder }}.`,
    );
  // An earlier one is registered under its new name only once something opens the later one, and a preview must not.
  const later = { ...place, folder: folder.replace(/^(.*)\.earlier-\d+/s, "$1") };
  const replaced = findReplaced(later, false);
  if (replaced?.folder === folder && options.stage === "preview") {
    const engine = host.newEngine({ path: replaced.registration.store, exists: true }, folder);
    return engine
      .run(() => recover(engine, replaced.link, options, activity), activity)
      .finally(() => engine.close());
  }
  if (replaced?.folder === folder) await setAsideIfReplaced(later, false, activity);

  const registration = registry.find(folder);
  const link =
    registration && (lastLinkOf(place, registration) ?? likelyLinkOf(place, host.newGit(), registration));
  if (!link) throw unknownWorktree(place, folder, registration !== undefined);
  const moved = movedTo(place, registration);
  if (moved !== undefined)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `The worktree ${folder} has not been removed. It was moved to ${moved}.`,
      "Its history goes on there.",
    );
  if (!fs.lstat(join(link.commonDirectory, "HEAD")))
    throw new CheckpointError(
      "GIT_UNAVAILABLE",
      `The repository that ${folder} belonged to is no longer at ${link.commonDirectory}.`,
      advise`Put the repository back first. For the files alone, run ${{ kind: "restore", ref: "latest", isElsewhere: true }} with ${{ kind: "chooseFolder" }}.`,
    );
  return withWorktree(host, folder, activity, (engine) => recover(engine, link, options, activity));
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
