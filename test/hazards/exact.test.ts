import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { summarize, useEngine, type Session } from "../support/engine";
import { snapshotOf, type Declared } from "../support/scratch";
import { git } from "../workspace/scanning";
import { restore } from "./steps";

/** Saves, changes the folder, and goes back and forth between the two states in a new engine. */
async function roundTrip(session: Session, change: () => void) {
  const [saved, first] = [session.snapshot(), await session.save()];
  change();
  const changed = session.snapshot();
  assert.notDeepEqual(changed, saved);
  await session.restart();
  assert.deepEqual((await restore(session, first)).skipped, []);
  assert.deepEqual(session.snapshot(), saved);
  await session.call("undo");
  assert.deepEqual(session.snapshot(), changed);
}

describe("hazard: bytes as text", () => {
  const open = useEngine();

  it("brings back every byte and mode, whatever git's attributes say", async () => {
    const files: Record<string, Declared> = {
      bytes: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
      "utf16.txt": Buffer.from("\ufeffhé\r\n", "utf16le"),
      "mixed.txt": "\ufeffa\r\nb\nc\rd",
      empty: "",
      private: { content: "key", mode: 0o600 },
      "set-id": { content: "#!/bin/sh", mode: 0o6755 },
      "sticky/": { mode: 0o1777 },
      "one piece": Buffer.alloc(1 << 20, "ab"),
      "just over": Buffer.alloc((1 << 20) + 1, "ab"),
      "equal pieces": Buffer.alloc(2 << 20),
    };
    const session = open({ ...files, ".gitattributes": "* text=auto eol=lf\n" });
    git(session, "init -q --template=");
    await roundTrip(session, () => session.remove(...Object.keys(files)));
  });

  it("keeps modes whatever the umask", async () => {
    const session = open({ "shared/": { mode: 0o777 }, "shared/a": { content: "1", mode: 0o666 } });
    const umask = process.umask(0o077);
    await roundTrip(session, () => session.remove("shared")).finally(() => process.umask(umask));
  });
});

describe("hazard: path quoting", () => {
  const open = useEngine();

  it("brings back any name that is UTF-8", async () => {
    const names = [
      ...[
        "日本語 ファイル",
        " leading",
        "trailing ",
        "a\nb",
        "a\tb",
        "a\\b",
        '"q"',
        "'",
        "-rf",
        "*",
        "[a]",
        "#",
        "!",
      ],
      ...["...", "..a", "~", "$(x)", "%41", "a:b", "constructor", "\ufeffbom", "\ufffd", "😀", "\uff5e"],
      ...["caf\u00e9", "cafe\u0301", ".gitx", "x.git", "n".repeat(255), "語".repeat(85)],
    ];
    const files = Object.fromEntries(names.map((name) => [`${name}/${name}`, name]));
    const session = open({ ...files, "a/__proto__/__proto__": "1", ".gitignore": "*.log\n" });
    await roundTrip(session, () => session.remove(...names, "a"));
  });

  it("takes a chosen path literally", async () => {
    const session = open({ "*": "1", "a/b": "1", "a/bc": "1", "a.b": "1" });
    const first = await session.save();
    session.write({ "*": "2", "a/b": "2", "a/bc": "2", "a.b": "2" });
    const { changes } = await restore(session, first, { paths: ["*", "a/b"] });
    assert.deepEqual(summarize(changes), ["modified *", "modified a/b"]);
  });
});

describe("hazard: shapes change", () => {
  const open = useEngine();

  const shapes: Record<string, (outside: string) => Record<string, Declared>> = {
    file: () => ({ x: "file" }),
    folder: () => ({ "x/inner": "ours", "x/deep/er": "ours" }),
    "empty folder": () => ({ "x/": { mode: 0o700 } }),
    "link to a folder outside": (outside) => ({ x: { link: outside } }),
    "link to a file outside": (outside) => ({ x: { link: join(outside, "inner") } }),
    "dangling link": (outside) => ({ x: { link: join(outside, "absent") } }),
  };
  const names = Object.keys(shapes);
  for (const [index, from] of names.entries()) {
    for (const to of names.slice(index + 1)) {
      it(`goes between ${from} and ${to}, and writes nothing through a link`, async () => {
        const session = open({ "../outside/inner": "theirs" });
        const outside = session.path("../outside");
        const before = snapshotOf(outside);
        session.write(shapes[from]!(outside));
        await roundTrip(session, () => {
          session.remove("x");
          session.write(shapes[to]!(outside));
        });
        assert.deepEqual(snapshotOf(outside), before);
      });
    }
  }

  it("restores one chosen file beneath what is now a link, without following it", async () => {
    const session = open({ "x/inner": "ours", "../outside/inner": "theirs" });
    const first = await session.save();
    session.remove("x");
    session.write({ x: { link: "../outside" } });
    await restore(session, first, { paths: ["x/inner"] });
    assert.deepEqual([session.read("x/inner"), session.read("../outside/inner")], ["ours", "theirs"]);
  });
});

describe("hazard: case", () => {
  const open = useEngine();

  it("restores the rename of a file and of a folder", async () => {
    const session = open({ "Readme.md": "text", "Src/a": "1" });
    await roundTrip(session, () => {
      fs.renameSync(session.path("Readme.md"), session.path("README.md"));
      fs.renameSync(session.path("Src"), session.path("src"));
    });
  });
});

describe("hazard: hard links", () => {
  const open = useEngine();

  it("restores each name in the folder, and writes nothing through to one outside", async () => {
    const session = open({ a: "1", mode: { content: "1", mode: 0o644 } });
    fs.linkSync(session.path("a"), session.path("b"));
    for (const name of ["a", "mode"]) fs.linkSync(session.path(name), session.path(`../outside-${name}`));
    const [saved, first] = [session.snapshot(), await session.save()];
    session.write({ "../outside-a": "2", "../outside-mode": { content: "1", mode: 0o600 } });
    assert.deepEqual((await restore(session, first)).skipped, []);
    assert.deepEqual(session.snapshot(), saved);
    assert.equal(session.read("../outside-a"), "2");
    assert.equal(fs.statSync(session.path("../outside-mode")).mode & 0o777, 0o600);
  });
});

describe("hazard: context left behind", () => {
  const open = useEngine();

  const tasks = (status: string) => ["parse", "print"].map((title) => ({ title, status }));
  for (const only of [undefined, "files", "context"] as const) {
    it(`brings back ${only ?? "phase, tasks and files together"}${only ? " alone" : ""}`, async () => {
      const session = open({ a: "planned" });
      const saveIn = (phase: string, status: string) =>
        session.call("save", { context: { workflow: { phase }, agent: { tasks: tasks(status) } } });
      const { checkpoint } = await saveIn("Planning", "pending");
      session.write({ a: "built" });
      await saveIn("Testing", "completed");
      await restore(session, checkpoint, { only });
      await session.restart();
      const { workflow, agent } = await session.call("overview");
      assert.equal(session.read("a"), only === "context" ? "built" : "planned");
      assert.deepEqual(
        [workflow.phase, agent.tasks],
        only === "files" ? ["Testing", tasks("completed")] : ["Planning", tasks("pending")],
      );
    });
  }
});
