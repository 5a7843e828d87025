import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { eventually } from "../host/eventually";
import { useCli } from "../support/cli";

describe("command line: storage", () => {
  const setUp = useCli();

  it("prunes without --yes, after a dry run that is the same plan, and reports it in stats and doctor", () => {
    const { cli, scratch } = setUp({ big: randomBytes(200_000) });
    const { id } = cli.json(["save", "--type", "step", "Old"]);
    scratch.write({ big: randomBytes(100_000) });
    cli.json(["save"]);
    assert.match(
      cli.text(["config", "retention.maxSize", "100KB"]),
      /^retention.maxSize is now 100 KB\nWarning: .* lowered.*prune --dry-run.*\n$/,
    );
    assert.match(
      cli.text(["prune", "--dry-run"]),
      /Would remove 1 checkpoint.*\n +Why +1 to fit the budget\n.*\n.*Old\n/,
    );
    const { removed, freedBytes } = cli.json(["prune"]);
    assert.deepEqual([removed, freedBytes > 190_000], [[id], true]);

    const stats = cli.json(["stats"]);
    assert.deepEqual([stats.files[0].path, stats.lastCleanUp.removed, stats.allStores.count], ["big", 1, 1]);
    assert.match(
      cli.text(["doctor"]),
      /^warning +Storage +History that .* goes on\.\n +Delete .*retention\.maxSize/m,
    );
  });

  it("says which versions were removed to make room, and offers only one that is left", () => {
    const { cli, scratch } = setUp({ data: randomBytes(600_000), model: "small" });
    const { shortId } = cli.json(["save", "--type", "step"]);
    scratch.write({ model: randomBytes(600_000) });
    cli.json(["save", "--type", "step"]);
    scratch.remove("data", "model");
    cli.json(["save"]);
    cli.json(["config", "retention.maxSize", "500KB"]);
    assert.match(cli.text(["prune"]), /Removed 2 old versions of 2 files/);
    assert.match(cli.text(["stats"]), /removed 2 old versions and freed/);
    assert.match(cli.text(["history", "--deleted"]), /data \(removed to make room\)\n.* model\n/);
    assert.match(cli.text(["history", "data"]), /deleted +\(removed to make room\).*None of these/s);
    assert.match(cli.text(["history", "model"]), new RegExp(`that is left:\n.*cat ${shortId} model`));
  });

  it("starts a clean-up after a save, once one is due", async () => {
    const { cli, scratch } = setUp({ a: "1" });
    cli.json(["config", "retention.maxPerThread", "1"]);
    cli.json(["save", "--type", "step"]);
    const background = join(scratch.env.CHECKPOINT_HOME, "background");
    assert.equal(fs.existsSync(background), false);

    const { store } = cli.json(["status"]);
    fs.utimesSync(join(store, "store.json"), 0, 0);
    fs.writeFileSync(background, "in the way");
    assert.match(cli.run(["save", "First"]).stderr, /mirroring in the background could not start/);
    fs.rmSync(background);
    cli.json(["save", "Second"]);
    await eventually(() => assert.ok(cli.json(["stats"]).lastCleanUp));
    assert.deepEqual(
      cli.json(["list"]).map(({ label }) => label),
      ["Second", "First"],
    );
  });

  it("forgets a file only once that is agreed, and says how to capture it again", async () => {
    const { cli } = setUp({ ".env": "KEY=1", a: "a" });
    cli.json(["save"]);
    cli.error(["forget", ".env", "--session", "s"], 2);
    assert.equal(cli.error(["forget", ".env"], 4).data.plan.objects, 1);
    assert.equal(cli.json(["forget", ".env", "--dry-run", "--yes"]).applied, false);

    const terminal = cli.onTerminal(["forget", ".env"]);
    await terminal.shows("Go ahead?");
    terminal.type("y\n");
    assert.match((await terminal.ended).screen, /Would purge 1 stored version of \.env.*Purged 1/s);
    assert.equal(cli.error(["cat", "latest", ".env"], 1).code, "PATH_SKIPPED");
    assert.match(cli.text(["stats"]), /Largest files:\n.* 1 version +a\nThreads:/);
    assert.match(
      cli.text(["status"]),
      /\.env +its contents were forgotten, or left behind by the sender +checkpoint include \.env\n/,
    );
  });

  it("lists stores from a directory that is no project, and removes only those whose folders have gone", () => {
    const { cli, scratch } = setUp({ "kept/a": "a", "gone/b": "b" });
    for (const name of ["kept", "gone"]) cli.json(["-C", name, "save"]);
    scratch.remove("gone");
    const atHome = { cwd: scratch.env.HOME };
    assert.match(cli.text(["stores"], atHome), /gone \(gone\)\n.*Total: .* in 2 stores/s);
    assert.equal(cli.error(["stores", "remove", "kept", "--yes"], 1).code, "FOLDER_REFUSED");
    assert.equal(cli.error(["stores", "remove", "gone"], 4).data.plan.removed.length, 1);
    const { removed } = cli.json(["stores", "remove", "--gone", "--yes"], atHome);
    assert.deepEqual(
      removed.map(({ folder, store }) => [folder, fs.existsSync(store)]),
      [[scratch.path("gone"), false]],
    );
  });
});
