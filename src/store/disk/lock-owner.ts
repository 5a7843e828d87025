// Who holds a lock, and whether they still live.
import { hostname } from "node:os";
import { threadId } from "node:worker_threads";
import { systemCode } from "../../model/errors";
import { readAt, withFile } from "../../model/file-system";
import { hashOf } from "../encoding/hashing";
import { nodeFileSystem } from "./node-file-system";

export interface LockOwner {
  host: string;
  /** The boot and the process namespace. A process id means something only within them. */
  boot: string;
  namespace: string;
  pid: number;
  /** When the process started, which tells it from a later one with the same id. */
  started: string;
  thread: number;
}

const UNKNOWN = "0";

/** These facts only sharpen the verdict. Other platforms, and some sandboxes, have no /proc to ask. */
function fromProc(read: () => string): string | undefined {
  try {
    return process.platform === "linux" ? read() : undefined;
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

function procText(path: string): string | undefined {
  return fromProc(() =>
    withFile(nodeFileSystem, path, "read", (descriptor) =>
      readAt(nodeFileSystem, descriptor, 0, 4096).toString(),
    ),
  );
}

function processFacts(pid: number): { isZombie: boolean; started: string } | undefined {
  const stat = procText(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return fields && { isZombie: fields[0] === "Z", started: fields[19] ?? UNKNOWN };
}

function digest(text: string | undefined): string {
  return text === undefined ? UNKNOWN : hashOf(text).slice(0, 8);
}

let self: LockOwner | undefined;

export function thisOwner(): LockOwner {
  return (self ??= {
    host: digest(hostname()),
    boot: digest(procText("/proc/sys/kernel/random/boot_id")),
    namespace: digest(fromProc(() => nodeFileSystem.readlink("/proc/self/ns/pid").toString())),
    pid: process.pid,
    started: processFacts(process.pid)?.started ?? UNKNOWN,
    thread: threadId,
  });
}

/** Another process that this one can see, such as its child. */
export function ownerOfProcess(pid: number): LockOwner {
  return { ...thisOwner(), pid, started: processFacts(pid)?.started ?? UNKNOWN, thread: 0 };
}

export function formatOwner({ host, boot, namespace, pid, started, thread }: LockOwner): string {
  return [host, boot, namespace, pid, started, thread].join("-");
}

export function parseOwner(name: string): LockOwner | undefined {
  const match = /^(\w+)-(\w+)-(\w+)-([1-9]\d*)-(\d+)-(\d+)-\w+$/.exec(name);
  if (!match) return undefined;
  const [, host = "", boot = "", namespace = "", pid, started = "", thread] = match;
  return { host, boot, namespace, pid: Number(pid), started, thread: Number(thread) };
}

/** `unknown` is an owner that cannot be looked up from here, such as one in another container. */
export function livenessOf(owner: LockOwner): "alive" | "dead" | "unknown" {
  const me = thisOwner();
  const bootsAreKnown = owner.boot !== UNKNOWN && me.boot !== UNKNOWN;
  if (bootsAreKnown && owner.boot !== me.boot) return owner.host === me.host ? "dead" : "unknown";
  if (owner.namespace !== me.namespace || (!bootsAreKnown && owner.host !== me.host)) return "unknown";
  try {
    process.kill(owner.pid, 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") return "dead";
  }
  const facts = processFacts(owner.pid);
  if (!facts || owner.started === UNKNOWN) return "unknown";
  if (facts.isZombie || facts.started !== owner.started) return "dead";
  return "alive";
}

/** For a hold that belongs to a process and to no file. */
export function thisProcess(): string {
  return `${formatOwner(thisOwner())}-process`;
}

/** One in another container counts as gone: nothing here could ever see it end. */
export function isOwnerRunning(name: string): boolean {
  const owner = parseOwner(name);
  if (!owner) return false;
  const liveness = livenessOf(owner);
  return (
    liveness === "alive" ||
    (liveness === "unknown" && owner.host === thisOwner().host && owner.namespace === thisOwner().namespace)
  );
}
