import assert from "node:assert/strict";
import { Cli, useCli } from "../support/cli";
import { useEngine } from "../support/engine";
import { Agent, saveInEditor } from "../turns/rig";

describe("command line: list, label, pin, delete and config", () => {
  const setUp = useCli();
  const openSession = useEngine();

  it("filters the list", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.text(["save", "one"]);
    const phase = cli.json(["phase", "Testing"]).label;
    scratch.write({ "src/b.txt": "b" });
    cli.text(["save", "three", "--type", "step", "--context", "-"], {
      input: '{"agent": {"session": "s1"}}',
    });
    const labels = (...args: string[]) =>
      cli.json(["list", ...args]).map(({ label }: { label: string }) => label);

    assert.deepEqual(labels("--type", "user,step"), ["three", "one"]);
    assert.deepEqual(labels("--type", "user", "--type", "phase"), [phase, "one"]);
    assert.deepEqual(labels("--phase", "Testing", "--limit", "1"), ["three"]);
    assert.deepEqual(labels("--thread", "main", "--before", "three"), [phase, "one"]);
    assert.deepEqual(labels("--session", "s1"), ["three"]);
    assert.deepEqual(labels("--search", "thre"), ["three"]);
    assert.deepEqual(labels("--path", scratch.path("a.txt")), ["one"]);
    assert.match(
      cli.text(["list", "--all"]),
      /^ID +THREAD +TYPE .*\nchk_\w+ +main +step +Testing +just now /,
    );
  });

  it("bounds the list as text, and not as JSON", async () => {
    const session = openSession({ "a.txt": "a" });
    const cli = new Cli(session);
    for (let number = 1; number <= 32; number++) await session.save(`save ${number}`);

    const lines = cli.text(["list"]).trimEnd().split("\n");
    assert.match(lines[0], /^ID +TYPE +PHASE +CREATED +SIZE +LABEL$/);
    assert.equal(lines.length, 1 + 30 + 1);
    const [, oldest] = /--before (chk_\w+)/.exec(lines[31]) ?? [];
    assert.match(cli.text(["list", "--before", oldest]), /LABEL\n.*save 2\n.*save 1\n$/);
    assert.equal(cli.json(["list"]).length, 32);
  });

  it("lists one row for each turn as text, and every checkpoint with --steps or as JSON", async () => {
    const session = openSession({ "a.txt": "a\n" });
    const [cli, agent] = [new Cli(session), new Agent(session)];
    await session.save("First");
    await agent.turn("Add \x1b[31mb", () => agent.write("b.txt", "b\n"));
    for (const text of ["1", "22"]) await saveInEditor(session, "a.txt", text);
    const lines = cli.text(["list"]).trimEnd().split("\n");
    assert.deepEqual(
      lines.map((line) => line.split(/ {2,}/).slice(-2).join("|")),
      [
        "WORK|LABEL",
        "a.txt|2 saves",
        "Claude Code, 1 file +1 −0|Add [31mb",
        "-|First",
        "Add --steps to see every checkpoint.",
      ],
    );
    assert.equal(cli.json(["revert", "--turn", lines[2].split(" ")[0], "--yes"]).changes[0].path, "b.txt");
    assert.match(cli.text(["list"]), /Claude Code, undone, 1 file/);
    assert.equal(cli.json(["list"]).length, 8);
    assert.equal(cli.text(["list", "--steps"]).trimEnd().split("\n").length, 1 + 8);
    assert.match(cli.text(["list", "--type", "step"]), /Edited b\.txt/);
  });

  it("labels, pins, unpins and deletes", () => {
    const { cli } = setUp({ "a.txt": "a" });
    const first = cli.json(["save"]);
    const second = cli.json(["save"]);
    assert.equal(cli.text(["label", first.shortId, "--", "-keep"]), `Labelled ${first.shortId}  -keep\n`);
    assert.equal(cli.json(["pin", first.id]).pinned, true);
    assert.match(cli.text(["list"]), /-keep \(pinned\)/);
    assert.match(cli.error(["delete", first.id], 1).message, /pinned/);
    assert.equal(cli.json(["unpin", first.id]).pinned, false);
    assert.equal(cli.json(["delete", first.id]).id, first.id);
    assert.deepEqual(
      cli.json(["list"]).map(({ id }: { id: string }) => id),
      [second.id],
    );
  });

  it("sets, applies and resets a setting", () => {
    const { cli } = setUp({ "big.bin": Buffer.alloc(3000) });
    assert.equal(cli.text(["config", "maxfilesize", "2KB"]), "maxFileSize is now 2 KB\n");
    assert.equal(cli.json(["config", "maxFileSize"]), 2048);
    assert.match(cli.text(["save"]), /big\.bin +over the size limit/);
    assert.match(cli.error(["config", "maxFileSize", "lots"], 2).message, /lots/);
    assert.match(cli.error(["config", "colour"], 2).hint, /maxFileSize/);
    assert.equal(cli.json(["config", "maxFileSize", "--unset"]), 100 * 1024 * 1024);
    assert.match(cli.text(["config"]), /^maxFileSize +100 MB$/m);
  });
});
