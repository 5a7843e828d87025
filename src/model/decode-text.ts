// Reads bytes as text. Merges and reverts work on the bytes themselves, so no reading here can corrupt a file.
import type { TextEncoding } from "./diff-results";

export interface DecodedText {
  /** Without its byte order mark. */
  text: string;
  encoding: TextEncoding;
}

/** The encoding that the byte order mark names, or else UTF-8. */
export function markedEncoding([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

export function decodeText(bytes: Uint8Array): DecodedText {
  const encoding = markedEncoding(bytes);
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  try {
    const text = decoder.decode(bytes);
    if (!text.startsWith("\ufeff")) return { text, encoding };
    return { text: text.slice(1), encoding: encoding === "utf-8" ? "utf-8-bom" : encoding };
  } catch {
    // Throwing is the decoder's only way to say that the bytes are not valid.
    return { text: new TextDecoder("latin1").decode(bytes), encoding: "not-utf-8" };
  }
}
