import assert from "node:assert/strict";
import { summarise, useCli } from "../support/cli";
import { useBackground } from "./background";

const node = (script: string) => ["--", process.execPath, "-e", script];
const LINGER = 'fs.writeFileSync("b", ""); console.log("under" + "way"); setTimeout(() => {}, 50_000)';

describe("command line: run", () => {
  const start = useBackground();
  const setUp = useCli();
  const lastChanges = (cli) => summarise(cli.json(["show", "latest"]).changes);

  it("saves before and after, leaves stdio and arguments alone, and exits as the command did", () => {
    const { cli, scratch } = setUp({ a: "precious" });
    const script = 'cat; echo "$@"; rm a; exit 7';
    const { status, stdout, stderr } = cli.run(
      ["run", "--", "sh", "-c", script, "sh", "--json", "$HOME", "-C", "--"],
      { input: "in " },
    );
    assert.deepEqual([status, stdout], [7, "in --json $HOME -C --\n"]);
    assert.match(stderr, /Before: sh.*After: sh/s);
    cli.text(["restore", "latest~1", "--yes"]);
    assert.equal(scratch.read("a"), "precious");
  });

  it("runs in the caller's directory, or in the -C folder, and keeps stdout for JSON", () => {
    const { cli, scratch } = setUp({ "sub/a": "" });
    cli.text(["save"]);
    assert.equal(cli.text(["run", "--", "pwd"], { cwd: scratch.path("sub") }), `${scratch.path("sub")}\n`);
    const { stdout, stderr } = cli.run(["-C", "project", "run", "--json", "--", "pwd"], {
      cwd: scratch.root,
    });
    assert.ok(stderr.includes(`${scratch.folder}\n`));
    assert.equal(JSON.parse(stdout).exitCode, 0);
    assert.equal(stderr.match(/Nothing changed/g)?.length, 1);
  });

  it("records checks, which list, show, status and `passing` use", () => {
    const { cli, scratch } = setUp({ a: "good" });
    const check = ["run", "--check", "--", "grep", "-q", "good", "a"];
    const { after } = cli.json(check);
    scratch.write({ a: "bad" });
    assert.equal(cli.json(check, { status: 1 }).check.result, "failed");
    cli.text(["save", "later"]);
    assert.equal(cli.json(["show", "passing"]).id, after.id);
    assert.match(cli.text(["list"]), /CHECK.*failed.*passed/s);
    assert.match(cli.text(["show", "passing"]), /Check +passed: grep -q good a/);
    assert.match(cli.text(["status"]), /Check +failed: grep -q good a \(.*exit 1\) on chk_/);
  });

  it("exits 127 or 126 for what cannot be run, and 2 without --", () => {
    const { cli } = setUp({ a: "" });
    const { status, stderr } = cli.run(["run", "--", "no-such-program"]);
    assert.equal(status, 127);
    assert.match(stderr, /"no-such-program" was not found/);
    assert.equal(cli.json(["run", "--", "./a"], { status: 126 }).exitCode, 126);
    for (const args of [[], ["--"], ["true"], ["--", ""]]) cli.error(["run", ...args], 2);
  });

  it("does not run the command when the first save fails, and keeps its exit code when the second does", () => {
    const { cli, scratch } = setUp({ a: "", b: "" });
    cli.text(["config", "maxFiles", "1"]);
    assert.equal(cli.error(["run", "--", "touch", "c"], 1).code, "FOLDER_REFUSED");
    assert.equal(scratch.exists("c"), false);
    cli.text(["config", "maxFiles", "2"]);
    const { after, warnings } = cli.json(["run", "--", "touch", "c"]);
    assert.deepEqual([after, warnings[0].code], [null, "SAVE_FAILED"]);
  });

  for (const [signal, expected] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    it(`passes ${signal} on, and still saves`, async () => {
      const { cli } = setUp({ a: "" });
      const command = start(cli, ["run", ...node(LINGER)]);
      await command.prints(/underway/);
      assert.equal((await command.stop(signal)).status, expected);
      assert.deepEqual(lastChanges(cli), ["added b"]);
    });
  }

  it("gives the command one Ctrl-C from a terminal, not two", async () => {
    const { cli, scratch } = setUp({ a: "" });
    const counting = `process.on("SIGINT", () => { fs.appendFileSync("b", "!"); setTimeout(process.exit, 1000, 5) }); ${LINGER}`;
    const terminal = cli.onTerminal(["run", ...node(counting)]);
    await terminal.shows("underway");
    terminal.type("\x03");
    assert.deepEqual(
      [(await terminal.ended).status, scratch.read("b"), lastChanges(cli)],
      [5, "!", ["added b"]],
    );
  });

  it("saves afterwards although the warm engine has gone", async () => {
    const { cli } = setUp({ a: "" });
    cli.text(["config", "auto.burst", "off"]);
    const engine = start(cli, ["watch"]);
    await engine.prints(/Watching/);
    const command = start(cli, ["run", "--", "sh", "-c", "echo $((6 * 7)) ready; cat > b"]);
    await command.prints(/42 ready/);
    await engine.stop("SIGKILL");
    command.child.stdin.end("b");
    assert.deepEqual([(await command.ended).status, lastChanges(cli)], [0, ["added b"]]);
  });
});
