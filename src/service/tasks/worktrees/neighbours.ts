// A worktree that has no editor of its own is saved by the folder beside it, which also reports its removal.
import { join, relative, sep } from "node:path";
import type { Engine } from "../../../engine/engine";
import type { Activity } from "../../../model/activity";
import { isOn } from "../../../model/config";
import { hasCode, toCheckpointError, warning } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import { advise } from "../../../model/remedy";
import type { Outcome, Warning } from "../../../model/results";
import {
  describeRemovedWork,
  removedWorktreeWarning,
  BEFORE_REMOVAL,
} from "../../../model/wording/removed-worktrees";
import { readConfig } from "../../../store/directory/config-file";
import { Checkouts } from "../../stores/checkouts";
import { isInside } from "../../stores/places";
import type { Place } from "../../stores/relink";
import { removedSince, removedWorkIn } from "../../stores/removed-worktrees";
import type { Folders } from "../side-folder";

/** After this long, only the lists of worktrees and of stores name one. */
const NEWS_MS = 7 * 24 * 3_600_000;
const MAX_NAMED = 3;

type Neighbours = Pick<Folders, "engine" | "open">;

/** Gives a warning for each worktree that could not be saved. */
export async function saveBeforeRemoval(
  folders: Neighbours,
  { command, directory, startedAt }: ParsedInputOf<"commandStarted">,
  activity: Activity,
): Promise<Warning[]> {
  const { fs, folder, store, options } = folders.engine;
  const isRunning = startedAt !== undefined;
  if (isRunning && !isOn(readConfig(store), "auto.commands")) return [];
  const { threatened = [] } =
    Checkouts.of(folder, options.environment, fs)?.reachOf(command, directory) ?? {};
  // A command that is running may have deleted a part already, and a recovery passes over an `auto` that shows that.
  return saveEach(
    folders.open,
    options.onNotice,
    threatened.filter((each) => each !== folder),
    { type: isRunning ? "auto" : "step", label: BEFORE_REMOVAL },
    activity,
  );
}

/** A removal in a terminal is heard of too late for a save, so worktrees are saved when they may have changed. */
export async function saveWorktrees(
  folders: Neighbours,
  { after }: ParsedInputOf<"saveWorktrees">,
  activity: Activity,
): Promise<{ warnings: Warning[] }> {
  const { fs, folder, store, options } = folders.engine;
  const checkouts = Checkouts.of(folder, options.environment, fs);
  if (!checkouts || !store.exists || !isOn(readConfig(store), after ? "auto.commands" : "auto.interval"))
    return { warnings: [] };
  const reach = after && checkouts.reachOf(after.command, after.directory);
  const named = [...(reach?.parts.keys() ?? [])].filter((each) => each !== checkouts.main);
  const recent = !reach || reach.runsProgram ? checkouts.recent : [];
  const others = [...new Set([...named, ...recent])].filter((each) => each !== folder);
  return { warnings: await saveEach(folders.open, options.onNotice, others, { type: "auto" }, activity) };
}

/** Nobody waits for an `auto` checkpoint, so it follows the worktree's own switch, and its failure is a notice. */
export async function saveEach(
  open: Folders["open"],
  onNotice: (message: string) => void,
  worktrees: string[],
  request: { type: "auto" | "step"; label?: string },
  activity: Activity,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const worktree of worktrees) {
    const client = open(worktree);
    try {
      if (request.type === "step" || (await client.call("getConfig", {}, activity.options))["auto.enabled"])
        await client.call("save", request, activity.options);
    } catch (error) {
      if (hasCode(error, "CANCELLED")) throw error;
      const { message, advice } = toCheckpointError(error);
      const failed = warning(
        "SAVE_FAILED",
        `The worktree ${worktree} could not be saved. ${message}`,
        advice,
      );
      if (request.type === "auto") onNotice(failed.message);
      warnings.push(failed);
    } finally {
      await client.close();
    }
  }
  return warnings;
}

/** The editor shows a worktree inside the folder as part of it, and the folder's own history leaves it out. */
export async function passOnEditorWrite(
  { engine, open }: Neighbours,
  input: ParsedInputOf<"editorWrite">,
  activity: Activity,
): Promise<void> {
  const { fs, folder, store, options } = engine;
  const checkouts = Checkouts.of(folder, options.environment, fs);
  if (!checkouts || !store.history.head || !readConfig(store)["auto.enabled"]) return;
  const isBefore = input.startedAt === undefined;
  const paths = input.paths.map((path) => join(folder, path));
  for (const worktree of checkouts.inside) {
    const own = paths.flatMap(
      (path) => (isInside(path, worktree) && relative(worktree, path).replaceAll(sep, "/")) || [],
    );
    const goes = isBefore && input.action === "delete" && paths.some((path) => isInside(worktree, path));
    if ((own.length === 0 && !goes) || !fs.stat(worktree)) continue;
    const client = open(worktree);
    try {
      const { head } = await client.call("overview", {}, activity.options);
      if (head !== null && !goes)
        await client.call("editorWrite", { ...input, paths: own }, activity.options);
      // The editor does not hold a save back for as long as a first checkpoint takes.
      else if (!isBefore || input.action === "delete")
        await client.call(
          "save",
          { type: "step", label: goes ? "Before deleting the worktree" : "Baseline" },
          activity.options,
        );
    } finally {
      await client.close();
    }
  }
}

/** The worktrees that were removed lately with files that are in no commit. */
export async function removalWarnings(place: Place, { git }: Engine, activity: Activity): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const registration of removedSince(place, Date.now() - NEWS_MS)) {
    const work = await removedWorkIn(place, git, registration, activity, { countsCommits: false });
    if (!work || work.uncommitted?.length === 0) continue;
    if (warnings.length === MAX_NAMED)
      return [
        ...warnings,
        warning("WORKTREE_REMOVED", "More were removed.", advise`${{ kind: "listStores" }} lists them.`),
      ];
    const { folder } = registration;
    const cause = `The worktree ${folder} was removed. ${describeRemovedWork(work)}`;
    warnings.push(
      warning(
        "WORKTREE_REMOVED",
        cause,
        advise`To bring it back, run ${{ kind: "recoverWorktree", folder }}.`,
      ),
    );
  }
  return warnings;
}

/** A worktree inside the folder is among the paths that a restore cannot bring back. Its own history can. */
export function withRemovedWorktrees(place: Place, outcome: Outcome): Outcome {
  const lost = outcome.skipped.flatMap(({ path, lost }) => (lost ? join(place.folder, path) : []));
  const more = (lost.length > 0 ? removedSince(place, 0) : [])
    .filter(({ folder }) => lost.some((path) => isInside(folder, path)))
    .map(({ folder }) => removedWorktreeWarning(folder, true))
    .filter(({ message }) => !outcome.warnings.some((each) => each.message === message));
  return { ...outcome, warnings: [...outcome.warnings, ...more.slice(0, MAX_NAMED)] };
}
