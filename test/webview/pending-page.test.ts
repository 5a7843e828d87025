import assert from "node:assert/strict";
import { hasCode } from "../../src/model/errors";
import { pageMessage, type HostMessage, type ShownDiff } from "../../src/model/pages/review-messages";
import type { Review } from "../../src/model/review";
import { FolderReview } from "../../src/vscode/review/folder-review";
import { PENDING_SIDES, sidesOfTurn, type Sides } from "../../src/vscode/review/sides";
import { stopAfter, stopBeside, stopsOf, type Stop } from "../../src/webview/pending/stops";
import { hunkWith, start, waiting } from "../review/rig";
import { useEngine, type Session } from "../support/engine";
import { numbered, saveInEditor } from "../turns/rig";

/** The extension's half of the page on a real engine. `follow` stands for the window's reading the review again. */
async function openPage(session: Session, sides: Sides) {
  const posted: HostMessage[] = [];
  let pending: Review;
  const refresh = async () => void (pending = await session.call("review", { withPatches: false }));
  const unused = () => assert.fail("The page is not to ask for that.");
  const page = new FolderReview(session.client, {
    post: (message) => posted.push(message),
    setTitle: () => undefined,
    prefersSideBySide: () => true,
    showsConversation: () => undefined,
    rememberConversation: unused,
    openTranscript: unused,
    openFile: unused,
    write: unused,
    pending: { review: () => pending, failure: () => null, refresh },
    async run(command, { hunks, turn, path }) {
      const choice = { hunks, turn, paths: path ? [path] : [] };
      try {
        await session.call(command === "keepPending" ? "keepChanges" : "undoChanges", choice);
        return true;
      } catch (error) {
        if (!hasCode(error, "PLAN_CHANGED")) throw error;
        return false;
      } finally {
        await refresh();
      }
    },
  });
  await refresh();
  await page.open(sides);
  const send = (message: object) => page.handle(pageMessage.parse(message));
  const review = () => {
    const at = posted.findLastIndex((each) => each.type === "status");
    const last = posted[at];
    assert.ok(last.type === "status" && last.status.stage === "ready", JSON.stringify(last));
    const later = posted.slice(at).findLast((each) => each.type === "waiting");
    return { ...last.status.review, ...(later && { waiting: later.waiting }) };
  };
  return {
    posted,
    send,
    review,
    files: () =>
      review().comparison.changes.map(({ kind, from, path }) => [kind, from, path].filter(Boolean).join(" ")),
    async follow() {
      await refresh();
      await page.followPending();
    },
    async hunksOf(path: string) {
      const index = review().comparison.changes.findIndex((change) => change.path === path);
      const request = { kind: "diff", index, ignoreWhitespace: false };
      await send({ type: "request", review: review().id, id: 1, request });
      const { reply } = posted.findLast((each) => each.type === "reply");
      assert.ok("result" in reply, JSON.stringify(reply));
      return (reply.result as ShownDiff).hunks;
    },
    async settle(verdict: string, hunks: { id: string }[], path?: string) {
      await send({
        type: "settle",
        verdict,
        hunks: hunks.map(({ id }) => id),
        path,
        turn: review().waiting.turn,
      });
      const last = posted.at(-1);
      assert.ok(last.type === "settled");
      return last.isDone;
    },
  };
}

