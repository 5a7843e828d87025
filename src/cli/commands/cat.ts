import { isAbsolute } from "node:path";
import type { CommandDefinition } from "../command";
import { printRanges, RANGE_BYTES } from "../stored-bytes";

export const cat: CommandDefinition<[ref: string, path: string]> = {
  name: "cat",
  operands: "<REF> <PATH>",
  summary: "print a file's stored bytes",
  json: "{path, kind, size, encoding: utf8 or base64, content}",
  details:
    "For a symbolic link, they are its target. For a file outside the folder, they are what\nit held before an agent's edit tool wrote it, in REF's turn or the next that did.",
  async run(invocation, [ref, given]) {
    const path = await invocation.anyPath(given);
    // A copy of a file outside the folder always fits in one range.
    const { first, json } = await printRanges(invocation, ref, (from, offset) =>
      isAbsolute(path)
        ? invocation.call("outsideCopy", { ref: from, path })
        : invocation.call("read", {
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
