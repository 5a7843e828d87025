import { createHash } from "node:crypto";
import { decodeText, type DecodedText } from "../model/decode-text";
import {
  countEdited,
  MAX_DIFF_BYTES,
  MAX_DIFF_LINES,
  switchesLineEndings,
  type FileDiff,
  type FileVersion,
  type LineCounts,
  type OpaqueDiff,
  type TextDiff,
  type TextFormat,
  type TextVersion,
} from "../model/diff-results";
import { diffLines, isBinary, splitLines } from "./line-diff";

export interface ReadableFile extends FileVersion {
  read(): Buffer;
}

type TextPair = Pick<TextDiff, "content" | "before" | "after">;

export function diffVersions(
  before: ReadableFile | undefined,
  after: ReadableFile | undefined,
  { ignoreWhitespace = false } = {},
): FileDiff {
  const pair = readPair(before, after);
  if (pair.content !== "text") return pair;
  const comparable = (version: TextVersion | null): string[] => {
    const lines = version?.lines ?? [];
    if (ignoreWhitespace) return lines.map((line) => line.replace(/\s+/g, ""));
    return switchesLineEndings(pair) ? lines.map((line) => line.replace(/\r\n$/, "\n")) : lines;
  };
  return { ...pair, ...diffLines(comparable(pair.before), comparable(pair.after)) };
}

/** As in a patch, a line whose ending changed counts as changed. */
export function countVersions(
  before: ReadableFile | undefined,
  after: ReadableFile | undefined,
): Omit<LineCounts, "path"> {
  const pair = readPair(before, after);
  if (pair.content !== "text") return { added: null, removed: null };
  return countEdited(diffLines(pair.before?.lines ?? [], pair.after?.lines ?? []).edits);
}

function readPair(before: ReadableFile | undefined, after: ReadableFile | undefined): TextPair | OpaqueDiff {
  const opaque = (content: OpaqueDiff["content"]): OpaqueDiff => ({
    content,
    before: before ? { kind: before.kind, size: before.size } : null,
    after: after ? { kind: after.kind, size: after.size } : null,
  });
  if (Math.max(before?.size ?? 0, after?.size ?? 0) > MAX_DIFF_BYTES) return opaque("too-large");
  const beforeText = before ? readText(before) : null;
  if (typeof beforeText === "string") return opaque(beforeText);
  const afterText = after ? readText(after) : null;
  if (typeof afterText === "string") return opaque(afterText);
  return { content: "text", before: beforeText, after: afterText };
}

function readText(file: ReadableFile): TextVersion | OpaqueDiff["content"] {
  const bytes = file.read();
  const decoded = decodeUnlessBinary(bytes);
  if (!decoded) return "binary";
  const { text, encoding } = decoded;
  const lines = splitLines(text);
  if (lines.length > MAX_DIFF_LINES) return "too-large";
  const unterminated = text !== "" && !text.endsWith("\n");
  return {
    kind: file.kind,
    size: file.size,
    lines,
    hash: createHash("sha256").update(bytes).digest("hex"),
    format: { encoding, lineEndings: lineEndingsOf(text), unterminated },
  };
}

export function decodeUnlessBinary(bytes: Buffer): DecodedText | undefined {
  const decoded = decodeText(bytes);
  const isText = decoded.encoding.startsWith("utf-16") ? !decoded.text.includes("\0") : !isBinary(bytes);
  return isText ? decoded : undefined;
}

export function lineEndingsOf(text: string): TextFormat["lineEndings"] {
  const hasBareFeed = /(?<!\r)\n/.test(text);
  if (text.includes("\r\n")) return hasBareFeed ? "mixed" : "CRLF";
  return hasBareFeed ? "LF" : null;
}
