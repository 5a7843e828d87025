import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { useClock } from "../support/clock";
import { useEngine } from "../support/engine";
import { Agent, numbered, saveInEditor, shell, undoTurn } from "../turns/rig";
import { COMMIT, hunkWith, start, waiting } from "./rig";

describe("what waits for review", () => {
  const open = useEngine();
  const clock = useClock();

  async function twoHunks(options = {}) {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(20), "b.txt": "b\n" }, options);
    const turn = await agent.turn("Shout", async () => {
      await agent.edit("a.txt", "line 2\n", "LINE 2\n");
      await agent.run("sed -i 's/line 15/LINE 15/' a.txt");
    });
    return { session, agent, turn };
  }
  const BOTH = { "a.txt": ["-line 2, +LINE 2", "-line 15, +LINE 15"] };
  const SECOND = { "a.txt": ["-line 15, +LINE 15"] };

  it("is nothing, and makes no store, in a folder without a history", async () => {
    const session = open({ "a.txt": "a" });
    assert.deepEqual(await session.call("review"), { files: [], turns: [], kept: [] });
    assert.deepEqual((await session.call("keepChanges")).files, []);
    await assert.rejects(session.call("undoChanges"), { code: "NOTHING_TO_DO" });
    assert.equal(existsSync(await session.storePath()), false);
  });

  it("lists an agent's edits and its shell's, with their turn", async () => {
    const { session, turn } = await twoHunks();
    assert.deepEqual(await waiting(session), BOTH);
    const { files, turns } = await session.call("review");
    assert.deepEqual([files[0].kind, files[0].added, files[0].removed], ["modified", 2, 2]);
    assert.deepEqual(files[0].hunks[0].turns, [turn]);
    assert.equal(
      files[0].hunks[0].patch,
      "@@ -1,5 +1,5 @@\n line 1\n-line 2\n+LINE 2\n line 3\n line 4\n line 5\n",
    );
    assert.deepEqual(
      turns.map(({ id, prompt }) => [id, prompt]),
      [[turn, "Shout"]],
    );
  });

  it("shows a new function whole, whichever brace a diff would take for the old one", async () => {
    const session = open();
    const old = "class A {\n  /**\n   * One\n   */\n  one() {\n  }\n}\n";
    const agent = await start(session, { "a.js": old });
    const text = old.replace("class A {", "class B {\n  x;").replace("  }\n", "  }\n\n  two() {\n  }\n");
    await agent.turn("Add", () => agent.write("a.js", text));
    assert.deepEqual((await waiting(session))["a.js"][1], "+, +  two() {, +  }");
  });

  it("keeps a hunk without writing, for every process, and leaves the other's id", async () => {
    const { session } = await twoHunks();
    const [first, second] = [await hunkWith(session, "+LINE 2"), await hunkWith(session, "+LINE 15")];
    const stamp = () => shell(session, "stat -c '%z %i' a.txt");
    const before = stamp();
    const left = await session.call("keepChanges", { hunks: [first] });
    assert.deepEqual(
      left.files[0].hunks.map(({ id }) => id),
      [second],
    );
    assert.equal(stamp(), before);
    await session.restart();
    assert.deepEqual(await waiting(session), SECOND);
    await session.call("undoChanges");
    assert.equal(session.read("a.txt"), numbered(20).replace("line 2\n", "LINE 2\n"));
  });

  it("undoes a hunk as a write that can itself be undone", async () => {
    const { session } = await twoHunks();
    const outcome = await session.call("undoChanges", { hunks: [await hunkWith(session, "+LINE 2")] });
    assert.equal(outcome.checkpoint.label, "Reverted 1 change in a.txt");
    assert.ok(outcome.safety);
    assert.deepEqual(await waiting(session), SECOND);
    await session.call("keepChanges");
    await session.call("undo");
    assert.deepEqual(await waiting(session), { "a.txt": ["-line 2, +LINE 2"] });
  });

  it("never lists or takes the user's edits, before, beside or after the agent's", async () => {
    const { session, agent } = await twoHunks();
    await saveInEditor(session, "a.txt", session.read("a.txt").replace("line 3\n", "mine 3\n"));
    await agent.turn("More", () => agent.edit("a.txt", "line 4\n", "LINE 4\n"));
    session.write({ "a.txt": `mine 0\n${session.read("a.txt")}`, "b.txt": "mine\n" });
    assert.deepEqual(await waiting(session), {
      "a.txt": ["-line 2, +LINE 2", "-line 4, +LINE 4", "-line 15, +LINE 15"],
    });
    await session.call("undoChanges");
    assert.equal(session.read("a.txt"), `mine 0\n${numbered(20).replace("line 3\n", "mine 3\n")}`);
    assert.equal(session.read("b.txt"), "mine\n");
    assert.deepEqual(await waiting(session), {});
  });

  it("leaves the user's rewrite of an agent's line in the place of the old one", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(5) });
    await agent.turn("Shout", () => agent.run("sed -i '2,4s/line/LINE/' a.txt"));
    await saveInEditor(session, "a.txt", session.read("a.txt").replace("LINE 3", "mine 3"));
    assert.deepEqual(await waiting(session), { "a.txt": ["-line 2, +LINE 2", "-line 4, +LINE 4"] });
    await session.call("undoChanges");
    assert.equal(session.read("a.txt"), numbered(5).replace("line 3", "mine 3"));
  });

  it("brings back the user's uncommitted work that an agent discarded", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": "one\n" }, { git: true });
    await saveInEditor(session, "a.txt", "one\nmine\n");
    await agent.turn("Tidy", () => agent.run("git checkout a.txt"));
    assert.deepEqual(await waiting(session), { "a.txt": ["-mine"] });
  });

  it("refuses a hunk that has changed since it was shown, and not its neighbour", async () => {
    const { session, agent } = await twoHunks();
    const [first, second] = [await hunkWith(session, "+LINE 2"), await hunkWith(session, "+LINE 15")];
    await agent.turn("Louder", () => agent.edit("a.txt", "LINE 2\n", "LINE 2!\nand more\n"));
    for (const name of ["keepChanges", "undoChanges"] as const)
      await assert.rejects(session.call(name, { hunks: [first, second] }), { code: "PLAN_CHANGED" });
    await session.call("keepChanges", { hunks: [second] });
    assert.deepEqual(await waiting(session), { "a.txt": ["-line 2, +LINE 2!, +and more"] });
  });

  it("does not take an equal hunk for one that is gone", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": "call()\nold\nend\n".repeat(3) });
    await agent.turn("Rename", () => agent.run("sed -i s/old/new/ a.txt"));
    const [first, second] = (await session.call("review")).files[0].hunks.map(({ id }) => id);
    await session.call("undoChanges", { hunks: [first] });
    await session.call("keepChanges", { hunks: [second] });
    for (const id of [first, second])
      await assert.rejects(session.call("undoChanges", { hunks: [id] }), { code: "PLAN_CHANGED" });
    assert.deepEqual(await waiting(session), { "a.txt": ["-old, +new"] });
  });

  it("still lists what a tool was writing during a keep", async () => {
    const { session, agent } = await twoHunks();
    await agent.prompt("More");
    const end = await agent.start("Bash", { command: "slow" });
    shell(session, "sed -i 's/line 9/LINE 9/' a.txt");
    await session.call("keepChanges");
    await end();
    assert.deepEqual(await waiting(session), { "a.txt": ["-line 9, +LINE 9"] });
  });

  it("takes new, deleted, renamed and binary files, links and modes", async () => {
    const session = open();
    const files = {
      "gone.txt": "g\n",
      "old.txt": numbered(20),
      "run.sh": "x\n",
      "pic.bin": "\0a",
      "d/keep": "k",
    };
    const agent = await start(session, files);
    const listing = () => shell(session, "find . -printf '%p %m %l\\n' | sort; cat *.* | sha256sum");
    const before = listing();
    await agent.turn("All", async () => {
      await agent.run(
        "rm gone.txt; mv old.txt d/new.txt; sed -i 's/line 7/LINE 7/' d/new.txt; chmod +x run.sh",
      );
      await agent.run(
        "printf '\\0b' > pic.bin; mkdir -p x/y; echo n > x/y/n.txt; ln -s run.sh link; : > empty",
      );
    });
    assert.deepEqual(await waiting(session), {
      "d/new.txt": ["rename from old.txt, rename to d/new.txt", "-line 7, +LINE 7"],
      empty: ["new file mode 100644"],
      "gone.txt": ["deleted file mode 100644, -g"],
      link: ["new file mode 120000, +run.sh"],
      "pic.bin": ["The file is binary or very large."],
      "run.sh": ["old mode 100644, new mode 100755"],
      "x/y/n.txt": ["new file mode 100644, +n"],
    });
    const { changes } = await session.call("compare", { from: { kind: "reviewed" }, to: { kind: "folder" } });
    const kinds = (list: { path: string; kind: string }[]) => list.map(({ path, kind }) => [path, kind]);
    assert.deepEqual(kinds(changes), kinds((await session.call("review")).files));
    await session.call("undoChanges", { hunks: [await hunkWith(session, "rename from")] });
    assert.deepEqual((await waiting(session))["old.txt"], ["-line 7, +LINE 7"]);
    await session.call("undoChanges");
    assert.equal(listing(), before);
    assert.deepEqual(await waiting(session), {});
  });

  it("leaves the user's lines in a file that an agent made", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": "a\n" });
    await agent.turn("New", () => agent.write("new.txt", "theirs\n"));
    await saveInEditor(session, "new.txt", "theirs\nmine\n");
    await session.call("undoChanges");
    assert.equal(session.read("new.txt"), "mine\n");
    assert.deepEqual(await waiting(session), {});
  });

  it("follows a file back to its old name, after it was deleted or rewritten under the new", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(20), "b.txt": "b\n" });
    await agent.turn("Shout", () => agent.edit("a.txt", "line 15", "LINE 15"));
    const moved = await agent.turn("Move", async () => {
      await agent.run("mv a.txt x.txt; mv b.txt y.txt");
      await agent.run("rm y.txt; seq 100 199 >> x.txt");
    });
    const before = await waiting(session);
    await session.call("undoChanges", { turn: moved });
    assert.deepEqual(await waiting(session), SECOND);
    await session.call("undo");
    assert.deepEqual(await waiting(session), before);
  });

  it("follows a file that the user has moved and edited at once, also to a name that was in use", async () => {
    const { session, agent } = await twoHunks();
    shell(session, "mv a.txt c.txt; echo mine >> c.txt");
    assert.deepEqual(await waiting(session), { "c.txt": BOTH["a.txt"] });
    await session.save();
    await agent.turn("Delete", () => agent.run("rm b.txt"));
    shell(session, "mv c.txt b.txt");
    assert.deepEqual(await waiting(session), { "b.txt": BOTH["a.txt"] });
  });

  it("brings back a file that a folder replaced, and a private folder as it was", async () => {
    const session = open({ "private/key": "k" });
    shell(session, "chmod 700 private");
    const agent = await start(session, { lib: "lib\n" });
    await agent.turn("Split", () => agent.run("rm -r lib private; mkdir -p lib/x; echo y > lib/x/y"));
    await session.call("undoChanges");
    assert.deepEqual([session.read("lib"), shell(session, "stat -c %a private")], ["lib\n", "700\n"]);
  });

  it("does not take the user's deletion for the agent's that was undone", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": "a\n" });
    await agent.turn("Delete", () => agent.run("rm a.txt"));
    await session.call("undoChanges");
    shell(session, "rm a.txt");
    assert.deepEqual(await waiting(session), {});
  });

  it("leaves the id of a link's change when its new name is kept", async () => {
    const session = open();
    shell(session, "ln -s one link");
    const agent = await start(session, {});
    await agent.turn("Move", async () => {
      await agent.run("mv link moved");
      await agent.run("ln -sf two moved");
    });
    const [name, target] = (await session.call("review")).files[0].hunks;
    assert.deepEqual((await session.call("keepChanges", { hunks: [name.id] })).files[0].hunks, [target]);
  });

  it("is each thread's own, though agents change the same file on both", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(20) }, { git: true });
    const [{ id: first }] = await session.call("list");
    await agent.turn("Shout", () => agent.run("sed -i '2s/line/LINE/;15s/line/LINE/' a.txt"));
    await session.call("keepChanges", { hunks: [await hunkWith(session, "+LINE 2")] });
    await session.call("fork", { name: "other", from: first });
    await agent.turn("Else", () => agent.run("sed -i '5s/line/other/;9s/line/other/' a.txt"));
    await session.call("keepChanges", { hunks: [await hunkWith(session, "+other 5")] });
    for (const [name, left, kept] of [
      ["main", SECOND, "LINE 2"],
      ["other", { "a.txt": ["-line 9, +other 9"] }, "other 5"],
    ] as const) {
      await session.call("switchThread", { name });
      assert.deepEqual(await waiting(session), left);
      const [{ after }] = (await session.call("planCommit")).files;
      assert.deepEqual(
        Buffer.from(after.bytes)
          .toString()
          .match(/(LINE|other).*/g),
        [kept],
      );
    }
  });

  it("has nothing to commit when the kept changes cancel out", async () => {
    const { session, agent } = await twoHunks({ git: true });
    assert.equal((await session.call("keepChanges")).kept.length, 1);
    await agent.turn("Back", () => agent.write("a.txt", numbered(20)));
    assert.deepEqual((await session.call("keepChanges")).kept, []);
  });

  it("has each of a large file's thousands of hunks, and none of the user's lines among them", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(30_000) });
    await agent.turn("Shout", () => agent.run("sed -i '0~3s/line/LINE/' a.txt"));
    await saveInEditor(session, "a.txt", session.read("a.txt").replace("line 20000\n", "mine\n"));
    const { files } = await session.call("review", { withPatches: false });
    assert.deepEqual([files[0].hunks.length, files[0].added], [10_000, 10_000]);
  });

  it("does not move a file back over another", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(9) });
    await agent.turn("Move", () => agent.run("mv a.txt b.txt"));
    await saveInEditor(session, "a.txt", "mine\n");
    await assert.rejects(session.call("undoChanges"), { code: "CONFLICT" });
    assert.deepEqual([session.read("a.txt"), session.read("b.txt")], ["mine\n", numbered(9)]);
  });

  it("keeps and undoes by turn, also in one hunk", async () => {
    const { session, agent, turn: first } = await twoHunks();
    const second = await agent.turn("Louder", () => agent.edit("a.txt", "LINE 2\n", "LINE 2!\n"));
    assert.deepEqual((await session.call("review")).files[0].hunks[0].turns, [first, second]);
    await assert.rejects(session.call("undoChanges", { turn: first }), { code: "CONFLICT" });
    await session.call("undoChanges", { turn: second });
    assert.deepEqual(await waiting(session), BOTH);
    await session.call("undo");
    await session.call("keepChanges", { turn: first });
    assert.deepEqual(await waiting(session), { "a.txt": ["-LINE 2, +LINE 2!"] });
  });

  it("has nothing of a change that a later turn, a revert or a restore took back", async () => {
    const { session, agent, turn } = await twoHunks();
    await agent.turn("Oops", () => agent.edit("a.txt", "LINE 2\n", "line 2\n"));
    assert.deepEqual(await waiting(session), SECOND);
    await undoTurn(session, turn);
    assert.deepEqual(await waiting(session), {});
  });

  it("has nothing of a line that agents put back and the user then deleted", async () => {
    const { session, agent } = await twoHunks();
    await agent.turn("Oops", () => agent.edit("a.txt", "LINE 2\n", "line 2\n"));
    await saveInEditor(session, "a.txt", session.read("a.txt").replace("line 2\n", ""));
    assert.deepEqual(await waiting(session), SECOND);
  });

  it("is not flooded by a restore of work that was kept", async () => {
    const { session, turn } = await twoHunks();
    await session.call("keepChanges");
    const [{ before }] = await session.call("turns");
    for (const ref of [before, turn]) {
      await session.call("restore", { ref });
      assert.deepEqual(await waiting(session), {});
    }
  });

  it("is settled by a commit, of all of it or of a part", async () => {
    const { session } = await twoHunks({ git: true });
    const text = session.read("a.txt");
    shell(session, `sed -i 's/LINE 15/line 15/' a.txt && ${COMMIT}`);
    session.write({ "a.txt": text });
    assert.deepEqual(await waiting(session), SECOND);
    shell(session, "echo other > b.txt; git commit -qm b b.txt");
    assert.deepEqual(await waiting(session), SECOND);
    shell(session, COMMIT);
    assert.deepEqual(await waiting(session), {});
  });

  it("is settled by a commit in a repository inside the folder", async () => {
    const session = open({ "api/a.txt": numbered(20), "web/b.txt": "b\n" });
    shell(session, `cd api && git init -q && ${COMMIT}`);
    const agent = await start(session, {});
    await agent.turn("Shout", () => agent.run("sed -i s/line/LINE/ api/a.txt; echo B > web/b.txt"));
    assert.deepEqual(Object.keys(await waiting(session)), ["api/a.txt", "web/b.txt"]);
    shell(session, `cd api && ${COMMIT}`);
    assert.deepEqual(await waiting(session), { "web/b.txt": ["-b, +B"] });
  });

  it("says so when git's index still has what is undone", async () => {
    const { session, agent } = await twoHunks({ git: true });
    await agent.turn("Stage", () => agent.run("git add a.txt"));
    shell(session, "echo mine > b.txt; git add b.txt");
    await agent.turn("More", () => agent.run("echo B >> b.txt"));
    const codes = async (paths, stage) =>
      (await session.call("undoChanges", { paths, stage })).warnings.map(({ code }) => code);
    for (const stage of ["preview", "apply"])
      assert.deepEqual(
        [await codes(["a.txt"], stage), await codes(["b.txt"], stage)],
        [["STILL_STAGED"], []],
      );
  });

  it("holds only what an agent changed after its own commit", async () => {
    const { session, agent } = await twoHunks({ git: true });
    await agent.turn("Commit", async () => {
      await agent.run(`echo new > c.txt && ${COMMIT}`);
      await agent.edit("a.txt", "LINE 2\n", "LINE 2!\n");
    });
    assert.deepEqual(await waiting(session), { "a.txt": ["-LINE 2, +LINE 2!"] });
  });

  it("is not flooded by a branch switch or a merge, and outlasts a stash", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(20), "b.txt": "b\n" }, { git: true });
    shell(session, `git switch -qc other; echo other > b.txt; echo c > c.txt; ${COMMIT}; git switch -q main`);
    await agent.turn("Shout", () => agent.edit("a.txt", "line 15", "LINE 15"));
    await agent.turn("Switch", () => agent.run("git switch -q other"));
    assert.deepEqual(await waiting(session), SECOND);
    for (const [command, left] of [
      ["git switch -q main", SECOND],
      ["git stash -q", {}],
      ["git merge -q other", {}],
      ["git stash pop -q", SECOND],
    ] as const) {
      shell(session, command);
      await session.save();
      assert.deepEqual(await waiting(session), left, command);
    }
  });

  it("gives back the file's own bytes, whatever its endings and encoding", async () => {
    const session = open();
    const bytes = Buffer.from("\xef\xbb\xbfone\r\ntw\xf6\r\nthree\nfour", "latin1");
    const agent = await start(session, { "a.txt": bytes });
    await agent.turn("Rewrite", () => agent.write("a.txt", "zero\none\nthree\nfour\nfive\n"));
    await session.call("undoChanges");
    assert.equal(shell(session, "od -An -tx1 a.txt").replace(/\s/g, ""), bytes.toString("hex"));
  });

  it("leaves a byte order mark and a last line feed that the user put on an agent's line", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": "old" });
    await agent.turn("Rewrite", () => agent.write("a.txt", "new"));
    await saveInEditor(session, "a.txt", "\ufeffnew\n");
    await session.call("undoChanges");
    assert.deepEqual([session.read("a.txt"), await waiting(session)], ["\ufeffold\n", {}]);
  });

  it("follows a file whose line endings the user has converted", async () => {
    const { session } = await twoHunks();
    await saveInEditor(session, "a.txt", session.read("a.txt").replaceAll("\n", "\r\n"));
    await session.call("undoChanges");
    assert.equal(session.read("a.txt"), numbered(20).replaceAll("\n", "\r\n"));
  });

  it("finds hunks in unsaved text, and undoes them there too", async () => {
    const { session } = await twoHunks();
    const text = `typed\n${session.read("a.txt").replace("LINE 2\n", "LINE 2\ntyped too\n")}`;
    const marked = await session.call("markedText", { path: "a.txt", text });
    assert.deepEqual(
      marked.hunks.map(({ edits }) => edits[0].afterStart),
      [2, 16],
    );
    assert.equal(marked.reviewed, text.replaceAll("LINE", "line"));
    const editor = session.connect({ unsaved: async () => [{ path: "a.txt", text }] });
    const { unsaved, warnings } = await editor.call("undoChanges", {
      hunks: [marked.hunks[0].id],
      restoreUnsaved: true,
    });
    assert.deepEqual([unsaved.map((each) => each.text), warnings], [[text.replace("LINE 2", "line 2")], []]);
    assert.deepEqual(await waiting(session), SECOND);
  });

  it("leaves out ignored files, and what two agents or the user may have done", async () => {
    const session = open();
    const agent = await start(session, { ".gitignore": ".env\n", ".env": "A=1\n", "a.txt": "a\n" });
    await agent.turn("Env", () => agent.write(".env", "A=2\n"));
    const other = new Agent(session, "two");
    await other.prompt("Wait");
    await other.start("Bash", { command: "sleep" });
    await agent.turn("Both", () => agent.run("echo b > a.txt"));
    assert.deepEqual(await waiting(session), {});
  });

  it("expires, and holds nothing from the clean-up", async () => {
    const { session, agent } = await twoHunks();
    await session.call("keepChanges", { hunks: [await hunkWith(session, "+LINE 2")] });
    clock.move(15);
    assert.deepEqual(await waiting(session), {});
    await agent.turn("Later", () => agent.write("a.txt", "all new\n"));
    await session.call("setConfig", { key: "retention.maxAge", value: "1d" });
    for (const day of [1, 2, 3]) {
      clock.move(day);
      await saveInEditor(session, "b.txt", `${day}\n`);
    }
    await session.call("prune", {});
    assert.deepEqual(await session.call("turns"), []);
    assert.deepEqual((await session.call("verify")).problems, []);
    assert.deepEqual(await waiting(session), {});
  });

  it("expires though a later change to the same file was kept", async () => {
    const { session, agent } = await twoHunks({ git: true });
    clock.move(10);
    const later = await agent.turn("Later", () => agent.edit("a.txt", "line 9", "LINE 9"));
    await session.call("keepChanges", { turn: later });
    assert.deepEqual(await waiting(session), BOTH);
    clock.move(5);
    const { files, kept } = await session.call("review");
    assert.deepEqual([files, kept], [[], [{ path: "a.txt", turns: [later] }]]);
  });

  it("outlasts the thinning of a turn's steps, even after a keep in the middle of it", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(20) });
    await agent.turn("Shout", async () => {
      for (const line of [2, 5, 8, 11]) {
        await agent.edit("a.txt", `line ${line}\n`, `LINE ${line}\n`);
        if (line === 5) await session.call("keepChanges", { hunks: [await hunkWith(session, "+LINE 2")] });
      }
    });
    await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
    const count = (await session.call("list")).length;
    await session.call("prune", {});
    assert.ok((await session.call("list")).length < count);
    await session.restart();
    assert.deepEqual(await waiting(session), {
      "a.txt": [5, 8, 11].map((line) => `-line ${line}, +LINE ${line}`),
    });
  });

  it("shows nothing of a file that was forgotten", async () => {
    const { session } = await twoHunks();
    await session.call("keepChanges", { hunks: [await hunkWith(session, "+LINE 2")] });
    await session.call("forget", { what: { kind: "path", path: "a.txt" } });
    assert.deepEqual(await waiting(session), {});
    assert.deepEqual((await session.call("verify")).problems, []);
    assert.ok(existsSync(join(session.folder, "a.txt")));
  });
});
