// Every operation that writes. They are small, because each is run several times for every call that it makes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Activity } from "../../src/model/activity";
import { toCheckpointError } from "../../src/model/errors";
import { withFile, writeAt } from "../../src/model/file-system";
import type { InputOf } from "../../src/model/operations";
import type { LocalClient } from "../../src/service/clients/local-client";
import { moveStore } from "../../src/service/stores/move-store";
import { hashOf } from "../../src/store/encoding/hashing";
import { encodeBlock, PIECE_SIZE } from "../../src/store/packs/block";
import { Forgery } from "../sharing/forgery";
import type { Files } from "../support/disk/files";
import { intercept } from "../support/disk/intercept";
import type { Machine } from "../support/disk/machine";
import { systemError } from "../support/disk/system-error";
import { everythingStored } from "./history-checks";
import { assertSampleMigrated, FIRST_PACK, makeOlder } from "./sample-migration";
import type { Operation, Scenario } from "./scenario";

const PROSE = Array.from({ length: 12 }, (_, line) => `This is line ${line} of the notes.\n`).join("");

/** The calls on the file `a` and its temporary copies, and those that commit. */
const FILE_OR_COMMIT = /project\/(a|\.checkpoint-tmp.*)$|^(write|sync) .*(journal|\.pack)$/;

/** The calls that change or sync the packs, the journal or the catalog. */
const STORE_CHANGE =
  /^(write|sync|truncate|unlink|rename) .*(journal|\.pack|\.db)$|^syncDirectory .*stores\//;
/** The same without the copying of objects, which a prune's scenario covers. */
const STORE_REMOVAL = /^(write|sync) .*journal$|^unlink .*(\.pack|\.db)$|^syncDirectory .*stores\//;
export const PURGE = new RegExp(
  `${STORE_REMOVAL.source}|^rename .*(journal|purge-pending)|^unlink .*purge-pending$`,
);

const save = (client: LocalClient) => client.call("save", {});

async function restoring(machine: Machine, saved: Files, since: Files): Promise<Operation> {
  const ref = await machine.save(saved);
  const after = machine.snapshot();
  machine.write(since);
  return { act: (client) => client.call("restore", { ref }), folder: { after, reverse: "undo" } };
}

async function storedText(machine: Machine, ref: string, path: string) {
  const { bytes } = await machine.call("read", { side: { kind: "checkpoint", ref }, path });
  return Buffer.from(bytes).toString();
}

/** As a writer that died would, and with enough objects in them that the pack's index is due. */
function leaveBlocksBehind({ fs, storePath }: Machine) {
  const blocks = ["a", "b"].map((prefix) => {
    const objects = Array.from({ length: 2048 }, (_, index) => Buffer.from(`${prefix}${index}`));
    return encodeBlock(
      new Map(objects.map((bytes) => [hashOf(bytes), { encoding: { form: "whole" }, bytes }])),
    );
  });
  withFile(fs, join(storePath!, FIRST_PACK), "update", (file) =>
    writeAt(fs, file, fs.fstat(file).size, Buffer.concat(blocks)),
  );
}

function startAnotherPack(machine: Machine) {
  return machine.withClient(async (client) => {
    await client.call("overview", {});
    const retiring = { pack: 0, sealed: 1 };
    await client.openEngine!.store.transact(new Activity(), ({ commit }) => commit([]), { retiring });
  });
}

export function forgetting(what: InputOf<"forget">["what"]): Operation {
  const isPurged = (machine: Machine) =>
    assert.ok(!everythingStored(machine).includes("SECRET"), "the secret is still stored");
  return {
    act: (client) => client.call("forget", { what }),
    achieved: isPurged,
    durable: isPurged,
    replacesFiles: true,
  };
}

export const firstSave: Scenario = {
  name: "first save",
  reaches: [/rename .*store\.json$/, /syncDirectory .*packs$/],
  prepare(machine) {
    machine.write({ "src/a": "one", link: { link: "src/a" } });
    return { act: save };
  },
};

export const restoreOfOneFile: Scenario = {
  name: "restore: one file",
  reaches: [/rename .*project\/a$/],
  prepare: (machine) => restoring(machine, { a: "old" }, { a: "new" }),
};

