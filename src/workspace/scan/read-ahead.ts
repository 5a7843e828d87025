// Has the scan's second thread read and hash small files, a few batches ahead of the save that stores them.
import type { ContentEntry } from "../../model/tree";
import { joinPath } from "../../model/paths";
import type { Stamp } from "../rules/stamp";
import type { ContentNode, DirectoryNode } from "./nodes";

export const LARGEST_READ_AHEAD = 256 * 1024;
const BATCH = { files: 200, bytes: 2 * 1024 * 1024 };
const BATCHES_AHEAD = 6;

/** Null for a file that was in any way not plain sailing. The save then reads it itself, and reports what it finds. */
export interface BatchRead {
  files: ({ entry: ContentEntry; stamp: Stamp; offset: number } | null)[];
  bytes: Uint8Array;
}

export interface UnreadFile {
  path: string;
  node: ContentNode;
}

/** In the order in which a save meets them. */
export function unreadFiles(directory: DirectoryNode, path = "", into: UnreadFile[] = []): UnreadFile[] {
  for (const node of directory.summary ? [] : directory.children) {
    if (node.kind === "directory") unreadFiles(node, joinPath(path, node.name), into);
    else if (node.kind === "file" && node.hash === undefined && node.size <= LARGEST_READ_AHEAD)
      into.push({ path: joinPath(path, node.name), node });
  }
  return into;
}

export class ReadAhead {
  private readonly asked = new Map<ContentNode, { read: Promise<BatchRead | undefined>; index: number }>();
  private next = 0;

  constructor(
    private readonly files: readonly UnreadFile[],
    private readonly read: (paths: string[]) => Promise<BatchRead | undefined>,
  ) {
    for (let count = 0; count < BATCHES_AHEAD; count++) this.askForMore();
  }

  has(node: ContentNode): boolean {
    return this.asked.has(node);
  }

  async take(node: ContentNode): Promise<{ entry: ContentEntry; stamp: Stamp; bytes: Buffer } | undefined> {
    const asked = this.asked.get(node);
    this.asked.delete(node);
    if (asked?.index === 0) this.askForMore();
    const batch = await asked?.read;
    const file = asked && batch?.files[asked.index];
    if (!batch || !file) return undefined;
    return {
      ...file,
      bytes: Buffer.from(batch.bytes.buffer, batch.bytes.byteOffset + file.offset, file.entry.size),
    };
  }

  private askForMore(): void {
    const batch: UnreadFile[] = [];
    for (
      let bytes = 0, file;
      bytes < BATCH.bytes && batch.length < BATCH.files && (file = this.files[this.next]);
      this.next++
    ) {
      batch.push(file);
      bytes += file.node.size;
    }
    if (batch.length === 0) return;
    const read = this.read(batch.map(({ path }) => path));
    for (const [index, { node }] of batch.entries()) this.asked.set(node, { read, index });
  }
}
