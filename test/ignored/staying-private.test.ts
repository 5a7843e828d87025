import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { stored } from "../hazards/steps";
import { addRemote, directoryRemote, everythingAt, exported } from "../sharing/machines";
import { useEngine } from "../support/engine";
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
