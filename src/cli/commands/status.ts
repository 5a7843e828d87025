import { formatAge, plural, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { fields } from "../text/layout";
import { changeLines, skippedLines } from "../text/paths";
import { positionFields, warningLines } from "../text/session";

export const status: CommandDefinition<[]> = {
  name: "status",
  summary: "show what changed since the newest checkpoint, and what is not protected",
  async run(invocation) {
    const result = await invocation.call("status", {});
    const { latest, changes, undo, redo } = result;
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
      ...skippedLines(result.skipped),
    ];
    return { json: result, text };
  },
};
