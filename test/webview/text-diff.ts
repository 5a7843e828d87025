import assert from "node:assert/strict";
import { diffVersions } from "../../src/history/file-diff";

export function readable(content: string | Buffer, kind: "file" | "symlink" = "file") {
  const bytes = Buffer.from(content);
  return { kind, size: bytes.length, read: () => bytes };
}

export function textDiff(before: string, after: string) {
  const diff = diffVersions(readable(before), readable(after));
  assert.ok(diff.content === "text");
  return diff;
}
