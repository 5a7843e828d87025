import assert from "node:assert/strict";
import { MAX_DIFF_BYTES, MAX_DIFF_LINES } from "../../src/model/diff-results";
import { useEngine } from "../support/engine";

const latest = { kind: "checkpoint", ref: "latest" } as const;
const live = { from: latest, to: { kind: "folder" } } as const;
const own = { from: { kind: "parent", ref: "latest" }, to: latest } as const;

describe("diffFile and countLines", () => {
  const open = useEngine();

  async function edited(before: string | Buffer, after: string | Buffer) {
    const session = open({ a: before });
    await session.save();
    session.write({ a: after });
    const [counts] = await session.call("countLines", { ...live, files: [{ path: "a" }] });
    return { session, counts, diff: await session.call("diffFile", { ...live, path: "a" }) };
  }

  it("gives the same diff against the folder as against its checkpoint", async () => {
    const { session, diff, counts } = await edited("one\ntwo\n", "one\n2\n3");
    assert.ok(diff.content === "text");
    assert.deepEqual(diff.after?.lines, ["one\n", "2\n", "3"]);
    assert.deepEqual(diff.edits, [{ beforeStart: 1, beforeCount: 1, afterStart: 1, afterCount: 2 }]);
    assert.deepEqual(counts, { path: "a", added: 2, removed: 1 });
    await session.save();
    assert.deepEqual(await session.call("diffFile", { ...own, path: "a" }), diff);
  });

  it("counts renamed, deleted and added files, links and folders, in the order asked", async () => {
    const session = open({ old: "1\n2\n", gone: "1\n" });
    await session.save();
    session.remove("old", "gone");
    session.write({ new: "1\n2\n3\n", link: { link: "new" }, "empty/": { mode: 0o755 } });
    const files = [{ path: "new", from: "old" }, { path: "gone" }, { path: "link" }, { path: "empty" }];
    assert.deepEqual(await session.call("countLines", { ...live, files }), [
      { path: "new", added: 1, removed: 0 },
      { path: "gone", added: 0, removed: 1 },
      { path: "link", added: 1, removed: 0 },
      { path: "empty", added: 0, removed: 0 },
    ]);
    const renamed = await session.call("diffFile", { ...live, path: "new", oldPath: "old" });
    assert.equal(renamed.before?.size, 4);
  });

  it("counts a switch of line endings, but marks only the other edits", async () => {
    const { diff, counts } = await edited("a\nb\nc\n", "a\r\nB\r\nc\r\n");
    assert.ok(diff.content === "text");
    assert.deepEqual(diff.edits, [{ beforeStart: 1, beforeCount: 1, afterStart: 1, afterCount: 1 }]);
    assert.deepEqual(counts, { path: "a", added: 3, removed: 3 });
  });

  it("reads UTF-16 in both byte orders", async () => {
    const wide = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
    const { diff } = await edited(wide("é\n"), wide("é\n語\n").swap16());
    assert.ok(diff.content === "text");
    assert.deepEqual([diff.before?.lines, diff.after?.lines], [["é\n"], ["é\n", "語\n"]]);
  });

  it("tells apart bytes that are not UTF-8", async () => {
    const { counts } = await edited(Buffer.from([0xe8, 10]), Buffer.from([0xe9, 10]));
    assert.deepEqual(counts, { path: "a", added: 1, removed: 1 });
  });

  const opaque = [
    ["a binary file", "binary", "a\0"],
    ["a file of too many bytes", "too-large", "a".repeat(MAX_DIFF_BYTES + 1)],
    ["a file of too many lines", "too-large", "\n".repeat(MAX_DIFF_LINES + 1)],
  ] as const;
  for (const [what, content, text] of opaque) {
    it(`gives only the sizes of ${what}`, async () => {
      const { diff, counts } = await edited("a", text);
      assert.deepEqual(diff, {
        content,
        before: { kind: "file", size: 1 },
        after: { kind: "file", size: text.length },
      });
      assert.deepEqual(counts, { path: "a", added: null, removed: null });
    });
  }

  it("never shows a skipped or unknown path as an empty file", async () => {
    const session = open({ ".checkpointignore": "secret\n", secret: "1\n" });
    await session.save();
    await assert.rejects(session.call("diffFile", { ...live, path: "secret" }), { code: "PATH_SKIPPED" });
    await assert.rejects(session.call("countLines", { ...live, files: [{ path: "secret" }] }), {
      code: "PATH_SKIPPED",
    });
    await assert.rejects(session.call("diffFile", { ...live, path: "nowhere" }), { code: "UNKNOWN_PATH" });
  });
});
