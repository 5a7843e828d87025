// Each contender creates a file of its own, then lists the others. Whoever sees no living rival holds the
// lock; anyone else removes their file and tries again. Two may both back off, but both can never proceed.
import { randomBytes } from "node:crypto";
import { basename, dirname, join } from "node:path";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { unlinkIfPresent, withFile, writeAt, type FileSystem } from "../../model/file-system";
import { formatOwner, livenessOf, parseOwner, thisOwner, type LockOwner } from "./lock-owner";
import { makeDirectories } from "./whole-files";

const HEARTBEAT_MS = 2000;

export interface LockPatience {
  /** How long to wait for a living holder before giving up with an error. */
  waitMs: number;
  /** How long an owner that cannot be looked up may go without a heartbeat, while we watch. */
  silenceMs: number;
}

const DEFAULT_PATIENCE: LockPatience = { waitMs: 10 * 60_000, silenceMs: 45_000 };

/** Lock files that this thread holds. Any other with its name is left over from a failed release. */
const held = new Set<string>();

export class Lock {
  private readonly heartbeat = setInterval(() => this.beat(), HEARTBEAT_MS).unref();
  private heartbeatFailure: unknown;

  private constructor(
    private readonly fs: FileSystem,
    private readonly path: string,
  ) {
    held.add(basename(path));
  }

  static async acquire(
    fs: FileSystem,
    directory: string,
    activity: Activity,
    patience = DEFAULT_PATIENCE,
  ): Promise<Lock> {
    // Time is counted in pauses and not by the clock, which a sleeping laptop would move.
    const silences = new Map<string, { stamp: number | undefined; ms: number }>();
    for (let waited = 0, round = 1; ; round++) {
      const result = Lock.contend(fs, directory);
      if (result instanceof Lock) return result;
      if (waited >= patience.waitMs) throw stillLocked(directory, result);
      const pause = 1 + Math.random() * Math.min(50, 2 * round);
      await activity.pause(waited > 500 ? { stage: "waiting", done: 0 } : undefined, pause);
      waited += pause;
      for (const { path } of result.filter(({ isKnownAlive }) => !isKnownAlive)) {
        const stamp = fs.lstat(path)?.mtimeMs;
        const seen = silences.get(path);
        const ms = seen && seen.stamp === stamp ? seen.ms + pause : 0;
        silences.set(path, { stamp, ms });
        if (ms >= patience.silenceMs) unlinkIfPresent(fs, path);
      }
    }
  }

  /** For housekeeping, which is not worth waiting for. */
  static tryAcquire(fs: FileSystem, directory: string): Lock | undefined {
    const result = Lock.contend(fs, directory);
    return result instanceof Lock ? result : undefined;
  }

  /** Clears what a worker thread of this process held when it died. */
  static clearForThread(fs: FileSystem, directory: string, thread: number): void {
    const prefix = `${formatOwner({ ...thisOwner(), thread })}-`;
    for (const name of fs.readdir(directory))
      if (name.startsWith(prefix)) unlinkIfPresent(fs, join(directory, name));
  }

  private static contend(fs: FileSystem, directory: string): Lock | Rival[] {
    const path = join(directory, `${formatOwner(thisOwner())}-${randomBytes(6).toString("hex")}`);
    // Archives and git leave out empty directories.
    if (!fs.lstat(directory) && fs.lstat(dirname(directory))) makeDirectories(fs, directory);
    let rivals: Rival[] | undefined;
    try {
      fs.close(fs.open(path, "create", 0o600));
      rivals = livingRivals(fs, directory, path);
    } finally {
      if (rivals?.length !== 0) unlinkIfPresent(fs, path);
    }
    return rivals.length === 0 ? new Lock(fs, path) : rivals;
  }

  /** Whether the holding that had this `name` still goes on. */
  static isStillHeld(fs: FileSystem, directory: string, name: string): boolean {
    const owner = parseOwner(name);
    return (
      owner !== undefined &&
      fs.lstat(join(directory, name)) !== undefined &&
      livenessOfFile(name, owner) !== "dead"
    );
  }

  get name(): string {
    return basename(this.path);
  }

  /** Call before each write. A holder that was frozen for long enough may have been taken for dead. */
  assertHeld(): void {
    if (this.fs.lstat(this.path)) return;
    throw new CheckpointError(
      "LOCKED",
      "The store's lock was lost while this process was paused.",
      "Try again.",
      {
        heartbeat: String(this.heartbeatFailure),
      },
    );
  }

  release(): void {
    clearInterval(this.heartbeat);
    held.delete(basename(this.path));
    unlinkIfPresent(this.fs, this.path);
  }

  private beat(): void {
    try {
      withFile(this.fs, this.path, "update", (descriptor) => writeAt(this.fs, descriptor, 0, randomBytes(1)));
    } catch (error) {
      // It only matters if the lock is lost, and `assertHeld` reports it then.
      this.heartbeatFailure = error;
    }
  }
}

interface Rival {
  path: string;
  pid: number;
  isKnownAlive: boolean;
}

function livenessOfFile(name: string, owner: LockOwner): ReturnType<typeof livenessOf> {
  if (formatOwner(owner) !== formatOwner(thisOwner())) return livenessOf(owner);
  return held.has(name) ? "alive" : "dead";
}

function livingRivals(fs: FileSystem, directory: string, mine: string): Rival[] {
  const rivals: Rival[] = [];
  for (const name of fs.readdir(directory)) {
    const path = join(directory, name);
    const owner = parseOwner(name);
    if (!owner || path === mine) continue;
    const liveness = livenessOfFile(name, owner);
    if (liveness === "dead") unlinkIfPresent(fs, path);
    else rivals.push({ path, pid: owner.pid, isKnownAlive: liveness === "alive" });
  }
  return rivals;
}

function stillLocked(directory: string, rivals: Rival[]): CheckpointError {
  const pids = [...new Set(rivals.map(({ pid }) => pid))].join(", ");
  return new CheckpointError(
    "LOCKED",
    `Process ${pids} is holding the lock in ${directory}.`,
    "Wait for it to finish, or end it, and try again.",
  );
}
