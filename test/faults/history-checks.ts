// What must be true of the store, whatever has happened.
import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { readFileIfPresent } from "../../src/model/file-system";
import { joinPath } from "../../src/model/paths";
import { isContent } from "../../src/model/tree";
import type { LocalClient } from "../../src/service/clients/local-client";
import { JOURNAL_START } from "../../src/store/journal/records";
import { decodePayload } from "../../src/store/packs/block";
import { listPacks, Pack, packPath } from "../../src/store/packs/pack";
import { Store } from "../../src/store/store";
import { decodeTree } from "../../src/store/encoding/tree-codec";
import { describeEntry, type Snapshot } from "../support/disk/files";
import { without, type Machine } from "../support/disk/machine";

export function differences(actual: Snapshot, expected: Snapshot) {
  return Object.keys({ ...actual, ...expected }).filter((path) => actual[path] !== expected[path]);
}

export function assertSame(actual: Snapshot, expected: Snapshot, complaint: string) {
  const show = (path: string) =>
    `${path} is ${actual[path]?.slice(0, 30)}, not ${expected[path]?.slice(0, 30)}`;
  const wrong = differences(actual, expected);
  assert.ok(wrong.length === 0, `${complaint}: ${wrong.map(show).join("; ")}`);
}

/** Reads the store's files directly: every acknowledged checkpoint is there and exact, and any other is whole. */
export function checkStored(machine: Machine, before: Snapshot) {
  const store = openStore(machine);
  const events = [...(store?.journal.after(JOURNAL_START) ?? [])].flatMap(({ record }) => record.events);
  const deleted = events.flatMap((event) =>
    event.kind === "delete" ? [event.id] : event.kind === "remove" ? event.ids : [],
  );
  const checkpoints = events.flatMap((event) =>
    (event.kind === "checkpoint" ||
      event.kind === "adopt" ||
      event.kind === "recover" ||
      event.kind === "graph-step") &&
    !deleted.includes(event.checkpoint.id)
      ? [event.checkpoint]
      : [],
  );
  const ids = checkpoints.map(({ id }) => id);
  for (const id of machine.acknowledged.keys())
    assert.ok(ids.includes(id), "an acknowledged checkpoint is not listed");
  for (const { id, type, tree } of checkpoints) {
    const { files, skipped } = readTree(store!, tree!);
    const expected = machine.acknowledged.get(id) ?? (type === "user" ? without(before, skipped) : undefined);
    if (expected)
      assertSame(
        without(files, machine.forgotten),
        without(expected, machine.forgotten),
        `a ${type} checkpoint is not exact`,
      );
  }
  store?.packs.rest();
  return ids;
}

export async function checkEngineAgrees(client: LocalClient, stored: string[]) {
  const listed = (await client.call("list", { all: true })).map(({ id }) => id);
  assert.deepEqual(listed.sort(), stored.toSorted(), "the list is not what is stored");
  assert.deepEqual((await client.call("verify", {})).problems, [], "the history does not verify");
}

/** The committed part of the journal and of each pack. */
export function committedBytes(machine: Machine) {
  const store = openStore(machine);
  if (!store) return [];
  const packs = Object.entries(store.history.packs)
    .filter(([, length]) => length > 0)
    .map(([number, length]) => [packPath(store.pathOf("packs"), Number(number)), length] as const);
  return [[store.pathOf("journal"), store.history.position.end] as const, ...packs].map(([path, length]) => ({
    file: relative(store.path, path),
    bytes: readFileIfPresent(machine.fs, path)?.subarray(0, length) ?? Buffer.alloc(0),
  }));
}

/** A pack may go, once the journal has dropped it. */
export function assertOnlyAppended(machine: Machine, committed: ReturnType<typeof committedBytes>) {
  for (const { file, bytes } of committed) {
    const now = readFileIfPresent(machine.fs, join(machine.storePath!, file));
    if (!now && !committedBytes(machine).some((each) => each.file === file)) continue;
    assert.ok(now?.subarray(0, bytes.length).equals(bytes), `committed bytes of ${file} were rewritten`);
  }
}

/** Every byte of the store, with its blocks uncompressed. */
export function everythingStored({ fs, storePath }: Pick<Machine, "fs" | "storePath">) {
  const packs = join(storePath!, "packs");
  const parts = fs
    .readdir(storePath!)
    .map((name) => join(storePath!, name))
    .flatMap((path) => (fs.lstat(path)!.isFile() ? readFileIfPresent(fs, path)! : []));
  for (const number of listPacks(fs, packs)) {
    const pack = new Pack(fs, packs, number);
    pack.length = fs.stat(packPath(packs, number))!.size;
    for (const { offset, head } of pack.blocks())
      parts.push(decodePayload(head, pack.storedPayload(offset, head)));
    pack.close();
  }
  return Buffer.concat(parts).toString("latin1");
}

function openStore({ fs, storePath }: Machine) {
  if (storePath === undefined) return undefined;
  const store = new Store({ fs, path: storePath, exists: true, onNotice: assert.fail });
  store.refresh();
  return store;
}

function readTree(
  store: Store,
  hash: string,
  directory = "",
  into = { files: {} as Snapshot, skipped: [] as string[] },
) {
  for (const [name, entry] of decodeTree(store.objects.get(hash))) {
    const path = joinPath(directory, name);
    if (entry.kind === "skipped" || (isContent(entry) && store.objects.isWithheld(entry.hash)))
      into.skipped.push(path);
    else if (entry.kind !== "directory")
      into.files[path] = describeEntry(entry.kind, entry.mode, store.objects.get(entry.hash));
    else {
      into.files[path] = describeEntry(entry.kind, entry.mode);
      readTree(store, entry.hash, path, into);
    }
  }
  return into;
}
