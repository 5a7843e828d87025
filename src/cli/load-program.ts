// Loads program.cjs with the code that V8 compiled for it last time, which Node 20 does not keep by itself.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type * as V8 from "node:v8";
import { Script } from "node:vm";
import { systemCode } from "../model/errors";
import { checksumOf } from "../service/clients/built-scripts";
import { checkpointHome } from "../service/stores/places";
import type * as Program from "./program-main";

declare const WebAssembly: { instantiate: (...args: unknown[]) => unknown };

const CHECKSUM_BYTES = 16;
const MAX_KEPT = 6;

export function loadProgram(environment: NodeJS.ProcessEnv): typeof Program {
  leaveSqliteUnoptimized();
  const path = join(__dirname, "program.cjs");
  const source = fs.readFileSync(path);
  // V8 checks only the length of the source, and nothing of the cache.
  const name = checksumOf(8, source, Buffer.from(`${process.versions.v8} ${process.arch}`)).toString("hex");
  const cachePath = join(environment.NODE_COMPILE_CACHE || checkpointHome(environment), "compiled", name);
  const cachedData = orWithout(() => readCache(cachePath));
  const wrapped = `(function (module, exports, require, __dirname, __filename) {${source.toString()}\n})`;
  const script = new Script(wrapped, { filename: path, cachedData });
  // At the end, so that it holds the functions that were run.
  if (!cachedData || script.cachedDataRejected)
    process.once("exit", () => orWithout(() => writeCache(cachePath, script)));

  // To the program, `__filename` is the executable, which is what a launcher has to run.
  const loaded = { exports: {} };
  (script.runInThisContext() as (...scope: unknown[]) => void)(
    loaded,
    loaded.exports,
    require,
    __dirname,
    __filename,
  );
  return loaded.exports as typeof Program;
}

/**
 * V8 would spend half a second optimizing SQLite in the background, and a process cannot exit until that is done.
 * Compiled code, Node's own too, is good only under the flags that it was made with. So they change at the last
 * moment, and change back on exit. Electron may not let them change.
 */
function leaveSqliteUnoptimized(): void {
  if (process.versions.electron) return;
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = (...args): unknown => {
    const { setFlagsFromString } = module.require("node:v8") as typeof V8;
    setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
    process.prependOnceListener("exit", () => setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up"));
    return instantiate(...args);
  };
}

function readCache(path: string): Buffer | undefined {
  const file = fs.readFileSync(path);
  const data = file.subarray(CHECKSUM_BYTES);
  return checksumOf(CHECKSUM_BYTES, data).equals(file.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
}

/** It never makes Checkpoint's home, which a command that only reads leaves alone. */
function writeCache(path: string, script: Script): void {
  const directory = dirname(path);
  if (!fs.existsSync(directory)) fs.mkdirSync(directory, { mode: 0o700 });
  const older = fs.readdirSync(directory);
  if (older.length >= MAX_KEPT) for (const name of older) fs.rmSync(join(directory, name), { force: true });
  const data = script.createCachedData();
  fs.writeFileSync(path, Buffer.concat([checksumOf(CHECKSUM_BYTES, data), data]), { mode: 0o600 });
}

/** Without the cache a command starts a little later, and nothing else. */
function orWithout<T>(useCache: () => T): T | undefined {
  try {
    return useCache();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}
