import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { useCli } from "../support/cli";
import { flip } from "../support/store-damage";

describe("command line: bundles and remotes", () => {
  const setUp = useCli();
  const env = { CHECKPOINT_WARM_SECONDS: "0" };

  it("exports what it showed, and imports it as text with the command that restores it", async () => {
    const { cli, scratch } = setUp({
      a: "1",
      ".env": "KEY",
      ".gitignore": ".env",
      ".checkpointignore": "!.env",
    });
    const { shortId } = cli.json(["save", "Red \x1b[31m"]);
    scratch.write({ a: "2" });
    const cwd = scratch.env.HOME;
    const exporting = cli.onTerminal(["-C", scratch.folder, "export", "work.checkpoint"], { cwd });
    await exporting.shows("Go ahead?");
    assert.equal(fs.existsSync(join(cwd, "work.checkpoint")), false);
    exporting.type("y\n");
    const { status, screen } = await exporting.ended;
    assert.equal(status, 0, screen);
    assert.match(screen, /no checkpoint holds: 1 changed file\. .*checkpoint -C \S+ save\n/);
    assert.match(screen, /Left behind.*1 ignored or secret file \(\.env\)\n.*add --ignored\n/);

    const other = setUp();
    const text = other.cli.text(["import", join(cwd, "work.checkpoint")]);
    assert.match(
      text,
      /^Added 1 checkpoint from work\.checkpoint\.\n +main .*Red \\u001b\[31m\n.*left out \.env/,
    );
    assert.ok(text.endsWith(`: checkpoint restore ${shortId}\n`), text);
    assert.deepEqual(fs.readdirSync(other.scratch.folder), []);
  });

  it("names every private file in a dry run, and says so where it names only some", () => {
    const names = Array.from({ length: 25 }, (_, index) => `${index}.key`).sort();
    const { cli, scratch } = setUp(Object.fromEntries(names.map((name) => [name, name])));
    const file = join(scratch.env.HOME, "work.checkpoint");
    cli.json(["save"]);
    cli.json(["remote", "add", "usb", pathToFileURL(join(scratch.env.HOME, "remote")).href], { env });
    for (const command of [["export", file], ["push"]])
      assert.deepEqual(cli.text([...command, "--dry-run"], { env }).match(/(?<=^ {2})\d+\.key$/gm), names);
    assert.match(cli.text(["export", file, "--yes"]), /and 20 more[^]*To list all .*--dry-run/);
  });

  it("sends nothing until a push or a mirror is agreed to, and pauses a mirror that is widened", () => {
    const { cli, scratch } = setUp({ a: "1" });
    const { id } = cli.json(["save"]);
    const directory = join(scratch.env.HOME, "remote");
    fs.mkdirSync(directory);
    const url = pathToFileURL(directory).href;
    const refused = cli.error(["remote", "add", "usb", url, "--mirror"], 4, { env });
    assert.match(`${refused.message} ${refused.hint}`, /mirror is off\. .*remote set usb --mirror --yes$/);
    assert.equal(cli.error(["push"], 4).data.plan.holds.checkpoints, 1);
    assert.deepEqual(fs.readdirSync(directory), []);
    assert.deepEqual(cli.json(["push", "--yes"]).pushed, [id]);

    const other = setUp({ b: "2" });
    other.cli.json(["remote", "add", "usb", url]);
    assert.deepEqual(other.cli.json(["pull"]).added, [id]);

    assert.equal(cli.error(["remote", "set", "usb", "--mirror"], 4, { env }).data.plan.remote.mirror, false);
    assert.equal(cli.json(["remote", "set", "usb", "--mirror", "--yes"], { env }).mirror, true);
    assert.match(cli.error(["remote", "set", "usb", "--prompts"], 4, { env }).message, /mirror is paused/);
  });

  it("exits 3 for what damage kept from arriving, and reports a remote that was deleted or is another project's", () => {
    const { cli, scratch } = setUp({ a: "1" });
    const [other, unrelated] = [setUp().cli, setUp({ b: "2" }).cli];
    const directory = join(scratch.env.HOME, "remote");
    for (const each of [cli, other, unrelated])
      each.json(["remote", "add", "usb", pathToFileURL(directory).href]);
    cli.json(["save"]);
    scratch.write({ a: "to be damaged" });
    const { id } = cli.json(["save"]);
    cli.json(["push", "--yes"]);
    const objects = join(directory, "project-default/objects");
    flip(join(objects, fs.readdirSync(objects)[0]), "to be damaged");
    const { status, stdout } = other.run(["pull"]);
    assert.equal(status, 3);
    assert.match(stdout, new RegExp(`^Added 1 checkpoint[^]*${id} +lost the file a\\n`));
    assert.match(cli.text(["push"]), /^Mended 1 damaged checkpoint on usb/);

    unrelated.json(["save"]);
    assert.equal(unrelated.error(["push", "--yes"], 1).code, "REMOTE_UNRELATED");

    fs.rmSync(directory, { recursive: true });
    assert.equal(cli.json(["remote"])[0].failure.code, "REMOTE_LOST");
    assert.equal(other.error(["pull"], 1).code, "REMOTE_LOST");
    assert.match(cli.error(["push"], 4).message, /does not exist.*starts it afresh/);
    assert.equal(cli.json(["push", "--yes"]).warnings[0].code, "REMOTE_LOST");
    assert.deepEqual(other.json(["pull"]).added, [id]);
  });

  it("repeats no password, wherever a URL is put", () => {
    const { cli } = setUp();
    const url = "postgres://me:hunter2@db.invalid/history";
    for (const args of [
      ["remote", "add", "db", url],
      ["remote", "add", `--url=${url}`],
      ["push", url],
    ])
      assert.doesNotMatch(JSON.stringify(cli.error(args, 2)), /hunter2/);
  });
});
