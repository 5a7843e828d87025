import { partChanges, type Checkpoint, type GitPosition } from "../../model/checkpoint";
import { formatAge } from "../../model/wording";
import { notesOnOutsideFile } from "../../model/wording/outside";
import type { CommandDefinition } from "../command";
import type { Invocation } from "../invocation";
import { describeCheck } from "../text/check";
import { fields, section } from "../text/layout";
import { changeLines, skippedLines } from "../text/paths";
import { describeFiles, excerpt, headline, idPrefix, isTurnsWork, stateFields } from "../text/session";

/** How far back to look for the start of a turn. */
const MAX_IN_TURN = 200;

export const show: CommandDefinition<[ref: string]> = {
  name: "show",
  operands: "<REF>",
  summary: "describe a checkpoint, with what it changed and what it skipped",
  json: "checkpoint, with changes and skipped",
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
        Parent: parent && idPrefix(parent),
        Merged: checkpoint.merged && idPrefix(checkpoint.merged),
        Git: describeGit(git),
        Files: describeFiles(checkpoint),
        Check: checkpoint.checks.map(describeCheck),
        Damaged: checkpoint.damaged ? "its session state cannot be read" : null,
        ...stateFields(checkpoint),
        Message: agent.message ? excerpt(agent.message) : null,
        "Its turn": invocation.options.json ? null : await turnCommands(invocation, checkpoint),
      }),
      ...changeLines("Changes:", partChanges(checkpoint).own, agent.session),
      ...section("Its turn wrote outside the folder:", checkpoint.outside ?? [], (file) => [
        file.path,
        notesOnOutsideFile(file),
      ]),
      ...section("Unsaved text:", checkpoint.unsaved, (path) => [path]),
      ...skippedLines(checkpoint.skipped),
    ];
    return { json: checkpoint, text };
  },
};

/** A turn's changes are spread over its checkpoints, and the one that bears its prompt may hold none. */
async function turnCommands(invocation: Invocation, checkpoint: Checkpoint): Promise<string[]> {
  if (!isTurnsWork(checkpoint)) return [];
  const { id, shortId, thread, turn } = checkpoint;
  const earlier =
    turn?.role === "end" ? await invocation.call("list", { thread, before: id, limit: MAX_IN_TURN }) : [];
  const start = earlier.find((each) => each.turn?.id === turn?.id && !isTurnsWork(each));
  return [
    ...(start ? [invocation.spell("diff", start.shortId, shortId)] : []),
    invocation.spell("revert", "--turn", shortId),
  ];
}

function describeGit({ branch, head }: GitPosition): string | null {
  return head === null ? branch : `${branch ?? "detached"} at ${head.slice(0, 10)}`;
}
