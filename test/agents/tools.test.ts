import assert from "node:assert/strict";
import manifest from "../../package.json";
import { connectFolder } from "../../src/service/clients/connect";
import { describeInput, describePlannedWrite } from "../../src/vscode/tools/confirmation";
import { toolContributions } from "../../src/vscode/tools/manifest";
import { useScratch } from "../support/scratch";

describe("the editor's tools", () => {
  const makeScratch = useScratch();

  it("are in package.json as `npm run docs` writes them", () => {
    assert.deepEqual(manifest.contributes.languageModelTools, toolContributions());
  });

  it("ask with the plan's warnings and counts, and keep users' text as text", async () => {
    const scratch = makeScratch({ "[a](b).lock": "one" });
    const client = await connectFolder({ folder: scratch.folder, environment: scratch.env });
    await client.call("save", { label: "![x](y) $(zap)" });
    scratch.write({ "[a](b).lock": "two", "new.txt": "" });
    const plan = await client.call("restore", { ref: "latest", stage: "preview" });
    await client.close();

    const text = describePlannedWrite("<b>", plan);
    for (const part of ["!\\[x\\](y) \\$(zap)", "in \\<b>", "match \\[a\\](b).lock", "1 changed, 1 removed"])
      assert.ok(text.includes(part), `${part} is not in:\n${text}`);
    assert.equal(describeInput("app", { label: "`a`\n# b" }), "Folder: app\n\n- label: `` `a` # b ``");
  });
});
