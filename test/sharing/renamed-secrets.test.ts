import assert from "node:assert/strict";
import * as fs from "node:fs";
import { useEngine, type Session } from "../support/engine";
import { everythingAt, exported } from "./machines";

const ENV = "HOST=localhost\nPORT=5432\nUSER=shop\nKEY=SECRET-1\n";

describe("a private file under another name", () => {
  const open = useEngine();
  const step = (session: Session) => session.call("save", { type: "step" });
  const leaks = async (session: Session) => everythingAt(await exported(session)).includes("SECRET-1");
  const named = async (session: Session) => (await session.call("previewExport")).ignoredPaths;
  const move = (session: Session, from: string, to: string) =>
    fs.renameSync(session.path(from), session.path(to));

  const ways = {
    "renamed, then edited": async (session: Session) => {
      move(session, ".env", "old.txt");
      await step(session);
    },
    "renamed and edited at once": async (session: Session) => move(session, ".env", "old.txt"),
    "copied, then edited": async (session: Session) => {
      session.write({ "old.txt": ENV });
      await step(session);
    },
    "renamed, edited and renamed again": async (session: Session) => {
      move(session, ".env", "between.txt");
      await step(session);
      session.write({ "between.txt": `${ENV}DEBUG=0\n` });
      await step(session);
      move(session, "between.txt", "old.txt");
      await step(session);
    },
  };
  const removals = {
    "": async () => {},
    ", after a prune": async (session: Session) => {
      await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      await session.call("prune");
    },
    ", after a delete": async (session: Session) => {
      for (const { id } of (await session.call("list")).slice(1)) await session.call("delete", { ref: id });
    },
  };
  for (const [way, rename] of Object.entries(ways)) {
    for (const [after, remove] of Object.entries(removals)) {
      it(`stays private when ${way}${after}`, async () => {
        const session = open({ ".env": ENV, a: "public" });
        await step(session);
        await rename(session);
        session.write({ "old.txt": `${ENV}DEBUG=1\n` });
        await step(session);
        fs.rmSync(session.path(".env"), { force: true });
        await step(session);
        await remove(session);
        assert.ok(!after || (await session.call("list")).length === 1);
        await session.restart();
        assert.equal(await leaks(session), false);
        assert.ok((await named(session)).includes("old.txt"));
      });
    }
  }

  it("is not given to an agent after an edit that no checkpoint holds yet", async () => {
    const session = open({ ".env": ENV });
    await step(session);
    move(session, ".env", "old.txt");
    await step(session);
    session.write({ "old.txt": `${ENV}DEBUG=1\n` });
    const sides = { from: { kind: "parent", ref: "latest" }, to: { kind: "folder" } } as const;
    const { bytes } = await session.call("patch", { ...sides, byAgent: true });
    assert.equal(Buffer.from(bytes).toString(), "");
  });

  it("stays private when the checkpoints that showed it ignored have gone", async () => {
    const session = open({ "local.yml": ENV });
    await session.save("kept");
    session.write({ ".gitignore": "local.yml\n" });
    await step(session);
    session.remove("local.yml");
    session.remove(".gitignore");
    await step(session);
    await session.call("delete", { ref: "latest~1" });
    assert.equal(await leaks(session), false);
  });

  it("is not an example that was made from it, or a new file of the same name", async () => {
    const session = open({ ".env": ENV });
    await step(session);
    session.write({ ".env.example": ENV, "old.txt": ENV });
    await step(session);
    session.write({ ".env.example": "KEY=BLANKED\n" });
    session.remove("old.txt");
    await step(session);
    session.write({ "old.txt": "UNRELATED\n" });
    await step(session);
    const sent = everythingAt(await exported(session));
    assert.deepEqual(
      ["BLANKED", "UNRELATED", "SECRET-1"].map((text) => sent.includes(text)),
      [true, true, false],
    );
  });

  it("is like the file of this machine's hooks, which can hold an agent's keys too", async () => {
    const session = open({ ".claude/settings.local.json": JSON.stringify({ env: { KEY: "SECRET-1" } }) });
    await step(session);
    assert.deepEqual([await leaks(session), await named(session)], [false, [".claude/settings.local.json"]]);
  });

  it("is like an untitled document, which leaves only with the ignored files", async () => {
    const session = open({ a: "public" });
    const texts = [{ path: "Untitled-1", text: ENV, untitled: true }];
    await session.connect({ unsaved: () => Promise.resolve(texts) }).call("save", {});
    assert.deepEqual([await leaks(session), await named(session)], [false, ["Untitled-1"]]);
    assert.ok(everythingAt(await exported(session, { ignored: true })).includes("SECRET-1"));
  });
});
