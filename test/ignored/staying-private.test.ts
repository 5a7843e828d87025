import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { hashOf } from "../../src/store/encoding/hashing";
import { everythingStored } from "../faults/history-checks";
import { restore, stored } from "../hazards/steps";
import { addRemote, directoryRemote, everythingAt, exported } from "../sharing/machines";
import { useEngine, type Session } from "../support/engine";
import { Agent } from "../turns/rig";

const SECRETS = ["KEY=first-secret", "KEY=second-secret", "a private thought"];

describe("ignored files stay on the machine", () => {
  const open = useEngine();
  async function worked() {
    const session = open({ ".gitignore": ".env\nnotes", ".env": SECRETS[0], a: "1" });
    const agent = new Agent(session);
    await session.save();
    await agent.turn("Go", async () => {
      await agent.write(".env", SECRETS[1]);
      await agent.run(`mkdir notes; printf '${SECRETS[2]}' > notes/resignation.md; echo 2 > a`);
    });
    return { session, agent };
  }
  function assertSaysNothing(text: string) {
    for (const each of [...SECRETS, ...SECRETS.map((secret) => hashOf(secret).slice(0, 12)), "resignation"])
      assert.ok(!text.includes(each), each);
  }

  it("a bundle, a remote and a brief have no bytes, hash or inner name", async () => {
    const { session } = await worked();
    await addRemote(session, directoryRemote(session));
    await session.call("push");
    assertSaysNothing(everythingAt(await exported(session, { prompts: false })));
    assertSaysNothing(everythingAt(join(session.root, "remote")));
    assertSaysNothing((await session.call("handoff", { agent: "codex" })).text);
  });

  for (const command of ["cp .env copied.txt", "mv .env moved.txt", "mv .env moved.txt; echo >> moved.txt"]) {
    it(`and so does the result of \`${command}\``, async () => {
      const { session, agent } = await worked();
      await agent.run(command);
      assertSaysNothing(everythingAt(await exported(session)));
    });
  }

  it("and so does one that is restored after its rule has gone", async () => {
    const { session } = await worked();
    const saved = await session.save();
    session.remove(".gitignore", "notes");
    await session.save();
    await restore(session, saved, { paths: ["notes"] });
    const { id } = await session.save();
    assertSaysNothing(everythingAt(await exported(session)));
    assert.equal(await stored(session, id, "notes/resignation.md"), SECRETS[2]);
  });

  for (const command of ["rm .gitignore", "echo dist > .gitignore"]) {
    it(`and they stay private after an agent's \`${command}\``, async () => {
      const { session, agent } = await worked();
      await agent.turn("Tidy", () => agent.run(command));
      await session.save();
      assert.ok(!everythingAt(await exported(session)).includes(SECRETS[2]));
    });
  }

  it("until the user takes the line out", async () => {
    const { session } = await worked();
    session.write({ ".gitignore": ".env" });
    await session.save();
    assert.ok(everythingAt(await exported(session)).includes(SECRETS[2]));
  });

  it("unless asked for, which also fills in what was sent without them", async () => {
    const [{ session }, other] = [await worked(), open()];
    const [{ id }] = await session.call("list", { limit: 1 });
    await other.call("importBundle", { file: await exported(session) });
    await assert.rejects(stored(other, id, ".env"), { code: "PATH_SKIPPED" });
    await other.call("importBundle", { file: await exported(session, { ignored: true }, "all.checkpoint") });
    assert.deepEqual(
      [await stored(other, id, ".env"), await stored(other, id, "notes/resignation.md")],
      SECRETS.slice(1),
    );
    assert.deepEqual((await other.call("verify")).damaged, []);
  });

  it("another machine's checkpoint removes none, even when they are asked for", async () => {
    const [{ session }, other] = [await worked(), open({ ".gitignore": ".env\nnotes", a: "theirs" })];
    const { id } = await other.save();
    await session.call("importBundle", { file: await exported(other) });
    await session.call("restore", { ref: id, ignored: true });
    assert.deepEqual(
      ["a", ".env", "notes/resignation.md"].map((path) => session.read(path)),
      ["theirs", ...SECRETS.slice(1)],
    );
  });

  it("a remote that was agreed to before they were kept gets them only after a new answer", async () => {
    const session = open({ a: "1" });
    await session.save();
    await addRemote(session, directoryRemote(session), { ignored: true });
    const manifest = join(await session.storePath(), "store.json");
    writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), format: 1 }));
    await session.restart();
    session.write({ ".gitignore": ".env", ".env": SECRETS[0] });
    await session.save();
    await session.call("push");
    assertSaysNothing(everythingAt(join(session.root, "remote")));

    await session.call("changeRemote", { name: "origin", ignored: true });
    await assert.rejects(session.call("push"), { code: "CONFIRMATION_REQUIRED" });
    await session.call("changeRemote", { name: "origin", approved: true });
    await session.save();
    await session.call("push");
    assert.ok(everythingAt(join(session.root, "remote")).includes(SECRETS[0]));
  });
});

describe("what .checkpointignore keeps out of the store", () => {
  const open = useEngine();
  const PATHS = [".env", "notes/diary.md"];
  const keptOf = async (session: Session, paths: string[]) => {
    const { id } = await session.save();
    const reads = await Promise.allSettled(paths.map((path) => stored(session, id, path)));
    return paths.filter((_, index) => reads[index].status === "fulfilled");
  };
  async function excluded() {
    const session = open({ ".gitignore": ".env\nnotes", ".env": "old", "notes/n.md": "1" });
    const first = await session.save();
    session.write({ ".checkpointignore": PATHS.join("\n"), [PATHS[0]]: SECRETS[0], [PATHS[1]]: SECRETS[2] });
    return { session, first, second: await session.save() };
  }

  it("stays out after a restore has removed the rule", async () => {
    const { session, first } = await excluded();
    for (const since of [{}, { a: "1" }, { ".gitignore": ".env\nnotes\nmore" }]) {
      session.write(since);
      await restore(session, first);
      assert.deepEqual(await keptOf(session, [...PATHS, "notes/n.md"]), ["notes/n.md"]);
    }
    const text = everythingStored({ fs: nodeFileSystem, storePath: await session.storePath() });
    assert.ok(!SECRETS.some((secret) => text.includes(secret)));
  });

  it("is kept once the user removes the rule, and again after undoing a restore of the rule", async () => {
    const { session, first, second } = await excluded();
    await restore(session, first);
    await session.call("undo");
    session.remove(".checkpointignore");
    assert.deepEqual(await keptOf(session, PATHS), PATHS);
    await restore(session, second);
    assert.deepEqual(await keptOf(session, PATHS), []);
    await session.call("undo");
    assert.deepEqual(await keptOf(session, PATHS), PATHS);
  });
});
