import { isUtf8 } from "node:buffer";
import type { Content } from "../../model/results";
import type { CommandDefinition } from "../command";
import type { Invocation } from "../invocation";

const RANGE_BYTES = 8 * 1024 * 1024;

export const cat: CommandDefinition<[ref: string, path: string]> = {
  name: "cat",
  operands: "<REF> <PATH>",
  summary: "print a file's stored bytes",
  details: "For a symbolic link, they are its target.",
  async run(invocation, [ref, given]) {
    const path = await invocation.path(given);
    const kept: Content[] = [];
    for await (const range of rangesOf(invocation, ref, path)) {
      if (invocation.options.json) kept.push(range);
      else await invocation.stdout.write(range.bytes);
      if (invocation.stdout.isClosed) break;
    }
    const bytes = Buffer.concat(kept.map((range) => range.bytes));
    const encoding = isUtf8(bytes) && !bytes.includes(0) ? "utf8" : "base64";
    return {
      json: { path, kind: kept[0]?.kind, size: bytes.length, encoding, content: bytes.toString(encoding) },
      text: [],
    };
  },
};

async function* rangesOf(invocation: Invocation, ref: string, path: string): AsyncGenerator<Content> {
  const read = (from: string, offset: number): Promise<Content> =>
    invocation.call("read", { side: { kind: "checkpoint", ref: from }, path, offset, length: RANGE_BYTES });

  const first = await read(ref, 0);
  if (first.size <= RANGE_BYTES) {
    yield first;
    return;
  }
  // Start again by id: `latest` could move between two ranges, and splice two versions together.
  const { id } = await invocation.call("show", { ref });
  for (let offset = 0, size = 1; offset < size; offset += RANGE_BYTES) {
    const range = await read(id, offset);
    size = range.size;
    yield range;
  }
}
