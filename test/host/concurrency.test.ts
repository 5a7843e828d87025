import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { connectFolder } from "../../src/service/clients/connect";
import { eventually } from "./eventually";
import { Folder, labelsOf, newestRows, save, useWindow } from "./window";

const ROUNDS = 3;

describe("a window among other processes", function () {
  this.timeout(240_000);
  useWindow();
  const folder = Folder.at(0);
  const outside = dirname(folder.root);

  /** A home with the same registry and no socket, so that the command opens the window's store itself. */
  function directSaver() {
    const { CHECKPOINT_HOME: shared, CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli } = process.env;
    const home = fs.mkdtempSync(join(outside, "home-"));
    fs.symlinkSync(join(shared, "registry"), join(home, "registry"));
    const env = { ...process.env, CHECKPOINT_HOME: home };
    return async (label: string): Promise<string> => {
      const { stdout } = await promisify(execFile)(node, [cli, "-C", folder.root, "--json", "save", label], {
        env,
      });
      return JSON.parse(stdout).id;
    };
  }

  it("loses no save when eight processes and the window save at once", async () => {
    // Only a save that passes through the window holds its unsaved text, which shows the way that each took.
    folder.write({ "open.txt": "on disk" });
    await folder.type("open.txt", "typed");
    const savers = {
      direct: directSaver(),
      socket: async (label: string): Promise<string> => (await folder.cli("save", label)).id,
      window: save,
    };
    const saved = [];
    const write = async (way: keyof typeof savers, writer: number, round: number) => {
      const [path, label] = [`${way}-${writer}.txt`, `At once: ${way} ${writer}, round ${round}`];
      fs.writeFileSync(join(outside, path), label);
      fs.renameSync(join(outside, path), join(folder.root, path));
      saved.push({ way, path, label, id: await savers[way](label) });
    };

    let isSaving = true;
    const processes = Array.from({ length: 8 }, async (_, writer) => {
      for (let round = 0; round < ROUNDS; round++)
        await write(writer % 2 ? "direct" : "socket", writer, round);
    });
    const window = async () => {
      for (let round = 0; isSaving; round++) {
        const before = saved.length + 1;
        await write("window", 0, round);
        await eventually(() => assert.ok(saved.length > before || !isSaving), 120_000);
      }
    };
    await Promise.all([Promise.all(processes).finally(() => (isSaving = false)), window()]);

    const listed = await folder.cli("list");
    const names = (items) => items.map(({ id, label }) => `${id} ${label}`).sort();
    const ours = listed.filter(({ label }) => label?.startsWith("At once"));
    assert.deepEqual(names(ours), names(saved));
    assert.ok(saved.length > 8 * ROUNDS);
    for (const checkpoint of ours.slice(0, -1))
      assert.equal(checkpoint.parent, listed[listed.indexOf(checkpoint) + 1].id);

    const reader = await connectFolder({ folder: folder.root, environment: process.env });
    try {
      for (const { way, id: ref, path, label } of saved) {
        const { bytes } = await reader.call("read", { side: { kind: "checkpoint", ref }, path });
        assert.equal(Buffer.from(bytes).toString(), label);
        const { unsaved } = await reader.call("show", { ref });
        assert.deepEqual(unsaved, way === "direct" ? [] : ["open.txt"], label);
      }
    } finally {
      await reader.close();
    }
    assert.equal((await folder.cli("verify")).ok, true);
    await eventually(async () => assert.ok(labelsOf(await newestRows()).includes(ours[0].label)));
  });
});
