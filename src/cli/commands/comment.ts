import { CheckpointError } from "../../model/errors";
import type { CommandDefinition } from "../command";
import { commentLines } from "../text/comments";

export const comment: CommandDefinition<[string, string]> = {
  name: "comment",
  operands: "<PATH:LINE> <TEXT>",
  summary: "leave a comment on a line, for the agent's next prompt",
  json: "comment",
  async run(invocation, [place, text]) {
    const [, path, line] = /^(.+):0*([1-9]\d{0,8})$/s.exec(place) ?? [];
    if (path === undefined)
      throw new CheckpointError(
        "INVALID_INPUT",
        `"${place}" names no line of a file.`,
        "Give a path and a line number from 1 up, as in src/cart.ts:12.",
      );
    const input = { path: await invocation.path(path), line: Number(line), text };
    const added = await invocation.call("addComment", input);
    return { json: added, text: commentLines(added) };
  },
};

export const uncomment: CommandDefinition<[string]> = {
  name: "uncomment",
  operands: "<ID>",
  summary: "delete a comment that still waits",
  json: "{id}",
  async run(invocation, [id]) {
    const deleted = await invocation.call("deleteComment", { id: id.trim().toLowerCase() });
    return { json: deleted, text: [`Deleted the comment ${deleted.id}.`] };
  },
};
