// A scan's second thread. It looks at entries, and reads small files ahead of a save.
import { lstatSync } from "node:fs";
import { parentPort } from "node:worker_threads";
import pLimit from "p-limit";
import { Activity } from "../../model/activity";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import { readContent } from "../../workspace/scan/content-reader";
import { LARGEST_READ_AHEAD, type BatchRead } from "../../workspace/scan/read-ahead";
import { CONTROL, FIELD, type Board, type StatRequest } from "../../workspace/scan/stat-board";

const QUIET = { throwIfNoEntry: false };
let known: { board: Board; paths: string[] } | undefined;

const reads = pLimit(1);

parentPort?.on("message", (request: StatRequest | { read: string[] }) => {
  if ("scan" in request) statBackwards(request);
  else void reads(readBatch, request.read);
});

async function readBatch(paths: string[]): Promise<void> {
  const files: BatchRead["files"] = [];
  const pieces: Buffer[] = [];
  let offset = 0;
  let piece: Buffer = Buffer.alloc(0);
  const options = {
    pieceSize: LARGEST_READ_AHEAD,
    maxFileSize: LARGEST_READ_AHEAD,
    activity: new Activity(),
    onPiece: (bytes: Buffer) => (piece = bytes),
  };
  for (const path of paths) {
    const reading = await readContent(nodeFileSystem, path, "file", options);
    if (reading.kind !== "read" || !reading.isTrusted) {
      files.push(null);
      continue;
    }
    const { size, mtimeMs, ctimeMs, ino } = reading.stamp;
    files.push({ entry: reading.entry, stamp: { size, mtimeMs, ctimeMs, ino }, offset });
    pieces.push(piece);
    offset += piece.length;
  }
  const bytes = Buffer.allocUnsafeSlow(offset);
  pieces.reduce((at, each) => at + each.copy(bytes, at), 0);
  parentPort?.postMessage({ files, bytes } satisfies BatchRead, [bytes.buffer]);
}

/** From the last entry back, until it meets the scan. */
function statBackwards({ scan, layout }: StatRequest): void {
  if (layout) known = { board: layout.board, paths: layout.paths.split("\0") };
  if (!known) return;
  const { paths, board } = known;
  const { control, readIn, numbers } = board;
  const isWanted = (slot: number): boolean =>
    Atomics.load(control, CONTROL.scan) === scan && slot > Atomics.load(control, CONTROL.reached);
  for (let slot = paths.length - 1; isWanted(slot); slot--) {
    let stats;
    try {
      stats = lstatSync(paths[slot] ?? "", QUIET);
    } catch {
      // The slot stays empty, so the scan looks for itself and reports the failure.
      continue;
    }
    if (!stats || (stats.nlink > 1 && !stats.isDirectory())) continue;
    const at = slot * FIELD.length;
    numbers[at + FIELD.mode] = stats.mode;
    numbers[at + FIELD.size] = stats.size;
    numbers[at + FIELD.mtimeMs] = stats.mtimeMs;
    numbers[at + FIELD.ctimeMs] = stats.ctimeMs;
    numbers[at + FIELD.ino] = stats.ino;
    Atomics.store(readIn, slot, scan);
  }
}
