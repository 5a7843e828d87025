import { createReadStream } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { Activity } from "../../model/activity";
import { contextSchema, type ContextInput } from "../../model/operations/context-schema";
import { isMissing, messageOf, systemCode } from "../../model/errors";
import { parseOrExplain } from "../../model/operations/parse-input";
import { decodeText } from "../../model/decode-text";
import { formatBytes } from "../../model/wording";
import { usageError } from "../failure";
import { parseJson } from "./json-text";

const MAX_BYTES = 10 * 1024 * 1024;
const EXAMPLE = 'Give a JSON object such as {"workflow": {"phase": "Testing"}}.';

/** Reads the partial session state that `--context` names: a file, or `-` for standard input. */
export async function readContext(source: string, signal: AbortSignal): Promise<ContextInput> {
  const what = source === "-" ? "The context on standard input" : `The context file "${source}"`;
  const bytes = await readBounded(source === "-" ? process.stdin : createReadStream(source), what, signal);
  return parseOrExplain(contextSchema, parseJson(decode(bytes, what), what, EXAMPLE), "context");
}

async function readBounded(stream: Readable, what: string, signal: AbortSignal): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, stream) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_BYTES) {
        throw usageError(
          `${what} is larger than ${formatBytes(MAX_BYTES)}.`,
          "Keep large data in the folder's files instead.",
        );
      }
      chunks.push(chunk);
    }
  } catch (error) {
    new Activity({ signal }).throwIfCancelled();
    if (!systemCode(error)) throw error;
    const problem = isMissing(error) ? "does not exist" : `cannot be read (${messageOf(error)})`;
    throw usageError(
      `${what} ${problem}.`,
      "Give --context the path of a JSON file, or - for standard input.",
    );
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer, what: string): string {
  const { text, encoding } = decodeText(bytes);
  if (encoding === "not-utf-8") throw usageError(`${what} is not valid UTF-8 text.`, "Save it as UTF-8.");
  return text;
}
