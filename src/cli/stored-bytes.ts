import { isUtf8 } from "node:buffer";
import type { Content } from "../model/results";
import type { Invocation } from "./invocation";

export const RANGE_BYTES = 8 * 1024 * 1024;

interface BytesAsJson {
  size: number;
  encoding: "utf8" | "base64";
  content: string;
}

/** Prints stored bytes a range at a time. With `--json` it gathers them instead. */
export async function printRanges<Range extends Content>(
  invocation: Invocation,
  ref: string,
  read: (ref: string, offset: number) => Promise<Range>,
): Promise<{ first: Range; json: BytesAsJson }> {
  const kept: Uint8Array[] = [];
  const print = async ({ bytes }: Range): Promise<void> => {
    if (invocation.options.json) kept.push(bytes);
    else await invocation.stdout.write(bytes);
  };
  const first = await read(ref, 0);
  if (first.size <= RANGE_BYTES) await print(first);
  else {
    // Start again by id: `latest` could move between two ranges, and splice two versions together.
    const id = /^chk_[0-9a-f]+$/.test(ref) ? ref : (await invocation.call("show", { ref })).id;
    for (let offset = 0, size = 1; offset < size && !invocation.stdout.isClosed; offset += RANGE_BYTES) {
      const range = await read(id, offset);
      size = range.size;
      await print(range);
    }
  }
  const bytes = Buffer.concat(kept);
  const encoding = isUtf8(bytes) && !bytes.includes(0) ? "utf8" : "base64";
  return { first, json: { size: bytes.length, encoding, content: bytes.toString(encoding) } };
}
