import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { bisect } from "../../src/service/tasks/bisect";
import { afterSafety, Seam } from "../hazards/seam";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { summarize, useEngine } from "../support/engine";
import { agentIn } from "./agents";

describe("time travel that goes wrong", () => {
  const open = useEngine();

  async function versions(count: number) {
    const session = open({ same: "same" });
    for (let step = 0; step < count; step++) {
      session.write({ step: String(step) });
      await session.save(`v${step}`);
    }
    return { session, into: join(session.root, "side") };
  }

  it("bisects between the checkpoints that `latest` named before the bisect saved", async () => {
    const { session } = await versions(3);
    session.write({ step: "0" });
    const { firstBad } = await bisect({
      good: "latest~2",
      bad: "latest",
      call: (name, input) => session.call(name, input),
      test: () => Promise.resolve(Number(session.read("step"))),
    });
    assert.equal(firstBad.label, "v1");
  });

  it("lets no partial write end a killed bisect, which would leave the old state in the folder", async () => {
    const { session } = await versions(3);
    const { lease } = await session.call("bisectStart", { owner: "gone" });
    await session.call("bisectProbe", { lease, ref: "v1" });
    const busy = { code: "FOLDER_BUSY" };
    await assert.rejects(session.call("revert", { what: { kind: "checkpoint", ref: "v1" } }), busy);
    await assert.rejects(session.call("restore", { ref: "v0", paths: ["same"] }), busy);
    await assert.rejects(session.call("restore", { ref: "v0", only: "context" }), busy);
    await session.call("restore", { ref: "v0" });
    assert.deepEqual([session.read("step"), (await session.call("overview")).warnings], ["0", []]);
  });

  it("bisects past a file that cannot be read, and lets undo finish what could not be put back", async () => {
    const { session } = await versions(4);
    session.write({ locked: "no probe needs it" });
    const before = session.snapshot();
    let isFailing = false;
    const { fs: failing } = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      const isDenied = path === session.path("locked") || (isFailing && path === session.path("step"));
      if (isDenied && (name === "open" || name === "lstat")) throw systemError("EACCES", path);
      return proceed();
    });
    const client = session.connect({ fs: failing });
    const { firstBad, untested, warnings } = await bisect({
      good: "v0",
      call: (name, input) => ((isFailing = name === "bisectEnd"), client.call(name, input)),
      test: () => Promise.resolve(Number(Number(session.read("step")) >= 2)),
    });
    assert.deepEqual([firstBad.label, untested], ["v2", []]);
    assert.match(warnings[0]!.message, /^Not put back: step\./);
    await session.call("undo");
    assert.deepEqual(session.snapshot(), before);
  });

  it("brings with a second merge what the first had to leave alone", async () => {
    const { session } = await versions(1);
    await session.call("fork", { name: "other" });
    session.write({ step: "theirs", added: "theirs" });
    await session.call("switchThread", { name: "main" });
    const seam = await Seam.on(session);
    const merge = () => session.call("merge", { name: "other" });
    const first = await seam.interrupt(afterSafety, () => session.write({ step: "racing" }), merge);
    assert.deepEqual(summarize(first.skipped), ["changed step"]);
    session.write({ step: "0" });
    assert.deepEqual(summarize((await merge()).changes), ["modified step"]);
  });

  it("reverts a session that was merged in, and not once that merge is undone", async () => {
    const { session } = await versions(1);
    await session.call("fork", { name: "other" });
    await agentIn(session, "claude").turn("Work", { step: "agent" });
    await session.call("switchThread", { name: "main" });
    await session.call("merge", { name: "other" });
    const what = { kind: "session", session: "claude-1" } as const;
    const { changes } = await session.call("revert", { what, stage: "preview" });
    assert.deepEqual(summarize(changes), ["modified step"]);
    await session.call("undo");
    await assert.rejects(session.call("revert", { what }), /No agent session|No file was changed/);
  });

  it("keeps a chain of threads whole when its first is deleted", async () => {
    const { session } = await versions(1);
    await session.call("fork", { name: "child" });
    session.write({ step: "child" });
    await session.save("on child");
    await session.call("fork", { name: "grandchild" });
    await session.call("switchThread", { name: "child" });
    const line = async () =>
      (await session.call("list", { thread: "grandchild", inherited: true })).map(({ id }) => id);
    const before = await line();
    await session.call("deleteThread", { name: "main" });
    assert.deepEqual(await line(), before);
  });

  it("merges the last checkpoint of a directory that was emptied or refilled", async () => {
    const { session, into } = await versions(1);
    await session.call("fork", { name: "side", into });
    fs.writeFileSync(join(into, "step"), "saved there");
    await session.connect({ folder: into }).call("save", {});
    fs.renameSync(into, join(session.root, "away"));
    fs.mkdirSync(into);
    assert.deepEqual(summarize((await session.call("merge", { name: "side" })).changes), ["modified step"]);
    fs.writeFileSync(join(into, "unrelated"), "another project");
    const { changes, warnings } = await session.call("merge", { name: "side" });
    assert.deepEqual([changes, warnings[0]?.code], [[], "SIDE_FOLDER"]);
  });

  it("keeps a thread's saved work when its directory is used for another", async () => {
    const { session, into } = await versions(1);
    await session.call("fork", { name: "side", into });
    fs.writeFileSync(join(into, "step"), "saved there");
    await session.connect({ folder: into }).call("save", {});
    fs.rmSync(into, { recursive: true });
    await session.call("renameThread", { name: "side", to: "first" });
    await assert.rejects(session.call("fork", { name: "side", into }), /"first" was forked into/);
    await session.call("fork", { name: "second", into });
    await session.call("merge", { name: "first" });
    assert.equal(session.read("step"), "saved there");
  });

  it("makes no thread of a directory that could not be filled", async () => {
    const { session, into } = await versions(1);
    const failing = intercept(nodeFileSystem, ({ name, path }, proceed) => {
      if (name === "rename" && path === join(into, "step")) throw systemError("EIO", path);
      return proceed();
    });
    await assert.rejects(session.connect({ fs: failing.fs }).call("fork", { name: "side", into }), {
      message: /thread was not made. step could not be written/,
      hint: /Empty .*side, and fork again/,
    });
    fs.rmSync(into, { recursive: true });
    await session.call("fork", { name: "side", into });
    assert.equal(fs.readFileSync(join(into, "step"), "utf8"), "0");
  });
});
