import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { DEFAULT_CONFIG } from "../../src/model/config";
import type { LocalClient } from "../../src/service/clients/local-client";
import { everythingAt } from "../sharing/machines";
import { useEngine } from "../support/engine";

const CHOSEN = {
  "agents.prompts": false,
  "agents.writeTools": false,
  "auto.prune": false,
  "retention.maxAge": 0,
  riskyCommands: ["make wipe"],
};

describe("a store that is made from another", () => {
  const open = useEngine();

  async function configured() {
    const session = open({ a: "a" });
    for (const [key, value] of Object.entries({ ...CHOSEN, include: ["a"] }))
      await session.call("setConfig", { key, value: JSON.stringify(value) });
    await session.save();
    return session;
  }

  async function assertStoresNoPrompt(client: LocalClient) {
    const what = { kind: "prompt", prompt: "PRIVATE-WORDS" } as const;
    await client.call("agentEvent", { agent: "claude", session: "s", what });
    const { store, sessions } = await client.call("overview", {});
    assert.equal(sessions.length, 1);
    assert.doesNotMatch(everythingAt(store), /PRIVATE-WORDS/);
  }

  it("has every setting of the folder that it was forked from, and none of an earlier directory", async () => {
    const session = await configured();
    const into = join(session.root, "side");
    fs.mkdirSync(into);
    const side = session.connect({ folder: into });
    await side.call("setConfig", { key: "agents.transcripts", value: "on" });
    await session.call("fork", { name: "side", into });
    assert.deepEqual(await side.call("getConfig", {}), await session.call("getConfig"));
    await assertStoresNoPrompt(side);
  });

  it("keeps the folder's settings in a new history, but not its paths", async () => {
    const session = await configured();
    await session.call("relink", { from: null });
    assert.deepEqual(await session.call("getConfig"), { ...DEFAULT_CONFIG, ...CHOSEN });
    await assertStoresNoPrompt(session.client);
  });

  it("starts a new history when the settings cannot be read, and says so", async () => {
    const session = await configured();
    fs.writeFileSync(join(await session.storePath(), "config.json"), "{");
    await session.call("relink", { from: null });
    assert.match(session.notices.join(), /settings were not carried over/);
  });

  it("gives a relinked history the folder's choices about agents, and leaves it its limits", async () => {
    const session = await configured();
    const old = join(session.root, "old");
    fs.mkdirSync(old);
    await session.connect({ folder: old }).call("setConfig", { key: "maxFiles", value: "9" });
    await session.call("relink", { from: old });
    const expected = { ...DEFAULT_CONFIG, maxFiles: 9, "agents.prompts": false, "agents.writeTools": false };
    assert.deepEqual(await session.call("getConfig"), expected);
  });

  it("starts a linked worktree with the settings of the main one, even from format 1", async () => {
    const session = await configured();
    const store = await session.storePath();
    fs.writeFileSync(join(store, "config.json"), JSON.stringify({ ...CHOSEN, maxFileSize: 4096 }));
    fs.writeFileSync(join(store, "store.json"), JSON.stringify({ format: 1, folder: session.folder }));
    const folder = join(session.root, "worktree");
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
        cwd: session.folder,
        env: session.env,
        stdio: "pipe",
      });
    git("init");
    git("commit", "--allow-empty", "-m", "First");
    git("worktree", "add", folder);
    const worktree = session.connect({ folder });
    await assertStoresNoPrompt(worktree);
    assert.deepEqual(await worktree.call("getConfig", {}), {
      ...DEFAULT_CONFIG,
      ...CHOSEN,
      maxFileSize: 4096,
    });
  });
});
