import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { everythingStored } from "../faults/history-checks";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { summarize, useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { flip } from "../support/store-damage";
import { agentIn, lines } from "../travel/agents";
import { settle } from "../workspace/scanning";

async function everythingIn(session: Session) {
  return everythingStored({ fs: nodeFileSystem, storePath: await session.storePath() });
}

describe("forget", () => {
  const open = useEngine();
  const path = (name: string) => ({ what: { kind: "path" as const, path: name } });

  it("purges every version of a file, its copies and its unsaved text, and leaves the rest whole", async () => {
    const session = open({ "conf/.env": `${lines(50)}KEY=SECRET-1\n`, a: "a" });
    const first = await session.save("first");
    session.write({
      "conf/.env": `${lines(50)}KEY=SECRET-2\n`,
      copy: `${lines(50)}KEY=SECRET-2\n`,
      large: "x",
    });
    const texts = [
      { path: "a", text: "typing" },
      { path: "conf/.env", text: "KEY=SECRET-3" },
    ];
    await session.connect({ unsaved: () => Promise.resolve(texts) }).call("save", { label: "second" });
    session.write({ "conf/.env": `${"padding\n".repeat(200_000)}KEY=SECRET-4` });
    await session.call("delete", { ref: (await session.save()).id });
    session.remove("copy");
    session.write({ "conf/.env": "KEY=SECRET-5" });
    // Once a file is known by its stamp, a save takes its whole folder on trust.
    await settle();
    await session.save("third");
    assert.equal(new Set((await everythingIn(session)).match(/SECRET-1|SECRET-[345]/g)).size, 4);

    const plan = await session.call("forget", { ...path("conf/.env"), dryRun: true });
    assert.deepEqual([plan.paths, plan.checkpoints, plan.warnings.length], [["conf/.env", "copy"], 3, 2]);
    await session.call("forget", path("conf/.env"));
    assert.doesNotMatch(await everythingIn(session), /SECRET|line 7/);
    await session.restart();
    assert.deepEqual((await session.call("verify")).problems, []);
    const shown = await session.call("show", { ref: "second" });
    assert.deepEqual(
      [summarize(shown.skipped).sort(), shown.unsaved],
      [["withheld conf/.env", "withheld copy"], ["a"]],
    );
    await assert.rejects(
      session.call("read", { side: { kind: "checkpoint", ref: first.id }, path: "conf/.env" }),
      { code: "PATH_SKIPPED" },
    );

    assert.deepEqual(summarize((await session.call("save")).skipped), ["withheld conf/.env"]);
    await session.call("restore", { ref: first.id });
    assert.deepEqual([session.read("conf/.env"), session.exists("large")], ["KEY=SECRET-5", false]);
    assert.doesNotMatch(await everythingIn(session), /SECRET/);
    await session.call("include", { paths: ["conf/.env"] });
    assert.deepEqual((await session.call("save")).skipped, []);
    assert.deepEqual(
      [(await session.call("verify")).ok, (await session.call("overview")).warnings],
      [true, []],
    );
  });

  it("keeps a file that was stored as a delta on the secret, and lets an undo go on without it", async () => {
    const session = open({ a: "a" });
    await session.save("empty");
    session.write({ old: `${lines(50)}SECRET\n`, b: "b" });
    await session.save();
    session.write({ old: `${lines(50)}clean\n` });
    await session.save();
    await session.call("forget", path("b"));
    session.write({ secret: "SECRET too", c: "c" });
    await session.call("restore", { ref: "empty" });
    await session.call("forget", path("secret"));
    const { changes, skipped } = await session.call("undo");
    assert.deepEqual(
      [summarize(changes), summarize(skipped).sort()],
      [
        ["added c", "added old"],
        ["withheld b", "withheld secret"],
      ],
    );
    assert.equal(session.read("b"), "b");
    await assert.rejects(session.call("forget", path("nothing")), { code: "UNKNOWN_PATH" });
  });

  it("leaves whole a channel and a larger file that have the very same bytes, and says so", async () => {
    const piece = "x".repeat(PIECE_SIZE);
    const session = open({ "conf/notes.json": "[1]", "conf/start": piece, large: `${piece}end` });
    await session.call("setChannel", { name: "notes", value: [1] });
    await session.save();
    const { warnings } = await session.call("forget", path("conf"));
    assert.match(warnings.at(-1)!.message, /Not purged: 2 texts/);

    await agentIn(session, "claude").turn("Make it fast", { a: "1" });
    await session.call("setChannel", { name: "goal", value: "Make it fast" });
    await session.save();
    const what = { kind: "session" as const, session: "claude" };
    const plan = await session.call("forget", { what, dryRun: true });
    assert.match(plan.warnings[0]!.message, /Not purged: 1 text/);
    assert.deepEqual((await session.call("forget", { what })).warnings, plan.warnings);
    await session.restart();
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("purges what only a deleted checkpoint held, and what an earlier purge left of it", async () => {
    const session = open({ a: "a", b: "b", c: "c" });
    const saveTyping = async (...paths: string[]) => {
      const texts = paths.map((name) => ({ path: name, text: `SECRET-${name}` }));
      return (await session.connect({ unsaved: () => Promise.resolve(texts) }).call("save", {})).checkpoint
        .id;
    };
    const first = await saveTyping("a", "b");
    await session.save();
    await session.call("forget", path("a"));
    await session.call("delete", { ref: first });
    await session.call("forget", path("b"));
    assert.doesNotMatch(await everythingIn(session), /SECRET/);

    const typed = await saveTyping("never-saved");
    await session.save();
    await session.call("delete", { ref: typed });
    await session.call("forget", path("never-saved"));
    assert.doesNotMatch(await everythingIn(session), /SECRET/);
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("finds a file that no list of changes names, and goes on after being cut short", async () => {
    const session = open({ ".gitignore": "key\n", key: "SECRET" });
    await session.save();
    session.remove(".gitignore");
    const { id } = await session.save();
    session.write({ ".gitignore": "key\n" });
    await session.save();
    await session.call("delete", { ref: id });
    assert.equal((await session.call("forget", { ...path("key"), dryRun: true })).objects, 1);

    session.remove(".gitignore");
    await session.save();
    const failing = intercept(nodeFileSystem, ({ name, path: file }, proceed) => {
      if (name === "syncDirectory" && file === store) throw systemError("EIO", file);
      return proceed();
    });
    const store = await session.storePath();
    await assert.rejects(session.connect({ fs: failing.fs }).call("forget", path("key")), {
      code: "IO_ERROR",
    });
    assert.equal((await session.call("forget", path("key"))).applied, true);
    assert.doesNotMatch(await everythingIn(session), /SECRET/);
  });

  it("names a file that it may have been moved to, when damage keeps the two from being compared", async () => {
    const text = `${noise(300, "key").toString("hex").replace(/.{30}/g, "$&\n")}`;
    const session = open({ ".env": text });
    await session.save();
    const packs = join(await session.storePath(), "packs");
    const [pack] = fs.readdirSync(packs).map((name) => join(packs, name));
    const start = fs.statSync(pack).size;
    session.remove(".env");
    session.write({ "old.txt": `${text}${noise(100, "more").toString("hex")}\n` });
    await session.save();
    await session.client.close();
    const whole = fs.readFileSync(pack);
    const told = new Set<string>();
    for (let at = start; at < whole.length; at += 150) {
      flip(pack, at);
      await session.restart();
      const { warnings } = await session.call("forget", { ...path(".env"), dryRun: true });
      const about = warnings.find(({ message }) => message.includes("old.txt"));
      told.add(about?.message.slice(0, 10) ?? `nothing, with damage at ${at}`);
      fs.writeFileSync(pack, whole);
    }
    told.delete("It was als");
    assert.deepEqual([...told], ["Not purged"]);
  });

  it("names a side thread's folder, and a merge from there does not bring the secret back", async () => {
    const session = open({ key: "SECRET" });
    await session.save();
    const into = join(session.root, "side");
    await session.call("fork", { name: "side", into });
    fs.renameSync(join(into, "key"), join(into, "moved"));
    await session.connect({ folder: into }).call("save", {});
    const { warnings } = await session.call("forget", path("key"));
    assert.ok(warnings.some(({ message }) => message.includes(into)));
    await session.call("merge", { name: "side", stage: "preview" });
    assert.doesNotMatch(await everythingIn(session), /SECRET/);
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("purges a session's prompts and transcript, from another engine's catalog too", async () => {
    const session = open({ a: "0" });
    await session.save();
    const transcriptPath = join(session.root, "transcript");
    fs.writeFileSync(transcriptPath, "SECRET transcript");
    const claude = agentIn(session, "claude");
    await claude.prompt("My SECRET prompt");
    session.write({ a: "1" });
    await session.call("agentEvent", {
      agent: "claude",
      session: "claude-1",
      transcript: transcriptPath,
      what: { kind: "turn-end", message: "SECRET reply" },
    });
    await agentIn(session, "codex").turn("Another prompt", { a: "2" });
    const warm = session.connect();
    await warm.call("list", {});
    assert.equal(new Set((await everythingIn(session)).match(/SECRET \w+/g)).size, 3);

    await session.call("forget", { what: { kind: "session", session: "claude" } });
    warm.saveCaches();
    assert.doesNotMatch(await everythingIn(session), /SECRET/);
    assert.deepEqual(await warm.call("list", { search: "SECRET" }), []);
    assert.deepEqual(
      (await session.call("list")).map(({ label }) => label).filter((label) => !label?.startsWith("Before")),
      ["Another prompt", "Edited a", "Claude Code turn", null],
    );
    await claude.turn("Next", { a: "3" });
    assert.deepEqual([(await session.call("verify")).problems, session.notices], [[], []]);
  });
});
