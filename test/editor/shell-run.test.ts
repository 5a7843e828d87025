import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { runInShell } from "../../src/vscode/bisect/shell-run";
import { eventually } from "../host/eventually";

function start(line: string, directory = tmpdir()) {
  const cancellation = new AbortController();
  const run = { output: "", cancel: () => cancellation.abort() };
  const onOutput = (text: string) => (run.output += text);
  return Object.assign(run, {
    code: runInShell({ line, directory, shell: "", signal: cancellation.signal, onOutput }),
  });
}

function isGone(pid: string) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" });
  assert.match(stdout.trim(), /^(Z.*)?$/);
}

describe("a bisect's command", () => {
  it("gives its exit code and both streams, and leaves nothing running", async () => {
    const run = start("sleep 600 & echo $!; echo problem >&2; exit 125");
    assert.equal(await run.code, 125);
    assert.match(run.output, /problem/);
    await eventually(() => isGone(/\d+/.exec(run.output)[0]));
  });

  it("is cancelled with a child that has its own group and ignores SIGTERM", async () => {
    const child = `process.on(\\"SIGTERM\\", () => {}); console.log(String(process.pid)); setInterval(() => {}, 1000)`;
    const parent = `child_process.spawn(process.execPath, ["-e", "${child}"], { detached: true, stdio: "inherit" })`;
    const run = start(`'${process.execPath}' -e '${parent}'`);
    const pid = await eventually(() => /^\d+/.exec(run.output)[0]);
    run.cancel();
    assert.notEqual(await run.code, 0);
    await eventually(() => isGone(pid));
  });

  it("says why it could not start", async () => {
    await assert.rejects(start("true", "/no/such/directory").code, { code: "BISECT_FAILED" });
  });
});
