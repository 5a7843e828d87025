import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI_PATH } from "../support/cli";

describe("A database's driver", () => {
  const dist = dirname(CLI_PATH);
  const bundlesWith = (text: string) =>
    readdirSync(dist)
      .filter((name) => /\.[cm]?js$/.test(name) && readFileSync(join(dist, name)).includes(text))
      .sort();

  it("is in no bundle but its own, which each engine can load", () => {
    for (const [name, telltale] of [
      ["postgres-backend.cjs", "SCRAM-SHA-256"],
      ["redis-backend.cjs", "ZREMRANGEBYLEX"],
    ]) {
      assert.deepEqual(bundlesWith(telltale), [name]);
      const loaders = bundlesWith(`require("./${name}")`);
      for (const engine of ["embedded.cjs", "program.cjs", "worker.js"])
        assert.ok(loaders.includes(engine), engine);
    }
  });
});
