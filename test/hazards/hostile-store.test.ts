// What a store holds is input too: it may be damaged, or come from someone else.
import assert from "node:assert/strict";
import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { Activity } from "../../src/model/activity";
import type { DirectoryEntry, Entry, FileEntry } from "../../src/model/tree";
import { hashOf } from "../../src/store/encoding/hashing";
import type { CheckpointRecord, JournalEvent, WriteRecord } from "../../src/store/journal/records";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { putJson, type ObjectWriter } from "../../src/store/objects/object-writer";
import { Store } from "../../src/store/store";
import { encodeTree } from "../../src/store/encoding/tree-codec";
import { summarize, useEngine, type Session } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { afterSafety, isWrite, Seam, type Call } from "./seam";
import { restore } from "./steps";

const FILES = {
  a: "1",
  ".git/config": "[core]\n",
  "sub/.git/config": "[core]\n",
  "../outside/config": "theirs",
};
const TOKEN = "0".repeat(16);
const FORGED = `chk_${"f".repeat(32)}`;
const GIT_SPELLINGS = [
  ".git",
  ".GIT",
  "git~1",
  "GIT~1",
  ".git.",
  ".git ",
  ".git::$INDEX_ALLOCATION",
  ".g\u200cit",
  "\ufeff.git",
  "a\\.git",
];

class Forger {
  constructor(
    readonly objects: ObjectWriter,
    readonly head: CheckpointRecord,
  ) {}

  file(text = "forged"): FileEntry {
    return { kind: "file", mode: 0o644, size: text.length, hash: this.objects.put(Buffer.from(text)) };
  }

  /** The entries are written in the order given, even when a name repeats. */
  directory(...entries: [string, Entry][]): DirectoryEntry {
    const hash = this.objects.put(Buffer.concat(entries.map((entry) => encodeTree(new Map([entry])))));
    return { kind: "directory", mode: 0o755, hash, fileCount: 1, skippedCount: 0 };
  }

  checkpoint(facts: Partial<CheckpointRecord>): JournalEvent {
    return { kind: "checkpoint", checkpoint: { ...this.head, id: FORGED, parent: this.head.id, ...facts } };
  }

  openWrite(edits: unknown[]): JournalEvent {
    const { id, state, createdAt } = this.head;
    const write: WriteRecord = {
      operation: "restore",
      label: "forged",
      safety: id,
      source: id,
      at: createdAt,
      group: null,
      token: TOKEN,
      edits: putJson(this.objects, edits),
      isUnfinished: true,
      unwritten: null,
      state: { before: state, after: state },
      unsaved: { before: null, after: null },
    };
    return { kind: "write-begin", write, resumes: false, lock: "" };
  }
}

async function forge(session: Session, make: (forger: Forger) => JournalEvent) {
  await session.save();
  const store = new Store({
    fs: nodeFileSystem,
    path: await session.storePath(),
    exists: true,
    onNotice: assert.fail,
  });
  await store.transact(new Activity(), ({ objects, commit }) =>
    commit([make(new Forger(objects, store.history.head!))]),
  );
}

/** Not even for a moment may anything be written, other than in Checkpoint's own data. */
async function assertRefused(session: Session, work: () => Promise<unknown>) {
  const seam = await Seam.on(session);
  const calls = await seam.record(() => assert.rejects(work(), { code: /^(STORE_DAMAGED|NOTHING_TO_DO)$/ }));
  assert.deepEqual(
    calls.filter((call) => isWrite(call) && !call.path.startsWith(session.env.CHECKPOINT_HOME)),
    [],
  );
}

describe("hazard: a stored tree that leads elsewhere", () => {
  const open = useEngine();
  const restoreForged = (session: Session) => () => session.call("restore", { ref: FORGED });

  it("restores a forged tree that is sound, so the refusals below are for the names alone", async () => {
    const session = open(FILES);
    await forge(session, (f) =>
      f.checkpoint({ tree: f.directory(["new", f.directory(["config", f.file()])]).hash }),
    );
    await restoreForged(session)();
    assert.equal(session.read("new/config"), "forged");
  });

  for (const name of ["..", ".", "", "../outside", "OUTSIDE", "sub/.git", "a\0b", ...GIT_SPELLINGS]) {
    it(`refuses a folder called ${JSON.stringify(name)}`, async () => {
      const session = open(FILES);
      const spelled = name.replace("OUTSIDE", session.path("../outside"));
      await forge(session, (f) => {
        const inner = f.directory([spelled, f.directory(["config", f.file()])]);
        return f.checkpoint({ tree: f.directory(["a", f.file()], ["sub", inner]).hash });
      });
      await assertRefused(session, restoreForged(session));
    });
  }

  it("refuses a link and a folder of one name", async () => {
    const session = open(FILES);
    await forge(session, (f) => {
      const link: Entry = { ...f.file("../outside"), kind: "symlink", mode: 0o777 };
      return f.checkpoint({ tree: f.directory(["x", link], ["x", f.directory(["config", f.file()])]).hash });
    });
    await assertRefused(session, restoreForged(session));
  });

  for (const path of ["../outside/config", ".git/config"]) {
    it(`does not hand an editor unsaved text for ${path}`, async () => {
      const session = open(FILES);
      await forge(session, (f) => f.checkpoint({ unsaved: putJson(f.objects, [{ path, text: "forged" }]) }));
      await assertRefused(session, () => session.call("restore", { ref: FORGED, restoreUnsaved: true }));
    });
  }
});

