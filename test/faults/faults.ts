// The ways in which a call can go wrong while the process lives on.
import type { FileSystem } from "../../src/model/file-system";
import type { Call, Interceptor } from "../support/disk/intercept";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { systemError } from "../support/disk/system-error";

export interface Fault {
  /** Whether it can begin at this call. */
  strikes: (call: Call) => boolean;
  /** Takes over from that call on. */
  begin: (fs: FileSystem) => Interceptor;
  /** The operation must succeed all the same. */
  isHarmless?: boolean;
}

function needsSpace({ name, args }: Call) {
  return ["write", "sync", "mkdir", "symlink", "rename"].includes(name) || args[1] === "create";
}

function isDivisible({ name, args }: Call) {
  return name === "write" && (args[1] as Uint8Array).length > 1;
}

function failure(fs: FileSystem, code: string): Interceptor {
  return ({ name, path, args }, proceed) => {
    // A descriptor is released even when closing it fails.
    if (name === "close") proceed();
    if (name === "sync" && fs instanceof SimulatedDisk) fs.abandonUnsynced(args[0] as number);
    throw systemError(code, `${name} ${path}`);
  };
}

const halfWrite: Interceptor = ({ args: [descriptor, bytes, position] }, proceed) =>
  proceed([descriptor, (bytes as Uint8Array).subarray(0, (bytes as Uint8Array).length >> 1), position]);

/** One interceptor for each call in turn. Later calls are left alone. */
function inTurn(...steps: Interceptor[]): Interceptor {
  return (call, proceed) => (steps.length > 0 ? steps.shift()!(call, proceed) : proceed());
}

export const FAULTS = {
  EIO: { strikes: () => true, begin: (fs) => inTurn(failure(fs, "EIO")) },
  ENOSPC: {
    strikes: needsSpace,
    begin: (fs) => (call, proceed) => (needsSpace(call) ? failure(fs, "ENOSPC")(call, proceed) : proceed()),
  },
  "short write": { strikes: isDivisible, begin: () => inTurn(halfWrite), isHarmless: true },
  "short, EIO": { strikes: isDivisible, begin: (fs) => inTurn(halfWrite, failure(fs, "EIO")) },
} satisfies Record<string, Fault>;
