// What an agent changes that a write in the folder cannot take back: files outside it, and other names of its files.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { MAX_COPY_BYTES } from "../../src/engine/record/outside-list";
import type { Outcome } from "../../src/model/results";
import { factsOfRow } from "../../src/model/wording/history-rows";
import { hashOf } from "../../src/store/encoding/hashing";
import { useClock } from "../support/clock";
import { useEngine, type Session } from "../support/engine";
import { assertNoTrace, damageObject, everyByteUnder, hasHash } from "../support/store-bytes";
import { Agent, undoTurn } from "./rig";

const RC = "../home/.zshrc";
const MINE = "export TOKEN=only-here\nalias l=ls\n";

const said = ({ warnings }: Outcome, wanted = "OUTSIDE_FOLDER") =>
  warnings.flatMap(({ code, message }) => (code === wanted ? message : [])).join();

describe("a file outside the folder", () => {
  const open = useEngine();
  const clock = useClock();
  function setUp(files = {}) {
    const session = open({ code: "one\n", [RC]: MINE, ...files });
    return { session, agent: new Agent(session) };
  }
  const copyOf = async (session: Session, ref: string, path = RC) =>
    Buffer.from((await session.call("outsideCopy", { ref, path: session.path(path) })).bytes).toString();
  const listed = async (session: Session) =>
    (await session.call("turns", {})).flatMap(({ outside = [] }) =>
      outside.map(
        ({ path, isNew, noCopy }) =>
          `${path.slice(session.root.length + 1)} ${noCopy ?? (isNew ? "new" : "kept")}`,
      ),
    );

  it("is named and left by undoing the turn or the session, and by a restore to before it", async () => {
    const { session, agent } = setUp();
    const before = await session.save();
    const turn = await agent.turn("Set up", async () => {
      await agent.write(RC, "first\n");
      await agent.edit(RC, "first", "second");
      await agent.write("code", "two\n");
    });
    const after = await session.save();
    const named = `${session.path(RC)} (copy kept). To get the copy, use \`checkpoint cat ${turn} ${session.path(RC)}\`.`;
    for (const outcome of [
      await session.call("restore", { ref: before.id, stage: "preview" }),
      await session.call("revert", { what: { kind: "session", session: "one" }, stage: "preview" }),
      await undoTurn(session, turn),
    ])
      assert.ok(said(outcome).endsWith(named), said(outcome));
    assert.deepEqual([session.read("code"), session.read(RC)], ["one\n", "second\n"]);
    assert.deepEqual([await copyOf(session, turn), await copyOf(session, before.id)], [MINE, MINE]);

    for (const input of [{ ref: after.id }, { ref: before.id, paths: ["code"] }])
      assert.equal(said(await session.call("restore", { ...input, stage: "preview" })), "");
    session.write({ [RC]: MINE });
    assert.equal(said(await session.call("restore", { ref: before.id, stage: "preview" })), "");
  });

  it("gets no copy if the folder excludes the link to it", async () => {
    const { session, agent } = setUp({ ".checkpointignore": "rc", rc: { link: RC } });
    await agent.turn("Write", () => agent.write("rc", "agent's"));
    assert.deepEqual(await listed(session), ["home/.zshrc excluded"]);
    assertNoTrace(session.env.CHECKPOINT_HOME, [MINE]);
  });

  it("is found by an absolute path and through a link, and is all that a turn may have done", async () => {
    const { session, agent } = setUp({
      "../common/notes": "notes",
      common: { link: "../common" },
      dangling: { link: "../common/made" },
    });
    const turn = await agent.turn("Link", async () => {
      await agent.write("common/notes", "agent's");
      await agent.write("dangling", "agent's");
      const end = await agent.start("Write", { file_path: session.path(RC) });
      session.write({ [RC]: "agent's" });
      await end();
    });
    assert.deepEqual(await listed(session), ["common/notes kept", "common/made new", "home/.zshrc kept"]);
    await assert.rejects(undoTurn(session, turn), {
      code: "NOTHING_TO_DO",
      hint: /^The agent wrote outside.*common\/notes \(copy kept\), .*made \(created\)/,
    });
    assert.deepEqual(factsOfRow(await session.call("rowOf", { ref: turn })), [
      "Claude Code",
      "3 outside the folder",
    ]);
    assert.equal((await session.call("show", { ref: turn })).outside.length, 3);
  });

  it("is not named if the call was refused, failed or put it back, but is if the call never reported its end", async () => {
    const { session, agent } = setUp({ "../failed": "f", "../back": "b", "../cut": "c" });
    await agent.turn("Try", async () => {
      await agent.start("Write", { file_path: RC });
      await (
        await agent.start("Write", { file_path: "../failed" })
      )({}, "PostToolUseFailure");
      await agent.write("../back", "changed");
      await agent.write("../back", "b");
      await agent.start("Write", { file_path: "../cut" });
      session.write({ "../cut": "written" });
      assert.deepEqual(await listed(session), ["cut kept"]);
    });
    session.write({ [RC]: "the user's own edit", "../failed": "too" });
    assert.deepEqual(await listed(session), ["cut kept"]);
  });

  it("is worked out from the tool's report when no hook ran before it, and otherwise said to have no copy", async () => {
    const { session, agent } = setUp({ "../whole": "old", "../blind": "old" });
    agent.loses = (event) => event === "PreToolUse";
    const turn = await agent.turn("Late", async () => {
      await agent.edit(RC, "alias l=ls", "alias l=exa");
      for (const [path, tool_response] of [
        ["../whole", { type: "update", originalFile: "old" }],
        ["../fresh", { type: "create", originalFile: null }],
        ["../blind", {}],
      ] as const) {
        session.write({ [path]: "new" });
        await (
          await agent.start("Write", { file_path: path })
        )({ tool_response });
      }
    });
    assert.deepEqual(await listed(session), ["home/.zshrc kept", "whole kept", "fresh new", "blind unseen"]);
    assert.deepEqual([await copyOf(session, turn), await copyOf(session, turn, "../whole")], [MINE, "old"]);
    await assert.rejects(copyOf(session, turn, "../blind"), /reported it only afterwards/);
  });

  it("is named without a copy past the limits, or when private files are not to be kept", async () => {
    const [large, medium] = [MAX_COPY_BYTES + 1, 700_000].map((size) => "x".repeat(size));
    const { session, agent } = setUp({ "../large": large, "../older": medium, "../newer": `${medium}!` });
    await session.call("setConfig", { key: "retention.maxSize", value: "10MB" });
    await agent.turn("Big", async () => {
      for (const path of ["../large", "../older", "../newer"]) await agent.write(path, "small");
      await session.call("setConfig", { key: "keepIgnored", value: "off" });
      await agent.write(RC, "agent's");
    });
    assert.deepEqual(await listed(session), [
      "large too-large",
      "older no-room",
      "newer kept",
      "home/.zshrc off",
    ]);
    assertNoTrace(await session.storePath(), [MINE]);
  });

  describe("whose copy is kept", () => {
    async function written() {
      const { session, agent } = setUp();
      const turn = await agent.turn("Write", () => agent.write(RC, "agent's"));
      return { session, agent, turn, store: await session.storePath() };
    }

    it("stays out of a remote, a brief and a turn's description", async () => {
      const { session, turn } = await written();
      const remote = join(session.root, "remote");
      fs.mkdirSync(remote);
      const file = join(session.root, "all.bundle");
      await session.call("exportBundle", { file, prompts: true, ignored: true });
      await session.call("addRemote", { name: "disk", url: remote, prompts: true, ignored: true });
      await session.call("changeRemote", { name: "disk", approved: true });
      await session.call("push", { name: "disk" });
      for (const bring of ["bundle", "remote"]) {
        const other = open();
        if (bring === "bundle") await other.call("importBundle", { file });
        else {
          await other.call("addRemote", { name: "disk", url: remote });
          await other.call("pull", { name: "disk" });
        }
        assert.equal((await other.call("show", { ref: turn })).outside, undefined);
        assertNoTrace(await other.storePath(), [MINE, session.path(RC)]);
      }
      const answers = [
        await session.call("brief", {}),
        await session.call("turns", {}),
        await session.call("show", { ref: turn }),
      ];
      const text = Buffer.from(JSON.stringify(answers));
      assert.ok(!text.includes("only-here") && !hasHash(text, hashOf(MINE)));
    });

    it("outlasts a restart, a prune and another file's purge, and goes at the age limit", async () => {
      const { session, agent, turn, store } = await written();
      await agent.turn("Secret", () => agent.write("secret", "a secret of the folder"));
      await session.call("forget", { what: { kind: "path", path: "secret" } });
      for (let count = 0; count < 20; count++) await agent.send("PreCompact", { tool_use_id: `${count}` });
      await session.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      await session.call("prune", {});
      await session.restart();
      assert.equal(await copyOf(session, turn), MINE);
      clock.move(31);
      await session.call("prune", { dryRun: true });
      assert.equal(await copyOf(session, turn), MINE);
      await session.call("prune", {});
      assert.ok(!everyByteUnder(store).includes("only-here"));
      assert.deepEqual((await session.call("verify", {})).problems, []);
    });

    it("is purged by forgetting its path, and is still named", async () => {
      const { session, turn, store } = await written();
      const { objects } = await session.call("forget", { what: { kind: "path", path: session.path(RC) } });
      assert.equal(objects, 1);
      assertNoTrace(store, [MINE]);
      assert.deepEqual(await listed(session), ["home/.zshrc removed"]);
      await assert.rejects(copyOf(session, turn), { code: "CONTENT_REMOVED" });
      assert.deepEqual((await session.call("prune", {})).warnings, []);
      assert.deepEqual((await session.call("verify", {})).problems, []);
    });

    it("is not passed over in silence when the list is damaged", async () => {
      const { session, agent, turn, store } = await written();
      damageObject(store, session.client.openEngine.store.history.agents.outside);
      await session.restart();
      const next = await agent.turn("Inside", () => agent.write("code", "two\n"));
      assert.match(said(await undoTurn(session, next)), /list of files .* is damaged/);
      await agent.turn("Again", () => agent.write(RC, "again"));
      assert.deepEqual(await listed(session), ["home/.zshrc kept"]);
      await assert.rejects(copyOf(session, turn, "../never"), { code: "UNKNOWN_PATH" });
    });
  });
});

describe("a file with a hard link", () => {
  const open = useEngine();

  it("is named by the preview and the outcome when another name keeps the agent's text", async () => {
    const session = open({ linked: "mine", twin: "mine too", plain: "plain" });
    fs.linkSync(session.path("linked"), session.path("../elsewhere"));
    fs.linkSync(session.path("twin"), session.path("twin-2"));
    const agent = new Agent(session);
    const turn = await agent.turn("Write", () =>
      agent.run("for each in linked twin plain made; do printf agent > $each; done; ln made ../made"),
    );
    for (const stage of ["preview", "apply"])
      assert.match(said(await undoTurn(session, turn, { stage }), "HARD_LINK"), /link of linked, made\. /);
    assert.deepEqual(
      ["linked", "twin-2", "../elsewhere", "../made"].map((path) => session.read(path)),
      ["mine", "mine too", "agent", "agent"],
    );
  });
});
