import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { version } from "../../package.json";
import { declarationsDigest } from "../../scripts/packaging/declarations.mjs";
import { startWarmEngine } from "../../src/service/clients/background";
import { connectWarm } from "../../src/service/clients/connect-warm";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { stepsOf } from "../processes/running";
import { CLI_PATH } from "../support/cli";
import { useEngine, type Session } from "../support/engine";
import { unsavedIn, useWindows, withoutBursts } from "./editors";

describe("a warm engine of another version", () => {
  const { openWindow, running } = useWindows();
  const open = useEngine();

  /** The built worker, with one string in it changed. */
  async function openOther(from: string, to: string) {
    const session = await withoutBursts(open({ a: "1" }));
    await session.save("first");
    session.write({ a: "2" });
    const script = join(session.root, "other/worker.js");
    const built = fs.readFileSync("dist/worker.js", "utf8");
    assert.ok(built.includes(`"${from}"`));
    fs.mkdirSync(dirname(script));
    fs.writeFileSync(script, built.replaceAll(`"${from}"`, `"${to}"`));
    fs.copyFileSync("dist/sql-wasm.wasm", join(dirname(script), "sql-wasm.wasm"));
    const worker = new EngineWorker({ script, environment: session.env, onLog: assert.fail });
    running.push(worker);
    const unsaved = () => [{ path: "a", text: "typed" }];
    await worker.open({ folder: session.folder, storeParent: session.root, unsaved, onChange() {} });
    return session;
  }

  const newestSafety = async (session: Session) => (await session.call("list", { types: ["safety"] }))[0].id;

  it("is not called when only its declarations differ, and its unsaved text is kept all the same", async () => {
    const session = await openOther(declarationsDigest(resolve()), "0".repeat(16));
    const steps = await stepsOf(session, ["restore", "first"]);
    assert.ok(steps.includes(`rename ${session.path("a")}`), "the command did not do the work itself");
    assert.deepEqual(await unsavedIn(session, await newestSafety(session)), ["a"]);
  });

  it("keeps its socket, gets no rival from a hook, and shares its text with a newer window", async () => {
    const session = await openOther(version, "0.0.1");
    await startWarmEngine({ folder: session.folder, script: CLI_PATH, environment: session.env });
    assert.equal(fs.existsSync(join(session.env.CHECKPOINT_HOME, "background")), false);
    assert.deepEqual(await session.call("editor"), { isOpen: true });

    const newer = await openWindow(session, [{ path: "Untitled-1", untitled: true, text: "new" }]);
    assert.equal(await connectWarm(session.folder, session.env), undefined);
    await newer.call("restore", { ref: "first" });
    assert.deepEqual((await unsavedIn(session, await newestSafety(session))).sort(), ["Untitled-1", "a"]);
  });

  it("is told apart by any change to an operation, a result or the protocol", () => {
    const { root } = open();
    for (const folder of ["src/model", "src/service"])
      fs.cpSync(folder, join(root, folder), { recursive: true });
    const digests = new Set([declarationsDigest(root)]);
    const files = ["model/operations", "model/results", "service/socket/rpc", "service/socket/protocol"];
    for (const file of files) {
      fs.appendFileSync(join(root, "src", `${file}.ts`), "export type Added = string;\n");
      digests.add(declarationsDigest(root));
    }
    assert.equal(digests.size, files.length + 1);
  });
});
