import assert from "node:assert/strict";
import { countOwnChanges, partChanges } from "../../src/model/checkpoint";
import type { InputOf } from "../../src/model/operations";
import { titleOf } from "../../src/model/wording";
import { factsOfRow, sizeOfRow, titleOfRow } from "../../src/model/wording/history-rows";
import { summarize, useEngine, type Session } from "../support/engine";
import { Agent, saveInEditor, shell } from "../turns/rig";
import { FEATURE_FILES, twoBranches } from "./project";

describe("the history's rows, with git's branches", () => {
  const open = useEngine();
  const page = (session: Session, input: Partial<InputOf<"rows">> = {}) =>
    session.call("rows", { limit: 50, ...input });
  const titles = async (session: Session, input: Partial<InputOf<"rows">> = {}) =>
    (await page(session, input)).rows.map((row) => `${titleOfRow(row)}: ${sizeOfRow(row)}`);
  const burst = (session: Session) => session.call("save", { type: "step", label: "Git switched to it" });

  it("say nothing of branches while there has been only one", async () => {
    const session = open({ a: "1" });
    await session.save("before git");
    shell(session, "git init -q -b main; git add .; git commit -qm first");
    await session.save("after");
    const { hasBranches, hasOthers } = await page(session, { work: "own" });
    assert.deepEqual([hasBranches, hasOthers], [false, false]);
    assert.deepEqual(await titles(session, { work: "own" }), ["after: 0", "before git: 1"]);
  });

  it("part this branch's work from the rest, even before a checkpoint has seen the switch", async () => {
    const session = await twoBranches(open());
    shell(session, "git switch -q feat");
    await burst(session);
    await saveInEditor(session, "app.js", "feature\n");
    shell(session, "git commit -qam more; git switch -q main");
    await burst(session);
    session.write({ "notes.md": "fix\n" });
    await session.save("fix");
    const [main, feat] = [
      ["fix: 1", "Switched to main: 0"],
      ["Saved app.js: 1", "Switched to feat: 0"],
    ];
    const parts = async () => [
      await titles(session, { work: "own" }),
      await titles(session, { work: "others" }),
    ];
    assert.deepEqual(await parts(), [[...main, "start: 2"], feat]);
    assert.equal((await page(session, { work: "own" })).hasOthers, true);

    shell(session, "git commit -qam fix; git switch -q feat");
    assert.deepEqual(await parts(), [[...feat, "start: 2"], main]);
    shell(session, "git switch -qc new main");
    assert.deepEqual(await parts(), [[...main, "start: 2"], feat]);
  });

  it("keep the user's edits in sight beside a switch, in a row and in the status", async () => {
    const session = await twoBranches(open());
    shell(session, "git switch -q feat; echo mine >> notes.md; echo mine >> lib/1.js");
    const status = await session.call("status");
    assert.equal(status.switched.branch, "feat");
    assert.deepEqual(summarize(partChanges(status).own), ["added lib/1.js", "modified notes.md"]);
    await burst(session);
    const [row] = (await page(session)).rows;
    assert.deepEqual([titleOfRow(row), factsOfRow(row)], ["Switched to feat", ["2 other changes"]]);
    assert.deepEqual(row.last.switched, { changeCount: FEATURE_FILES - 1 });
    assert.equal((await session.call("status")).switched, undefined);

    shell(session, "git checkout -q lib; git switch -q main; echo again >> app.js");
    assert.equal(countOwnChanges(await session.save("named")), 1);
    assert.deepEqual((await titles(session)).slice(0, 2), ["named: 1", "Switched to main: 0"]);
  });

  it("give a switch its own row before a turn and in the middle of one, and count it in neither", async () => {
    const session = await twoBranches(open());
    const agent = new Agent(session);
    shell(session, "git switch -q feat");
    await agent.turn("Here", () => agent.write("a.js", "a\n"));
    const turn = await agent.turn("There", () => agent.run("git switch -q main; echo b > b.js"));
    const all = ["Switched to main: 0", "There: 1", "Here: 1", "Switched to feat: 0", "start: 2"];
    assert.deepEqual(await titles(session), all);
    assert.deepEqual((await session.call("turnChanges", { ref: turn })).others, []);
    assert.equal(countOwnChanges((await page(session)).rows[2].first), 0);
    assert.deepEqual(
      (await session.call("turns")).map(({ branch }) => branch),
      ["main", "feat"],
    );
    // The turn that switched has work on both.
    assert.deepEqual(await titles(session, { work: "own" }), [...all.slice(0, 2), "start: 2"]);

    const paged: string[] = [];
    for (let before: string | null | undefined; before !== null;) {
      paged.push(...(await titles(session, { limit: 1, before })));
      before = (await page(session, { limit: 1, before })).next;
    }
    assert.deepEqual(paged, all);
  });

  it("stay quiet when one command switches and edits a file that the switch wrote", async () => {
    const session = await twoBranches(open());
    const agent = new Agent(session);
    const turn = await agent.turn("Both", () => agent.run("git switch -q feat; echo more >> lib/1.js"));
    assert.deepEqual(await titles(session), ["Switched to feat: 0", "Both: 1", "start: 2"]);
    assert.deepEqual((await session.call("turnChanges", { ref: turn })).others, []);
    const steps = await session.call("steps", { row: turn, limit: 10 });
    assert.equal(Math.max(...steps.map(countOwnChanges)), 1);
  });

  it("name a switch, a stash, a pop and a renamed branch, as the checkpoint's own title does", async () => {
    const session = await twoBranches(open());
    const titled = {
      "git switch -q feat": "Switched to feat",
      "echo draft >> app.js": "Automatic checkpoint",
      "git stash -q": "Git stash",
      "git stash pop -q": "Git stash pop",
      "git stash -q; git stash apply -q": "Automatic checkpoint",
      "git stash drop -q; echo edit >> notes.md": "Automatic checkpoint",
      "git branch -m feature2": "Branch renamed to feature2",
    };
    for (const [command, title] of Object.entries(titled)) {
      shell(session, command);
      await session.call("save", { type: "auto" });
      assert.equal(titleOf(await session.call("show", { ref: "latest" })), title, command);
    }
    assert.equal((await titles(session))[0], "Branch renamed to feature2: 0");
  });

  it("treat a detached HEAD as a place of its own, and a rebase as its branch's work", async () => {
    const session = await twoBranches(open());
    const commit = shell(session, "git switch -q --detach feat; git rev-parse --short=7 HEAD").trim();
    await session.call("save", { type: "auto" });
    shell(session, "git switch -q main; mkdir lib; echo clash > lib/1.js; git add .; git commit -qm clash");
    await session.save("clash");
    shell(session, "git rebase -q feat || true");
    await session.call("save", { type: "auto" });
    const own = (await page(session, { work: "own" })).rows.map(titleOfRow);
    assert.deepEqual(own, ["Git rebase", "clash", "Switched to main", "start"]);
    assert.deepEqual(await titles(session, { work: "others" }), [`Switched to commit ${commit}: 0`]);
  });
});
