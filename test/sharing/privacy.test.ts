import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describeOutgoing } from "../../src/model/wording/sharing";
import { hashOf } from "../../src/store/encoding/hashing";
import { summarize, useEngine } from "../support/engine";
import { lines } from "../travel/agents";
import { Forgery } from "./forgery";
import { addRemote, assertWhole, directoryRemote, everythingAt, exported, WAYS } from "./machines";

const RULES = { ".gitignore": ".env\nprivate/\n", ".checkpointignore": "!.env\n!private/\n" };

describe("what leaves the machine", () => {
  const open = useEngine();

  async function withSecrets() {
    const session = open({ ...RULES, ".env": "KEY=SECRET-1", "private/deep/key": "SECRET-2", a: "PUBLIC" });
    const transcript = join(session.root, "transcript.jsonl");
    fs.writeFileSync(transcript, "SECRET-3");
    const send = (what) => session.call("agentEvent", { agent: "claude", session: "s", transcript, what });
    await send({ kind: "prompt", prompt: "SECRET-4" });
    session.write({ b: "b" });
    await send({ kind: "turn-end", message: "SECRET-5" });
    const texts = [
      { path: ".env", text: "SECRET-6" },
      { path: "a", text: "TYPED" },
    ];
    await session.connect({ unsaved: () => Promise.resolve(texts) }).call("save", { label: "last" });
    return session;
  }
  const secretsAt = (path: string) =>
    [...new Set(everythingAt(path).match(/SECRET-\d/g))].sort().join().replaceAll("SECRET-", "");

  it("is shown first, and nothing is pushed until that is agreed to", async () => {
    const laptop = await withSecrets();
    const { newest, bytes: _bytes, ...holds } = await laptop.call("previewExport");
    assert.equal(newest.label, "last");
    assert.deepEqual(holds, {
      ...{ prompts: false, ignored: false, checkpoints: 3, threads: ["main"], files: 4, unsaved: ["a"] },
      ...{ ignoredPaths: [".env", "private/deep/key"], promptCount: 2, transcriptCount: 1, graphSteps: 0 },
    });
    await laptop.call("addRemote", { name: "origin", url: directoryRemote(laptop), threads: ["main"] });
    assert.deepEqual((await laptop.call("previewPush")).holds, await laptop.call("previewExport"));
    for (const more of [{}, { prompts: true }, { ignored: true }, { threads: [] }]) {
      await laptop.call("changeRemote", { name: "origin", ...more });
      await assert.rejects(laptop.call("push"), { code: "CONFIRMATION_REQUIRED" });
      await laptop.call("changeRemote", { name: "origin", approved: true });
    }
    assert.equal(fs.existsSync(join(laptop.root, "remote")), false);
    assert.equal(
      (await laptop.call("changeRemote", { name: "origin", prompts: false, mirror: true })).approved,
      true,
    );
  });

  it("has the words only of sessions that are active at a checkpoint that leaves", async () => {
    const [laptop, desktop] = [open({ a: "0" }), open()];
    for (const [at, session] of ["old", "other", "fresh"].entries()) {
      const send = (what) => laptop.call("agentEvent", { agent: "claude", session, what });
      await send({ kind: "prompt", prompt: `SECRET-${2 * at + 1}` });
      await send({ kind: "turn-end", message: `SECRET-${2 * at + 2}` });
    }
    const one = { ref: "latest", prompts: true };
    const file = await exported(laptop, one, "one");
    assert.equal(secretsAt(file), "5,6");
    assert.equal((await laptop.call("previewExport", one)).promptCount, 2);

    await desktop.call("importBundle", { file });
    const { id } = await laptop.call("show", { ref: "latest" });
    const whole = await exported(laptop, { prompts: true }, "whole");
    assert.equal(secretsAt(whole), "1,2,3,4,5,6");
    assert.equal((await desktop.call("importBundle", { file: whole })).completed, 1);
    assert.equal((await desktop.call("show", { ref: id })).agent.prompt, "SECRET-5");
    await assertWhole(desktop);
  });

  it("has a transcript only with both prompts and ignored files, as its preview says", async () => {
    const laptop = await withSecrets();
    const headingOf = (holds) =>
      Object.entries(describeOutgoing(holds)).flatMap(([heading, facts]) =>
        facts.some((fact) => fact.startsWith("1 transcript")) ? heading : [],
      );
    for (const prompts of [false, true])
      for (const ignored of [false, true]) {
        const file = join(laptop.root, `${prompts}-${ignored}`);
        const { holds } = await laptop.call("exportBundle", { file, prompts, ignored });
        assert.deepEqual(
          [secretsAt(file).includes("3"), headingOf(holds)],
          prompts && ignored ? [true, ["Also included"]] : [false, ["Left behind"]],
        );
      }

    // In the first release, --ignored agreed to less than all that an agent may have read.
    const settings = { name: "origin", prompts: true, ignored: true };
    await laptop.call("addRemote", { ...settings, url: directoryRemote(laptop) });
    await laptop.call("changeRemote", { name: "origin", approved: true });
    const remotes = join(await laptop.storePath(), "remotes.json");
    fs.writeFileSync(
      remotes,
      fs.readFileSync(remotes, "utf8").replace('"ignored"', '"onlyIncluded":true,$&'),
    );
    assert.deepEqual(headingOf((await laptop.call("previewPush")).holds), ["Left behind"]);
    await laptop.call("push");
    assert.equal(secretsAt(join(laptop.root, "remote")), "1,2,4,5,6");
  });

  for (const [way, carry] of Object.entries(WAYS)) {
    it(`in ${way}: holds prompts and ignored files only when asked, and they can follow later`, async () => {
      const [laptop, desktop] = [await withSecrets(), open({ ...RULES, ".env": "MINE" })];
      const { path, arrived } = await carry(laptop, desktop);
      assert.equal(secretsAt(path), "");
      assert.match(everythingAt(path), /PUBLIC/);
      assert.match(everythingAt(path), /TYPED/);
      assert.deepEqual(arrived.withheldPaths, [".env", "private/deep/key"]);
      const shown = await desktop.call("show", { ref: "last" });
      assert.deepEqual(
        [shown.agent.prompt, summarize(shown.skipped)],
        [null, ["withheld .env", "withheld private/deep/key"]],
      );
      await desktop.call("restore", { ref: "last" });
      assert.deepEqual([desktop.read("a"), desktop.read(".env")], ["PUBLIC", "MINE"]);
      await desktop.call("prune");
      await assertWhole(desktop);

      await carry(laptop, desktop, { prompts: true });
      assert.equal(secretsAt(path), "4,5");
      assert.equal((await desktop.call("show", { ref: "last" })).agent.prompt, "SECRET-4");
      const filledIn = (await carry(laptop, desktop, { prompts: true, ignored: true })).arrived;
      assert.deepEqual([secretsAt(path), filledIn.added, filledIn.completed], ["1,2,3,4,5,6", [], 3]);
      await desktop.call("restore", { ref: "last" });
      assert.deepEqual(desktop.snapshot(), laptop.snapshot());
      await assertWhole(desktop);
    });

    it(`in ${way}: has no delta on, and no block with, a version that stays behind`, async () => {
      const laptop = open({ a: `${lines(200)}SECRET-1`, neighbour: "SECRET-2" });
      const first = await laptop.save();
      laptop.remove("neighbour");
      laptop.write({ a: lines(200) });
      await laptop.save();
      await laptop.call("delete", { ref: first.id });
      const desktop = open();
      assert.equal(secretsAt((await carry(laptop, desktop)).path), "");
      await desktop.call("restore", { ref: "latest" });
      assert.deepEqual(desktop.snapshot(), laptop.snapshot());
    });

    it(`in ${way}: neither sends nor takes back what was forgotten`, async () => {
      const [laptop, desktop, third] = [open({ key: "SECRET-1", a: "a" }), open(), open()];
      await laptop.save();
      await carry(laptop, desktop);
      await desktop.call("forget", { what: { kind: "path", path: "key" } });
      laptop.write({ b: "b" });
      await laptop.save();
      await carry(laptop, desktop);
      assert.equal(secretsAt(await desktop.storePath()), "");
      const { path } = await WAYS["a bundle"](desktop, third, { ignored: true });
      assert.equal(secretsAt(path), "");
      await assertWhole(third);
    });
  }

  it("goes by the rules of then and of now, and never withholds what git tracks", async () => {
    const laptop = open({
      ".gitignore": "*.key\n",
      ".checkpointignore": "!then.key\n",
      "then.key": "1",
      "tracked.key": "2",
    });
    laptop.write({ "sub/now.txt": "3", "included.key": "4" });
    for (const words of ["init -q", "add -f tracked.key"])
      execFileSync("git", words.split(" "), { cwd: laptop.folder, env: laptop.env });
    await laptop.call("include", { paths: ["included.key"] });
    await laptop.save();
    laptop.write({ ".gitignore": "", ".git/info/exclude": "sub/\n" });
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [
      "included.key",
      "sub/now.txt",
      "then.key",
    ]);
  });

  it("is not deleted by work that comes back from a machine that never had it", async () => {
    const laptop = open({ ...RULES, ".env": "1", "private/key": "2", gone: "3" });
    const desktop = open();
    await laptop.save();
    await WAYS["a bundle"](laptop, desktop);
    await desktop.call("restore", { ref: "latest" });
    desktop.remove("gone", "private");
    await desktop.save();
    await WAYS["a bundle"](desktop, laptop);
    for (const [name, input] of [
      ["merge", { name: "main@import" }],
      ["restore", { ref: "main@import" }],
      ["fork", { name: "idea", from: "main@import" }],
      ["switchThread", { name: "main@import" }],
    ] as const) {
      const { changes, skipped } = await laptop.call(name, input);
      assert.deepEqual(summarize(changes), ["deleted gone"], name);
      assert.deepEqual(summarize(skipped), ["withheld .env", "withheld private/key"], name);
      await laptop.call("undo");
    }
  });

  it("goes on protecting a file whose bytes a sender left out", async () => {
    const [laptop, desktop] = [open({ ...RULES, ".env": "SAME" }), open({ ...RULES, ".env": "SAME" })];
    await laptop.save();
    await WAYS["a bundle"](laptop, desktop);
    await desktop.save("mine");
    desktop.remove(".env");
    await desktop.call("restore", { ref: "mine" });
    assert.equal(desktop.read(".env"), "SAME");
  });

  it("is not tricked into sending a private file by a checkpoint that names its hash", async () => {
    const laptop = open({ ...RULES, ".env": "SECRET-1" });
    await laptop.save();
    const url = directoryRemote(laptop);
    await addRemote(laptop, url);
    const bait = { innocent: { kind: "file", mode: 0o644, size: 8, hash: hashOf("SECRET-1") } };
    const [undeclared, declared] = [new Forgery(), new Forgery()];
    undeclared.checkpoint("bait", bait);
    await undeclared.writeRemote(url);
    const { added, damaged } = await laptop.call("pull");
    assert.deepEqual([added, damaged.map(({ lost }) => lost)], [[], ["the file innocent"]]);
    declared.checkpoint("bait", bait, { withheld: declared.json([bait.innocent.hash]) });
    await declared.writeRemote(url);
    assert.equal((await laptop.call("pull")).added.length, 1);
    assert.equal(secretsAt(await exported(laptop)), "");

    const claimed = new Forgery();
    claimed.put("anything", bait.innocent.hash);
    claimed.checkpoint("claim", bait);
    await claimed.writeRemote(url);
    await assert.rejects(laptop.call("pull"), /does not match its hash/);
  });

  it("holds no value so deep that the receiver would refuse it", async () => {
    const nested = (depth: number) => JSON.parse("[".repeat(depth) + "1" + "]".repeat(depth));
    const [laptop, desktop] = [open(), open()];
    await assert.rejects(laptop.call("setChannel", { name: "c", value: nested(257) }), /256 levels/);
    await laptop.call("setChannel", { name: "c", value: nested(256) });
    await laptop.save();
    assert.equal((await WAYS["a bundle"](laptop, desktop)).arrived.added.length, 1);
  });

  it("takes a graph's steps as plain checkpoints of their files, without the graph's state", async () => {
    const [laptop, desktop] = [open({ a: "a" }), open()];
    const value = { type: "json", bytes: Buffer.from('"SECRET-1"') };
    for (const [id, files] of [
      ["1", true],
      ["2", false],
      ["3", true],
    ] as const) {
      const step = {
        thread: "run",
        namespace: "",
        id,
        parent: null,
        needsParent: false,
        label: `step ${id}`,
        files,
      };
      await laptop.call("putGraphStep", {
        ...step,
        body: value,
        metadata: value,
        values: [["messages", value]],
        nodes: [],
      });
    }
    assert.equal((await laptop.call("previewExport")).graphSteps, 2);
    assert.equal(secretsAt((await WAYS["a bundle"](laptop, desktop, { prompts: true })).path), "");
    const listed = await desktop.call("list", { thread: "graph/run" });
    assert.deepEqual(
      listed.map(({ label, graph }) => [label, graph]),
      [
        ["step 3", undefined],
        ["step 1", undefined],
      ],
    );
  });
});
