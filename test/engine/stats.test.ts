import assert from "node:assert/strict";
import { useEngine } from "../support/engine";
import { noise } from "../support/seeded";

describe("the storage figures", () => {
  const open = useEngine();

  it("count each version of a file, also those that a later one is stored as a change to", async () => {
    const text = noise(4000, "text").toString("hex");
    const session = open();
    for (let version = 0; version < 6; version++) {
      session.write({ a: `${text}\n${version}\n` });
      await session.save();
    }
    const [{ path, versions }] = (await session.call("stats")).files;
    assert.deepEqual([path, versions], ["a", 6]);
  });
});
