import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { useCli } from "../support/cli";

describe("the command line's compiled code", () => {
  const open = useCli();

  function onlyFileIn(folder: string) {
    const names = fs.readdirSync(folder);
    assert.equal(names.length, 1);
    return join(folder, names[0]);
  }

  it("is kept in CHECKPOINT_HOME, used again after a command that loaded SQLite, and replaced when damaged", () => {
    const { scratch, cli } = open({ "a.txt": "a" });
    const options = { env: { NODE_COMPILE_CACHE: "" } };
    const { id } = cli.json(["save"], options);
    const file = onlyFileIn(join(scratch.env.CHECKPOINT_HOME, "compiled"));
    const list = () => assert.equal(cli.json(["list"], options)[0].id, id);

    const damaged = fs.readFileSync(file).fill(0, 1000, 2000);
    fs.writeFileSync(file, damaged);
    list();
    assert.ok(!fs.readFileSync(file).equals(damaged));

    fs.utimesSync(file, 0, 0);
    list();
    assert.equal(fs.statSync(file).mtimeMs, 0);
  });

  it("is kept in NODE_COMPILE_CACHE when that is set", () => {
    const { scratch, cli } = open({ "a.txt": "a" });
    cli.json(["save"], { env: { NODE_COMPILE_CACHE: scratch.env.HOME } });
    assert.ok(fs.statSync(onlyFileIn(join(scratch.env.HOME, "compiled"))).size > 0);
    assert.equal(fs.existsSync(join(scratch.env.CHECKPOINT_HOME, "compiled")), false);
  });
});