describe("hazard: a stored write that leads elsewhere", () => {
  const open = useEngine();
  const paths = [
    "",
    ".",
    "../outside/new",
    "OUTSIDE/new",
    "sub/../../new",
    "sub//new",
    ".GIT/new",
    "git~1/new",
    "sub/.git/new",
  ];

  for (const path of paths) {
    it(`refuses to finish or undo an edit of ${JSON.stringify(path)}, and a new restore still works`, async () => {
      const session = open(FILES);
      const spelled = path.replace("OUTSIDE", session.path("../outside"));
      await forge(session, (f) =>
        f.openWrite([
          { path: spelled, before: null, after: f.file() },
          { path: `${spelled}${path.endsWith("new") ? "er" : "/"}`, before: f.file(), after: null },
        ]),
      );
      await assertRefused(session, () => session.call("continueRestore"));
      await assertRefused(session, () => session.call("undo"));
      session.write({ a: "2" });
      await session.call("restore", { ref: "latest" });
      assert.equal(session.read("a"), "1");
    });
  }

  it("refuses a write whose temporary files would be outside", async () => {
    const session = open(FILES);
    await forge(session, (f) => f.openWrite([{ path: "new", before: null, after: f.file() }]));
    // The store would not write this record, so it is changed afterwards.
    const journal = `${await session.storePath()}/journal`;
    const changed = readFileSync(journal, "utf8").replace(/[0-9a-f]{16}(\{.*)\n$/, (_, record: string) => {
      const json = record.replace(`"${TOKEN}"`, '"/../../outside/x"');
      assert.notEqual(json, record);
      return `${hashOf(json).slice(0, 16)}${json}\n`;
    });
    writeFileSync(journal, changed);
    await assertRefused(session, () => session.call("continueRestore"));
  });

  it("does not make a link and then write through it", async () => {
    const session = open(FILES);
    await forge(session, (f) =>
      f.openWrite([
        { path: "x", before: null, after: { ...f.file("../outside"), kind: "symlink", mode: 0o777 } },
        { path: "x/new", before: null, after: f.file() },
      ]),
    );
    assert.deepEqual(summarize((await session.call("continueRestore")).skipped), ["changed x"]);
    assert.deepEqual([session.exists("x"), session.exists("../outside/new")], [false, false]);
  });
});

describe("hazard: a folder is swapped for a link during a restore", () => {
  const open = useEngine();
  const moments: Record<string, (call: Call) => boolean> = {
    "before the first write": afterSafety,
    "between two files": ({ name, path }) => name === "sync" && path.startsWith("sub/.checkpoint-tmp"),
  };

  for (const swapped of ["sub", ""]) {
    for (const [when, moment] of Object.entries(moments)) {
      it(`writes nothing through ${swapped ? "a folder inside" : "the folder itself"}, ${when}`, async () => {
        const session = open({ "sub/edited": "1", "sub/gone": "1", "sub/in/gone": "1", kept: "same" });
        const first = await session.save();
        session.remove("sub");
        // The link leads to the very bytes that the restore expects, so only the link can stop it.
        for (const prefix of ["", "../outside/"])
          session.write({ [`${prefix}sub/edited`]: "2", [`${prefix}sub/new`]: "2" });
        const outside = session.path("../outside");
        const before = snapshotOf(outside);
        const swap = () => {
          renameSync(session.path(swapped), `${session.root}/moved`);
          symlinkSync(`${outside}/${swapped}`, session.path(swapped));
        };
        const seam = await Seam.on(session);
        const { skipped } = await seam.interrupt(moment, swap, () => restore(session, first));
        assert.ok(skipped.some(({ reason }) => reason === "blocked"));
        assert.deepEqual(snapshotOf(outside), before);
      });
    }
  }
});
