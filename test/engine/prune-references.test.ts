// The hashes are found here by their spelling and not by their schemas, so a field that declares nothing is caught too.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { Inventory } from "../../src/store/compaction/inventory";
import { Reachable } from "../../src/store/compaction/reachable";
import { hashOf } from "../../src/store/encoding/hashing";
import { mapReferences } from "../../src/store/encoding/references";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { eventShape, JOURNAL_START } from "../../src/store/journal/records";
import { referencesOfLedger } from "../../src/store/journal/ledger";
import { OBJECT_KINDS, partsOf } from "../../src/store/objects/walk";
import { intercept } from "../support/disk/intercept";
import { systemError } from "../support/disk/system-error";
import { useEngine, type Session } from "../support/engine";
import { noise } from "../support/seeded";
import { assertNoTrace, openStore } from "../support/store-bytes";
import { shell } from "../turns/rig";

const hashesIn = (value: unknown): string[] => JSON.stringify(value).match(/\b[0-9a-f]{64}\b/g) ?? [];
const json = (value: unknown) => ({ type: "json", bytes: Buffer.from(JSON.stringify(value)) });
const tell = (session: Session, what, more = {}) =>
  session.call("agentEvent", { agent: "claude", session: "1", what, ...more });

async function withStore<T>(session: Session, look: (store: ReturnType<typeof openStore>) => T | Promise<T>) {
  const store = openStore(await session.storePath());
  try {
    return await look(store);
  } finally {
    store.packs.rest();
  }
}

/** Stops a write at the file `locked`, and leaves it unfinished. */
async function stopWrite(session: Session, write: () => Promise<unknown>) {
  const locked = intercept(nodeFileSystem, ({ name, path }, proceed) => {
    if (name === "rename" && path === session.path("locked")) throw systemError("EACCES", path);
    return proceed();
  });
  await session.restart(locked.fs);
  await write();
  await session.restart();
}

async function useEveryFeature(session: Session) {
  session.write({ "secret.txt": "A password", "src/a": "1", locked: "1" });
  session.client = session.connect({ unsaved: async () => [{ path: "src/a", text: "typed" }] });
  await session.save("First");
  await session.restart();
  session.remove("secret.txt");
  await session.call("forget", { what: { kind: "path", path: "secret.txt" } });

  const transcript = join(session.env.HOME!, "transcript.jsonl");
  fs.writeFileSync(transcript, "A conversation\n");
  await tell(session, { kind: "prompt", prompt: "Change a" });
  session.write({ "src/a": "2", locked: "2" });
  await tell(session, { kind: "edit", paths: [session.path("src/a")] });
  await tell(session, { kind: "edit", paths: [session.path("../outside")], original: "Replaced" });
  await tell(session, { kind: "turn-end", message: "Changed" }, { transcript });
  await session.call("keepChanges");

  const graph = { thread: "chat", namespace: "", id: "1" };
  await session.call("putGraphStep", {
    ...graph,
    ...{
      parent: null,
      body: json("body"),
      metadata: json("metadata"),
      values: [["messages", json("value")]],
    },
    ...{ nodes: [], label: "Step", needsParent: false, files: false },
  });
  for (const count of [1, 300]) {
    const writes = Array.from({ length: count }, (_, index) => ({
      index,
      channel: "c",
      value: json([count, index]),
    }));
    await session.call("putGraphWrites", { ...graph, task: `${count}`, taskPath: "", writes });
  }

  await session.call("fork", { name: "idea" });
  await tell(session, { kind: "prompt", prompt: "An open turn" });
  await stopWrite(session, () => session.call("restore", { ref: "First" }));
  await session.call("undo");
  session.write({ ".gitignore": "data/\n", "data/x": "held back" });
  await session.call("restore", { ref: "First" });
  session.write({ ".specify/memory/constitution.md": "Rules", "specs/001-a/spec.md": "# Specification\n" });
  await session.call("followPlan");
  await session.call("addComment", { path: "src/a", line: 1, text: "A comment" });
  shell(session, "git init -q; git add specs; git commit -qm specs");
  await session.call("save", { context: { channels: { attempts: [1] } } });
}

describe("what records refer to", () => {
  const open = useEngine();

  it("is declared for every hash in the journal, and survives a prune", async () => {
    const session = open();
    await useEveryFeature(session);
    session.write({ waste: noise(300_000, "waste") });
    const waste = await session.save();
    session.remove("waste");
    await session.save();
    await session.call("delete", { ref: waste.id });
    const living = new Set((await session.call("list", { all: true })).map(({ id }) => id));

    const needed = await withStore(session, (store) => {
      const events = [...store.journal.after(JOURNAL_START)].flatMap(({ record }) => record.events);
      const kinds = new Set<string>();
      const addKinds = (reference) => {
        if (store.quietObjects.holds(reference.hash))
          for (const { kind } of partsOf(store.quietObjects, reference)) kinds.add(kind);
      };
      for (const event of events) {
        const replace = (reference) => (addKinds(reference), "declared");
        assert.deepEqual(hashesIn(mapReferences(eventShape, event, { replace })), [], event.kind);
      }
      referencesOfLedger(store).forEach(addKinds);
      const unused = Object.keys(OBJECT_KINDS).filter((kind) => !kinds.has(kind));
      // The first has the next test. The others are only in the fixtures of released formats.
      assert.deepEqual(unused, ["plannedEdits", "standIn", "senderWithheld"], "use each kind in this test");

      const kept = events.filter(
        (event) =>
          event.kind === "graph-writes" || ("checkpoint" in event && living.has(event.checkpoint.id)),
      );
      const hashes = new Set(hashesIn([store.history, store.writes, kept]));
      for (const hash of hashes) {
        const text = store.objects.get(hash).toString();
        // The rows of a list of changes or edits keep nothing.
        if (/^[[{]/.test(text) && !text.startsWith('[{"path"'))
          for (const each of hashesIn(text)) hashes.add(each);
      }
      return hashes;
    });

    assert.ok((await session.call("prune")).freedBytes > 200_000);
    await withStore(session, ({ objects }) =>
      assert.deepEqual(
        [...needed].filter((hash) => !objects.isIntact(hash)),
        [],
      ),
    );
    assert.deepEqual((await session.call("verify")).problems, []);
  });

  it("includes what an unfinished write has yet to write, though no tree has it", async () => {
    const session = open({ locked: "a\nb\nc\nd\ne\n" });
    await session.save();
    await session.call("fork", { name: "idea" });
    session.write({ locked: "A\nb\nc\nd\ne\n" });
    await session.call("switchThread", { name: "main" });
    session.write({ locked: "a\nb\nc\nd\nE\n" });
    await stopWrite(session, () => session.call("merge", { name: "idea" }));
    await withStore(session, async (store) => {
      const activity = new Activity();
      const marked = new Reachable(store, new Inventory(store), activity);
      await marked.ledger();
      assert.ok(marked.copies.has(hashOf("A\nb\nc\nd\nE\n")));
    });
  });

  it("is purged from the tree that a running command started on", async () => {
    const session = open({ "secret.txt": "A password" });
    await tell(session, { kind: "command-start", command: "npm test", directory: session.folder });
    const tree = await withStore(session, ({ history }) => history.agents.sessions[0]!.runs[0]!.run.tree!);
    session.remove("secret.txt");
    await session.call("forget", { what: { kind: "path", path: "secret.txt" } });
    assertNoTrace(await session.storePath(), ["A password"], [tree]);
  });
});
