import { CheckpointError } from "../../model/errors";
import { decodeUnlessBinary, lineEndingsOf } from "../file-diff";
import { splitLines } from "../line-diff";

export interface LineRange {
  start: number;
  count: number;
}

const BOM = "\xef\xbb\xbf";

/** `base`, with some of its lines replaced by some of `other`'s. Lines are counted as a diff shows them. */
export function spliceLines(base: Buffer, replaced: LineRange, other: Buffer, taken: LineRange): Buffer {
  if ([base, other].some((bytes) => decodeUnlessBinary(bytes)?.encoding.startsWith("utf-16") ?? true))
    throw new CheckpointError(
      "INVALID_INPUT",
      "Only 8-bit text can be changed a hunk at a time.",
      "Take the whole file instead.",
    );
  const [baseText = "", otherText = ""] = [base, other].map((bytes) => bytes.toString("latin1"));
  const [lines = [], otherLines = []] = [baseText, otherText].map((text) =>
    splitLines(text.startsWith(BOM) ? text.slice(BOM.length) : text),
  );
  if (replaced.start + replaced.count > lines.length || taken.start + taken.count > otherLines.length)
    throw new CheckpointError(
      "INVALID_INPUT",
      "That hunk is not in this file.",
      "Compare again, and choose it anew.",
    );

  const endings = [baseText, otherText].map(lineEndingsOf);
  const ending = endings[0] === "CRLF" ? "\r\n" : "\n";
  const wasConverted = endings.includes("LF") && endings.includes("CRLF");
  const incoming = otherLines
    .slice(taken.start, taken.start + taken.count)
    .map((line) => (wasConverted ? line.replace(/\r?\n$/, ending) : line));
  const result = [
    ...lines.slice(0, replaced.start),
    ...incoming,
    ...lines.slice(replaced.start + replaced.count),
  ];
  const text = result.map((line, index) =>
    line.endsWith("\n") || index === result.length - 1 ? line : line + ending,
  );
  return Buffer.from((baseText.startsWith(BOM) ? BOM : "") + text.join(""), "latin1");
}
