import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { describeSecret } from "../../src/model/wording/storage";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { liveSessions } from "../../src/store/journal/heartbeats";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { FIXTURES } from "../format/make-fixture";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { summarize, useEngine, type Session } from "../support/engine";
import { assertNoTrace, everyByteUnder, hasHash } from "../support/store-bytes";
import { agentIn, lines } from "../travel/agents";
import { settle } from "../workspace/scanning";

const forget = (session: Session, path: string, dryRun = false) =>
  session.call("forget", { what: { kind: "path", path }, dryRun });

const messagesOf = ({ warnings }: { warnings: { message: string }[] }) =>
  warnings.map(({ message }) => message).join("\n");

function git({ folder, root }: Session, ...args: string[]) {
  const settings = ["user.name=Test", "user.email=test@example.com", "core.autocrlf=input"];
  execFileSync("git", [...settings.flatMap((each) => ["-c", each]), ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" },
    stdio: "pipe",
  });
}

function commitAll(session: Session) {
  git(session, "init");
  git(session, "add", ".");
  git(session, "commit", "-m", "First");
}

async function recordsOf(session: Session) {
  const engine = session.client.openEngine!;
  return engine.run(async () => (await engine.catalog.current(new Activity())).all());
}

async function assertSound(session: Session) {
  await session.restart();
  assert.deepEqual([(await session.call("verify")).problems, session.notices], [[], []]);
}

async function textAt(session: Session, ref: string, path: string) {
  return Buffer.from(
    (await session.call("read", { side: { kind: "checkpoint", ref }, path })).bytes,
  ).toString();
}

