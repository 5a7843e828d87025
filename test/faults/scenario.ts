import type { LocalClient } from "../../src/service/clients/local-client";
import type { Snapshot } from "../support/disk/files";
import type { Machine } from "../support/disk/machine";

/** An operation that writes, to be interrupted at each of its calls. Add one to `scenarios.ts`. */
export interface Scenario {
  name: string;
  /** Sets the machine up, and gives the operation. */
  prepare: (machine: Machine) => Promise<Operation> | Operation;
  /** Calls that the operation must make, such as `rename …/ledger`, or the scenario has lost its point. */
  reaches: RegExp[];
  /** Limits the faults to these calls, where other scenarios already cover the rest. */
  only?: RegExp;
}

export interface Operation {
  /** It is run again after a failure. A result that names checkpoints acknowledges them. */
  act: (client: LocalClient) => Promise<unknown>;
  /** For a write to the folder: what the folder should become, and what reverses that. */
  folder?: {
    after: Snapshot;
    reverse: "undo" | "redo";
    /** A state that it writes on the way, and that a failure may leave for `reverse` to settle. */
    through?: Snapshot;
    /** What `reverse` gives, if the write had begun before the operation did. */
    reversed?: Snapshot;
  };
  /** Asserts whatever else success promises. */
  achieved?: (machine: Machine) => Promise<void> | void;
  /** Asserts what must still be so when the power is cut right after success. */
  durable?: (machine: Machine) => void;
  /** Until the operation has succeeded, the history may be damaged or out of reach. */
  mendsHistory?: boolean;
  /** It replaces packs or the journal, where others only append. */
  replacesFiles?: boolean;
}
