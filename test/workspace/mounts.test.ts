import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { useScratch } from "../support/scratch";
import { Scanning, settle } from "./scanning";

const HEAD_START_MS = 300;

describe("a mount point in a folder with a second scanning thread", () => {
  const makeScratch = useScratch();

  it("keeps events from standing in for a scan", async () => {
    const scratch = makeScratch({ a: "", "mounted/b": "" });
    const script = join(scratch.root, "thread.cjs");
    const modules = ["tsx/cjs", "../../src/service/warm/scan-thread-main"].map((name) =>
      require.resolve(name),
    );
    writeFileSync(script, modules.map((path) => `require(${JSON.stringify(path)});`).join("\n"));
    const lstat = (path: string) => {
      const stats = nodeFileSystem.lstat(path);
      return stats && path === scratch.path("mounted") ? Object.assign(stats, { dev: stats.dev + 1 }) : stats;
    };
    const scanning = new Scanning(scratch, {
      fs: { ...nodeFileSystem, lstat },
      thread: { script, fromFiles: 0, onFailure: assert.ifError },
    });
    const { scanner } = scanning;
    try {
      await settle();
      await scanning.scan();
      // Its answer shows that the thread is running.
      scanner.readAhead();
      await scanning.read("a");
      await scanning.save();
      const asked: boolean[] = [];
      scanner.feed = { take: (isWanted) => void asked.push(isWanted) };
      // The scan is held at the root, so that the thread gets to the mount point first.
      scanning.before = (call, path) => {
        if (path === ".git") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, HEAD_START_MS);
      };
      for (let count = 0; count < 2; count++) await scanning.scan({ mayTrustEvents: true });
      assert.deepEqual(asked, [false, false]);
    } finally {
      scanner.close();
    }
  });
});
