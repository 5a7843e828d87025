import * as fs from "node:fs";
import { join } from "node:path";
import { lookUp } from "../../src/history/tree-walk";
import type { FileSystem } from "../../src/model/file-system";
import { isContent } from "../../src/model/tree";
import type { LocalClient } from "../../src/service/clients/local-client";
import { JOURNAL_START } from "../../src/store/journal/records";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { unlessDamaged } from "../../src/store/objects/object-reader";
import { Store } from "../../src/store/store";
import { StoredTrees } from "../../src/store/objects/stored-trees";

/** The real disk, but a pack's times never change, as when the disk itself loses a bit. */
export const silentDisk: FileSystem = {
  ...nodeFileSystem,
  stat(path) {
    const stats = nodeFileSystem.stat(path);
    return stats && path.endsWith(".pack") ? Object.assign(stats, { mtimeMs: 0, ctimeMs: 0 }) : stats;
  },
};

export function packsOf(store: string) {
  const names = fs.readdirSync(join(store, "packs")).filter((name) => name.endsWith(".pack"));
  return names.map((name) => join(store, "packs", name));
}

/** Gives the number of steps that it took, and the checkpoints that it could not mend if it met damage. */
export async function scrubRound(client: LocalClient, maxBytes?: number) {
  for (let steps = 1; ; steps++) {
    const { isRoundOver, damaged } = await client.call("scrub", { maxBytes });
    if (isRoundOver) return { steps, damaged };
  }
}

/** Which of a checkpoint's files the disk cannot give back. Unlike any operation, it leaves no note of what it finds. */
export function unreadableIn(path: string, id: string, files: Iterable<[string, Buffer]>) {
  const store = new Store({ fs: nodeFileSystem, path, exists: true, onNotice: () => {} });
  store.refresh();
  const events = [...store.journal.after(JOURNAL_START)].flatMap(({ record }) => record.events);
  const [root] = events.flatMap((each) =>
    each.kind === "checkpoint" && each.checkpoint.id === id ? [each.checkpoint.tree] : [],
  );
  const reader = store.quietObjects;
  const trees = new StoredTrees({ reader, put: () => "" });
  const unreadable = [...files].filter(([file, bytes]) => {
    const entry = unlessDamaged(() => lookUp(trees, root, file));
    return !isContent(entry) || !unlessDamaged(() => reader.get(entry.hash))?.equals(bytes);
  });
  store.packs.rest();
  return unreadable.map(([file]) => file);
}
