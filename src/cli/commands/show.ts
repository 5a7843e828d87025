import type { GitPosition } from "../../model/checkpoint";
import { formatAge } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { describeCheck } from "../text/check";
import { fields, section } from "../text/layout";
import { changeLines, skippedLines } from "../text/paths";
import { describeFiles, excerpt, headline, stateFields } from "../text/session";

export const show: CommandDefinition<[ref: string]> = {
  name: "show",
  operands: "<REF>",
  summary: "describe a checkpoint, with what it changed and what it skipped",
  async run(invocation, [ref]) {
    const checkpoint = await invocation.call("show", { ref });
    const { id, type, pinned, createdAt, thread, parent, git, agent, graph } = checkpoint;
    const text = [
      headline("Checkpoint", checkpoint),
      ...fields({
        Id: id,
        Type: pinned ? `${type}, pinned` : type,
        Created: `${createdAt} (${formatAge(createdAt)})`,
        Thread: thread,
        Graph: graph ? `step ${graph.id}${graph.isWaiting ? ", waiting" : ""}` : null,
        Parent: parent,
        Merged: checkpoint.merged,
        Git: describeGit(git),
        Files: describeFiles(checkpoint),
        Check: checkpoint.checks.map(describeCheck),
        Damaged: checkpoint.damaged ? "its session state cannot be read" : null,
        ...stateFields(checkpoint),
        Message: agent.message ? excerpt(agent.message) : null,
      }),
      ...changeLines("Changes:", checkpoint.changes),
      ...section("Unsaved text:", checkpoint.unsaved, (path) => [path]),
      ...skippedLines(checkpoint.skipped),
    ];
    return { json: checkpoint, text };
  },
};

function describeGit({ branch, head }: GitPosition): string | null {
  return head === null ? branch : `${branch ?? "detached"} at ${head.slice(0, 10)}`;
}