describe("review page: what waits", () => {
  const open = useEngine();

  it("lists each pending file once, and places hunks of every kind with their prompts", async () => {
    const session = open();
    const agent = await start(session, {
      "a.txt": numbered(30),
      "b.bin": Buffer.from([0, 1]),
      "gone.txt": "x\n",
      "old.sh": numbered(12),
      "mine.txt": "m\n",
    });
    await agent.turn("First", () => agent.edit("a.txt", "line 3\n", "three\n"));
    await agent.turn("Second", async () => {
      await agent.edit("a.txt", "line 20\n", "twenty\n");
      await agent.run("printf '\\0\\2' >b.bin; rm gone.txt; mv old.sh run.sh; mkdir d; echo new >d/new.txt");
      await agent.run("chmod +x run.sh; echo end >>run.sh");
    });
    await saveInEditor(session, "mine.txt", "mine\n");
    const page = await openPage(session, PENDING_SIDES);
    assert.deepEqual(page.files(), [
      "modified a.txt",
      "modified b.bin",
      "added d/new.txt",
      "deleted gone.txt",
      "renamed old.sh run.sh",
    ]);
    const outline = async (path: string) =>
      (await page.hunksOf(path)).map(
        ({ kind, edits, turns }) => `${kind} [${edits.join()}] ${turns[0].title}`,
      );
    assert.deepEqual(await outline("a.txt"), ["lines [0] First", "lines [1] Second"]);
    assert.deepEqual(await outline("b.bin"), ["file [] Second"]);
    assert.deepEqual(await outline("gone.txt"), ["file [0] Second"]);
    assert.deepEqual(await outline("run.sh"), ["name [] Second", "mode [] Second", "lines [0] Second"]);

    await page.settle("undo", (await page.hunksOf("run.sh")).slice(0, 1), "run.sh");
    assert.equal(page.files().at(-1), "modified old.sh");
    assert.deepEqual(await outline("old.sh"), ["mode [] Second", "lines [0] Second"]);
    const action = { kind: "file", direction: "revert", index: 0 };
    await assert.rejects(page.send({ type: "write", review: page.review().id, action }), /out of date/);
  });

  it("follows others without showing progress, and does not act on a hunk that has changed", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(30) }, { git: true });
    await agent.prompt("Work");
    await agent.edit("a.txt", "line 3\n", "three\n");
    await agent.edit("a.txt", "line 20\n", "twenty\n");
    const page = await openPage(session, PENDING_SIDES);
    const [first, second] = await page.hunksOf("a.txt");
    const seen = page.posted.length;

    await session.call("keepChanges", { hunks: [first.id] });
    await agent.write("b.txt", "b\n");
    await page.follow();
    assert.deepEqual(
      [page.files(), page.review().waiting.kept],
      [["modified a.txt", "added b.txt"], ["a.txt"]],
    );
    await agent.edit("a.txt", "twenty", "TWENTY");
    assert.equal(await page.settle("undo", [second], "a.txt"), false);
    assert.match(session.read("a.txt"), /TWENTY/);
    assert.equal(await page.settle("undo", await page.hunksOf("a.txt"), "a.txt"), true);
    assert.deepEqual(page.files(), ["added b.txt"]);
    assert.ok(
      !page.posted.slice(seen).some((each) => each.type === "status" && each.status.stage !== "ready"),
    );

    for (const hunks of [[], [""], undefined])
      assert.throws(() => page.send({ type: "settle", verdict: "undo", hunks }), /hunks/);
  });

  it("gives a turn's hunk Keep and Undo only where it plainly is a pending one", async () => {
    const session = open();
    const text = ["a", "same", "b", "c", "same", "d", "e", "shared", "f", "g", "same", "h", ""].join("\n");
    const agent = await start(session, { "a.txt": text }, { git: true });
    const turn = await agent.turn("Shout", () =>
      agent.write(
        "a.txt",
        text.replace(/same|shared/g, (word) => word.toUpperCase()),
      ),
    );
    await agent.turn("Later", async () => {
      await agent.edit("a.txt", "SHARED", "SHARED!");
      await agent.write("other.txt", "other\n");
    });
    await saveInEditor(session, "a.txt", `mine\n${session.read("a.txt")}`);
    const page = await openPage(session, sidesOfTurn(turn));
    const hunks = await page.hunksOf("a.txt");
    assert.deepEqual(
      hunks.map(({ edits }) => edits),
      [[0], [1], null, [3]],
    );

    await page.settle("keep", [hunks[0]], "a.txt");
    assert.deepEqual(
      (await page.hunksOf("a.txt")).map(({ edits }) => edits),
      [[1], null, [3]],
    );
    await page.settle("keep", await page.hunksOf("a.txt"), "a.txt");
    assert.deepEqual([page.review().waiting.files, page.review().waiting.kept], [[], ["a.txt"]]);
    assert.deepEqual(await waiting(session), {
      "a.txt": ["-SHARED, +SHARED!"],
      "other.txt": ["new file mode 100644, +other"],
    });
  });

  it("finds a turn's file under its old name once its rename is undone", async () => {
    const session = open();
    const agent = await start(session, { "old.txt": numbered(30) });
    const turn = await agent.turn("Move", () => agent.run("mv old.txt new.txt; echo end >>new.txt"));
    const page = await openPage(session, sidesOfTurn(turn));
    await page.settle("undo", (await page.hunksOf("new.txt")).slice(0, 1), "new.txt");
    const { comparison, waiting } = page.review();
    assert.deepEqual(
      stopsOf(comparison.changes, [0], waiting).map(({ path }) => path),
      ["old.txt"],
    );
    assert.equal(await page.settle("undo", await page.hunksOf("new.txt"), "old.txt"), true);
    assert.equal(session.read("old.txt"), numbered(30));
  });

  it("offers nothing that a working turn has changed since it was compared, until Refresh", async () => {
    const session = open();
    const agent = await start(session, { "a.txt": numbered(30) });
    const turn = await agent.prompt("Work");
    await agent.edit("a.txt", "line 3\n", "three\n");
    const page = await openPage(session, sidesOfTurn(turn));
    await agent.edit("a.txt", "line 20\n", "twenty\n");
    await agent.stop();
    await page.follow();
    const offered = () => [
      page.review().waiting.files[0].hunks.map(({ id }) => id),
      page.review().waiting.hasUnseen,
    ];
    const ids = [await hunkWith(session, "three"), await hunkWith(session, "twenty")];
    assert.deepEqual(offered(), [ids.slice(0, 1), true]);
    await page.send({ type: "refresh" });
    assert.deepEqual(offered(), [ids, false]);
  });

  it("goes on to the next hunk that still waits, in any file", () => {
    const stops = (...ids: string[]) =>
      ids.map((id): Stop => ({
        id,
        index: "abc".indexOf(id[0]),
        path: id[0],
        from: id[0] === "b" ? "x" : undefined,
      }));
    const all = stops("a1", "a2", "b1", "b2", "c1");
    const after = (settled: string[], ...now: string[]) => stopAfter(all, settled, stops(...now))?.id;
    assert.equal(after(["a2"], "a1", "b1", "b2", "c1"), "b1");
    assert.equal(after(["a1", "a2"], "c1"), "c1");
    assert.equal(after(["c1"], "a1", "a2"), "a1");
    assert.equal(after(["b1"], "a1", "c1", "x2"), "x2");
    assert.equal(after(["a1"]), undefined);
    const beside = (id: string | undefined, direction: 1 | -1) => stopBeside(all, id, 1, direction).id;
    assert.deepEqual(
      [beside("c1", 1), beside("a1", -1), beside(undefined, 1), beside(undefined, -1)],
      ["a1", "c1", "b1", "a2"],
    );
  });
});
