import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hashOf } from "../../src/store/encoding/hashing";
import { Session, summarize, useEngine } from "../support/engine";
import { noise, propertyOptions } from "../support/seeded";
import { agentIn } from "../travel/agents";
import { Forgery } from "./forgery";
import { assertWhole, everythingAt, exported, WAYS } from "./machines";

/** Those of the hashes that are there, in hex or as bytes. */
function hashesAt(path: string, hashes: string[]) {
  const all = everythingAt(path);
  return hashes.filter(
    (hash) => all.includes(hash) || all.includes(Buffer.from(hash, "hex").toString("latin1")),
  );
}

/** The trees and states of a store's own checkpoints. */
async function rootsOf(session: Session) {
  const journal = fs.readFileSync(join(await session.storePath(), "journal"), "utf8");
  return [...journal.matchAll(/"(?:tree|state)":"(\w{64})"/g)].map(([, hash]) => hash);
}

async function changesByLabel(session: Session) {
  const changes: Record<string, string[]> = {};
  for (const { id, label } of await session.call("list", { all: true, types: ["user"] }))
    changes[label] = summarize((await session.call("show", { ref: id })).changes);
  return changes;
}

describe("what is withheld", () => {
  const open = useEngine();

  it("is an untracked file that is named like a secret or that .checkpointignore lists, and the preview names it", async () => {
    const laptop = open({
      ".env": "SECRET",
      ".env.example": "EXAMPLE",
      "tls/test.key": "TRACKED",
      "tls/live.key": "SECRET",
    });
    laptop.write({ "data/people.csv": "SECRET people", "data/schema.sql": "SCHEMA" });
    await laptop.save();
    laptop.remove(".env");
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [
      ".env",
      "tls/live.key",
      "tls/test.key",
    ]);
    for (const words of ["init -q", "add tls/test.key"])
      execFileSync("git", words.split(" "), { cwd: laptop.folder, env: laptop.env });
    laptop.write({ ".checkpointignore": "data/\n!data/schema.sql\n" });
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [
      ".env",
      "data/people.csv",
      "tls/live.key",
    ]);
    const sent = everythingAt(await exported(laptop));
    assert.deepEqual([...new Set(sent.match(/SECRET|EXAMPLE|TRACKED|SCHEMA/g))].sort(), [
      "EXAMPLE",
      "SCHEMA",
      "TRACKED",
    ]);
  });

  it("follows in the next bundle once git tracks it", async () => {
    const [laptop, desktop] = [open({ "test.key": "FIXTURE", a: "a" }), open()];
    execFileSync("git", ["init", "-q"], { cwd: laptop.folder, env: laptop.env });
    await laptop.save("one");
    await WAYS["a bundle"](laptop, desktop);
    execFileSync("git", ["add", "test.key"], { cwd: laptop.folder, env: laptop.env });
    assert.equal((await WAYS["a bundle"](laptop, desktop)).arrived.completed, 1);
    await desktop.call("restore", { ref: "one" });
    assert.equal(desktop.read("test.key"), "FIXTURE");
  });

  it("is a file in a folder that ignored itself, after that folder is gone", async () => {
    const laptop = open({
      "mine/.gitignore": "*",
      "mine/diary": "1",
      "src/.gitignore": ".gitignore",
      "src/a": "a",
    });
    await laptop.call("include", { paths: ["mine/diary"] });
    await laptop.save();
    fs.rmSync(laptop.path("mine"), { recursive: true });
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, ["mine/diary"]);
  });

  it("leaves the same trees and states, whatever the secrets are", async () => {
    const sentWith = async (secret: string) => {
      const laptop = open({ "api/.env": secret, a: "a" });
      await agentIn(laptop, "claude").turn(secret, { b: "b" });
      const sent = everythingAt(await exported(laptop));
      return [...new Set(sent.match(/"(tree|state)":"\w{64}"/g))].sort();
    };
    const roots = await sentWith("DB_PASSWORD=123456");
    assert.ok(roots.length >= 3);
    assert.deepEqual(await sentWith("another, and longer"), roots);
  });

  for (const [way, carry] of Object.entries(WAYS)) {
    it(`in ${way}: leaves no hash of a secret, a prompt, a transcript or a forgotten file, and none made from one`, async () => {
      const laptop = open({ "api/.env": "DB_PASSWORD=123456", note: "forgotten", a: "a" });
      const transcript = join(laptop.root, "transcript.jsonl");
      fs.writeFileSync(transcript, "transcript");
      const send = (what) => laptop.call("agentEvent", { agent: "claude", session: "s", transcript, what });
      await send({ kind: "prompt", prompt: "prompt" });
      laptop.write({ b: "b" });
      await send({ kind: "turn-end", message: "message" });
      const roots = await rootsOf(laptop);
      const hashes = ["DB_PASSWORD=123456", '"prompt"', '"message"', "transcript"].map((text) =>
        hashOf(text),
      );
      const everything = { prompts: true, ignored: true };
      assert.deepEqual(hashesAt(await exported(laptop, everything), [...hashes, ...roots]), [
        ...hashes,
        ...roots,
      ]);

      laptop.remove("note");
      await laptop.call("forget", { what: { kind: "path", path: "note" } });
      const { path } = await carry(laptop, open());
      assert.deepEqual(hashesAt(path, [...hashes, ...roots, hashOf("forgotten"), hashOf("a")]), [
        hashOf("a"),
      ]);
      assert.deepEqual(hashesAt(await exported(laptop, everything), [hashOf("forgotten")]), []);
    });

    it(`in ${way}: follows later with its changes, which last through a prune and a rebuilt catalog`, async () => {
      const [laptop, desktop] = [open({ "api/.env": "1", a: "a" }), open()];
      await laptop.save("added");
      laptop.write({ "api/.env": "2" });
      await agentIn(laptop, "claude").prompt("Find me");
      laptop.write({ "api/.env": "3" });
      await laptop.save("modified");
      laptop.remove("api/.env");
      await laptop.save("deleted");
      await carry(laptop, desktop);
      assert.deepEqual(await changesByLabel(desktop), {
        added: ["added a", "added api"],
        modified: [],
        deleted: [],
      });

      await carry(laptop, desktop, { ignored: true, prompts: false });
      await carry(laptop, desktop, { ignored: false, prompts: true });
      assert.equal((await carry(laptop, desktop, { ignored: true, prompts: true })).arrived.completed, 0);
      assert.equal((await carry(laptop, desktop, { ignored: false, prompts: false })).arrived.completed, 0);
      await desktop.call("prune");
      const store = await desktop.storePath();
      await desktop.client.close();
      for (const name of ["checkpoints.db", "ledger"]) fs.rmSync(join(store, name), { force: true });
      await desktop.restart();
      assert.deepEqual(await changesByLabel(desktop), await changesByLabel(laptop));
      for (const filter of [{ path: "api/.env" }, { search: "Find me" }]) {
        const idsIn = async (session: Session) => (await session.call("list", filter)).map(({ id }) => id);
        assert.deepEqual(await idsIn(desktop), await idsIn(laptop));
      }
      await desktop.call("restore", { ref: "modified" });
      assert.equal(desktop.read("api/.env"), "3");
      await assertWhole(desktop);
    });
  }

  it("stays when it follows in the middle of a prune", async () => {
    const [laptop, desktop] = [open({ ".env": "1" }), open({ waste: noise(200_000, "waste") })];
    await laptop.save("old");
    laptop.write({ ".env": "2" });
    await laptop.save("new");
    await desktop.save("waste");
    desktop.remove("waste");
    await desktop.save();
    await WAYS["a bundle"](laptop, desktop);
    await desktop.call("delete", { ref: "waste" });
    const file = await exported(laptop, { ignored: true });
    const { store } = desktop.client.openEngine;
    const transact = store.transact.bind(store);
    store.transact = async (activity, work, options) => {
      if (options?.retiring) await desktop.connect().call("importBundle", { file });
      return transact(activity, work, options);
    };
    assert.ok((await desktop.call("prune")).freedBytes > 100_000);
    await desktop.restart();
    await assertWhole(desktop);
    await desktop.call("restore", { ref: "old" });
    assert.equal(desktop.read(".env"), "1");
  });

  it("does not make a checkpoint that comes back a new one, or a poorer one", async () => {
    const [laptop, desktop] = [open({ ".env": "1", a: "a" }), open()];
    await agentIn(laptop, "claude").turn("Prompt", { b: "b" });
    const before = await laptop.call("list");
    await WAYS["a bundle"](laptop, desktop);
    const { arrived } = await WAYS["a bundle"](desktop, laptop, { ignored: true, prompts: true });
    assert.deepEqual([arrived.added, arrived.known, arrived.completed], [[], before.length, 0]);
    assert.deepEqual(await laptop.call("list"), before);
  });

  it("is all that a second copy can change", async () => {
    const [desktop, first, second] = [open(), new Forgery(), new Forgery()];
    first.checkpoint("one", { ".env": { kind: "skipped", reason: "withheld" }, a: first.file("a") });
    const entries = { ".env": second.file("filled"), a: second.file("replaced"), b: second.file("new") };
    second.checkpoint("one", entries, { extras: { prompts: false, ignored: true } });
    for (const each of [first, second])
      await desktop.call("importBundle", { file: await each.writeBundle(join(desktop.root, "bundle")) });
    await desktop.call("restore", { ref: "one" });
    assert.deepEqual(
      fs.readdirSync(desktop.folder).map((name) => desktop.read(name)),
      ["filled", "a"],
    );
  });

  it("can be in a folder whose listing is larger than a piece", async () => {
    const laptop = open();
    const names = Array.from({ length: 4500 }, (_, index) => `${index}`.padEnd(220, "x"));
    fs.writeFileSync(laptop.path(".env"), "SECRET");
    for (const name of names) fs.writeFileSync(laptop.path(name), "same");
    await laptop.save();
    for (const carry of Object.values(WAYS)) {
      const desktop = open();
      assert.deepEqual((await carry(laptop, desktop)).arrived.withheldPaths, [".env"]);
      assert.equal((await desktop.call("list"))[0].fileCount, names.length);
    }
  });

  it("never shows, and can always follow, through any run of edits, prompts and transfers", async () => {
    const path = fc.constantFrom("a", "d/b", ".env", "d/e/live.key", "d/notes");
    const step = fc.oneof(
      fc.record({ write: path }),
      fc.record({ write: path }),
      fc.record({ remove: path }),
      fc.constantFrom({ prompt: true }, { send: true }),
      fc.record({ copy: fc.constantFrom(".env", "d/e/live.key"), isMove: fc.boolean() }),
      fc.record({ hide: fc.constantFrom("then remove", "then restore") }),
    );
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 4, maxLength: 10 }),
      fc.constantFrom(...Object.values(WAYS)),
      async (steps, carry) => {
        const laptop = new Session({ "d/.gitignore": "notes\n", ".checkpointignore": "!d/notes\n" });
        const desktop = new Session();
        try {
          const secrets: string[] = [];
          await laptop.save("start");
          for (const [index, each] of [...steps, { send: true }].entries()) {
            const secret = `SECRET-${index}`;
            if ("send" in each) {
              const { path } = await carry(laptop, desktop);
              assert.doesNotMatch(everythingAt(path), /SECRET/);
              assert.deepEqual(hashesAt(path, secrets), []);
              continue;
            }
            if ("copy" in each) {
              const carryOver = each.isMove ? fs.renameSync : fs.copyFileSync;
              if (fs.existsSync(laptop.path(each.copy)))
                carryOver(laptop.path(each.copy), laptop.path(`copy${index}`));
            } else if ("hide" in each) {
              laptop.write({ [`p${index}/n`]: secret });
              const shown = await laptop.save(`shown ${index}`);
              laptop.write({ [`p${index}/.gitignore`]: "n" });
              await laptop.save(`hidden ${index}`);
              if (each.hide === "then restore") await laptop.call("restore", { ref: shown.id });
              fs.rmSync(laptop.path(`p${index}`), { recursive: true });
            } else if ("prompt" in each) await agentIn(laptop, "claude").prompt(secret);
            else if ("remove" in each) fs.rmSync(laptop.path(each.remove), { force: true });
            else laptop.write({ [each.write]: /^(a|d\/b)$/.test(each.write) ? `${index}` : secret });
            secrets.push(hashOf(secret), hashOf(JSON.stringify(secret)));
            await laptop.save(`step ${index}`);
          }
          await carry(laptop, desktop, { ignored: true, prompts: true });
          assert.deepEqual(await changesByLabel(desktop), await changesByLabel(laptop));
          const { stateAfter } = await desktop.call("restore", { ref: "latest" });
          assert.equal(stateAfter.agent.prompt, (await laptop.call("status")).agent.prompt);
          assert.deepEqual(desktop.snapshot(), laptop.snapshot());
          await assertWhole(desktop);
        } finally {
          await Promise.all([laptop.end(), desktop.end()]);
        }
      },
    );
    await fc.assert(property, propertyOptions(10));
  });
});
