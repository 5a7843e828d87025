import assert from "node:assert/strict";
import * as fs from "node:fs";
import { relative, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BURST_LABEL } from "../../src/model/checkpoint";
import { EngineWorker } from "../../src/service/warm/engine-worker";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { summarize, useEngine } from "../support/engine";
import { eventually } from "../host/eventually";
import { git } from "../workspace/scanning";
import { shell } from "../turns/rig";
import { makeRepository } from "../worktrees/hook-rig";

const TASKS = {
  ".checkpoint.json": '{"tasks": "todo.md"}',
  "todo.md": "- [x] One\n- [ ] Two\n- [ ] Three\n",
};

describe("automatic checkpoints in a warm engine", () => {
  const running = [];
  afterEach(() => Promise.all(running.splice(0).map((each) => each.close())));
  const open = useEngine();

  async function configure(session, settings) {
    for (const [key, value] of Object.entries<string>(settings))
      await session.call("setConfig", { key, value });
  }

  async function prepare(files, settings = {}) {
    const session = open(files);
    await configure(session, { "auto.settle": "100ms", ...settings });
    await session.save("first");
    await session.restart();
    return session;
  }

  /** Every scan begins by looking at the folder itself, then at each file: here, the one called `witness`. */
  async function warm(session, options = {}) {
    const seen = { scans: 0, watched: new Set() };
    const lstat = (path) => {
      if (path === session.path("witness")) seen.scans++;
      return nodeFileSystem.lstat(path);
    };
    const engine = new WarmEngine({
      folder: session.folder,
      environment: session.env,
      fs: Object.assign(Object.create(nodeFileSystem), { lstat }),
      watch(directory, watchOptions, listener) {
        const path = relative(session.folder, directory);
        seen.watched.add(path);
        return fs.watch(directory, watchOptions, listener).on("close", () => seen.watched.delete(path));
      },
      onChange: () => {},
      onNotice: (line) => session.notices.push(line),
      ...options,
    });
    running.push(engine);
    await engine.start();
    await engine.automation.catchUp();
    /** Gives the automation several turns, each further apart than `auto.settle`. */
    const idle = async (turns = 6) => {
      for (let turn = 0; turn < turns; turn++) await sleep(150).then(() => engine.automation.catchUp());
    };
    return { engine, seen, idle };
  }

  const history = async (session) =>
    (await session.call("list")).map(({ type, label }) => `${type} ${label}`).reverse();
  const newest = (session) => session.call("show", { ref: "latest" });
  const saved = (session, change) =>
    eventually(async () => assert.ok(summarize((await newest(session)).changes).includes(change), change));

  it("waits for the first checkpoint, then saves on the timer when something changed", async () => {
    const session = open({ a: "1" });
    await configure(session, { "auto.burst": "off", "auto.interval": "100ms" });
    const { idle } = await warm(session);
    await idle();
    assert.deepEqual(await history(session), []);
    await session.save("first");
    session.write({ b: "1" });
    await saved(session, "added b");
    await idle();
    assert.deepEqual([await history(session), session.notices], [["user first", "auto null"], []]);
  });

  it("saves a worktree on the timer too", async () => {
    const session = makeRepository(open({ a: "1" }));
    shell(session, "git worktree add -q ../w");
    await configure(session, { "auto.interval": "100ms" });
    await session.save();
    await warm(session);
    const worktree = session.connect({ folder: `${session.root}/w` });
    await eventually(async () => assert.equal((await worktree.call("list", {})).length, 1));
  });

  it("names a burst for the git branch that it came with", async () => {
    const session = open({ a: "1", b: "1" });
    for (const command of [
      "init",
      "add a",
      "commit -m a",
      "switch -c feature",
      "add b",
      "commit -m b",
      "switch main",
    ])
      git(session, command);
    await configure(session, { "auto.settle": "100ms" });
    await session.save("first");
    await session.restart();
    await warm(session);
    git(session, "switch feature");
    await saved(session, "added b");
    assert.deepEqual(await history(session), ["user first", "step Git switched to feature"]);
  });

  it("saves a burst, and follows folders that are new or made again", async () => {
    const session = await prepare({
      a: "1",
      ".gitignore": "out/",
      "out/x": "",
      "node_modules/m/i": "",
      ".git/x": "",
    });
    const { seen, idle } = await warm(session);
    session.write({ a: "2", "new/deep/b": "1" });
    await saved(session, "added new/deep/b");
    assert.deepEqual(await history(session), ["user first", `step ${BURST_LABEL}`]);
    await idle();
    if (process.platform === "linux") assert.deepEqual([...seen.watched].sort(), ["", "new", "new/deep"]);

    session.remove("new");
    session.write({ "new/deep/b": "22" });
    await saved(session, "modified new/deep/b");
    await idle();
    session.write({ "new/deep/c": "3" });
    await saved(session, "added new/deep/c");
  });

  it("catches a file that was written between a folder's scan and its watch", async () => {
    const session = await prepare({ a: "1" });
    const watch = (directory, options, listener) => {
      if (directory === session.path("new")) session.write({ "new/late": "late" });
      return fs.watch(directory, options, listener);
    };
    await warm(session, { watch });
    session.write({ "new/early": "1" });
    if (process.platform !== "linux") session.write({ "new/late": "late" });
    await saved(session, "added new/late");
  });

  it("saves activity that never ends", async () => {
    const session = await prepare({ a: "1" }, { "auto.settle": "400ms" });
    await warm(session);
    let count = 0;
    const writer = setInterval(() => session.write({ [`file-${count++}`]: "x" }), 50);
    await eventually(async () => assert.equal((await newest(session)).label, BURST_LABEL)).finally(() =>
      clearInterval(writer),
    );
  });

  it("does not scan for ignored paths, old or new", async () => {
    const session = await prepare({ witness: "", ".gitignore": "*.log\ndist/", "old.log": "", "src/a": "" });
    const { seen, idle } = await warm(session);
    await idle();
    seen.scans = 0;
    session.write({ "old.log": "1", "src/new.log": "1", "dist/x": "", "node_modules/m": "", ".git/x": "" });
    await idle();
    assert.equal(seen.scans, 0);
    session.write({ "src/a": "2" });
    await saved(session, "modified src/a");
    assert.ok(seen.scans > 0);
  });

  it("saves an ignored secret as soon as it is made", async () => {
    const session = await prepare({ witness: "", ".gitignore": ".env" });
    await (await warm(session)).idle();
    session.write({ ".env": "KEY=1" });
    await saved(session, "added .env");
  });

  it("makes no burst of the editor's writes, and still sees another program's write to the same file", async () => {
    const session = await prepare({ a: "1", b: "1", "old/c": "1" });
    const worker = new EngineWorker({
      script: resolve("dist/worker.js"),
      environment: session.env,
      onLog: (line) => session.notices.push(line),
    });
    running.push(worker);
    const editor = await worker.open({
      folder: session.folder,
      storeParent: session.root,
      unsaved: () => [],
      onChange: () => {},
    });
    const inEditor = async (paths, write) => {
      const action = "save";
      await editor.call("editorWrite", { action, paths });
      const startedAt = Date.now();
      write();
      await editor.call("editorWrite", { action, paths, startedAt });
    };
    await inEditor(["a"], () => session.write({ a: "2" }));
    await inEditor(["b"], () => session.remove("b"));
    await inEditor(["made/d"], () => session.write({ "made/d": "d" }));
    await inEditor(["old", "moved"], () => fs.renameSync(session.path("old"), session.path("moved")));
    await sleep(3000);
    assert.deepEqual((await session.call("list")).map(({ label }) => label).reverse(), [
      "first",
      "Saved a",
      "Saved b",
      "Saved made/d",
      "Saved old and 1 more",
    ]);

    session.write({ "made/d": "outside" });
    await saved(session, "modified made/d");
    await inEditor(["a"], () => session.write({ a: "3" }));
    await sleep(50);
    session.write({ a: "formatted" });
    await eventually(async () => {
      const { changes } = await newest(session);
      assert.deepEqual([summarize(changes), changes[0].actor.kind], [["modified a"], "unknown"]);
    });
    assert.deepEqual(session.notices, []);
  });

  it("makes no checkpoint of a restore's writes, even with unsaved text about", async () => {
    const session = await prepare({ a: "1", ...TASKS });
    session.write({ a: "2", "dir/b": "2", "todo.md": "- [ ] Other\n" });
    await session.save("second");
    let typed = 0;
    const { engine, idle } = await warm(session, {
      unsaved: async () => [{ path: "a", text: `${typed++}` }],
    });
    await engine.call("restore", { ref: "first" });
    await idle(16);
    assert.equal((await newest(session)).type, "restore");
    await session.call("restore", { ref: "second" });
    await idle(16);
    assert.equal((await newest(session)).type, "restore");
  });

  it("says once that watches ran out, and scans instead", async () => {
    const session = await prepare({ a: "1" });
    const watch = () => {
      throw Object.assign(new Error("ENOSPC: System limit for number of file watchers reached"), {
        code: "ENOSPC",
      });
    };
    await warm(session, { watch });
    for (const name of ["b", "c"]) {
      session.write({ [name]: name });
      await saved(session, `added ${name}`);
    }
    assert.equal(session.notices.length, 1);
    assert.match(session.notices[0], /Cannot watch .*scanned.*max_user_watches/);
  });

  it("scans instead when a watcher fails later", async () => {
    const session = await prepare({ a: "1" });
    let watcher;
    await warm(session, { watch: (...args: Parameters<typeof fs.watch>) => (watcher = fs.watch(...args)) });
    watcher.emit("error", new Error("lost"));
    session.write({ b: "1" });
    await saved(session, "added b");
    assert.match(session.notices.join("\n"), /^Cannot watch .*\(lost\).*instead\.$/);
  });

  it("follows a tick, and not a task file that is half-written", async () => {
    const session = await prepare(TASKS, { "auto.burst": "off" });
    const { engine } = await warm(session);
    const journal = async () => fs.statSync(`${await session.storePath()}/journal`).size;
    const before = await journal();
    session.write({ "todo.md": "" });
    await sleep(1100);
    await engine.automation.catchUp();
    assert.equal(await journal(), before);
    session.write({ "todo.md": "- [x] One\n- [x] Two\n- [ ] Three\n" });
    await eventually(async () => assert.deepEqual(await history(session), ["user first", "step Done: Two"]));
  });

  it("follows switches that another process turns", async () => {
    const session = await prepare({ witness: "", ...TASKS });
    const { seen, idle } = await warm(session);
    await idle();
    await configure(session, { "auto.burst": "off", "auto.tasks": "off" });
    await idle(1);
    seen.scans = 0;
    session.write({ "todo.md": "- [x] One\n- [x] Two\n- [ ] Three\n" });
    await idle(16);
    assert.deepEqual([await history(session), seen.scans, seen.watched.size], [["user first"], 0, 0]);
    await configure(session, { "auto.burst": "on" });
    await saved(session, "modified todo.md");
  });

  it("shows a failure, tells it once, backs off, and recovers", async () => {
    const session = await prepare({ witness: "" }, { maxFiles: "2", "auto.interval": "100ms" });
    const { seen, idle } = await warm(session);
    session.write({ x: "", y: "" });
    await eventually(async () =>
      assert.equal((await session.call("overview")).saveFailure?.code, "FOLDER_REFUSED"),
    );
    seen.scans = 0;
    await idle(20);
    assert.ok(seen.scans < 20, `${seen.scans} scans in 20 turns`);
    assert.equal(session.notices.length, 1);
    await configure(session, { maxFiles: "10" });
    await saved(session, "added y");
  });
});
