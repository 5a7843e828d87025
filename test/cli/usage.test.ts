import assert from "node:assert/strict";
import * as fs from "node:fs";
import { version } from "../../package.json";
import { useCli } from "../support/cli";

describe("command line: usage", () => {
  const setUp = useCli();

  it("prints its version and help, as JSON too", () => {
    const { cli } = setUp();
    assert.equal(cli.text(["--version"]), `${version}\n`);
    assert.match(cli.text([]), /^Usage: checkpoint .*\n {2}restore +bring back.*Exit codes/s);
    assert.match(cli.json(["restore", "--help"]).text, /--dry-run.*--yes/s);
  });

  const mistakes: [string[], RegExp][] = [
    [[], /^Name one of the commands/],
    [["save", "--frob"], /^Unknown option '--frob'\.$/],
    [["save", "two", "labels"], /^Too many arguments/],
    [["save", "--type", "safety"], /Use user, step, or auto\.$/],
    [["save", " "], /label.*empty/],
    [["show"], /^Missing required argument 'REF'\.$/],
    [["list", "--limit", "1.5"], /whole number/],
    [["list", "--all", "--thread", "main"], /cannot be used with/],
    [["diff", "a", "b", "c"], /"c" is a third/],
    [["restore", "--", "a.txt"], /^No checkpoint was named/],
    [["restore", "latest", "--continue"], /takes no checkpoint/],
    [["restore", "latest", "--only", "context", "a.txt"], /takes no paths/],
    [["restore", "latest", "--yes", "--", ""], /path is empty/],
    [["restore", "latest", "--markers"], /plain restore has none/],
    [["revert", "latest", "--session", "s"], /one too many/],
    [["fork", "x", "--into", ""], /--into is empty/],
    [["bisect", "--good", "latest", "true"], /has to follow --/],
    [["-C", "", "save"], /-C is empty/],
  ];
  for (const [args, expected] of mistakes) {
    it(`refuses ${JSON.stringify(args)} with exit 2 and creates nothing`, () => {
      const { cli, scratch } = setUp({ "a.txt": "a" });
      const { code, message } = cli.error(args, 2);
      assert.equal(code, "INVALID_INPUT");
      assert.match(message, expected);
      assert.equal(fs.existsSync(scratch.env.CHECKPOINT_HOME), false);
    });
  }

  it("gives one sentence and a hint on stderr", () => {
    const { cli } = setUp();
    const { status, stdout, stderr } = cli.run(["svae"]);
    assert.deepEqual(
      [status, stdout, stderr],
      [2, "", "Error: Unknown command 'svae'.\nHint:  Did you mean save?\n"],
    );
    assert.match(cli.run(["pin"]).stderr, /Run `checkpoint pin --help`/);
  });

  it("fails with exit 1 for an unknown or ambiguous REF, and for a missing folder", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.text(["save"]);
    cli.text(["save"]);
    assert.equal(cli.error(["restore", "nothing-like-it", "--yes"], 1).code, "UNKNOWN_REF");
    assert.equal(cli.error(["-C", scratch.path("gone"), "status"], 1).code, "FOLDER_MISSING");
    cli.text(["label", "latest", "twin"]);
    cli.text(["label", "latest~1", "twin"]);
    assert.equal(cli.error(["show", "twin"], 1).code, "AMBIGUOUS_REF");
  });

  it("takes -C, --json and --yes on either side of the command", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    const outside = { cwd: scratch.root };
    const saved = cli.json(["--yes", "-C", "project", "save"], outside);
    const shown = JSON.parse(cli.text(["show", "latest", "-C", scratch.folder, "--json", "--yes"], outside));
    assert.equal(shown.id, saved.id);
  });

  it("escapes control characters in text, and keeps their value in JSON", () => {
    const nasty = "a\x1b[2J\x9b\u202eb\nc";
    const { cli } = setUp({ [nasty]: "x" });
    const input = JSON.stringify({ agent: { prompt: nasty } });
    const outputs = [
      cli.text(["save", nasty, "--context", "-"], { input }),
      cli.text(["list"]),
      cli.text(["show", "latest"]),
      cli.run(["show", `no ${nasty}`]).stderr,
    ];
    for (const output of outputs) {
      assert.ok(output.includes("a\\u001b[2J\\u009b\\u202eb\\nc"), output);
      assert.doesNotMatch(output.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
    }
    const json = cli.text(["show", "latest", "--json"]);
    assert.doesNotMatch(json.trimEnd(), /[\p{Cc}\u202e]/u);
    assert.equal(JSON.parse(json).label, nasty);
  });
});
