// A scan's second thread. It looks at entries from the last one back, until it meets the scan.
import { lstatSync } from "node:fs";
import { parentPort } from "node:worker_threads";
import { CONTROL, FIELD, type Board, type StatRequest } from "../workspace/scan/stat-board";

const QUIET = { throwIfNoEntry: false };
let known: { board: Board; paths: string[] } | undefined;

parentPort?.on("message", ({ scan, layout }: StatRequest) => {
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
});
