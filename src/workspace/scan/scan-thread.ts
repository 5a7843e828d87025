import { Worker } from "node:worker_threads";
import { LINK_MODE, PERMISSION_BITS, type ContentNode, type DirectoryNode } from "./nodes";
import type { BatchRead } from "./read-ahead";
import { CONTROL, FIELD, makeBoard, type Board, type StatRequest } from "./stat-board";

const TYPE_BITS = 0o170000;
const TYPES = { file: 0o100000, symlink: 0o120000, directory: 0o040000 };
/** Slots are dealt again once this share of the entries has none. */
const STALE_SHARE = 0.05;

/** Halves the time of a large scan. It only ever says "as it was": anything else, the scan looks at itself. */
export class ScanThread {
  private readonly worker: Worker;
  private board: Board | undefined;
  private readonly readers: ((batch: BatchRead | undefined) => void)[] = [];
  private hasEnded = false;
  private scan = 0;
  private withoutSlot = 0;

  constructor(script: string, onFailure: (error: Error) => void) {
    this.worker = new Worker(script, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 8 } })
      .on("error", onFailure)
      .on("message", (batch: BatchRead) => {
        this.readers.shift()?.(batch);
        if (this.readers.length === 0) this.worker.unref();
      })
      .on("exit", () => {
        this.hasEnded = true;
        for (const answer of this.readers.splice(0)) answer(undefined);
      });
    this.worker.unref();
  }

  /** `undefined` if the thread has ended. */
  read(absolutePaths: string[]): Promise<BatchRead | undefined> {
    if (this.hasEnded) return Promise.resolve(undefined);
    this.worker.ref();
    this.worker.postMessage({ read: absolutePaths });
    return new Promise((resolve) => this.readers.push(resolve));
  }

  begin(folder: string, root: DirectoryNode): void {
    const request: StatRequest = { scan: ++this.scan };
    if (!this.board || this.withoutSlot > this.board.readIn.length * STALE_SHARE) {
      const paths = dealSlots(folder, root, []);
      this.board = makeBoard(paths.length);
      request.layout = { board: this.board, paths: paths.join("\0") };
    }
    this.withoutSlot = 0;
    Atomics.store(this.board.control, CONTROL.reached, -1);
    Atomics.store(this.board.control, CONTROL.scan, this.scan);
    this.worker.postMessage(request);
  }

  /** True if the thread found it, since this scan began, exactly as the node has it. */
  isUnchanged(node: ContentNode | DirectoryNode): boolean {
    const { board } = this;
    const { slot } = node;
    if (slot < 0) this.withoutSlot++;
    if (slot < 0 || !board) return false;
    if (Atomics.load(board.readIn, slot) !== this.scan) {
      Atomics.store(board.control, CONTROL.reached, slot);
      return false;
    }
    const { numbers } = board;
    const at = slot * FIELD.length;
    const mode = numbers[at + FIELD.mode] ?? 0;
    return (
      numbers[at + FIELD.ctimeMs] === node.ctimeMs &&
      numbers[at + FIELD.mtimeMs] === node.mtimeMs &&
      numbers[at + FIELD.size] === node.size &&
      numbers[at + FIELD.ino] === node.ino &&
      (mode & TYPE_BITS) === TYPES[node.kind] &&
      (node.kind === "symlink" ? LINK_MODE : mode & PERMISSION_BITS) === node.mode
    );
  }

  end(): void {
    if (this.board) Atomics.store(this.board.control, CONTROL.scan, 0);
  }

  close(): void {
    void this.worker.terminate();
  }
}

function dealSlots(directory: string, { children }: DirectoryNode, paths: string[]): string[] {
  for (const child of children) {
    if (child.kind === "skipped") continue;
    const path = `${directory}/${child.name}`;
    child.slot = paths.push(path) - 1;
    if (child.kind === "directory") dealSlots(path, child, paths);
  }
  return paths;
}