export const SCENARIOS: Scenario[] = [
  firstSave,
  {
    name: "save: delta, pieces",
    reaches: [/write .*\.pack$/],
    async prepare(machine) {
      await machine.save({ notes: PROSE });
      machine.write({ notes: `${PROSE}More.\n`, large: Buffer.alloc(PIECE_SIZE + 1, "large") });
      return { act: save };
    },
  },
  {
    name: "save: ledger, index",
    reaches: [/rename .*ledger$/, /rename .*\.index$/],
    async prepare(machine) {
      await machine.withClient(async (client) => {
        const ref = await machine.save({ a: "first" }, client);
        // The ledger is due at the 32nd record.
        for (let count = 1; count < 31; count++) await client.call("pin", { ref, pinned: count % 2 === 1 });
      });
      leaveBlocksBehind(machine);
      machine.write({ a: "last" });
      return { act: save };
    },
  },
  {
    name: "restore: files",
    reaches: [/unlink .*added$/, /symlink /, /rename .*gone$/],
    prepare: (machine) =>
      restoring(
        machine,
        { "src/edited": "old", gone: "gone", link: { link: "gone" }, run: { content: "#!", mode: 0o755 } },
        { "src/edited": "new", gone: null, link: { link: "run" }, run: "#!", added: "added" },
      ),
  },
  {
    name: "restore: folders",
    reaches: [/rmdir .*was-file$/, /mkdir .*was-folder$/, /chmod .*shut$/],
    prepare: (machine) =>
      restoring(
        machine,
        { "was-file": "file", "was-folder/a": "a", "shut/b": "old", "shut/": { mode: 0o555 } },
        {
          "was-file": null,
          "was-file/c": "c",
          "was-folder": "file",
          shut: null,
          "shut/b": "new",
          "shut/": { mode: 0o555 },
        },
      ),
  },
  {
    name: "restore: ignore rule",
    reaches: [/unlink .*\.gitignore$/],
    async prepare(machine) {
      const operation = await restoring(machine, { a: "a" }, { ".gitignore": "secret\n", secret: "key" });
      machine.ignored = ["secret"];
      operation.folder!.after.secret = machine.snapshot().secret!;
      return operation;
    },
  },
  {
    name: "restore: ignored files",
    reaches: [/rename .*\.env$/, /mkdir .*notes$/, /unlink .*made$/],
    only: /^(rename|unlink|mkdir|syncDirectory) .*project|^(write|sync) .*journal$/,
    async prepare(machine) {
      machine.ignored = [".env", "notes", "made"];
      const rules = machine.ignored.join("\n");
      const ref = await machine.save({ ".gitignore": rules, ".env": "old", "notes/n": "mine" });
      const after = machine.snapshot();
      machine.write({ ".gitignore": `${rules}\nmore`, ".env": "new", notes: null, made: "made" });
      const act: Operation["act"] = (client) => client.call("restore", { ref, ignored: true });
      return { act, folder: { after, reverse: "undo" } };
    },
  },
  {
    name: "undo",
    reaches: [/rename .*edited$/, /unlink .*gone$/],
    async prepare(machine) {
      const { act } = await restoring(
        machine,
        { edited: "old", gone: "gone" },
        { edited: "new", gone: null },
      );
      const after = machine.snapshot();
      await machine.withClient(act);
      return { act: (client) => client.call("undo", {}), folder: { after, reverse: "redo" } };
    },
  },
  {
    name: "redo",
    reaches: [/rename .*project\/a$/],
    async prepare(machine) {
      const { act, folder } = await restoring(machine, { a: "old" }, { a: "new" });
      await machine.withClient(act);
      await machine.call("undo");
      return { act: (client) => client.call("redo", {}), folder };
    },
  },
  {
    name: "rewind",
    reaches: [/rename .*project\/a$/],
    only: FILE_OR_COMMIT,
    async prepare(machine) {
      const tell = (what) => machine.call("agentEvent", { agent: "claude", session: "one", what });
      await machine.save({ a: "old" });
      const after = machine.snapshot();
      await tell({ kind: "prompt", prompt: "Change it" });
      machine.write({ a: "new" });
      await tell({ kind: "turn-end" });
      const ref = (await machine.call("turns"))[0]!.id;
      return {
        act: (client) => client.call("rewind", { ref, session: "copy" }),
        folder: { after, reverse: "undo" },
        achieved: async (end) =>
          assert.equal((await end.call("show", { ref: "latest" })).agent.session, "copy"),
      };
    },
  },
  {
    name: "continue a restore",
    reaches: [/rename .*project\/a$/],
    async prepare(machine) {
      const { act, folder } = await restoring(machine, { a: "old" }, { a: "new" });
      const { fs } = intercept(machine.fs, ({ name, path }, proceed) => {
        if (name === "rename" && path.endsWith("project/a")) throw systemError("EIO", `rename ${path}`);
        return proceed();
      });
      await machine.on(fs).withClient(act);
      return { act: (client) => client.call("continueRestore", {}), folder };
    },
  },
  {
    name: "switch thread",
    only: FILE_OR_COMMIT,
    reaches: [/rename .*project\/a$/],
    async prepare(machine) {
      await machine.save({ a: "main" });
      const after = machine.snapshot();
      await machine.call("fork", { name: "other" });
      machine.write({ a: "not saved" });
      return {
        act: async (client) =>
          (await client.call("overview", {})).thread === "main"
            ? undefined
            : client.call("switchThread", { name: "main" }),
        folder: { after, reverse: "undo" },
        async achieved(machine) {
          assert.equal((await machine.call("overview")).thread, "main");
          assert.equal(await storedText(machine, "other", "a"), "not saved");
        },
      };
    },
  },
  {
    name: "merge",
    only: FILE_OR_COMMIT,
    reaches: [/rename .*project\/a$/],
    async prepare(machine) {
      await machine.save({ a: "1\n2\n3\n" });
      await machine.call("fork", { name: "other" });
      machine.write({ a: "1\n2\nmerged in\n" });
      await machine.call("switchThread", { name: "main" });
      machine.write({ a: "ours\n2\nmerged in\n" });
      const after = machine.snapshot();
      machine.write({ a: "ours\n2\n3\n" });
      return { act: (client) => client.call("merge", { name: "other" }), folder: { after, reverse: "undo" } };
    },
  },
  {
    name: "copy back a side thread",
    only: /^(read|write|sync) .*(journal|\.pack)$/,
    reaches: [/write .*stores\/project.*\.pack$/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      const into = join(machine.root, "side");
      await machine.call("fork", { name: "side", into });
      const side = Object.assign(machine.on(machine.fs), { folder: into });
      side.write({ a: "2" });
      await side.call("save", { type: "step" });
      return {
        act: async (client) => void (await client.call("merge", { name: "side", stage: "preview" })),
        async achieved(machine) {
          const copied = await machine.call("list", { thread: "side" });
          assert.deepEqual(
            copied.map(({ type }) => type),
            ["step", "restore"],
          );
          assert.equal(await storedText(machine, "side", "a"), "2");
        },
      };
    },
  },
  {
    name: "bisect: probe, end",
    only: FILE_OR_COMMIT,
    reaches: [/rename .*project\/a$/],
    async prepare(machine) {
      const ref = await machine.save({ a: "old" });
      const through = machine.snapshot();
      machine.write({ a: "not saved" });
      // No process has this name, so after a fault the lease is found abandoned.
      const { lease } = await machine.call("bisectStart", { owner: "gone" });
      return {
        async act(client) {
          await client.call("bisectProbe", { lease, ref });
          return { ...(await client.call("bisectEnd", { lease })), safety: null };
        },
        folder: { after: machine.snapshot(), through, reverse: "undo" },
      };
    },
  },
  {
    name: "gate request",
    reaches: [/write .*journal$/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      return {
        act: async (client) => void (await client.call("requestGate", { text: "Ship it?" })),
        async achieved(machine) {
          const { gates, workflow } = await machine.call("overview");
          assert.deepEqual(
            gates.map(({ id, text }) => [id, text]),
            [[workflow.gate?.id, "Ship it?"]],
          );
        },
      };
    },
  },
  {
    name: "catalog export",
    reaches: [/rename .*checkpoints\.db$/, /rename .*stat-cache$/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      await machine.call("list");
      await machine.save({ a: "2" });
      machine.write({ b: "3" });
      return {
        async act(client) {
          await client.call("list", {});
          await client.call("status", {});
          client.saveCaches();
        },
      };
    },
  },
  {
    name: "prune, compaction",
    only: STORE_CHANGE,
    reaches: [/unlink .*1\.pack$/, /unlink .*3\.pack$/],
    async prepare(machine) {
      machine.write({ notes: PROSE, waste: "WASTE" });
      await machine.call("save", { type: "auto" });
      await startAnotherPack(machine);
      // It is a delta on a version that goes, in another pack.
      await machine.save({ notes: `${PROSE}More.\n`, waste: null });
      await machine.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      const isFreed = (machine: Machine) => assert.doesNotMatch(everythingStored(machine), /WASTE/);
      return { act: (client) => client.call("prune", {}), achieved: isFreed, durable: isFreed };
    },
  },
  {
    name: "prune, compacting the journal",
    only: /^(open|write|sync|truncate|unlink|rename) .*journal\.tmp|^(write|sync|rename) .*(journal|\.pack|acknowledged)$|^(unlink|rename) .*(ledger|\.db)$|^syncDirectory .*stores\/[^/]*$/,
    reaches: [/rename .*journal$/, /unlink .*checkpoints\.db$/],
    async prepare(machine) {
      const kept = await machine.save({ a: "0" });
      const removed: string[] = [];
      for (const a of ["1", "2", "3"]) {
        machine.write({ a });
        removed.push((await machine.call("save", { type: "auto" })).checkpoint.id);
      }
      await machine.save({ a: "4" });
      await machine.call("setConfig", { key: "retention.maxPerThread", value: "1" });
      await machine.call("prune", {});
      await machine.call("restore", { ref: kept });
      await machine.call("setConfig", { key: "retention.maxPerThread", value: "0" });
      const gate = await machine.call("requestGate", { text: "Go on?" });
      // Enough to make a compaction worth it. The pack has no waste now, so only the journal is replaced.
      await machine.withClient(async (client) => {
        await client.call("list", {});
        const labels = Array.from(
          { length: 400 },
          () => ({ kind: "label", id: kept, label: "kept" }) as const,
        );
        await client.openEngine!.store.transact(new Activity(), ({ commit }) => commit(labels));
      });
      const isCompacted = (machine: Machine) =>
        assert.equal(
          everythingStored(machine)
            .match(/"kind":"(label|fold)"/g)
            ?.join(),
          '"kind":"fold"',
        );
      return {
        act: (client) => client.call("prune", {}),
        async achieved(after) {
          isCompacted(after);
          await after.withClient(async (client) => {
            assert.deepEqual(await client.call("gate", {}), { gate });
            assert.equal(client.openEngine!.store.writes.undo.length, 1);
            for (const ref of removed) await assert.rejects(client.call("show", { ref }), /was deleted/);
          });
        },
        durable: isCompacted,
        replacesFiles: true,
      };
    },
  },
  {
    name: "forget a file",
    only: PURGE,
    reaches: [/rename .*journal/, /unlink .*1\.pack$/, /unlink .*3\.pack$/],
    async prepare(machine) {
      await machine.save({ key: `${PROSE}SECRET 1`, a: "a" });
      await startAnotherPack(machine);
      await machine.save({ key: `${PROSE}SECRET 2` });
      await machine.save({ key: null });
      machine.forgotten = ["key"];
      return forgetting({ kind: "path", path: "key" });
    },
  },
  {
    name: "forget a session",
    only: PURGE,
    reaches: [/unlink .*\.pack$/, /unlink .*checkpoints\.db$/],
    async prepare(machine) {
      machine.write({ a: "a" });
      await machine.call("save", { context: { agent: { session: "one", prompt: "SECRET" } } });
      await machine.call("list");
      return forgetting({ kind: "session", session: "one" });
    },
  },
  {
    name: "migration",
    reaches: [/rename .*journal$/, /unlink .*log$/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      makeOlder(machine);
      return {
        act: (client) => client.call("overview", {}),
        achieved: assertSampleMigrated,
        mendsHistory: true,
        replacesFiles: true,
      };
    },
  },
  {
    name: "store move",
    reaches: [/rmdir .*stores\/project/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      const storeParent = join(machine.root, "elsewhere");
      return {
        act: ({ fs, registry, folder }) =>
          moveStore({
            fs,
            registry,
            folder,
            storeParent,
            activity: new Activity(),
            onNotice: () => {},
          }).catch((error: unknown) => Promise.reject(toCheckpointError(error))),
        achieved: ({ storePath }) => assert.ok(storePath?.startsWith(storeParent), "the store has not moved"),
      };
    },
  },
  {
    name: "repair",
    reaches: [/write .*\.pack$/],
    async prepare(machine) {
      await machine.save({ a: Buffer.alloc(128 * 1024, "alone in its block") });
      const pack = join(machine.storePath!, FIRST_PACK);
      withFile(machine.fs, pack, "update", (file) => writeAt(machine.fs, file, 70, Buffer.from("rot")));
      assert.equal((await machine.call("verify")).ok, false);
      return {
        act: async (client) => ({ applied: (await client.call("verify", { repair: true })).ok }),
        mendsHistory: true,
      };
    },
  },
  {
    name: "scrub",
    reaches: [/write .*\.pack$/],
    only: STORE_CHANGE,
    async prepare(machine) {
      await machine.save({ a: Buffer.alloc(128 * 1024, "alone in its block") });
      const pack = join(machine.storePath!, FIRST_PACK);
      withFile(machine.fs, pack, "update", (file) => writeAt(machine.fs, file, 70, Buffer.from("rot")));
      return {
        act: async (client) => ({ applied: (await client.call("scrub", {})).damaged?.length === 0 }),
        mendsHistory: true,
      };
    },
  },
  {
    name: "graph step",
    reaches: [/write .*\.pack$/],
    only: STORE_CHANGE,
    async prepare(machine) {
      await machine.save({ a: "before the graph" });
      machine.write({ a: "by a node" });
      const address = { thread: "run", namespace: "", id: "1" };
      const value = { type: "json", bytes: Buffer.from('"a value"') };
      const step = { ...address, parent: null, needsParent: false, label: "step", files: true, nodes: [] };
      return {
        async act(client) {
          await client.call("putGraphStep", {
            ...step,
            body: value,
            metadata: value,
            values: [["c", value]],
          });
          const writes = [{ index: 0, channel: "c", value }];
          await client.call("putGraphWrites", { ...address, task: "task", taskPath: "", writes });
        },
        async achieved(after) {
          const { step: saved } = await after.call("graphStep", address);
          const texts = [saved!.values[0]![1], saved!.writes[0]!.value].map(({ bytes }) =>
            Buffer.from(bytes).toString(),
          );
          assert.deepEqual(texts, ['"a value"', '"a value"']);
        },
      };
    },
  },
  {
    name: "import",
    reaches: [/write .*\.pack$/],
    only: STORE_CHANGE,
    async prepare(machine) {
      await machine.save({ a: "ours" });
      const sent = new Forgery();
      // The judge expects a checkpoint that it was not told of to hold the folder.
      machine.write({ a: "theirs" });
      const transcript = { size: 4, hash: hashOf("talk") };
      sent.checkpoint(
        "sent",
        { a: sent.file("theirs", { mode: 0o600 }) },
        { transcript, withheld: sent.json([transcript.hash]) },
      );
      const file = await sent.writeBundle(join(machine.root, "bundle"), machine.fs);
      return {
        act: (client) => client.call("importBundle", { file }),
        achieved: async (after) => assert.equal(await storedText(after, "sent", "a"), "theirs"),
      };
    },
  },
  {
    name: "relink",
    reaches: [/rename .*registry\/.*json$/],
    async prepare(machine) {
      await machine.save({ a: "1" });
      const from = machine.folder;
      machine.fs.rename(from, (machine.folder = join(machine.root, "moved")));
      return {
        act: async (client) =>
          (await client.call("orphans", {})).length > 0 ? client.call("relink", { from }) : undefined,
        mendsHistory: true,
        replacesFiles: true,
      };
    },
  },
];
