import assert from "node:assert/strict";
import { WORKSPACE } from "../../src/model/pages/review";
import {
  pageMessage,
  type HostMessage,
  type ReviewAction,
  type ReviewRequest,
  type ShownDiff,
} from "../../src/model/pages/review-messages";
import { FolderReview } from "../../src/vscode/review/folder-review";
import { TimelineFeed } from "../../src/vscode/review/timeline-feed";
import { useEngine, type Session } from "../support/engine";
import { Agent } from "../turns/rig";

const lines = (...words: string[]) => words.join("\n.\n.\n") + "\n";
const OUT_OF_DATE = /out of date/;

/** The extension's half of the page on a real engine. Writes are carried out unasked. */
async function openPage(session: Session, ref: string) {
  const posted: HostMessage[] = [];
  const page = new FolderReview(session.client, {
    post: (message) => posted.push(message),
    setTitle: () => undefined,
    prefersSideBySide: () => true,
    showsConversation: () => undefined,
    rememberConversation: () => assert.fail("Nothing is to be folded."),
    openTranscript: () => assert.fail("No transcript is to be opened."),
    openFile: () => assert.fail("No file is to be opened."),
    pending: {
      review: () => ({ files: [], turns: [], kept: [] }),
      failure: () => null,
      refresh: () => Promise.resolve(),
    },
    run: () => assert.fail("Nothing is to be kept or undone."),
    write(write) {
      if (write.kind === "restore") return session.call("restore", write.input);
      if (write.kind === "applyChange") return session.call("applyChange", write.input);
      return session.call("revert", { what: write });
    },
  });
  await page.open({ from: { kind: "parent", ref }, to: { kind: "checkpoint", ref } });
  const send = (message: object) => page.handle(pageMessage.parse(message));
  const review = () =>
    posted
      .flatMap((each) => (each.type === "status" && each.status.stage === "ready" ? each.status.review : []))
      .at(-1);
  const ask = async (request: ReviewRequest) => {
    await send({ type: "request", review: review().id, id: 1, request });
    return posted.findLast((each) => each.type === "reply").reply;
  };
  return {
    send,
    follow: () => page.follow(),
    timeline() {
      const { timeline } = posted.findLast((each) => each.type === "timeline");
      assert.ok("result" in timeline);
      return timeline.result;
    },
    review,
    ask,
    write: (action: ReviewAction) => send({ type: "write", review: review().id, action }),
    async diff(index: number, ignoreWhitespace = false) {
      const reply = await ask({ kind: "diff", index, ignoreWhitespace });
      assert.ok("result" in reply);
      return (reply.result as ShownDiff).id;
    },
  };
}

