import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { CLI_PATH, useCli, type Cli } from "../support/cli";

/** Runs every `checkpoint … include …` in some output through a real shell. */
function paste({ scratch }: Cli, output: string, cwd = scratch.folder) {
  const commands = output.match(/checkpoint (-C \S+ )?include .*/g);
  assert.ok(commands, output);
  const script = ['checkpoint() { "$NODE" "$CLI" "$@"; }', ...commands].join("\n");
  execFileSync("sh", ["-ec", script], {
    cwd,
    env: { ...scratch.env, NODE: process.execPath, CLI: CLI_PATH },
  });
}

describe("command line: coverage", () => {
  const setUp = useCli();
  const withSecret = { ".gitignore": ".env.local\n", ".env.local": "A=1" };

  it("prints include commands that work as they are, from any directory", () => {
    const names = ["-rf.log", "big.bin", "it's $(touch oops).log"];
    const { cli, scratch } = setUp({ ".gitignore": "*.log\n", "src/a.txt": "a" });
    scratch.write(Object.fromEntries(names.map((name) => [name, "x".repeat(2000)])));
    cli.json(["config", "maxFileSize", "1KB"]);
    const cwd = scratch.path("src");
    const status = cli.text(["status"], { cwd });
    assert.match(status, /Not protected:\n +big\.bin +over the size limit +checkpoint -C/);
    paste(cli, status, cwd);
    assert.deepEqual(cli.json(["config", "include"]).sort(), names);
    assert.deepEqual(cli.json(["save"]).skipped, []);
    assert.equal(scratch.exists("src/oops"), false);
  });

  it("keeps the version that a file had when it was included", () => {
    const { cli, scratch } = setUp({ ".gitignore": "*.bin\n", "big.bin": "one" });
    cli.json(["save"]);
    assert.match(cli.text(["include", "big.bin"]), /Included big\.bin, and saved checkpoint/);
    scratch.write({ "big.bin": "two" });
    assert.equal(cli.text(["cat", "latest", "big.bin"]).trim(), "one");
  });

  it("gives the remedy for what cannot be included", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    execFileSync("mkfifo", [scratch.path("pipe")]);
    assert.match(cli.text(["status"]), /pipe +not a regular file \(Sockets.*\)\n/);
    assert.equal(cli.error(["include", "pipe"], 1).code, "PATH_SKIPPED");
    assert.equal(cli.error(["include", "missing"], 1).code, "UNKNOWN_PATH");
    cli.error(["include"], 2);
  });

  for (const command of ["save", "status"]) {
    it(`offers configuration that is not kept once in ${command}, and never to a script`, () => {
      const { cli } = setUp(withSecret);
      cli.json(["config", "keepIgnored", "off"]);
      cli.json(["save"]);
      assert.deepEqual(cli.json(["status"]).suggestions, [".env.local"]);
      assert.match(cli.text([command]), /To protect: checkpoint include \.env\.local\n.*unencrypted/);
      assert.doesNotMatch(cli.text(["save"]) + cli.text(["status"]), /Tip:/);
      assert.match(cli.text(["config"]), /^offered +\[".env.local"\]$/m);
      cli.json(["config", "offered", "--unset"]);
      assert.match(cli.text([command]), /Tip:/);
    });
  }

  it("says once that ignored files are kept, and how to bring back those that a restore leaves", () => {
    const { cli, scratch } = setUp({ ...withSecret, "a.txt": "a" });
    assert.match(
      cli.text(["save", "Before"]),
      /Note: .* ignored files .*: \.env\.local\. .*\n.*config keepIgnored off/,
    );
    const status = cli.text(["status"]);
    assert.match(status, /kept on this machine: \.env\.local/);
    assert.doesNotMatch(status, /Note:|Not protected/);
    scratch.write({ ".env.local": "A=2" });
    const offer = /would change +\.env\.local\n.*: checkpoint (restore \w+ --ignored)/;
    const [, command] = offer.exec(cli.text(["restore", "Before", "--yes"]));
    assert.equal(scratch.read(".env.local"), "A=2");
    cli.json([...command.split(" "), "--yes"]);
    assert.equal(scratch.read(".env.local"), "A=1");
  });

  it("says how to protect what a restore held back", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.json(["save", "Before"]);
    scratch.write({ ".gitignore": "*.log\n", "a.log": "lines" });
    paste(cli, cli.text(["restore", "Before", "--yes"]));
    cli.json(["save"]);
    assert.equal(cli.text(["cat", "latest", "a.log"]), "lines");
  });

  it("says how to get back what a restore would not overwrite", () => {
    const { cli, scratch } = setUp({ "a.txt": "a", "data.txt": "small" });
    cli.json(["config", "maxFileSize", "1KB"]);
    cli.json(["save", "Before"]);
    scratch.write({ "data.txt": "x".repeat(2000) });
    paste(cli, cli.run(["restore", "Before", "--yes"]).stdout);
    cli.json(["restore", "Before", "--yes"]);
    assert.equal(scratch.read("data.txt"), "small");
  });
});
