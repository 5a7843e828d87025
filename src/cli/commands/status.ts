import { isIncludable } from "../../model/inclusion";
import { formatAge, plural, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { offerAfterStatus } from "../offers";
import { unprotectedLines } from "../text/coverage";
import { fields } from "../text/layout";
import { changeLines } from "../text/paths";
import { positionFields, warningLines } from "../text/session";

export const status: CommandDefinition<[]> = {
  name: "status",
  summary: "show what changed since the newest checkpoint, and what is not protected",
  async run(invocation) {
    const result = await invocation.call("status", {});
    const { latest, changes, undo, redo } = result;
    // Coverage scans again, so it is asked only when there is a remedy to print.
    const needsRemedies = !invocation.options.json && !result.skipped.every(isIncludable);
    const unprotected = needsRemedies ? (await invocation.call("coverage", {})).unprotected : result.skipped;
    const text = [
      ...warningLines(result.warnings),
      `Folder ${result.folder}`,
      ...fields({
        Store: result.store,
        Thread: result.thread,
        Latest: latest
          ? `${latest.shortId}  ${titleOf(latest)} (${formatAge(latest.createdAt)})`
          : "none yet",
        ...positionFields(result),
        Agent: result.agent.name,
        Undo: undo?.label ?? null,
        Redo: redo?.label ?? null,
      }),
      ...(changes.length > 0
        ? changeLines(`${plural(changes.length, "change")} not in a checkpoint:`, changes)
        : ["No changes."]),
      ...unprotectedLines(unprotected, invocation.spell),
      ...(await offerAfterStatus(invocation, result)),
    ];
    return { json: result, text };
  },
};
