import { titleOfAgent } from "../../model/agents";
import { explain } from "../../model/errors";
import type { BisectResult } from "../../model/travel";
import { clip, nameSome, plural, promptOf, titleOf } from "../../model/wording";
import { askForBisect } from "../bisect/bisect-questions";
import type { BisectRunner } from "../bisect/bisect-runner";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { offer } from "../ui/run-command";
import { requireTrust } from "../ui/trust";
import type { Commands } from "./register";

export function bisectCommands(folders: Folders, runner: BisectRunner, notifier: Notifier): Commands {
  async function announce(
    folder: TrackedFolder,
    { firstBad, lastGood, isGits, untested, runs, warnings }: BisectResult,
  ): Promise<void> {
    const { changes, turn } = await folder.call("show", { ref: firstBad.id });
    // A turn's checkpoint can hold only others' work, such as what came before its prompt.
    const isTurn = turn && changes.some(({ actor }) => actor?.kind === "agent" && actor.turn === turn.id);
    const title = clip((isTurn && promptOf(firstBad)) || titleOf(firstBad), 80);
    const message = [
      `The first bad checkpoint is ${firstBad.shortId}, ${isTurn ? `in ${titleOfAgent(turn.agent)}'s turn ` : ""}"${title}".`,
      isGits && `Git made its changes${firstBad.isRebase ? ", in a rebase" : ""}.`,
      untested.length > 0 &&
        `It could also be one that was skipped: ${nameSome(untested.map(({ shortId }) => shortId))}.`,
      `That took ${plural(runs, "run")}.`,
      !warnings.some(({ code }) => code === "NOT_RESTORED") && "The folder is back as it was.",
    ];
    const given = { folder: folder.key, ref: firstBad.id };
    for (const warning of warnings) notifier.warn(explain(warning), {}, folder.key);
    notifier.warn(message.filter(Boolean).join(" "), {
      Review: firstBad.switched
        ? offer("compareRange", { ...given, ref: lastGood.id, until: firstBad.id })
        : offer("compareWithPrevious", given),
      ...(isTurn
        ? { "Undo This Turn": offer("undoTurn", given) }
        : !isGits && { Revert: offer("revert", given) }),
    });
  }

  return {
    async bisect(given) {
      requireTrust("a bisect runs a command in the folder");
      runner.requireIdle();
      const request = await askForBisect(folders, given);
      const result = await runner.run(request);
      await announce(request.folder, result);
      return result;
    },
    cancelBisect: () => runner.cancel(),
  };
}
