import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { summarize, useEngine, type Session } from "../support/engine";
import { restore, stored } from "./steps";

describe("hazard: names that are not UTF-8", () => {
  const open = useEngine();
  const raw = (session: Session, path: string) =>
    Buffer.concat([Buffer.from(`${session.folder}/`), Buffer.from(path, "latin1")]);

  it("reports each, and removes neither it nor its folder", async () => {
    const session = open({ a: "1" });
    const first = await session.save();
    session.write({ "new/plain": "2" });
    fs.mkdirSync(raw(session, "new/dir\xff"));
    const paths = ["new/caf\xe8", "new/caf\xe9", "new/dir\xff/inner"];
    for (const path of paths) fs.writeFileSync(raw(session, path), path);
    const reported = ["caf\\xe8", "caf\\xe9", "dir\\xff"].map((name) => `unsafe-name new/${name}`);
    assert.deepEqual(summarize((await session.call("save")).skipped), reported);
    assert.deepEqual(summarize((await restore(session, first)).skipped), reported);
    assert.equal(session.exists("new/plain"), false);
    for (const path of paths) assert.equal(fs.readFileSync(raw(session, path), "utf8"), path);
  });

  it("tells such a name from the valid ones that look like it", async () => {
    const session = open({ "caf\ufffd": "replacement", "caf\\xe9": "escaped" });
    fs.writeFileSync(raw(session, "caf\xe9"), "raw");
    const first = await session.save();
    session.write({ "caf\ufffd": "changed", "caf\\xe9": "changed" });
    await restore(session, first);
    assert.deepEqual(
      [session.read("caf\ufffd"), session.read("caf\\xe9"), fs.readFileSync(raw(session, "caf\xe9"), "utf8")],
      ["replacement", "escaped", "raw"],
    );
  });

  it("keeps a link's target byte for byte", async () => {
    const session = open();
    const target = Buffer.from("../caf\xe9//./\xff\n", "latin1");
    fs.symlinkSync(target, session.path("link"));
    const first = await session.save();
    session.remove("link");
    await restore(session, first);
    assert.deepEqual(fs.readlinkSync(session.path("link"), "buffer"), target);
  });
});

describe("hazard: very long paths", () => {
  const open = useEngine();
  const limit = Number(execFileSync("getconf", ["PATH_MAX", "/"])) - 1;

  /** A folder whose absolute path is exactly this long. */
  function folderOfLength(session: Session, length: number) {
    const room = length - session.path("deep/").length;
    const steps = Math.floor((room - 1) / 200);
    return `deep/${`${"d".repeat(199)}/`.repeat(steps)}${"e".repeat(room - steps * 200)}`;
  }

  it("brings back a file at the longest path that the system allows", async () => {
    const session = open();
    const path = `${folderOfLength(session, limit - 101)}/${"f".repeat(100)}`;
    session.write({ [path]: "far down" });
    const first = await session.save();
    session.remove("deep");
    assert.deepEqual((await restore(session, first)).skipped, []);
    assert.equal(session.read(path), "far down");
  });

  for (const room of [2, 10, 25]) {
    it(`reports a folder ${room} bytes from the limit, and never deletes what it could not write again`, async () => {
      const session = open({ a: "1" });
      const first = await session.save();
      const folder = folderOfLength(session, limit - room);
      session.write({ a: "2", [`${folder}/f`]: "far down" });
      const { checkpoint, skipped } = await session.call("save");
      assert.equal(await stored(session, checkpoint.id, "a"), "2");
      await restore(session, first);
      await session.call("undo");
      assert.equal(session.read(`${folder}/f`), "far down");
      assert.deepEqual(
        skipped.map(({ reason }) => reason),
        ["unreadable"],
      );
    });
  }
});
