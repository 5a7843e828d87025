import assert from "node:assert/strict";
import { once } from "node:events";
import { resolve } from "node:path";
import { connectWarm } from "../../src/service/clients/connect-warm";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { claude } from "../agents/hook-payloads";
import { Rig } from "../agents/hook-rig";
import { locksOf } from "../processes/aftermath";
import { endOf, start, tripwireEnv } from "../processes/running";
import { summarize, useEngine } from "../support/engine";
import { useWindows, withoutBursts } from "./editors";

describe("the editor closing", () => {
  const { openWindow } = useWindows();
  const open = useEngine();

  async function project() {
    const session = await withoutBursts(open({ a: "1", b: "1" }));
    await session.save("first");
    session.write({ a: "2", b: "2" });
    return session;
  }

  it("cancels a save, and leaves no checkpoint, lock or warning of it", async () => {
    const session = await project();
    const worker = new EngineWorker({
      script: resolve("dist/worker.js"),
      environment: session.env,
      onLog: assert.fail,
    });
    let closing: Promise<void>;
    const editor = await worker.open({
      folder: session.folder,
      storeParent: session.root,
      unsaved: () => ((closing = worker.close()), []),
      onChange() {},
    });
    await assert.rejects(editor.call("save", {}), { code: "CANCELLED" });
    await closing;
    const { latest, warnings } = await session.call("overview");
    assert.deepEqual([latest.label, warnings, await locksOf(session)], ["first", [], []]);
    assert.deepEqual(await session.call("editor"), { isOpen: false });
  });

  it("finishes and answers a restore from the terminal, and begins no other", async () => {
    const session = await project();
    let onWrite: (() => void) | undefined;
    const rename = (from: string, to: string) => {
      if (to === session.path("a")) onWrite?.();
      nodeFileSystem.rename(from, to);
    };
    const window = await openWindow(session, [], { fs: { ...nodeFileSystem, rename } });
    const terminal = await connectWarm(session.folder, session.env);
    const closed = new Promise((resolve) => (onWrite = () => resolve(window.close())));
    const { applied, warnings } = await terminal.call("restore", { ref: "first" });
    await closed;
    await assert.rejects(window.call("undo", {}), { code: "ENGINE_STOPPED" });
    await terminal.close();
    assert.deepEqual([applied, warnings, session.read("a"), session.read("b")], [true, [], "1", "1"]);
  });

  for (const [when, match] of [
    ["before", /^write .*\.pack$/],
    ["after", /^fsync .*\/journal$/],
  ] as const) {
    it(`by a kill ${when} a hook's checkpoint is written leaves exactly that one`, async () => {
      const session = await project();
      const [rig, agent] = [new Rig(session), claude(session.folder)];
      const engine = start(session, ["watch"], tripwireEnv(session, { match, nth: 1 }));
      try {
        await once(engine.stdout, "data");
        const ended = endOf(engine);
        await rig.say(agent, agent.prompt("Go"));
        assert.equal((await ended).signal, "SIGKILL");
      } finally {
        engine.kill("SIGKILL");
      }
      const saved = await session.call("list");
      assert.deepEqual([saved.map(({ label }) => label), rig.log], [["Before: Go", "first"], ""]);
      const { changes } = await session.call("show", { ref: "latest" });
      assert.deepEqual(summarize(changes), ["modified a", "modified b"]);
    });
  }
});
