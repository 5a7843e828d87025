import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { MAX_COMMENT_CHARACTERS, MAX_COMMENTS } from "../../src/model/review";
import { Cli } from "../support/cli";
import { useClock } from "../support/clock";
import { useEngine } from "../support/engine";
import { assertNoTrace, damageObject, everyByteUnder } from "../support/store-bytes";
import { Agent, numbered } from "../turns/rig";

describe("comments on lines", () => {
  const open = useEngine();
  const clock = useClock();

  async function commented(content = numbered(20), line = 10) {
    const session = open({ "a.txt": content });
    await session.save();
    const { id } = await session.call("addComment", { path: "a.txt", line, text: "Why?" });
    const placeIn = async (text: string) => {
      session.write({ "a.txt": text });
      const [{ line: now, isOutdated }] = await session.call("comments");
      return isOutdated ? `near ${now}` : now;
    };
    return { session, id, placeIn };
  }

  it("are shared by engines, and can be edited and deleted", async () => {
    const { session, id } = await commented();
    const other = session.connect();
    await other.call("addComment", { path: "a.txt", line: 2, text: " Second\n" });
    await other.call("editComment", { id, text: "Why not?" });
    await session.restart();
    const listed = async () => (await session.call("comments")).map(({ line, text }) => `${line} ${text}`);
    assert.deepEqual(await listed(), ["2 Second", "10 Why not?"]);
    await other.call("deleteComment", { id });
    assert.deepEqual(await listed(), ["2 Second"]);
    await assert.rejects(session.call("editComment", { id, text: "Late" }), { code: "UNKNOWN_REF" });
    await assert.rejects(session.call("deleteComment", { id }), { code: "UNKNOWN_REF" });
  });

  it("follow their line as it moves, is indented, rewritten or removed", async () => {
    const { session, placeIn } = await commented();
    assert.equal(await placeIn(`new\nnew\n${numbered(20)}`), 12);
    assert.equal(await placeIn(numbered(20).replace("line 10\n", "new\nline 10\nnew\n")), 11);
    assert.equal(await placeIn(numbered(20).replaceAll("line", "  line").replaceAll("\n", "\r\n")), 10);
    assert.equal(await placeIn(`${numbered(20).replace("line 10\n", "")}line 10\n`), 20);
    assert.equal(await placeIn(`new\n${numbered(20).replace("line 10", "other")}`), "near 11");
    assert.equal(await placeIn("short"), "near 1");
    const unsaved = [{ path: "a.txt", text: `typed\n${numbered(20)}` }];
    assert.equal((await session.call("comments", { unsaved }))[0].line, 11);
    rmSync(session.path("a.txt"));
    assert.equal((await session.call("comments"))[0].isOutdated, true);
  });

  it("tell one of several equal lines from the others", async () => {
    const blocks = (...names: string[]) => names.map((name) => `if (${name}) {\n  return;\n}\n`).join("");
    const { placeIn } = await commented(blocks("a", "b", "c"), 5);
    assert.equal(await placeIn(blocks("x", "y", "a", "b", "c")), 11);
  });

  it("refuse what they cannot hold, and say why", async () => {
    const { session } = await commented("one\n\nthree\n", 1);
    session.write({ "image.png": "\0\0" });
    const add = (input: object) =>
      session.call("addComment", { path: "a.txt", line: 1, text: "x", ...input });
    await assert.rejects(add({ text: " \n" }), /is empty/);
    await assert.rejects(add({ text: "x".repeat(MAX_COMMENT_CHARACTERS + 1) }), /at most 2,000 characters/);
    await assert.rejects(add({ line: 9 }), { message: "a.txt has no line 9.", hint: "It has 3 lines." });
    await assert.rejects(add({ path: "none.txt" }), { code: "UNKNOWN_PATH" });
    await assert.rejects(add({ path: "image.png" }), /is not text/);
    for (let count = 1; count < MAX_COMMENTS; count++) await add({});
    await assert.rejects(add({}), /100 comments are waiting/);
    const bare = open({ "a.txt": "one\n" });
    assert.deepEqual(await bare.call("comments"), []);
    await assert.rejects(bare.call("addComment", { path: "a.txt", line: 1, text: "x" }), /has no history/);
  });

  it("outlast a prune and the journal's compaction, until they are two weeks old", async () => {
    const { session, id } = await commented();
    for (let count = 0; count < 300; count++) await session.call("editComment", { id, text: `Try ${count}` });
    await session.call("prune");
    await session.restart();
    assert.deepEqual(
      (await session.call("comments")).map(({ text }) => text),
      ["Try 299"],
    );
    assert.ok(session.client.openEngine!.store.history.replacedAt > 0);
    assert.deepEqual((await session.call("verify")).problems, []);
    clock.move(15);
    assert.deepEqual(await session.call("comments"), []);
    await session.call("prune");
    assert.equal(session.client.openEngine!.store.history.agents.comments, undefined);
  });

  it("can be left, listed and deleted on the command line", async () => {
    const session = open({ "a:b.txt": "one\ntwo\n" });
    await session.save();
    const cli = new Cli(session);
    const { id } = cli.json(["review", "comment", "a:b.txt:2", "Red \x1b[31m\nand more"]);
    assert.equal(
      cli.text(["review"]).split("\n\n")[0],
      `comment ${id}  a:b.txt:2  Waits for your next prompt to an agent\n  Red \\u001b[31m\n  and more`,
    );
    assert.deepEqual(cli.json(["review"]).comments, await session.call("comments"));
    assert.match(cli.run(["review", "comment", "a:b.txt:0", "x"]).stderr, /names no line of a file/);
    cli.text(["review", "uncomment", id]);
    assert.deepEqual(await session.call("comments"), []);
  });

  it("are in no bundle", async () => {
    const { session } = await commented();
    const file = join(session.root, "all.bundle");
    await session.call("exportBundle", { file, prompts: true });
    const other = open();
    await other.call("importBundle", { file });
    assert.ok(!everyByteUnder(await other.storePath()).includes("Why?"));
  });

  it("go with a forgotten file, even if no checkpoint has it, or they were delivered", async () => {
    const { session } = await commented();
    const agent = new Agent(session);
    await agent.turn("Start", async () => {});
    session.write({ "keys.txt": "first-secret\n" });
    await session.call("addComment", { path: "keys.txt", line: 1, text: "Delivered remark" });
    await agent.turn("Go on", async () => {});
    await session.call("addComment", { path: "a.txt", line: 1, text: "Stays" });
    await session.call("forget", { what: { kind: "path", path: "keys.txt" } });
    session.write({ "unsaved.txt": "second-secret\n" });
    await session.call("addComment", { path: "unsaved.txt", line: 1, text: "Waiting remark" });
    await session.call("forget", { what: { kind: "path", path: "unsaved.txt" } });

    assertNoTrace(await session.storePath(), ["first-secret", "second-secret", " remark"]);
    assert.deepEqual(
      (await session.call("comments")).map(({ text }) => text),
      ["Stays"],
    );
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("stop no prompt and no new comment when their list is damaged", async () => {
    const { session } = await commented();
    damageObject(await session.storePath(), session.client.openEngine!.store.history.agents.comments!);
    await session.restart();
    await new Agent(session).prompt("Go on");
    await session.call("addComment", { path: "a.txt", line: 1, text: "Again" });
    assert.deepEqual(
      (await session.call("comments")).map(({ text }) => text),
      ["Again"],
    );
    assert.match(session.notices.join(), /list of comments is damaged/);
  });
});
