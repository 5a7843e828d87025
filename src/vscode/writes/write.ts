import type { CallOptions } from "../../model/activity";
import type { InputOf } from "../../model/operations";
import type { Outcome } from "../../model/results";
import type { Confirmed, Planned } from "../../service/tasks/run-write";
import type { TrackedFolder } from "../folders/tracked-folder";

export type Settling = Pick<InputOf<"revert">, "markers" | "keep" | "take">;

/** One folder's share of a restore, an undo or any other operation that writes to the folder. */
export interface Write {
  folder: TrackedFolder;
  /** Only a three-way write that reported conflicts is given their settling. Spread `input` last. */
  call(input: InputOf<"undo"> & Settling, options: CallOptions, source?: string): Promise<Outcome>;
}

export interface Plan extends Planned<Write> {
  /** The paths where the user chose the incoming version, whole. */
  taken?: string[];
}

/** Asks the user, and throws unless they agree. `leads` are to be said first. */
export type Confirm = (plans: readonly Plan[], leads: readonly string[]) => Promise<Confirmed>;