describe("what forget leaves", () => {
  const open = useEngine();

  it("is no hash or size of the file, nor of a tree or list that named it, in any file", async () => {
    const versions = ["PIN=111111", "PIN=222222", "PIN=333333"].map((text) => text.padEnd(73_519, "#"));
    const session = open({ "conf/.env": versions[0]!, a: "0" });
    await session.save("first");
    session.write({ "conf/.env": versions[1]! });
    const pruned = await session.save();
    await agentIn(session, "claude").turn("Edit", { "conf/.env": versions[2]!, a: "1" });
    await session.call("restore", { ref: "first" });
    await session.call("undo");
    // Its tree is gone by the time of the purge, and its hash is not.
    await session.call("delete", { ref: pruned.id });
    await session.call("prune");
    for (let count = 0; count < 33; count++)
      await session.call("pin", { ref: "first", pinned: count % 2 === 0 });
    await settle();
    const warm = session.connect();
    await warm.call("save", {});
    await warm.call("list", {});
    warm.saveCaches();
    const derived = (await recordsOf(session)).flatMap(({ tree }) => tree ?? []);
    const home = session.env.CHECKPOINT_HOME;
    assert.ok(
      [...derived, ...versions.map((each) => hashOf(each))].every((hash) =>
        hasHash(everyByteUnder(home), hash),
      ),
    );

    await forget(session, "conf/.env");
    const size = Buffer.alloc(8);
    size.writeDoubleBE(73_519);
    const assertClean = () => {
      assertNoTrace(home, versions, derived);
      const bytes = everyByteUnder(home);
      assert.ok(
        !bytes.includes(size) && !/[:"]73519\b/.test(bytes.toString("latin1")),
        "the size is still stored",
      );
    };
    session.write({ a: "2" });
    warm.saveCaches();
    assertClean();
    // The file is still in the folder, and is written again with the same bytes.
    session.write({ "conf/.env": versions[2]!, copy: versions[2]! });
    await settle();
    assert.deepEqual(summarize((await warm.call("save", {})).skipped), [
      "withheld conf/.env",
      "withheld copy",
    ]);
    await warm.call("list", {});
    await warm.close();
    assertClean();
    await assertSound(session);
    assert.equal(await textAt(session, "first", "a"), "0");
    assert.deepEqual(summarize((await session.call("show", { ref: "first" })).changes), [
      "added a",
      "added conf/.env",
    ]);
  });

  it("is a keyed fingerprint only while the folder has the bytes, and the key is in no store", async () => {
    const session = open({ key: "old", a: "a" });
    await session.save();
    session.write({ key: "current" });
    await session.save();
    await forget(session, "key");
    const file = join(await session.storePath(), "forgotten");
    assert.match(fs.readFileSync(file, "utf8"), /^[0-9a-f]{32}$/);
    const key = fs.readFileSync(join(session.env.CHECKPOINT_HOME, "forget.key"));
    assert.ok(!everyByteUnder(await session.storePath()).includes(key));
    session.write({ key: "changed" });
    assert.deepEqual((await session.call("save")).skipped, []);
    await session.call("prune");
    assert.equal(fs.existsSync(file), false);
  });

  it("is no hash of a large file's pieces", async () => {
    const pieces = ["a", "b"].map((fill) => Buffer.alloc(PIECE_SIZE, fill));
    const session = open({ dump: Buffer.concat(pieces) });
    await session.save();
    await forget(session, "dump");
    assertNoTrace(session.env.CHECKPOINT_HOME, [...pieces, Buffer.concat(pieces)]);
  });

  it("is no hash of a session's words, and its transcript is not copied again", async () => {
    const session = open({ a: "0" });
    const transcript = join(session.root, "transcript");
    fs.writeFileSync(transcript, "It is 123456");
    const claude = agentIn(session, "claude");
    const turn = async (prompt: string) => {
      await claude.prompt(prompt);
      session.write({ a: `${prompt.length}` });
      const what = { kind: "turn-end" as const, message: "Done" };
      await session.call("agentEvent", { agent: "claude", session: "claude-1", transcript, what });
    };
    await turn("The pin is 123456");
    const states = (await recordsOf(session))
      .filter(({ turn }) => turn?.role === "end")
      .map(({ state }) => state);
    const { seen } = liveSessions(session.client.openEngine!.store)[0]!;
    assert.equal(seen.length, 2);
    await session.call("forget", { what: { kind: "session", session: "claude" } });
    assertNoTrace(
      session.env.CHECKPOINT_HOME,
      [JSON.stringify("The pin is 123456"), "It is 123456"],
      [...states, ...seen],
    );
    fs.appendFileSync(transcript, " and more");
    await turn("Go on");
    assertNoTrace(session.env.CHECKPOINT_HOME, ["It is 123456"]);
    await assertSound(session);
  });

  async function openReleasedStore() {
    const session = open();
    await session.call("setConfig", { key: "maxFiles", value: null });
    const store = await session.storePath();
    await session.client.close();
    fs.rmSync(store, { recursive: true });
    fs.cpSync(join(FIXTURES, "format-1/store"), store, { recursive: true });
    return { session, store };
  }

  it("is no digest of a session's events, which the first release kept in the journal", async () => {
    const { session, store } = await openReleasedStore();
    const journal = fs.readFileSync(join(store, "journal"), "utf8");
    const [, id, digest] = /"session":"([^"]+)","heardAt[^{]*"seen":\["(\w+)"/.exec(journal)!;
    await session.call("forget", { what: { kind: "session", session: id } });
    assert.ok(!everyByteUnder(store).includes(digest));
    await assertSound(session);
  });

  it("is cleaned up by the next prune, where the first release left hashes", async () => {
    const { session, store } = await openReleasedStore();
    await session.call("setConfig", { key: "retention.maxAge", value: "off" });
    const listed = async () => (await session.call("list", { all: true })).map(({ id }) => id);
    const ids = await listed();
    assert.ok(hasHash(everyByteUnder(store), hashOf("A password")));
    await session.call("prune");
    assertNoTrace(store, ["A password"]);
    assert.deepEqual(await listed(), ids);
    assert.ok(
      summarize((await session.call("show", { ref: "With a secret" })).skipped).includes(
        "withheld secret.txt",
      ),
    );
    await assertSound(session);
  });

  for (const step of [/rename .*journal/, /unlink .*\.pack$/, /unlink .*purge-pending$/]) {
    it(`is nothing once a prune has finished a purge that failed at ${step.source}`, async () => {
      const session = open({ key: "PIN=123456", a: "a" });
      await session.save("first");
      const failing = intercept(nodeFileSystem, ({ name, path }, proceed) => {
        if (step.test(`${name} ${path}`)) throw systemError("EIO", path);
        return proceed();
      });
      const what = { kind: "path" as const, path: "key" };
      await assert.rejects(session.connect({ fs: failing.fs }).call("forget", { what }), {
        code: "IO_ERROR",
      });
      session.write({ a: "b" });
      await session.save();
      await session.call("prune");
      await session.client.close();
      assertNoTrace(session.env.CHECKPOINT_HOME, ["PIN=123456"]);
      await assertSound(session);
      assert.equal(await textAt(session, "first", "a"), "a");
    });
  }
});

describe("what forget spares", () => {
  const open = useEngine();
  const TEMPLATE = "KEY=\r\n";

  for (const [twin, isInGit] of [
    ["defaults.cfg", true],
    [".env.example", false],
  ] as const) {
    it(`is the bytes of ${twin}, ${isInGit ? "which git tracks" : "without git"}, and not a spare copy`, async () => {
      const session = open({ [twin]: TEMPLATE });
      if (isInGit) commitAll(session);
      session.write({ ".env": TEMPLATE });
      await session.save("first");
      session.write({ ".env": "KEY=SECRET", ".env.bak": "KEY=SECRET" });
      await session.save();
      const plan = await forget(session, ".env", true);
      assert.deepEqual([plan.objects, plan.checkpoints, plan.paths], [1, 1, [".env", ".env.bak"]]);
      assert.match(messagesOf(plan), new RegExp(`Not purged: the bytes that .* ${twin}`));
      await forget(session, ".env");
      assertNoTrace(session.env.CHECKPOINT_HOME, ["KEY=SECRET"]);
      assert.equal(await textAt(session, "first", twin), TEMPLATE);
      assert.deepEqual(summarize((await session.call("save")).skipped), [
        "withheld .env",
        "withheld .env.bak",
      ]);
      await assertSound(session);
    });
  }

  it("is not a secret that was in a tracked example without reaching git", async () => {
    const session = open({ ".env.example": TEMPLATE });
    commitAll(session);
    session.write({ ".env": "KEY=SECRET", ".env.example": "KEY=SECRET" });
    await session.save();
    session.write({ ".env.example": TEMPLATE });
    await session.save();
    await forget(session, ".env");
    assertNoTrace(session.env.CHECKPOINT_HOME, ["KEY=SECRET"]);
  });

  it("is not a committed secret, once each file that has it is forgotten", async () => {
    const session = open({ a: "SECRET", b: "SECRET" });
    commitAll(session);
    await session.save();
    assert.equal((await forget(session, "a")).objects, 0);
    assert.equal((await forget(session, "b")).objects, 1);
    assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET"]);
  });

  it("is blank contents, which show no rename either, and not a short secret", async () => {
    const session = open({ "tsconfig.json": "{}\n", "old.json": "[1]", "secrets/pin": "7" });
    await session.save("first");
    session.write({ "old.json": "{}\n" });
    await session.save();
    session.remove("old.json");
    session.write({ "secrets/b.json": "{}\n" });
    await session.save();
    assert.deepEqual((await forget(session, "secrets")).paths, ["secrets/pin"]);
    session.write({ "lib/new.json": "{}\n" });
    assert.deepEqual(summarize((await session.call("save")).skipped), ["withheld secrets/pin"]);
    assert.equal(await textAt(session, "first", "tsconfig.json"), "{}\n");
    assert.equal(await textAt(session, "first", "old.json"), "[1]");
  });
});

describe("where forget looks", () => {
  const open = useEngine();
  const version = (key: number) => `${lines(20)}KEY=SECRET-${key}\n`;

  it("follows renames both ways, edited or spread over two saves, and leaves a namesake and a copy's own versions", async () => {
    const session = open({ first: version(1) });
    const step = async (files: Record<string, string>, ...gone: string[]) => {
      session.remove(...gone);
      session.write(files);
      return (await session.save()).id;
    };
    await step({});
    await step({ first: version(2) });
    await step({ second: version(2) }, "first");
    const namesake = await step({ first: "another file", second: version(3) });
    await step({ ".env": version(4) }, "second");
    await step({ example: version(4) });
    const stripped = await step({ example: "KEY=" }, ".env");
    await step({ last: version(4) });
    await step({ last: version(5) });

    const plan = await forget(session, ".env", true);
    assert.deepEqual([plan.objects, plan.paths], [5, [".env", "example", "first", "last", "second"]]);
    assert.match(
      messagesOf(plan),
      /also called first, last, second.*\nexample had the same.*\nThe other versions of example stay/,
    );
    await forget(session, ".env");
    assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET", ...[1, 2, 3, 4, 5].map(version)]);
    assert.deepEqual(
      [await textAt(session, namesake, "first"), await textAt(session, stripped, "example")],
      ["another file", "KEY="],
    );
    await assertSound(session);
  });

  it("purges histories that were set aside, also before the folder was renamed, and no other folder's", async () => {
    const session = open({ "old-name": "SECRET-1", key: "SECRET-2", a: "a" });
    await session.save("earliest");
    await session.call("relink", { from: null });
    session.remove("old-name");
    session.write({ key: "SECRET-1" });
    await session.save();
    await session.call("relink", { from: null });
    session.remove("key");
    await session.save();
    await session.client.close();
    const other = join(session.root, "other");
    fs.mkdirSync(other);
    fs.writeFileSync(join(other, "key"), "unrelated");
    await session.connect({ folder: other }).call("save", {});
    fs.rmSync(other, { recursive: true });
    const folder = join(session.root, "renamed");
    fs.renameSync(session.folder, folder);

    const renamed = session.connect({ folder });
    const done = await renamed.call("forget", { what: { kind: "path", path: "key" } });
    assert.deepEqual([done.objects, done.checkpoints], [2, 2]);
    for (const copy of [1, 2]) assert.ok(messagesOf(done).includes(`${session.folder}.earlier-${copy}`));
    assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET-1", "SECRET-2"]);
    assert.ok(everyByteUnder(session.env.CHECKPOINT_HOME).includes("unrelated"));
    await renamed.call("relink", { from: `${session.folder}.earlier-1` });
    assert.deepEqual((await renamed.call("verify", {})).problems, []);
    assert.deepEqual(summarize((await renamed.call("show", { ref: "earliest" })).skipped), [
      "withheld key",
      "withheld old-name",
    ]);
  });

  for (const path of ["conf/.env", "conf"]) {
    it(`purges what ${path} has in the folder, though it was only stored under another name`, async () => {
      const session = open({ "old.cfg": "KEY=SECRET", ".gitignore": ".env" });
      await session.save();
      session.remove("old.cfg");
      await session.save();
      session.write({ "conf/.env": "KEY=SECRET", ".checkpointignore": ".env" });
      await session.save();
      assert.deepEqual((await forget(session, path)).paths, ["old.cfg"]);
      assertNoTrace(session.env.CHECKPOINT_HOME, ["KEY=SECRET"]);
    });
  }

  it("names the repository's other work trees that hold it, from either", async () => {
    const session = open({ a: "a" });
    commitAll(session);
    const folder = join(session.root, "linked");
    git(session, "worktree", "add", folder);
    for (const each of [folder, session.folder]) fs.writeFileSync(join(each, ".env"), "SECRET");
    const linked = session.connect({ folder });
    await linked.call("save", {});
    await session.save();
    const what = { kind: "path" as const, path: ".env" };
    const plan = await linked.call("forget", { what, dryRun: true });
    assert.ok(messagesOf(plan).includes(`Not purged: ${session.folder} has`));
    assert.ok(messagesOf(await forget(session, ".env")).includes(`Not purged: ${folder} has`));
    assert.doesNotMatch(messagesOf(await linked.call("forget", { what })), /Not purged/);
  });

  it("claims no stored version when the packs are lost, and keeps the bytes out of the next save", async () => {
    const session = open({ key: "SECRET", a: "a" });
    await session.save();
    const packs = join(await session.storePath(), "packs");
    await session.client.close();
    for (const name of fs.readdirSync(packs)) if (name.endsWith(".pack")) fs.rmSync(join(packs, name));
    await session.restart();
    assert.equal(
      describeSecret({ kind: "path", path: "key" }, await forget(session, "key")),
      "whatever is left of key, which no readable checkpoint holds",
    );
    assert.deepEqual(summarize((await session.call("save")).skipped), ["withheld key"]);
  });

  it("keeps the bytes out of a history that is started afterwards", async () => {
    const session = open({ key: "SECRET", a: "a" });
    await session.save();
    await forget(session, "key");
    await session.call("relink", { from: null });
    assert.deepEqual(summarize((await session.call("save")).skipped), ["withheld key"]);
    await session.client.close();
    assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET"]);
  });

  it("purges a store that a move left behind, and names one that it cannot open", async () => {
    const session = open({ key: "SECRET" });
    await session.save();
    const store = await session.storePath();
    for (const copy of ["left", "broken"]) fs.cpSync(store, `${store}-${copy}`, { recursive: true });
    fs.rmSync(`${store}-broken/journal`);
    assert.match(messagesOf(await forget(session, "key")), /Not purged: the history of .*-broken.*journal/);
    for (const each of [store, `${store}-left`]) assertNoTrace(each, ["SECRET"]);
  });

  it("names the bundles and folders that may hold it, from a side folder too", async () => {
    const session = open({ a: "a" });
    await session.save();
    const [early, late, into] = ["early.bundle", "late.bundle", "side"].map((name) =>
      join(session.root, name),
    ) as [string, string, string];
    await session.call("exportBundle", { file: early });
    await settle();
    session.write({ notes: "SECRET" });
    await session.save();
    await session.call("exportBundle", { file: late });
    await session.call("fork", { name: "side", into });
    const what = { kind: "path" as const, path: "notes" };
    const side = session.connect({ folder: into });
    assert.ok(
      messagesOf(await side.call("forget", { what, dryRun: true })).includes(
        `Not purged: ${session.folder} has`,
      ),
    );
    const said = messagesOf(await forget(session, "notes"));
    assert.deepEqual(
      [early, late, into].map((each) => said.includes(each)),
      [false, true, true],
    );

    // What a merge brings back is not stored, and the next prune takes its hash out.
    fs.writeFileSync(join(into, "a"), "b");
    await session.call("merge", { name: "side" });
    await session.call("prune");
    assertNoTrace(await session.storePath(), ["SECRET"]);
    await side.call("forget", { what });
    assert.ok(!messagesOf(await forget(session, "notes")).includes(into));
    await assertSound(session);
  });
});
