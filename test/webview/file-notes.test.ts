import assert from "node:assert/strict";
import { diffVersions } from "../../src/history/file-diff";
import type { Change } from "../../src/model/checkpoint";
import { MAX_DIFF_BYTES } from "../../src/model/diff-results";
import { fileNotes } from "../../src/webview/file-notes";
import { readable, textDiff } from "./text-diff";

type Version = ReturnType<typeof readable> | undefined;

const stateOf = (version: Version, mode = 0o644) =>
  version && { kind: version.kind, size: version.size, mode, hash: version.read().toString("latin1") };

function notes(before: Version, after: Version, extra: Partial<Change> = {}) {
  const change: Change = {
    path: "a",
    kind: "modified",
    before: stateOf(before),
    after: stateOf(after),
    ...extra,
  };
  return fileNotes(change, diffVersions(before, after)).join(" ");
}

const file = readable;
const link = (target: string) => readable(target, "symlink");
const utf16 = (text: string) => file(Buffer.from(`\ufeff${text}`, "utf16le"));

describe("review page: notes on a file", () => {
  const cases: [Version, Version, string][] = [
    [file("a\n"), file("b\n"), ""],
    [undefined, file(""), "The new file is empty."],
    [file(""), undefined, "The deleted file was empty."],
    [undefined, file("\0\0"), "A binary file was added (2 B)."],
    [file("\0a"), file("\0b"), "A binary file changed (still 2 bytes)."],
    [
      file("\0".repeat(4096)),
      file("\0".repeat(4097)),
      "A binary file changed from 4,096 bytes to 4,097 bytes.",
    ],
    [
      file("a"),
      file("a".repeat(MAX_DIFF_BYTES + 1)),
      "The file changed from 1 B to 8 MB. It is too large to compare here: the limit is 8 MB or 200,000 lines.",
    ],
    [link("x"), link("y"), "The link's target changed from x to y."],
    [file("x\n"), link("y"), "Changed from a file to a symbolic link. The link points to y."],
    [file("a\n"), file("a\r\n"), "Line endings changed from LF to CRLF. The text is otherwise the same."],
    [file("a\r\n"), file("b\n"), "Line endings changed from CRLF to LF. Only other changes are marked."],
    [file("a\nb\n"), file("a\r\nb\n"), "Line endings changed from LF to mixed."],
    [file("a\n"), file("a"), "The newline at the end of the file was removed."],
    [utf16("a\n"), utf16("b\n"), "The file is in UTF-16 LE."],
    [
      utf16("é\n"),
      file("é\n"),
      "The encoding changed from UTF-16 LE to UTF-8. The text is otherwise the same.",
    ],
    [
      file("a"),
      file("\ufeffa"),
      "The encoding changed from UTF-8 to UTF-8 with BOM. The text is otherwise the same.",
    ],
  ];
  for (const [before, after, expected] of cases) {
    it(expected || "has none for an ordinary edit", () => assert.equal(notes(before, after), expected));
  }

  it("explains a rename and a change of permissions", () => {
    assert.equal(
      notes(file("a"), file("a"), { kind: "renamed", from: "old", after: stateOf(file("a"), 0o755) }),
      "Renamed from old. Permissions changed from 644 to 755 (now executable). The content is the same.",
    );
  });

  it("explains an empty folder", () => {
    const change: Change = { path: "a", kind: "added", after: { kind: "directory", mode: 0o755 } };
    assert.deepEqual(fileNotes(change, undefined), ["An empty folder was added."]);
  });

  it("says when the folder has moved on since the list was made", () => {
    assert.equal(
      notes(file("a"), file("a"), { after: stateOf(file("b")) }),
      "The file no longer differs. Refresh to update the list.",
    );
  });

  it("says when the diff is approximate", () => {
    const [note] = fileNotes({ path: "a", kind: "modified" }, { ...textDiff("a", "b"), approximate: true });
    assert.match(note ?? "", /some unchanged lines are marked too/);
  });
});
