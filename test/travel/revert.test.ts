import assert from "node:assert/strict";
import * as fs from "node:fs";
import { summarize, useEngine } from "../support/engine";
import { agentIn, lines } from "./agents";
import { saveInEditor } from "../turns/rig";

describe("revert", () => {
  const open = useEngine();
  const checkpoint = (ref: string) => ({ what: { kind: "checkpoint" as const, ref } });
  const turn = (ref: string) => ({ what: { kind: "turn" as const, ref } });

  async function project(files) {
    const session = open(files);
    await session.save("start");
    return session;
  }

  it("takes the middle turn out of one file, keeps a hand edit, and can be undone", async () => {
    const session = await project({ a: lines(30) });
    const claude = agentIn(session, "claude");
    await claude.turn("One", { a: lines(30, { 2: "one" }) });
    const second = await claude.turn("Two", { a: lines(30, { 2: "one", 12: "two" }), "new/deep/b": "two" });
    await claude.turn("Three", { a: lines(30, { 2: "one", 12: "two", 22: "three" }) });
    session.write({ a: lines(30, { 2: "one", 12: "two", 22: "three", 29: "hand" }) });
    const before = session.snapshot();

    const preview = await session.call("revert", { ...turn(second.id), stage: "preview" });
    assert.deepEqual(session.snapshot(), before);
    const outcome = await session.call("revert", { ...turn(second.id), approved: preview.approval });
    assert.deepEqual(outcome.changes, preview.changes);
    assert.deepEqual(summarize(outcome.changes), ["modified a", "deleted new/deep/b"]);
    assert.equal(session.read("a"), lines(30, { 2: "one", 22: "three", 29: "hand" }));
    assert.equal(session.exists("new"), false);
    assert.ok(!outcome.checkpoint!.label!.includes("Two"), "a prompt is never copied into the journal");
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });

  it("keeps other actors' work, and flags what is inferred", async () => {
    const session = await project({ a: "0", b: "0", c: "0", d: "0", e: "0" });
    const [claude, codex] = [agentIn(session, "claude"), agentIn(session, "codex")];
    await codex.turn("Earlier", { b: "earlier" });
    await claude.prompt("One");
    session.write({ a: "claude, which reports no tools", e: "claude" });
    await codex.prompt("Two");
    await codex.edit({ b: "codex" });
    await saveInEditor(session, "d", "user");
    await codex.end();
    const end = await claude.end();

    for (const what of [turn(end.id), { what: { kind: "session" as const, session: "claude" } }]) {
      const { changes, warnings } = await session.call("revert", what);
      assert.deepEqual(
        ["a", "b", "c", "d", "e"].map((path) => session.read(path)),
        ["0", "codex", "0", "user", "0"],
      );
      assert.deepEqual(
        changes.map(({ path, actor }) => [path, actor?.kind === "agent" && actor.inferred]),
        [
          ["a", true],
          ["e", true],
        ],
      );
      assert.match(warnings.find(({ code }) => code === "INFERRED")!.message, /change of a, e\./);
      await session.call("undo");
    }
  });

  it("takes back a whole session across turns, and a turn that is still open", async () => {
    const session = await project({ a: lines(20) });
    const claude = agentIn(session, "claude");
    await claude.turn("One", { a: lines(20, { 2: "one" }), b: "one" });
    await agentIn(session, "codex").turn("Other", { a: lines(20, { 2: "one", 10: "codex" }) });
    await claude.prompt("Two");
    await claude.edit({ a: lines(20, { 2: "two", 10: "codex" }), b: "two" });
    const what = { what: { kind: "session" as const, session: "claude-1" } };
    const preview = await session.call("revert", { ...what, stage: "preview" });
    await session.call("revert", { ...what, approved: preview.approval });
    assert.deepEqual(session.snapshot(), { a: `file 644 ${lines(20, { 10: "codex" })}` });
  });

  it("writes nothing on a conflict, and then takes markers or a side for each file", async () => {
    const binary = (byte) => Buffer.from([0, byte]);
    const session = await project({
      text: lines(9, {}, "\r\n"),
      image: binary(1),
      gone: "old\n",
      clean: "old",
    });
    session.write({
      text: lines(9, { 5: "agent" }, "\r\n"),
      image: binary(2),
      gone: "agent\n",
      clean: "agent",
    });
    const what = checkpoint((await session.save("Agent")).id);
    session.write({ text: lines(9, { 5: "mine" }, "\r\n"), image: binary(3) });
    session.remove("gone");
    const before = session.snapshot();

    const refused = await session.call("revert", what);
    assert.deepEqual(
      refused.conflicts.map(({ path, canMark }) => [path, canMark]),
      [
        ["gone", undefined],
        ["image", undefined],
        ["text", true],
      ],
    );
    assert.deepEqual(
      (await session.call("revert", { ...what, markers: true })).conflicts.map(({ path }) => path),
      ["gone", "image"],
    );
    assert.deepEqual(
      [refused.applied, session.snapshot(), (await session.call("list")).length],
      [false, before, 2],
    );

    const { marked } = await session.call("revert", {
      ...what,
      markers: true,
      keep: ["image"],
      take: ["gone"],
    });
    assert.deepEqual(marked, ["text"]);
    const conflict = "<<<<<<< current\r\nmine\r\n=======\r\nline 5\r\n>>>>>>> without “Agent”";
    assert.equal(session.read("text"), lines(9, { 5: conflict }, "\r\n"));
    assert.deepEqual(
      [session.read("gone"), session.read("clean"), fs.readFileSync(session.path("image"))],
      ["old\n", "old", binary(3)],
    );
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });

  it("reverses deletions, modes, links, empty folders and a swap of a file for a folder", async () => {
    const session = await project({
      gone: { content: "x", mode: 0o600 },
      run: lines(3),
      link: { link: "gone" },
      swap: "file",
      "empty/": "",
      "was/x": "x",
      "was/": { mode: 0o700 },
    });
    const start = session.snapshot();
    session.remove("gone", "link", "swap", "was");
    session.write({
      run: { content: lines(3), mode: 0o755 },
      link: { link: "run" },
      "swap/inner": "y",
      "empty/filled": "z",
      "made/": "",
    });
    const { id } = await session.save();
    session.write({ run: lines(4) });
    await session.call("revert", checkpoint(id));
    assert.deepEqual(session.snapshot(), { ...start, run: `file 644 ${lines(4)}` });
  });

  it("follows a rename that came later, and one that it takes back", async () => {
    const session = await project({ a: lines(20), b: lines(20, { 1: "b" }).replaceAll("line", "row") });
    const b = session.read("b");
    session.write({ a: lines(20, { 3: "agent" }) });
    fs.renameSync(session.path("b"), session.path("c"));
    const { id } = await session.save();
    session.remove("a");
    session.write({ "src/z": lines(20, { 3: "agent", 15: "mine" }), c: `${b}more\n` });
    assert.deepEqual((await session.call("revert", { ...checkpoint(id), stage: "preview" })).conflicts, []);
    await session.call("revert", checkpoint(id));
    assert.deepEqual(Object.keys(session.snapshot()), ["b", "src", "src/z"]);
    assert.deepEqual([session.read("src/z"), session.read("b")], [lines(20, { 15: "mine" }), `${b}more\n`]);
  });

  it("keeps a missing final newline, and line endings that were converted since", async () => {
    const session = await project({ bare: lines(9).trimEnd(), converted: lines(9) });
    session.write({ bare: lines(9, { 2: "agent" }).trimEnd(), converted: lines(9, { 2: "agent" }) });
    const { id } = await session.save();
    session.write({
      bare: lines(9, { 2: "agent", 9: "mine" }).trimEnd(),
      converted: lines(9, { 2: "agent", 8: "mine" }, "\r\n"),
    });
    await session.call("revert", checkpoint(id));
    assert.deepEqual(
      [session.read("bare"), session.read("converted")],
      [lines(9, { 9: "mine" }).trimEnd(), lines(9, { 8: "mine" }, "\r\n")],
    );
  });

  it("leaves a path that is ignored now, and a folder that holds someone else's file", async () => {
    const session = await project({ a: "0" });
    session.write({ "out/x": "agent", "dir/agent": "1" });
    const { id } = await session.save();
    session.write({ ".gitignore": "out\n", "dir/mine": "2" });
    const { skipped } = await session.call("revert", checkpoint(id));
    assert.deepEqual(
      skipped.filter((each) => each.notRestored).map(({ path }) => path),
      ["out/x"],
    );
    assert.deepEqual([session.read("out/x"), fs.readdirSync(session.path("dir"))], ["agent", ["mine"]]);
  });

  it("gives unsaved text the same change", async () => {
    const session = await project({ a: lines(9) });
    session.write({ a: lines(9, { 2: "agent" }) });
    const { id } = await session.save();
    const typed = lines(9, { 2: "agent", 8: "typing" });
    const editor = session.connect({ unsaved: () => Promise.resolve([{ path: "a", text: typed }]) });
    const fromTerminal = await editor.call("revert", { ...checkpoint(id), stage: "preview" });
    assert.match(fromTerminal.warnings[0]!.message, /Unsaved text in a stays/);
    const { unsaved } = await editor.call("revert", { ...checkpoint(id), restoreUnsaved: true });
    assert.deepEqual(unsaved, [{ path: "a", expected: typed, text: lines(9, { 8: "typing" }) }]);
  });

  it("reverts chosen paths, and refuses what it cannot mean", async () => {
    const session = await project({ a: "0", b: "0" });
    session.write({ a: "1", b: "1" });
    await session.save("both");
    await session.save("same");
    await assert.rejects(session.call("revert", checkpoint("start")), { code: "NOTHING_TO_DO" });
    await assert.rejects(session.call("revert", checkpoint("same")), { code: "NOTHING_TO_DO" });
    await assert.rejects(session.call("revert", turn("both")), /not part of an agent's turn/);
    await assert.rejects(session.call("revert", { what: { kind: "session", session: "x" } }), {
      code: "UNKNOWN_REF",
    });
    await assert.rejects(session.call("revert", { ...checkpoint("both"), paths: ["c"] }), {
      code: "UNKNOWN_PATH",
    });
    await assert.rejects(session.call("revert", { ...checkpoint("both"), keep: ["a"], take: ["a"] }), {
      code: "INVALID_INPUT",
    });
    await session.call("revert", { ...checkpoint("both"), paths: ["a"] });
    assert.deepEqual([session.read("a"), session.read("b")], ["0", "1"]);
  });
});

describe("one hunk", () => {
  const open = useEngine();
  const sides = { from: { kind: "parent", ref: "edit" }, to: { kind: "checkpoint", ref: "edit" } } as const;

  async function edited(before: string, after: string) {
    const session = open({ a: before });
    await session.save("start");
    session.write({ a: after });
    await session.save("edit");
    const hunksOf = async (compared) => {
      const diff = await session.call("diffFile", { ...compared, path: "a" });
      assert.ok(diff.content === "text");
      return diff.edits.map((edit) => ({
        ...compared,
        path: "a",
        hunk: { ...edit, beforeHash: diff.before!.hash, afterHash: diff.after!.hash },
      }));
    };
    return { session, hunksOf };
  }

  it("is merged into a file that has moved on, in either direction", async () => {
    const { session, hunksOf } = await edited(lines(20), lines(20, { 5: "x\ny", 15: "z" }));
    const [first, second] = await hunksOf(sides);
    session.write({ a: `top\n${lines(20, { 5: "x\ny", 15: "z" })}` });
    await session.call("applyChange", { ...second, reverse: true });
    assert.equal(session.read("a"), `top\n${lines(20, { 5: "x\ny" })}`);
    await session.call("applyChange", second);
    assert.equal(session.read("a"), `top\n${lines(20, { 5: "x\ny", 15: "z" })}`);
    session.write({ a: lines(20, { 5: "x\nmine" }) });
    assert.equal((await session.call("applyChange", { ...first, reverse: true })).conflicts.length, 1);
    assert.equal(session.read("a"), lines(20, { 5: "x\nmine" }));
  });

  it("is refused when the folder's side is no longer what was compared", async () => {
    const { session, hunksOf } = await edited(lines(9), lines(9, { 5: "x" }));
    const [hunk] = await hunksOf({ from: { kind: "checkpoint", ref: "start" }, to: { kind: "folder" } });
    session.write({ a: `top\n${lines(9, { 5: "x" })}` });
    await assert.rejects(session.call("applyChange", { ...hunk, reverse: true }), { code: "PLAN_CHANGED" });
  });

  it("keeps a byte order mark and the file's own line endings", async () => {
    const { session, hunksOf } = await edited(
      `\ufeff${lines(9)}`,
      `\ufeff${lines(9, { 8: "z" }, "\r\n").slice(8)}`,
    );
    await session.call("applyChange", { ...(await hunksOf(sides))[0], reverse: true });
    assert.equal(session.read("a"), `\ufeff${lines(9, { 8: "z" }, "\r\n")}`);
  });
});
