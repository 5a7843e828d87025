import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Activity } from "../../src/model/activity";
import { Lock } from "../../src/store/disk/lock";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { STORE_FILES } from "../../src/store/directory/store-directory";
import { Cli } from "../support/cli";
import { useEngine } from "../support/engine";

describe("command line: interruptions", () => {
  const openSession = useEngine();

  it("shows progress on a terminal only, and Ctrl-C cancels", async () => {
    const session = openSession({ "a.txt": "a" });
    const cli = new Cli(session);
    await session.save("first");
    const locks = join(await session.storePath(), STORE_FILES.locks);
    const lock = await Lock.acquire(nodeFileSystem, locks, new Activity());

    const piped = cli.start(["save", "piped"]);
    const pipedEnd = Promise.all([text(piped.stderr), once(piped, "close")]);
    try {
      const terminal = cli.onTerminal(["save", "cancelled"], { env: { NO_COLOR: "1" } });
      await terminal.shows("Waiting for another save or restore");
      terminal.type("\x03");
      const { status, screen } = await terminal.ended;
      assert.equal(status, 1);
      assert.ok(screen.endsWith("\r\x1b[KError: Cancelled.\nHint:  Nothing was changed.\n"), screen);
    } finally {
      lock.release();
    }

    assert.deepEqual(await pipedEnd, ["", [0, null]]);
    assert.deepEqual(
      (await session.call("list")).map(({ label }) => label),
      ["piped", "first"],
    );
  });

  it("finishes an interrupted restore with --continue", async () => {
    const session = openSession({ "a.txt": "a", "b.txt": "b" });
    const cli = new Cli(session);
    await session.save("good");
    const good = session.snapshot();
    session.write({ "a.txt": "wrecked", "b.txt": "wrecked" });
    await session.restart({
      ...nodeFileSystem,
      rename(from, to) {
        if (to === session.path("b.txt")) throw Object.assign(new Error("I/O error"), { code: "EIO" });
        nodeFileSystem.rename(from, to);
      },
    });
    await session.call("restore", { ref: "good" });

    assert.match(cli.text(["status"]), /^Warning: .*restore --continue/);
    assert.match(
      cli.text(["restore", "--continue", "--yes"]),
      /^Restored chk_\w+: 1 changed; contents verified/,
    );
    assert.deepEqual(session.snapshot(), good);
    assert.deepEqual(cli.json(["status"]).warnings, []);
  });
});
