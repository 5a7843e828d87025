import { existsSync } from "node:fs";
import { join } from "node:path";

export { checksumOf } from "../../store/encoding/hashing";

export const OPENCODE_PLUGIN = "opencode-plugin.mjs";

/** What must be beside the command line's script, or the worker's. */
export const PROGRAM_FILES = [
  "program.cjs",
  "scan-thread.cjs",
  "postgres-backend.cjs",
  "redis-backend.cjs",
  "sql-wasm.wasm",
  OPENCODE_PLUGIN,
] as const;

/** `undefined` when this code runs from its source. */
export function builtScript(name: "scan-thread"): string | undefined {
  const path = join(__dirname, `${name}.cjs`);
  return existsSync(path) ? path : undefined;
}
