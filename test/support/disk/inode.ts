// A file, link or directory twice over: as programs see it, and as far as it has reached the disk.
import { createHash } from "node:crypto";

export type Kind = "file" | "link" | "directory";

/** What a power cut does to unsynced work: all lost; names kept and bytes scrambled; or some of each kept. */
export type Loss = "dropped" | "garbled" | "subset";

interface Contents {
  mode: number;
  data: Buffer;
  entries: ReadonlyMap<string, number>;
}

/** One step, which reaches the disk whole or not at all. Only a write can be torn. */
export type Change =
  | { position: number; bytes: Buffer }
  | { size: number }
  | { mode: number }
  | { unlink?: string; link?: [name: string, ino: number] };

/** Never changed in place, so that copies of a disk can share it. */
export interface Inode {
  readonly ino: number;
  readonly kind: Kind;
  readonly stamp: number;
  readonly live: Contents;
  readonly durable: Contents;
  readonly unsynced: readonly Change[];
}

// Long ago and never the same twice, so the scanner trusts every stamp, and is right to.
let clock = 1_600_000_000_000.5;

export function newInode(ino: number, kind: Kind, mode: number, data: Buffer = Buffer.alloc(0)): Inode {
  const contents = { mode, data, entries: new Map<string, number>() };
  return { ino, kind, stamp: ++clock, live: contents, durable: contents, unsynced: [] };
}

export function changed(inode: Inode, change: Change): Inode {
  return { ...inode, stamp: ++clock, live: apply(inode.live, change), unsynced: [...inode.unsynced, change] };
}

export function synced(inode: Inode): Inode {
  return { ...inode, durable: inode.unsynced.reduce(apply, inode.durable), unsynced: [] };
}

export function afterPowerCut(inode: Inode, loss: Loss, random: () => number): Inode {
  if (inode.live === inode.durable) return inode;
  const surviving = inode.unsynced.flatMap((change): Change[] => {
    if (loss === "dropped" || (loss === "subset" && random() < 0.5)) return [];
    if (!("bytes" in change)) return [change];
    const cut = Math.floor(random() * change.bytes.length);
    if (loss === "garbled") return [{ ...change, bytes: Buffer.from(change.bytes).fill(0xa5, cut) }];
    return [random() < 0.5 ? change : { ...change, bytes: change.bytes.subarray(0, cut) }];
  });
  const contents = surviving.reduce(apply, inode.durable);
  const isAsItWas = inode.unsynced.length === 0 && contents.data.equals(inode.live.data);
  return {
    ...inode,
    stamp: isAsItWas ? inode.stamp : ++clock,
    live: contents,
    durable: contents,
    unsynced: [],
  };
}

const digests = new WeakMap<Buffer, string>();

export function digestOf(data: Buffer) {
  if (!digests.has(data)) digests.set(data, createHash("sha1").update(data).digest("hex"));
  return digests.get(data)!;
}

function apply(contents: Contents, change: Change): Contents {
  if ("mode" in change) return { ...contents, mode: change.mode };
  if ("size" in change)
    return { ...contents, data: Buffer.concat([contents.data, Buffer.alloc(1)], change.size) };
  if ("bytes" in change) {
    const data = Buffer.alloc(Math.max(contents.data.length, change.position + change.bytes.length));
    data.set(contents.data);
    data.set(change.bytes, change.position);
    return { ...contents, data };
  }
  const entries = new Map(contents.entries);
  if (change.unlink !== undefined) entries.delete(change.unlink);
  if (change.link) entries.set(...change.link);
  return { ...contents, entries };
}
