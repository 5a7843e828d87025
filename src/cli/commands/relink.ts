import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Option } from "commander";
import { plural } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { section } from "../text/layout";

export const relink: CommandDefinition<[oldPath?: string], { new?: boolean }> = {
  name: "relink",
  operands: "[OLD_PATH]",
  summary: "give a moved folder its history, or list the histories whose folders have gone",
  json: "{folder, store, checkpointCount, displacedTo}; with no argument, [{folder, store, isLikely}]",
  details: "No file changes, and the history that this folder had is kept.",
  options: [new Option("--new", "start an empty history")],
  async run(invocation, [oldPath], options) {
    if (oldPath === "") throw usageError("The old path is empty.", "Name the path that the folder had.");
    if (options.new && oldPath !== undefined) {
      throw usageError("--new takes no path.", "Leave out the path, or leave out --new to get its history.");
    }
    if (!options.new && oldPath === undefined) return listOrphans(invocation);

    const from = oldPath === undefined ? null : resolve(oldPath);
    const result = await invocation.call("relink", { from });
    const { folder, checkpointCount, displacedTo } = result;
    const text = [
      from === null
        ? `Started an empty history for ${folder}. To protect it: ${invocation.spell("save")}`
        : `${folder} now has the history of ${from}: ${plural(checkpointCount, "checkpoint")}.`,
      from !== null && existsSync(from) && `${from} still exists, and no longer has a history of its own.`,
      displacedTo !== null &&
        `The history that it had is kept. To go back to it: ${invocation.spell("relink", displacedTo)}`,
    ];
    return { json: result, text: text.filter((line) => line !== false) };
  },
};

async function listOrphans(invocation: Invocation): Promise<Report> {
  const orphans = await invocation.call("orphans", {});
  const [first] = orphans;
  if (!first) return { json: orphans, text: ["No history has lost its folder."] };
  const text = [
    ...section("Histories whose folders have gone:", orphans, ({ folder, isLikely, isWorktree }) =>
      isLikely ? [folder, "probably this folder's"] : isWorktree ? [folder, "a removed worktree"] : [folder],
    ),
    ...(orphans.some(({ isWorktree }) => isWorktree)
      ? [`To bring a worktree back: ${invocation.spell("worktrees", "recover", "FOLDER")}`]
      : []),
    `To give one to this folder: ${invocation.spell("relink", first.isLikely ? first.folder : "OLD_PATH")}`,
  ];
  return { json: orphans, text };
}
