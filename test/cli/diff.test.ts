import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LocalClient } from "../../src/service/clients/local-client";
import { summarise, useCli } from "../support/cli";

describe("command line: diff", () => {
  const setUp = useCli();

  it("tells REFs from PATHs", () => {
    const { cli, scratch } = setUp({ latest: "1\n", "b.txt": "1\n" });
    cli.text(["save", "one"]);
    scratch.write({ "b.txt": "2\n3\n" });
    cli.text(["save", "two"]);
    scratch.write({ latest: "2\n", "c.bin": Buffer.alloc(3) });
    const changes = (...args: string[]) => summarise(cli.json(["diff", ...args]).changes);

    assert.deepEqual(changes(), ["added c.bin", "modified latest"]);
    assert.deepEqual(changes("one", "latest"), ["modified b.txt"]);
    assert.deepEqual(changes("one", "--", "latest"), ["modified latest"]);
    assert.deepEqual(changes("--", "c.bin", "b.txt"), ["added c.bin"]);
    assert.equal(cli.text(["diff", "two", "latest"]), "");
    assert.match(cli.error(["diff", "b.txt"], 1).hint, /put -- before it/);
    assert.equal(
      cli.text(["diff", "one", "--stat"]),
      "b.txt   +2  -1\nc.bin   binary or too large\nlatest  +1  -1\n3 files changed, 3 lines added, 2 removed\n",
    );
  });

  it("shows unsaved text after the patch, where `git apply` passes over it", async () => {
    const { cli, scratch } = setUp({ a: "1\n" });
    cli.text(["save", "one"]);
    scratch.write({ a: "2\n" });
    const texts = [
      { path: "a", text: "typed\n" },
      { path: "Untitled-1", text: "private", untitled: true },
    ];
    const editor = new LocalClient({
      folder: scratch.folder,
      environment: scratch.env,
      unsaved: async () => texts,
    });
    await editor.call("save", { label: "two" });
    await editor.close();

    const { stdout, stderr } = cli.run(["diff", "one", "two"]);
    assert.match(stdout, /^\+2\n# Unsaved text in the editor:\n(# .*\n)+# -1\n# \+typed\n$/m);
    assert.match(stderr, /Untitled-1 .*only the editor shows/);
    assert.doesNotMatch(stdout + stderr, /private/);
    execFileSync("git", ["apply", "--reverse"], { cwd: scratch.folder, env: scratch.env, input: stdout });
    assert.equal(readFileSync(join(scratch.folder, "a"), "utf8"), "1\n");
    assert.match(
      cli.text(["diff", "one", "two", "--stat"]),
      /^a +\+1 +-1\na \(unsaved\) +\+1 +-1\n1 file changed/,
    );
  });

  it("prints a patch's bytes as they are, though they are not UTF-8", () => {
    const { cli, scratch } = setUp({ latin1: Buffer.from("caf\xe9\r\n", "latin1") });
    cli.text(["save"]);
    scratch.write({ latin1: Buffer.from("\x1b\xff\n", "latin1") });
    assert.ok(cli.run(["diff"]).bytes.includes("@@ -1 +1 @@\n-caf\xe9\r\n+\x1b\xff\n", 0, "latin1"));
  });
});
