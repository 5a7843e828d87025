import assert from "node:assert/strict";
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { engineAddress } from "../../src/service/socket/protocol";
import { connectSocket } from "../../src/service/socket/socket-client";
import { eventually } from "./eventually";
import { attempt, Folder, rowsOf, run, save, statusSays, useNewHistory, useWindow } from "./window";

describe("bisect", () => {
  useWindow();
  useNewHistory();
  const folder = Folder.at(0);
  const log = `${folder.root}-bisect.log`;
  const ids: string[] = [];
  const request = (command?: string) => ({ good: ids[0], command, confirm: false });

  beforeEach(async () => {
    for (const [index, text] of ["fine 0", "fine 1", "broken 2", "broken 3"].entries()) {
      folder.write({ "a.txt": text, "bisect-notes.txt": "notes", "yarn.lock": text.split(" ")[0] });
      ids[index] = await save(text);
    }
  });
  afterEach(async () => {
    rmSync(log, { force: true });
    assert.equal((await attempt("cancelBisect"))?.error.code, "NOTHING_TO_DO");
  });

  /** Starts one whose command never ends on a good state, and waits until it is there. */
  async function startStuck() {
    const result = attempt("bisect", request(`grep -q fine a.txt && touch '${log}' && sleep 600`));
    await eventually(() => assert.ok(existsSync(log)));
    await statusSays(/Bisecting/);
    return { result };
  }

  it("names the first bad checkpoint, runs the setup, and puts the folder back", async () => {
    const setup = `cat yarn.lock >> '${log}'`;
    const { firstBad } = await run("bisect", { ...request("grep fine a.txt"), setup });
    assert.deepEqual([firstBad.id, folder.read("a.txt")], [ids[2], "broken 3"]);
    assert.match(readFileSync(log, "utf8"), /^fine.*broken$/);
  });

  it("starts neither without a command nor over unsaved text", async () => {
    assert.match((await attempt("bisect", request())).error.message, /needs a command/);
    await folder.type("yarn.lock", "typed");
    const { error } = await attempt("bisect", request(`touch '${log}'`));
    assert.match(error.message, /unsaved text in yarn\.lock/);
    assert.equal(existsSync(log), false);
  });

  it("from the terminal leaves unsaved text in a file that it rewrites, which can then be saved", async () => {
    const document = await folder.type("a.txt", "typed");
    await folder.cli("bisect", "--yes", "--good", ids[0], "--", "grep", "-q", "fine", "a.txt");
    assert.deepEqual([document.getText(), folder.read("a.txt")], ["typed", "broken 3"]);
    assert.ok(await document.save());
    assert.equal(folder.read("a.txt"), "typed");
  });

  it("refuses other writes while it runs, and puts the folder back when cancelled", async () => {
    const { result } = await startStuck();
    assert.equal((await attempt("restore", { ref: ids[0], confirm: false })).error.code, "FOLDER_BUSY");
    await run("cancelBisect");
    assert.deepEqual([(await result).error.code, folder.read("a.txt")], ["CANCELLED", "broken 3"]);
    await statusSays(/Protected/);
  });

  it("stops when an editor saves, and says which checkpoint has that text", async () => {
    const { result } = await startStuck();
    await (await folder.type("bisect-notes.txt", "typed")).save();
    const [ref] = /chk_\w+/.exec((await result).error.hint);
    assert.deepEqual([folder.read("a.txt"), folder.read("bisect-notes.txt")], ["broken 3", "notes"]);
    await run("restoreFile", { ref, path: "bisect-notes.txt", confirm: false });
    assert.equal(folder.read("bisect-notes.txt"), "typed");
  });

  it("shows one whose process is gone, and Undo puts the folder back", async () => {
    const root = realpathSync(folder.root);
    const engine = await connectSocket(engineAddress(process.env.CHECKPOINT_HOME, root), root);
    const { lease } = await engine.call("bisectStart", { owner: "gone" });
    await engine.call("bisectProbe", { lease, ref: ids[1] });
    await engine.close();
    await statusSays(/Bisect interrupted/);
    assert.equal(folder.read("a.txt"), "fine 1");
    await run("undoRestore", (await rowsOf())[0]);
    assert.equal(folder.read("a.txt"), "broken 3");
    await statusSays(/Protected/);
  });
});
