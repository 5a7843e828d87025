import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { systemError } from "../support/disk/system-error";
import { summarize, useEngine } from "../support/engine";
import { propertyOptions } from "../support/seeded";

/** Elsewhere there is no barrier, and every checkpoint scans. */
const HAS_BARRIER = process.platform === "linux";
const SETTLE_MS = 30;

/** Equal events in a row are joined, so two files take turns. Whatever follows in this tick raises no event. */
function fillQueue(session): void {
  const capacity = HAS_BARRIER
    ? Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"))
    : 0;
  for (let count = 0; count <= capacity; count++)
    fs.utimesSync(session.path(count % 2 ? "src/a" : "src/deep/b"), count, count);
}

describe("step checkpoints from the watcher", () => {
  const running: WarmEngine[] = [];
  afterEach(() => Promise.all(running.splice(0).map((each) => each.close())));
  const open = useEngine();

  async function watched(files = {}, options = {}, before = (_session) => {}) {
    const session = open({ "quiet/witness": "", "src/a": "0", "src/deep/b": "0", ...files });
    before(session);
    await sleep(SETTLE_MS);
    let looks = 0;
    const lstat = (path: string) => (
      (looks += Number(path === session.path("quiet/witness"))),
      nodeFileSystem.lstat(path)
    );
    const engine = new WarmEngine({
      ...{ folder: session.folder, environment: session.env, role: "hook" as const, onChange: () => {} },
      fs: Object.assign(Object.create(nodeFileSystem), { lstat }),
      onNotice: (line) => session.notices.push(line),
      ...options,
    });
    running.push(engine);
    /** Lets the watches catch up with the last scan, and a scan cover the time before they did. */
    const settle = async () => {
      await engine.automation.catchUp();
      await engine.call("save", { type: "step" });
    };
    await engine.call("save", {});
    await engine.start();
    await settle();
    /** No time is left for events to arrive first. What it saves must be all that a full scan finds. */
    const step = async () => {
      looks = 0;
      const { checkpoint, created, skipped } = await engine.call("save", { type: "step" });
      const way = looks > 0 || !HAS_BARRIER ? "scan" : "events";
      const [status, shown] = [
        await session.call("status"),
        await session.call("show", { ref: checkpoint.id }),
      ];
      assert.deepEqual([status.changes, status.skipped], [[], skipped]);
      return [way, ...(created ? summarize(shown.changes) : [])];
    };
    return { session, step, settle };
  }
  const EVENTS = HAS_BARRIER ? "events" : "scan";

  it("miss no edit that was made just before, with the cookie outside the folder", async () => {
    const { session, step } = await watched();
    for (let count = 1; count <= 40; count++) {
      session.write({ [count % 2 ? "src/a" : "src/deep/b"]: String(count % 10) });
      assert.deepEqual(await step(), [EVENTS, `modified ${count % 2 ? "src/a" : "src/deep/b"}`]);
    }
    fs.chmodSync(session.path("src/a"), 0o755);
    session.remove("src/deep/b");
    session.write({ "src/link": { link: "a" } });
    assert.deepEqual(await step(), [EVENTS, "modified src/a", "deleted src/deep/b", "added src/link"]);
    assert.deepEqual(Object.keys(session.snapshot()), [
      "quiet",
      "quiet/witness",
      "src",
      "src/a",
      "src/deep",
      "src/link",
    ]);
  });

  it("scan once, and say nothing, after the cookies' directory was deleted", async () => {
    const { session, step } = await watched();
    fs.rmSync(join(session.env.CHECKPOINT_HOME, "barrier"), { recursive: true, force: true });
    for (const [count, way] of ["scan", EVENTS].entries()) {
      session.write({ "src/a": `edit ${count}` });
      assert.deepEqual(await step(), [way, "modified src/a"]);
    }
    assert.deepEqual(session.notices, []);
  });

  it("scan after the queue overflowed", async () => {
    const { session, step, settle } = await watched();
    fillQueue(session);
    session.write({ lost: "no event" });
    await sleep(100);
    assert.deepEqual(await step(), ["scan", "added lost"]);
    await settle();
    session.write({ lost: "heard" });
    assert.deepEqual(await step(), [EVENTS, "modified lost"]);
  });

  const UNHEARD_REPLACEMENTS = {
    "while the queue was full": (session) => {
      fillQueue(session);
      session.remove("src/deep");
      session.write({ "src/deep/b": "0" });
    },
    "along with a folder above the watched one": (session) => {
      const [aside, old] = [`${session.root}-aside`, join(session.root, "old")];
      fs.renameSync(session.root, aside);
      fs.mkdirSync(session.root);
      fs.renameSync(aside, old);
      for (const name of fs.readdirSync(old)) {
        const [from, to] = [join(old, name), join(session.root, name)];
        if (to === session.folder) fs.cpSync(from, to, { recursive: true });
        else fs.renameSync(from, to);
      }
    },
  };
  for (const [when, replace] of Object.entries(UNHEARD_REPLACEMENTS)) {
    it(`watch a folder that was replaced ${when}`, async () => {
      const { session, step, settle } = await watched();
      replace(session);
      await sleep(100);
      assert.deepEqual(await step(), ["scan"]);
      session.write({ "src/deep/b": "1" });
      assert.deepEqual((await step()).slice(1), ["modified src/deep/b"]);
      await settle();
      session.write({ "src/deep/b": "2" });
      assert.deepEqual(await step(), [EVENTS, "modified src/deep/b"]);
    });
  }

  it("scan when the watches have run out", async () => {
    const watch = (directory: string, options, listener) => {
      if (directory.endsWith("deep")) throw systemError("ENOSPC", "watch");
      return fs.watch(directory, options, listener);
    };
    const { session, step } = await watched({}, { watch });
    session.write({ "src/deep/b": "1" });
    assert.deepEqual(await step(), ["scan", "modified src/deep/b"]);
    assert.match(session.notices.join(), /max_user_watches/);
  });

  it("scan until a new or moved folder is watched, and miss nothing in between", async () => {
    const { session, step, settle } = await watched();
    session.write({ "new/inner/c": "1" });
    assert.deepEqual((await step()).slice(1), ["added new/inner/c"]);
    session.write({ "new/inner/c": "2" });
    assert.deepEqual((await step()).slice(1), ["modified new/inner/c"]);
    await settle();
    fs.renameSync(session.path("src"), session.path("moved"));
    session.write({ "src/deep/b": "another", "moved/deep/b": "edited" });
    assert.deepEqual(await step(), ["scan", "renamed moved/a", "added moved/deep/b", "modified src/deep/b"]);
    await settle();
    session.write({ "src/deep/b": "3", "moved/deep/b": "3", "new/inner/c": "3" });
    assert.deepEqual(await step(), [
      EVENTS,
      "modified moved/deep/b",
      "modified new/inner/c",
      "modified src/deep/b",
    ]);
  });

  it("scan when an ignore rule or git's index changes, in the folder or outside it", async () => {
    const files = {
      ".gitignore": "one\n",
      "quiet/one": "1",
      "quiet/two": "2",
      "quiet/three": "3",
      "quiet/four": "4",
    };
    const git = (session, ...args) => execFileSync("git", args, { cwd: session.folder, env: session.env });
    const { session, step, settle } = await watched(files, {}, (made) => git(made, "init", "-q"));
    const changes = [
      () => session.write({ ".gitignore": "four\n" }),
      () => session.write({ ".git/info/exclude": "two\n" }),
      () => session.write({ "../home/.config/git/ignore": "three\n" }),
      () => git(session, "add", "-f", "quiet/two"),
    ];
    for (const change of changes) {
      change();
      assert.equal((await step())[0], "scan");
      await sleep(SETTLE_MS).then(settle);
      assert.deepEqual(await step(), [EVENTS]);
    }
    assert.deepEqual(summarize((await session.call("status")).skipped), [
      "ignored quiet/four",
      "ignored quiet/three",
    ]);
  });

  it("see a file change through its other name, and a cache folder lose its tag", async () => {
    const tag = "Signature: 8a477f597d28d172789f06886806bc55";
    const link = (session) => fs.linkSync(session.path("src/a"), join(session.root, "outside"));
    const { session, step } = await watched({ "cache/CACHEDIR.TAG": tag, "cache/x": "1" }, {}, link);
    fs.writeFileSync(join(session.root, "outside"), "through the link");
    assert.deepEqual(await step(), [EVENTS, "modified src/a"]);
    fs.linkSync(session.path("src/deep/b"), session.path("twin"));
    session.write({ twin: "both" });
    assert.deepEqual(await step(), ["scan", "modified src/deep/b", "added twin"]);
    session.remove("cache/CACHEDIR.TAG");
    await step();
    assert.deepEqual((await session.call("show", { ref: "latest" })).skipped, []);
  });

  it("agree with a full scan after any edits, moves and rule changes", async () => {
    const path = fc
      .array(fc.constantFrom("a", "b", "src"), { minLength: 1, maxLength: 3 })
      .map((names) => names.join("/"));
    const action = fc.tuple(
      fc.constantFrom("write", "write", "remove", "move", "ignore", "step", "step", "settle"),
      path,
      path,
    );
    const { session, step, settle } = await watched();
    const ways: string[] = [];
    let count = 0;
    for (const [verb, one, other] of fc.sample(action, propertyOptions(400))) {
      if (verb === "step") ways.push((await step())[0]!);
      else if (verb === "settle") await settle();
      else {
        try {
          if (verb === "write") session.write({ [one]: String(count++ % 10) });
          else if (verb === "remove") session.remove(one);
          else if (verb === "move") fs.renameSync(session.path(one), session.path(other));
          else session.write({ [`${one}/.gitignore`]: other });
        } catch (error) {
          assert.match(
            (error as NodeJS.ErrnoException).code!,
            /^(ENOENT|ENOTDIR|EISDIR|EEXIST|ENOTEMPTY|EINVAL)$/,
          );
        }
      }
    }
    assert.ok(ways.filter((way) => way === EVENTS).length > 15 && ways.includes("scan"));
  });
});
