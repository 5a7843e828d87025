import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { claude } from "../agents/hook-payloads";
import { Agent } from "./agent";
import { eventually } from "./eventually";
import {
  attempt,
  Folder,
  run,
  save,
  shown,
  statusSays,
  useNewHistory,
  useWindow,
  withSetting,
} from "./window";

async function statsOnPage() {
  const { stats } = (await shown()).storage.view;
  assert.ok(stats && "result" in stats);
  return stats.result;
}

describe("storage", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);

  it("prunes to the budget in the settings, and warns while that cannot be met", async () => {
    folder.write({ big: randomBytes(200_000) });
    const { id } = await folder.cli("save", "--type", "step");
    folder.write({ big: randomBytes(100_000) });
    await save("Kept");
    await run("showStorage");
    // Only the page's own script asks for these.
    await eventually(async () => assert.equal((await statsOnPage()).files[0].versions, 2));

    await withSetting("retention.maxSize", "100KB", async () => {
      await eventually(async () => assert.equal(await folder.cli("config", "retention.maxSize"), 102_400));
      await statusSays(/clean-up waits for you/);
      assert.ok((await run("prune", { confirm: false })).removed.includes(id));
      assert.equal((await statsOnPage()).files[0].versions, 1);
      await statusSays(/storage full/);
      assert.match(String((await shown()).statusBar.tooltip), /raise the budget.*Click: Show Storage/s);
    });
    await statusSays(/Protected$/);
  });

  it("forgets a file, lists it as forgotten, and captures it again when it is included", async () => {
    folder.write({ "keys.txt": "SECRET" });
    const ref = await save("With a secret");
    assert.ok((await attempt("forgetFile", folder.uri("keys.txt"))).error, "it asks first");
    assert.equal((await folder.cli("cat", ref, "keys.txt")).content, "SECRET");
    await run("forgetFile", { path: "keys.txt", confirm: false });
    await assert.rejects(folder.cli("cat", ref, "keys.txt"));

    const { coverage } = await shown();
    const [group] = await coverage.getChildren();
    const [row] = await coverage.getChildren(group);
    assert.deepEqual([group.label, row.contextValue, row.target.confirm], ["Forgotten", "includable", true]);
    assert.deepEqual((await run("include", { path: "keys.txt" })).skipped, []);
  });

  it("forgets the session of a turn", async () => {
    const agent = new Agent(folder, claude(folder.root));
    await agent.prompt("My SECRET prompt");
    await agent.edit("a.txt", "a");
    await agent.stop();
    assert.equal((await run("forgetSession", { ref: "latest", confirm: false })).applied, true);
    assert.doesNotMatch(JSON.stringify(await folder.cli("list")), /SECRET/);
  });
});
