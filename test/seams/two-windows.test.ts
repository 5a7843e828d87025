import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { connectWarm } from "../../src/service/clients/connect-warm";
import { SocketListener } from "../../src/service/socket/listener";
import { engineAddress, RANKS, socketAddress } from "../../src/service/socket/protocol";
import { Windows } from "../../src/service/socket/windows";
import { warningCodes } from "../hazards/steps";
import { eventually } from "../host/eventually";
import { useEngine, type Session } from "../support/engine";
import { unsavedIn, useWindows, withoutBursts } from "./editors";

describe("two windows on one folder", () => {
  const { openWindow, running } = useWindows();
  const open = useEngine();

  async function project() {
    const session = await withoutBursts(open({ a: "1", b: "1" }));
    await session.save("first");
    session.write({ a: "2", b: "2" });
    return session;
  }

  async function isServed(session: Session) {
    const client = await connectWarm(session.folder, session.env);
    await client?.close();
    return client !== undefined;
  }

  it("both have their unsaved text in a safety checkpoint, whoever takes it", async () => {
    const session = await project();
    const first = await openWindow(session, [{ path: "a", text: "first" }]);
    const second = await openWindow(session, [{ path: "b", text: "second" }]);
    for (const client of [first, second, session.client]) {
      const { safety } = await client.call("restore", { ref: "first" });
      assert.deepEqual(await unsavedIn(session, safety), ["a", "b"]);
    }
    assert.deepEqual(session.notices, []);
  });

  it("do not take turns at saving their own unsaved text on the timer", async () => {
    const session = await project();
    const first = await openWindow(session, [{ path: "a", text: "first" }]);
    const second = await openWindow(session, [{ path: "b", text: "second" }]);
    const created = [];
    for (const window of [first, second, first])
      created.push((await window.call("save", { type: "auto" })).created);
    assert.deepEqual(created, [true, false, false]);
  });

  it("keep both versions of a file that each has typed in", async () => {
    const session = await project();
    const texts = [{ path: "a", text: "first" }];
    const first = await openWindow(session, texts);
    const second = await openWindow(session, [{ path: "a", text: "second" }]);
    await first.call("save", { label: "both" });
    await second.close();
    texts.pop();
    const { unsaved } = await first.call("restore", { ref: "both", restoreUnsaved: true });
    assert.deepEqual(
      unsaved.map(({ path, untitled, text }) => [path, untitled, text]),
      [
        ["a", undefined, "first"],
        ["a (window 2)", true, "second"],
      ],
    );
  });

  it("change only their own text in a restore and its undo, and say that the other's stays", async () => {
    const session = await project();
    const texts = [{ path: "a", text: "first" }];
    const first = await openWindow(session, texts);
    await openWindow(session, [{ path: "b", text: "second" }]);
    const restored = await first.call("restore", { ref: "first", restoreUnsaved: true });
    assert.deepEqual(restored.unsaved, [{ path: "a", expected: "first", text: null }]);
    assert.deepEqual(warningCodes(restored), ["UNSAVED_LEFT"]);
    assert.deepEqual(await unsavedIn(session, restored.safety), ["a", "b"]);
    texts.pop();
    const undone = await first.call("undo", { restoreUnsaved: true });
    assert.deepEqual(undone.unsaved, [{ path: "a", expected: null, text: "first" }]);
  });

  it("know each other's saves for the user's, and not for changes from outside", async () => {
    const session = await project();
    const first = await openWindow(session);
    const second = await openWindow(session);
    const startedAt = Date.now() - 1;
    await first.call("save", { type: "auto" });
    await second.call("editorWrite", { action: "save", paths: ["a"], startedAt });
    const { changes } = await session.call("show", { ref: "latest" });
    assert.deepEqual(
      changes.map(({ actor }) => actor.kind),
      ["user", "unknown"],
    );
  });

  it("save the files, and say so, when the other cannot give its text", async () => {
    const session = await project();
    await openWindow(session, [], { unsaved: () => Promise.reject(new Error("it is closing")) });
    await openWindow(session, [], { unsaved: () => new Promise(() => {}) });
    const own = await openWindow(session, [{ path: "a", text: "typed" }]);
    const { checkpoint } = await own.call("save", {});
    assert.deepEqual(await unsavedIn(session, checkpoint.id), ["a"]);
    assert.deepEqual(
      session.notices.map((notice) => /without the unsaved text.*: (it .*)/.exec(notice)[1]).sort(),
      ["it did not answer.", "it is closing."],
    );
  });

  it("end with one socket when they start together, which the loser's closing leaves alone", async () => {
    const session = await project();
    const address = engineAddress(session.env.CHECKPOINT_HOME, session.folder);
    const both = [0, 1].map(() => new SocketListener(address, session.client, assert.fail, RANKS.editor));
    running.push({ close: async () => both.forEach((each) => each.stopListening()) });
    await Promise.all(both.map((each) => each.listen()));
    for (const each of both) await each.listen();
    const [loser, ...others] = both.filter(({ isHeldByAnother }) => isHeldByAnother);
    assert.deepEqual([loser !== undefined, others], [true, []]);
    loser.stopListening();
    assert.ok(await isServed(session));

    both.find((each) => each !== loser).stopListening();
    assert.equal(await isServed(session), false);
    await loser.listen();
    assert.ok(await isServed(session));
  });

  it("serve the folder although an engine of the first release still has its socket", async () => {
    const session = await project();
    const address = socketAddress(session.env.CHECKPOINT_HOME, session.folder);
    const old = new SocketListener(address, session.client, assert.fail, RANKS.editor);
    running.push({ close: async () => old.stopListening() });
    await old.listen();
    assert.equal(await isServed(session), false);
    await openWindow(session, []);
    assert.ok(await isServed(session));
  });

  it("can be reached again after their sockets were deleted", async () => {
    const session = await project();
    const home = session.env.CHECKPOINT_HOME;
    const listener = new SocketListener(engineAddress(home, session.folder), session.client, assert.fail, 0);
    const windows = new Windows(home, session.folder, assert.fail);
    running.push({ close: async () => (listener.stopListening(), windows.leave()) });
    const own = { unsaved: async () => [{ path: "a", text: "typed" }], onSavedElsewhere() {} };
    const listen = () => Promise.all([listener.listen(), windows.join(own)]);
    await listen();
    fs.rmSync(join(home, "sockets"), { recursive: true });
    assert.equal(await isServed(session), false);
    await session.save();
    await listen();
    assert.ok(await isServed(session));
    assert.deepEqual(await unsavedIn(session, (await session.save()).id), ["a"]);
  });
});