describe("review page: the extension's side", () => {
  const open = useEngine();

  async function edited() {
    const session = open({ "a.txt": lines("one", "two", "three"), "old.txt": "moved\n" });
    const first = await session.save("First");
    session.remove("old.txt");
    session.write({ "a.txt": lines("  one", "TWO", "THREE"), "new.txt": "moved\n" });
    const second = await session.save("Second");
    return { session, first, second, page: await openPage(session, "latest") };
  }

  it("reverts and restores the hunk that the page showed, with whitespace ignored too", async () => {
    const { session, page } = await edited();
    const hunk = { kind: "hunk", diff: await page.diff(0, true), edit: 0 } as const;
    await page.write({ ...hunk, direction: "revert" });
    assert.equal(session.read("a.txt"), lines("  one", "two", "THREE"));
    await page.write({ ...hunk, direction: "restore" });
    assert.equal(session.read("a.txt"), lines("  one", "TWO", "THREE"));
  });

  it("gives no conversation for a page that shows no turn", async () => {
    const { page } = await edited();
    const reply = await page.ask({ kind: "conversation" });
    assert.match(reply.error.message, OUT_OF_DATE);
    await assert.rejects(page.send({ type: "openTranscript", review: page.review().id }), OUT_OF_DATE);
  });

  it("reverts and restores both paths of a rename, and reverts the checkpoint", async () => {
    const { session, page } = await edited();
    const present = () => ["old.txt", "new.txt"].filter((path) => session.exists(path));
    await page.write({ kind: "file", index: 1, direction: "revert" });
    assert.deepEqual(present(), ["old.txt"]);
    await page.write({ kind: "file", index: 1, direction: "restore" });
    assert.deepEqual(present(), ["new.txt"]);
    await page.write({ kind: "checkpoint" });
    assert.deepEqual([present(), session.read("a.txt")], [["old.txt"], lines("one", "two", "three")]);
  });

  it("removes a new file by reverting it against the folder, and compares again", async () => {
    const { session, second, page } = await edited();
    session.write({ "extra.txt": "extra\n" });
    await page.send({ type: "compare", from: second.id, to: WORKSPACE });
    await assert.rejects(page.write({ kind: "file", index: 0, direction: "restore" }), OUT_OF_DATE);
    await page.write({ kind: "file", index: 0, direction: "revert" });
    assert.equal(session.exists("extra.txt"), false);
    assert.deepEqual(page.review().comparison.changes, []);
  });

  it("compares with the folder again after a write from elsewhere, and not after a save", async () => {
    const { session, second, page } = await edited();
    await page.send({ type: "compare", from: second.id, to: WORKSPACE });
    const { id } = page.review();
    await session.save("Third");
    await page.follow();
    assert.equal(page.review().id, id);
    await session.call("restore", { ref: "First" });
    await page.follow();
    assert.equal(page.review().comparison.changes.length, 2);
    await session.call("undo");
    await page.follow();
    assert.deepEqual(page.review().comparison.changes, []);
  });

  it("refuses whatever the page was not given, and writes nothing", async () => {
    const { session, first, page } = await edited();
    const before = session.snapshot();
    const [replaced, diff] = [await page.diff(0), await page.diff(0, true)];
    const actions: ReviewAction[] = [
      { kind: "hunk", direction: "revert", diff: replaced, edit: 0 },
      { kind: "hunk", direction: "revert", diff, edit: 2 },
      { kind: "file", direction: "revert", index: 2 },
      { kind: "turn" },
    ];
    for (const action of actions) await assert.rejects(page.write(action), OUT_OF_DATE);
    for (const to of ["latest", "First", first.shortId, WORKSPACE])
      await assert.rejects(page.send({ type: "compare", to }), OUT_OF_DATE);
    assert.ok("error" in (await page.ask({ kind: "image", index: 0, side: "after" })));

    const review = page.review().id;
    const action = { kind: "file", direction: "revert", index: 0 };
    assert.throws(() => page.send({ type: "write", review, action: { ...action, path: "new.txt" } }), /path/);
    await page.send({ type: "compare", to: first.id });
    await assert.rejects(page.send({ type: "write", review, action }), OUT_OF_DATE);
    await assert.rejects(page.write({ kind: "checkpoint" }), OUT_OF_DATE);
    assert.deepEqual(session.snapshot(), before);
  });

  it("shows one point for each of two overlapping turns, and takes back only a turn's own lines", async () => {
    const session = open({ "a.txt": lines("one", "two", "three") });
    await session.save("First");
    const [agent, other] = [new Agent(session), new Agent(session, "two")];
    const turn = await agent.prompt("Ends");
    await other.prompt("Middle");
    await agent.edit("a.txt", "one", "ONE");
    await other.edit("a.txt", "two", "TWO");
    await agent.edit("a.txt", "three", "THREE");
    await other.stop();
    await agent.stop();
    const page = await openPage(session, "First");
    const { points, head } = page.timeline();
    assert.deepEqual([head, ...points.map(({ title }) => title)], [turn, "First", "Ends", "Middle"]);

    await page.send({ type: "compare", to: turn });
    const hunk = { kind: "hunk", diff: await page.diff(0), edit: 1 } as const;
    await page.write({ ...hunk, direction: "revert" });
    assert.equal(session.read("a.txt"), lines("ONE", "TWO", "three"));
    await page.write({ kind: "file", index: 0, direction: "revert" });
    assert.equal(session.read("a.txt"), lines("one", "TWO", "three"));
    session.write({ "a.txt": lines("one", "mine", "three") });
    await page.write({ kind: "file", index: 0, direction: "restore" });
    assert.equal(session.read("a.txt"), lines("ONE", "mine", "THREE"));
    await page.write({ kind: "turn" });
    assert.equal(session.read("a.txt"), lines("one", "mine", "three"));

    const [, step] = await session.call("steps", { row: turn, limit: 2 });
    await assert.rejects(page.send({ type: "compare", to: step.id }), OUT_OF_DATE);
    await page.ask({ kind: "steps", limit: 2 });
    await page.send({ type: "compare", to: step.id });
    assert.deepEqual([page.review().isOwnChange, page.review().rows.to.id], [true, turn]);
  });

  it("reads the timeline a page at a time, and keeps what it has read up to date", async () => {
    const session = open({ "a.txt": "a" });
    const saved = [];
    for (const label of "1234567") saved.push(await session.save(label));
    const told: string[] = [];
    const feed = new TimelineFeed(
      session.client,
      (reply) => {
        assert.ok("result" in reply);
        told.push(
          (reply.result.hasOlder ? "…" : "") + reply.result.points.map(({ title }) => title).join(""),
        );
      },
      2,
    );
    await feed.reload();
    await feed.reload();
    await feed.loadOlder();
    await session.save("8");
    await session.call("label", { ref: saved[3].id, label: "x" });
    await feed.reload();
    await feed.reach([saved[0].id]);
    assert.deepEqual(told, ["…67", "…4567", "…x5678", "123x5678"]);
  });
});
