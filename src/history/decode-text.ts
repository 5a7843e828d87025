import type { TextEncoding } from "../model/diff-results";
import { isBinary } from "./line-diff";

export interface DecodedText {
  /** Without a byte order mark. */
  text: string;
  encoding: TextEncoding;
}

/** Undefined when the bytes are not text. UTF-16 is known by its byte order mark. */
export function decodeText(bytes: Buffer): DecodedText | undefined {
  const start = bytes.toString("hex", 0, 3);
  const wide = start.startsWith("fffe") ? "utf-16le" : start.startsWith("feff") ? "utf-16be" : undefined;
  if (wide) {
    const text = decodeStrictly(bytes, wide);
    if (text !== undefined && !text.includes("\0")) return { text, encoding: wide };
  }
  if (isBinary(bytes)) return undefined;
  const text = decodeStrictly(bytes, "utf-8");
  if (text === undefined) return { text: bytes.toString("latin1"), encoding: "not-utf-8" };
  return { text, encoding: start === "efbbbf" ? "utf-8-bom" : "utf-8" };
}

function decodeStrictly(bytes: Buffer, encoding: string): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined; // A fatal decoder has no other way to say that the bytes are in another encoding.
  }
}
