// A first save can take longer than a hook may, so it goes on in a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Lock } from "../store/lock";
import { formatOwner, livenessOf, ownerOfProcess, parseOwner } from "../store/lock-owner";
import { nodeFileSystem as fs } from "../store/node-file-system";
import { makeDirectories, readDisposable, writeDisposable } from "../store/whole-files";
import { checkpointHome, folderKey } from "./places";

/** How long a saver that cannot be looked up is taken to be at work. */
const TRUST_MS = 10 * 60_000;

/** Does nothing while an earlier one is still running. `script` is the command line's. */
export async function startFirstSave(
  folder: string,
  script: string,
  environment: NodeJS.ProcessEnv,
): Promise<void> {
  const directory = join(checkpointHome(environment), "first-saves", folderKey(folder));
  makeDirectories(fs, directory);
  const lock = Lock.tryAcquire(fs, directory);
  if (!lock) return;
  try {
    const marker = join(directory, "saver");
    if (isRunning(marker)) return;
    const saver = spawn(process.execPath, [script, "-C", folder, "save", "--type", "auto", "Baseline"], {
      env: environment,
      detached: true,
      stdio: "ignore",
      windowsHide: true,
    });
    await once(saver, "spawn");
    saver.unref();
    if (saver.pid !== undefined)
      writeDisposable(fs, marker, Buffer.from(`${formatOwner(ownerOfProcess(saver.pid))}-saver`));
  } finally {
    lock.release();
  }
}

function isRunning(marker: string): boolean {
  const owner = parseOwner(readDisposable(fs, marker)?.toString() ?? "");
  const liveness = owner ? livenessOf(owner) : "dead";
  if (liveness !== "unknown") return liveness === "alive";
  return Date.now() - (fs.lstat(marker)?.mtimeMs ?? 0) < TRUST_MS;
}
