import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Row } from "../../src/vscode/ui/rows";
import { flipStoredBytes } from "../cli/flip-bytes";
import {
  attempt,
  click,
  Folder,
  labelsOf,
  manyFiles,
  newestRows,
  rowsOf,
  run,
  save,
  shown,
  statusSays,
  useWindow,
} from "./window";

async function coverageRows(parent?: Row) {
  return (await shown()).coverage.getChildren(parent);
}

describe("health and coverage", () => {
  useWindow();
  const folder = Folder.at(0);
  const labels = async () => (await folder.cli("list")).map(({ label }) => label);

  // These tests damage and remove stores, so the window's own history waits aside.
  let original: string;
  before(async () => {
    await statusSays(/Protected/);
    original = (await run("startNewHistory", { confirm: false })).displacedTo;
  });
  after(() => run("relink", { from: original }));

  it("shows damage that it finds, until a repair heals it", async () => {
    const data = randomBytes(200_000);
    folder.write({ "data.bin": data });
    const id = await save("With data");
    assert.equal((await run("verify")).ok, true);
    flipStoredBytes((await folder.cli("status")).store, data);

    assert.deepEqual((await run("verify")).damaged, [id]);
    await statusSays(/History damaged/);
    const [problem, section] = await rowsOf();
    assert.equal(problem.contextValue, "damaged");
    assert.match(String((await rowsOf(section))[0].description), /^damaged/);
    assert.equal((await run("doctor")).ok, false);
    const report = await vscode.workspace.openTextDocument(
      vscode.Uri.parse("checkpoint-report:/History of project.txt"),
    );
    assert.match(report.getText(), /With data: cannot read data\.bin/);

    assert.deepEqual((await run("repair")).healed, [id]);
    await statusSays(/Protected/);
    assert.doesNotMatch(String((await newestRows())[0].description), /damaged/);
    assert.equal((await run("doctor")).ok, true);
  });

  it("groups and pages what is left out, and includes a path at once", async () => {
    folder.write({ ".checkpointignore": "many/*\n", ...manyFiles(205) });
    execFileSync("mkfifo", [folder.uri("pipe").fsPath]);
    const [ignored, special] = await coverageRows();
    assert.deepEqual(labelsOf([ignored, special]), ["Ignored", "Not a regular file"]);
    const [pipe] = await coverageRows(special);
    assert.equal(pipe.contextValue, undefined);
    assert.match(String(pipe.tooltip), /no content to save/);
    const page = await coverageRows(ignored);
    assert.equal(page.at(-1).description, "5 left");
    await click(page.at(-1));
    assert.equal((await coverageRows(ignored)).length, 205);

    await run("include", page[0]);
    assert.equal((await folder.cli("cat", "latest", "many/0.txt")).content, "0");
    const [included] = await coverageRows((await coverageRows()).at(-1));
    await run("stopIncluding", included);
    assert.deepEqual(await folder.cli("config", "include"), []);
    assert.equal((await attempt("stopIncluding", included)).error.code, "NOTHING_TO_DO");
  });

  it("offers configuration that is not kept after one save only", async () => {
    await folder.cli("config", "keepIgnored", "off");
    folder.write({ ".gitignore": ".env\n", ".env": "A=1" });
    assert.deepEqual((await run("save", { label: "One" }))[0].suggestions, [".env"]);
    assert.deepEqual((await run("save", { label: "Two" }))[0].suggestions, []);
    await folder.cli("config", "keepIgnored", "--unset");
  });

  it("warns of a save that failed on the command line, until one succeeds", async () => {
    folder.write(manyFiles(3));
    await folder.cli("config", "maxFiles", "2");
    await assert.rejects(folder.cli("save"));
    await folder.cli("config", "maxFiles", "--unset");
    await statusSays(/Folder refused/);
    assert.equal((await shown()).statusBar.backgroundColor.id, "statusBarItem.warningBackground");
    await folder.cli("save");
    await statusSays(/Protected/);
    assert.equal((await shown()).statusBar.backgroundColor, undefined);
  });

  it("asks before restoring over another project, even when told not to ask", async () => {
    folder.write({ "shop.txt": "shop", "cart.txt": "cart" });
    const ref = await save("Shop");
    for (const path of ["shop.txt", "cart.txt"]) folder.remove(path);
    folder.write({ "blog.txt": "blog", "post.txt": "post" });
    // The test host refuses to show a dialog, and quotes it.
    const { error } = await attempt("restore", { ref, confirm: false });
    assert.match(error.message, /This looks like a different project\. Restore "Shop" over it\?/);
    assert.deepEqual(fs.readdirSync(folder.root).sort(), ["blog.txt", "post.txt"]);
  });

  it("starts a new history when the store has vanished, and relinks an earlier one", async () => {
    await save("Earlier");
    const { displacedTo, store } = await run("startNewHistory", { confirm: false });
    assert.deepEqual(await labels(), ["Baseline"]);
    fs.rmSync(store, { recursive: true });
    await statusSays(/History unavailable/);
    assert.equal((await rowsOf())[0].contextValue, "storeMissing");
    await run("startNewHistory", { confirm: false });
    await statusSays(/Protected/);
    await run("relink", { from: displacedTo });
    assert.equal((await newestRows())[0].label, "Earlier");
  });
});
