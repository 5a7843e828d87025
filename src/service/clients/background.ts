// Work that outlasts a hook or a command goes on in a process of its own.
import { once } from "node:events";
import { join, resolve } from "node:path";
import { Lock } from "../../store/disk/lock";
import { formatOwner, livenessOf, ownerOfProcess, parseOwner } from "../../store/disk/lock-owner";
import { nodeFileSystem as fs } from "../../store/disk/node-file-system";
import { makeDirectories, readDisposable, writeDisposable } from "../../store/disk/whole-files";
import { checkpointHome, folderKey } from "../stores/places";
import { engineAddress } from "../socket/protocol";
import { isHeldByAnotherBuild } from "../socket/socket-client";

/** How long a process that cannot be looked up is taken to be at work. */
const TRUST_MS = 10 * 60_000;
const USUAL_WARM_SECONDS = 15 * 60;

export interface Background {
  folder: string;
  /** The command line's. */
  script: string;
  environment: NodeJS.ProcessEnv;
}

/** How long an engine that a hook started waits for the next call. With 0, hooks start none. */
export function warmSecondsOf({ CHECKPOINT_WARM_SECONDS: given }: NodeJS.ProcessEnv): number {
  return given && Number(given) >= 0 ? Number(given) : USUAL_WARM_SECONDS;
}

/** It takes the first checkpoint too, if the folder has none, which can take longer than a hook may. */
export async function startWarmEngine(background: Background): Promise<void> {
  const { folder, environment } = background;
  // It would only stand by and end, once for every hook.
  if (await isHeldByAnotherBuild(engineAddress(checkpointHome(environment), folder), folder)) return;
  await start("engine", ["watch", "--until-idle"], background);
}

export function startCleanUp(background: Background): Promise<void> {
  return start("clean-up", ["prune", "--if-due", "--yes"], background);
}

export function startScrub(background: Background): Promise<void> {
  return start("scrub", ["verify", "--if-due"], background);
}

/** Does nothing while an earlier one of that name is still running. */
async function start(
  name: string,
  args: string[],
  { folder, script, environment }: Background,
): Promise<void> {
  const home = checkpointHome(environment);
  const directory = join(home, "background", folderKey(folder));
  makeDirectories(fs, directory);
  const lock = Lock.tryAcquire(fs, directory);
  if (!lock) return;
  try {
    const marker = join(directory, name);
    if (isRunning(marker)) return;
    const { spawn } = await import("node:child_process");
    const child = spawn(process.execPath, [resolve(script), "-C", folder, ...args], {
      cwd: home,
      env: { ...environment, CHECKPOINT_HOME: home },
      detached: true,
      stdio: "ignore",
      windowsHide: true,
    });
    await once(child, "spawn");
    child.unref();
    if (child.pid !== undefined)
      writeDisposable(fs, marker, Buffer.from(`${formatOwner(ownerOfProcess(child.pid))}-process`));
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
