import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Activity } from "../../src/model/activity";
import { folderKey } from "../../src/service/stores/places";
import { Lock } from "../../src/store/disk/lock";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { CLI_PATH } from "../support/cli";
import { claude, cursor } from "./hook-payloads";
import { useRig } from "./hook-rig";

const HURRIED = { env: { CHECKPOINT_HOOK_SECONDS: "2" } };

describe("hook: never in the agent's way", function () {
  this.timeout(240_000);
  const open = useRig();

  it("logs input that it cannot read, without quoting it, and warns until a hook saves", async () => {
    const { rig, scratch, folder } = open();
    await scratch.save();
    const inputs = ["", '{"prompt": secret}', '["secret"]', `{"a":[${"1,".repeat(13_000_000)}1]}`];
    for (const input of inputs) assert.deepEqual(await rig.hook(input), {});
    assert.match(
      rig.log,
      /^.* claude .*empty.\n.*not a JSON object.\n.*not a JSON object.\n.*too large.*\n$/,
    );
    assert.doesNotMatch(rig.log, /secret/);
    assert.deepEqual(await rig.warnings(), ["HOOK_FAILED"]);
    await rig.say(claude(folder), claude(folder).prompt("Again"));
    assert.deepEqual(await rig.warnings(), []);
    await scratch.call("noteHookFailure", { agent: "claude", message: "It broke." });
    assert.match(rig.cli.text(["doctor"]), /It broke.*\n.*checkpoint status --dismiss/);
    assert.doesNotMatch(rig.cli.text(["status", "--dismiss"]), /It broke/);
  });

  it("reads a byte order mark, UTF-16, an input left open and a line with unknown flags", async () => {
    const { rig, folder } = open();
    const json = (text: string) => `\ufeff${JSON.stringify(claude(folder).prompt(text))}\r\n`;
    await rig.hook(json("é mark"));
    await rig.hook(Buffer.from(json("é wide"), "utf16le"));
    await rig.hook(json("open"), { keepOpen: true });
    await rig.hook(json("flags"), { args: ["hook", "--new-flag", "Claude", "more"] });
    await rig.hook(json("option first"), { args: ["-C", folder, "hook", "claude"] });
    const prompts = (await rig.timeline()).map(({ agent }) => agent.prompt);
    assert.deepEqual(prompts, ["é mark", "é wide", "open", "flags", "option first"]);
  });

  it("gives up on an input that never ends", async () => {
    const { rig } = open();
    assert.deepEqual(await rig.hook('{"prompt": "', { keepOpen: true, ...HURRIED }), {});
    assert.match(rig.log, /ran out of time/);
  });

  it("does nothing for an unknown event or agent", async () => {
    const { rig, scratch, folder } = open();
    const agent = claude(folder);
    await rig.say(agent, agent.event("SomethingNew"), {});
    assert.equal(rig.log, "");
    assert.deepEqual(await rig.send(agent, agent.prompt("Hello"), { args: ["hook", "other"] }), {});
    assert.match(rig.log, /names no agent/);
    assert.equal(scratch.client.registry.find(folder), undefined);
  });

  it("attributes a write that is larger than its memory", async () => {
    const { rig, scratch, folder } = open();
    const agent = claude(folder);
    await rig.say(agent, agent.prompt("x".repeat(2_000_000)));
    scratch.write({ "big.txt": "big" });
    const input = { content: 'a "line"\n'.repeat(12_000_000), file_path: scratch.path("big.txt") };
    const env = { NODE_OPTIONS: "--max-old-space-size=96" };
    await rig.send(agent, agent.tool("PostToolUse", "Write", input), { env });
    await rig.say(agent, ...agent.stop("Done"));
    assert.deepEqual(await rig.actors(), { "big.txt": "claude-1" });
  });

  it("leaves no late checkpoint behind a held lock", async () => {
    const { rig, scratch, folder } = open();
    await scratch.save();
    const lock = await Lock.acquire(nodeFileSystem, join(await scratch.storePath(), "locks"), new Activity());
    const agent = claude(folder);
    const reply = await rig.send(agent, agent.prompt("Late"), HURRIED).finally(() => lock.release());
    assert.deepEqual(reply, {});
    assert.match(rig.log, /ran out of time/);
    assert.deepEqual(await rig.warnings(), ["HOOK_FAILED"]);
    assert.equal((await rig.timeline()).length, 1);
  });

  it("reports a session's end that ran out of time only if that left a turn open", async () => {
    const { rig, scratch, folder } = open();
    const agent = claude(folder);
    const endBehindLock = async (options = HURRIED) => {
      const lock = await Lock.acquire(
        nodeFileSystem,
        join(await scratch.storePath(), "locks"),
        new Activity(),
      );
      await rig.send(agent, agent.end(), options).finally(() => lock.release());
    };
    await rig.say(agent, agent.prompt("Finished"), ...agent.stop("Done"));
    await endBehindLock();
    // As on a machine so busy that the whole time is gone before the hook has started.
    const slowStart = join(scratch.root, "slow-start.cjs");
    writeFileSync(slowStart, "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);");
    const env = { CHECKPOINT_HOOK_SECONDS: "", NODE_OPTIONS: `--require ${slowStart}` };
    await endBehindLock({ env });
    assert.deepEqual([rig.log, await rig.warnings()], ["", []]);

    await rig.say(agent, agent.prompt("Cut short"));
    await endBehindLock();
    assert.match(rig.log, /ran out of time/);
    assert.ok((await rig.warnings()).includes("HOOK_FAILED"));
  });

  it("leaves a first save that takes too long to one process of its own", async () => {
    const { rig, scratch, folder } = open();
    const agent = claude(folder);
    await rig.say(agent, agent.start("startup"));
    const locks = join(await scratch.storePath(), "locks");
    const saver = () =>
      readFileSync(join(scratch.env.CHECKPOINT_HOME, "background", folderKey(folder), "engine"));
    const lock = await Lock.acquire(nodeFileSystem, locks, new Activity());
    try {
      await rig.send(agent, agent.prompt("One"), HURRIED);
      const first = saver();
      assert.doesNotMatch(rig.log, /first save goes on/);
      await rig.send(agent, agent.edited("app.js"), { env: { CHECKPOINT_HOOK_SECONDS: "" } });
      assert.match(rig.log, /first save goes on/);
      assert.deepEqual(saver(), first);
      assert.match(rig.cli.text(["status"]), /not protected yet/i);
    } finally {
      lock.release();
    }
    while ((await rig.timeline()).length === 0) await pause(100);
    (await Lock.acquire(nodeFileSystem, locks, new Activity())).release();
    assert.deepEqual(
      (await rig.timeline()).map(({ label, turn }) => [label, turn]),
      [["Baseline", null]],
    );
  });

  it("goes on waiting for one folder after it has given up on another's first save", async () => {
    const { rig, scratch, folder } = open();
    await scratch.save();
    const fresh = join(scratch.root, "fresh");
    mkdirSync(fresh);
    const other = scratch.connect({ folder: fresh });
    await other.call("setConfig", { key: "maxFileSize", value: "1MB" });
    const lockOf = (store: string) => Lock.acquire(nodeFileSystem, join(store, "locks"), new Activity());
    const firstSave = await lockOf((await other.call("overview", {})).store);
    const shortSave = await lockOf(await scratch.storePath());
    scratch.write({ "app.js": "two\n" });
    const agent = cursor(folder, "cursor-1", [fresh, folder]);
    let hasEnded = false;
    const sent = rig
      .send(agent, agent.prompt("Both"), { env: { CHECKPOINT_HOOK_SECONDS: "" } })
      .finally(() => (hasEnded = true));
    try {
      while (!hasEnded && !/first save goes on/.test(rig.log)) await pause(20);
      shortSave.release();
      await sent;
    } finally {
      firstSave.release();
    }
    while ((await other.call("list", {})).length === 0) await pause(100);
    (await lockOf((await other.call("overview", {})).store)).release();
    assert.deepEqual(
      (await rig.timeline()).map(({ turn }) => turn?.role),
      [undefined, "start"],
    );
    assert.ok(rig.log.includes(`${fresh}: `) && !rig.log.includes(`${folder}: `), rig.log);
  });

  it("exits 0 on a disk that takes no more bytes, and still leaves a warning", async () => {
    const { rig, scratch, folder } = open();
    await scratch.save();
    const script = 'trap "" XFSZ; ulimit -f 0; exec "$0" "$1" hook claude';
    const { status, stdout, stderr } = spawnSync("sh", ["-c", script, process.execPath, CLI_PATH], {
      env: scratch.env,
      input: JSON.stringify(claude(folder).prompt("No room")),
      encoding: "utf8",
    });
    assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "{}\n", stderr: "" });
    assert.ok((await rig.warnings()).includes("HOOK_FAILED"));
  });

  it("logs a store that has vanished, in a log of bounded size", async () => {
    const { rig, scratch, folder } = open();
    await scratch.save();
    rmSync(await scratch.storePath(), { recursive: true });
    const log = join(scratch.env.CHECKPOINT_HOME, "hooks.log");
    writeFileSync(log, "old\n".repeat(100_000));
    await rig.say(claude(folder), claude(folder).prompt("Anyone there?"));
    assert.ok(rig.log.includes(`claude ${folder}: `), rig.log);
    assert.ok(statSync(log).size < 4000);
  });

  it("exits 0 when there is nowhere to keep anything", async () => {
    const { rig, scratch, folder } = open();
    writeFileSync(scratch.env.CHECKPOINT_HOME, "a file");
    assert.deepEqual(await rig.send(claude(folder), claude(folder).prompt("Hello")), {});
  });
});
