// The memory that a scan shares with its second thread. Each entry of the last scan has a slot, in depth-first order.

/** The scan that is running, or 0; and the slot that it has reached. */
export const CONTROL = { scan: 0, reached: 1, length: 2 };
/** The numbers of one slot. */
export const FIELD = { mode: 0, size: 1, mtimeMs: 2, ctimeMs: 3, ino: 4, length: 5 };

export interface Board {
  control: Int32Array;
  /** For each slot, the scan that its numbers were read during. Written last. */
  readIn: Int32Array;
  numbers: Float64Array;
}

export type StatRequest = { scan: number; layout?: { board: Board; paths: string } };

export function makeBoard(slots: number): Board {
  return {
    control: new Int32Array(new SharedArrayBuffer(4 * CONTROL.length)),
    readIn: new Int32Array(new SharedArrayBuffer(4 * slots)),
    numbers: new Float64Array(new SharedArrayBuffer(8 * FIELD.length * slots)),
  };
}
