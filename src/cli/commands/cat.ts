import type { CommandDefinition } from "../command";
import { printRanges, RANGE_BYTES } from "../stored-bytes";

export const cat: CommandDefinition<[ref: string, path: string]> = {
  name: "cat",
  operands: "<REF> <PATH>",
  summary: "print a file's stored bytes",
  json: "{path, kind, size, encoding: utf8 or base64, content}",
  details: "For a symbolic link, they are its target.",
  async run(invocation, [ref, given]) {
    const path = await invocation.path(given);
    const { first, json } = await printRanges(invocation, ref, (from, offset) =>
      invocation.call("read", {
        side: { kind: "checkpoint", ref: from },
        path,
        offset,
        length: RANGE_BYTES,
        followRenames: true,
      }),
    );
    return { json: { path, kind: first.kind, ...json }, text: [] };
  },
};
