import assert from "node:assert/strict";
import { once } from "node:events";
import { useCli } from "../support/cli";
import { numbered } from "../turns/rig";
import { useBackground } from "./background";

describe("command line: search", () => {
  const start = useBackground();
  const setUp = useCli();

  it("gives hits that `cat` reads, and keeps a hit's escapes from the terminal", () => {
    const { cli, scratch } = setUp({ "a b.js": "--cap \x1b[2J\n", ".gitignore": "notes\n", notes: "mine" });
    cli.text(["save"]);
    scratch.write({ "a b.js": "one more\n--cap \x1b[2J\n" });
    const { shortId } = cli.json(["save"]).checkpoint ?? cli.json(["list"])[0];
    scratch.remove("a b.js");
    cli.text(["save"]);

    const hits = cli.json(["search", "--", "--cap"]);
    assert.deepEqual(
      hits.map(({ kind, path, line }) => [kind, path, line]),
      [
        ["file", "a b.js", 2],
        ["file", "a b.js", 1],
      ],
    );
    for (const { checkpoint, path, text } of hits)
      assert.ok(cli.text(["cat", checkpoint, path]).includes(text));
    assert.match(
      cli.text(["search", "cap"]),
      new RegExp(
        `^${shortId}  a b.js:2  until just now\n    --cap \\\\u001b\\[2J\n\n +Read +checkpoint cat ${shortId} 'a b.js'\n`,
      ),
    );
    assert.match(cli.text(["search", "mine"]), /^Nothing was found.\n.*--ignored/);
    assert.match(cli.error(["search", " "], 2).message, /must not be empty/);
  });

  it("streams through a warm engine, and ends on Ctrl-C or when its reader goes", async () => {
    const files = Array.from({ length: 600 }, (_, at) => [
      `f${at}`,
      `${numbered(4000)}needle ${at} ${"x".repeat(200)}\n`,
    ]);
    const { cli } = setUp(Object.fromEntries(files));
    await start(cli, ["watch"]).prints(/Watching/);
    const args = ["search", "needle", "--limit", "1000"];
    assert.equal(new Set(cli.text(args).match(/needle \d+/g)).size, 600);
    assert.equal(cli.text(args).match(/needle \d+/g).length, 600);

    const interrupted = start(cli, args);
    await once(interrupted.child.stdout, "data");
    const { stdout, stderr } = await interrupted.stop("SIGINT");
    assert.match(stderr, /Cancelled/);
    assert.ok(stdout.match(/needle/g).length < 600);

    const abandoned = start(cli, args);
    await once(abandoned.child.stdout, "data");
    abandoned.child.stdout.destroy();
    const ended = await abandoned.ended;
    assert.deepEqual([ended.status, ended.stderr], [0, ""]);
  });
});
