import assert from "node:assert/strict";
import * as fs from "node:fs";

/** Flips a bit at an offset, or where some bytes first are. Random bytes are stored as they are, so they can be found. */
export function flip(path: string, where: number | string | Buffer) {
  const bytes = fs.readFileSync(path);
  const at = typeof where === "number" ? where : bytes.indexOf(where);
  assert.ok(at >= 0);
  bytes[at] ^= 1;
  fs.writeFileSync(path, bytes);
}
