import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { useCli } from "../support/cli";
import { eventually } from "../host/eventually";
import { flipStoredBytes } from "./flip-bytes";

describe("command line: verify and doctor", () => {
  const setUp = useCli();
  const data = randomBytes(200_000);

  it("names a damaged checkpoint, and heals it once the bytes are back in the folder", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.json(["save", "Sound"]);
    scratch.write({ "data.bin": data });
    const { id, shortId } = cli.json(["save", "With data"]);
    assert.match(cli.text(["verify"]), /^No damage: verified 2 checkpoints/);
    assert.match(cli.text(["doctor"]), /All checks passed/);

    flipStoredBytes(cli.json(["status"]).store, data);
    scratch.remove("data.bin");
    const { ok, damaged } = cli.json(["verify"], { status: 1 });
    assert.deepEqual({ ok, damaged }, { ok: false, damaged: [id] });
    assert.match(
      cli.run(["verify"]).stdout,
      new RegExp(
        `^1 checkpoint is damaged.\n +${shortId} +With data: .*data.bin.*\n.*checkpoint verify --repair\n$`,
      ),
    );
    const diagnosis = cli.run(["doctor"]);
    assert.equal(diagnosis.status, 1);
    assert.match(diagnosis.stdout, /^failed +Integrity .*\n +Run `checkpoint verify --repair`/m);

    const unhealed = cli.run(["verify", "--repair"]);
    assert.equal(unhealed.status, 1);
    assert.match(unhealed.stdout, /put it in the folder and repeat/);

    scratch.write({ "found.bin": data });
    assert.match(cli.text(["verify", "--repair"]), /Healed 1 checkpoint\. No damage is left/);
    assert.deepEqual(cli.run(["cat", id, "data.bin"]).bytes, data);
    assert.equal(cli.json(["doctor"]).ok, true);
  });

  it("mends damage in the background, for someone who only ever saves", async () => {
    const { cli, scratch } = setUp({ "data.bin": data });
    const { id } = cli.json(["save"]);
    const { store } = cli.json(["status"]);
    flipStoredBytes(store, data);
    cli.json(["save"]);
    await eventually(() => assert.ok(fs.existsSync(join(store, "scrub"))));
    scratch.remove("data.bin");
    assert.deepEqual(cli.run(["cat", id, "data.bin"]).bytes, data);
    assert.match(cli.text(["doctor"]), /All checks passed/);
  });

  it("makes no store by looking", () => {
    const { cli } = setUp({ ".gitignore": ".env\n", ".env": "A=1" });
    for (const args of [["verify", "--repair"], ["doctor"], ["relink"], ["status"]]) cli.text(args);
    assert.equal(fs.existsSync(cli.json(["status"]).store), false);
  });
});

describe("command line: relink", () => {
  const setUp = useCli();
  const labels = (cli, cwd?: string) => cli.json(["list"], { cwd }).map(({ label }) => label);

  it("needs no command after a plain rename", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.json(["save", "Old"]);
    const cwd = join(scratch.root, "renamed");
    fs.renameSync(scratch.folder, cwd);
    assert.deepEqual(labels(cli, cwd), ["Old"]);
  });

  it("offers the history of a folder that was copied and removed, and keeps the one it displaces", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.json(["save", "Old"]);
    const cwd = join(scratch.root, "other disk/project");
    fs.cpSync(scratch.folder, cwd, { recursive: true });
    fs.rmSync(scratch.folder, { recursive: true });

    assert.ok(cli.text(["save", "New"], { cwd }).includes(`checkpoint relink ${scratch.folder}\n`));
    assert.match(cli.text(["relink"], { cwd }), /project +probably this folder's/);
    const relinked = cli.text(["relink", "../../project"], { cwd });
    assert.deepEqual(labels(cli, cwd), ["Old"]);
    cli.text(["relink", /To go back to it: checkpoint relink '(.*)'/.exec(relinked)[1]], { cwd });
    assert.deepEqual(labels(cli, cwd), ["New"]);
  });

  it("says when it takes the history from a folder that still exists", () => {
    const { cli, scratch } = setUp({ "a.txt": "a" });
    cli.json(["save", "Old"]);
    const cwd = join(scratch.root, "copy");
    fs.cpSync(scratch.folder, cwd, { recursive: true });
    assert.deepEqual(labels(cli, cwd), []);
    assert.match(cli.text(["relink", scratch.folder], { cwd }), /still exists, and no longer has a history/);
  });

  it("starts again when the store has vanished, and refuses what makes no sense", () => {
    const { cli } = setUp({ "a.txt": "a" });
    cli.json(["save", "Old"]);
    cli.error(["relink", "--new", "elsewhere"], 2);
    cli.error(["relink", ""], 2);
    assert.equal(cli.error(["relink", "../nowhere"], 1).code, "UNKNOWN_PATH");
    fs.rmSync(cli.json(["status"]).store, { recursive: true });
    assert.match(cli.error(["save"], 1).hint, /relink --new/);
    assert.equal(cli.json(["doctor"], { status: 1 }).ok, false);
    assert.equal(cli.json(["relink", "--new"]).checkpointCount, 0);
    cli.json(["save", "New"]);
    assert.deepEqual(labels(cli), ["New"]);
  });
});
