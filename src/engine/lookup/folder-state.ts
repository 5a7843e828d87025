// Whether a write or a bisect has the folder, and what to tell whoever needs it meanwhile.
import { CheckpointError, warning } from "../../model/errors";
import { advise, type Advice } from "../../model/remedy";
import type { Warning } from "../../model/results";
import { WRITES } from "../../model/writes";
import { Lock } from "../../store/disk/lock";
import { isOwnerRunning } from "../../store/disk/lock-owner";
import type { Lease, WriteRecord } from "../../store/journal/records";
import type { Store } from "../../store/store";

/** Only a settled folder shows a state that someone worked in. In any other, automatic checkpoints are paused. */
export type FolderState = { kind: "settled" } | Unsettled;

type Unsettled =
  | { kind: "writing" | "interrupted"; write: WriteRecord }
  | { kind: "bisecting" | "bisect-interrupted"; lease: Lease };

/** As of the store's last refresh, except that it sees at once when the process that had the folder has died. */
export function folderState(store: Store): FolderState {
  const { intent, intentLock, lease } = store.writes;
  if (lease) return { kind: isOwnerRunning(lease.owner) ? "bisecting" : "bisect-interrupted", lease };
  if (!intent) return { kind: "settled" };
  const isRunning = intentLock !== null && Lock.isStillHeld(store.fs, store.pathOf("locks"), intentLock);
  return { kind: isRunning ? "writing" : "interrupted", write: intent };
}

export function isSettled(store: Store): boolean {
  return folderState(store).kind === "settled";
}

/** Throws FOLDER_BUSY unless the folder is settled. With `only`, it lets all other states pass too. */
export function refuseIfBusy(store: Store, only?: Unsettled["kind"]): void {
  const state = folderState(store);
  if (state.kind === "settled" || (only && state.kind !== only)) return;
  const { cause, advice } = explain(state);
  throw new CheckpointError("FOLDER_BUSY", `${cause}.`, advice);
}

/** A write that is under way needs no warning: it ends by itself, and soon. */
export function folderWarnings(state: FolderState): Warning[] {
  if (state.kind === "settled" || state.kind === "writing") return [];
  const { cause, advice } = explain(state);
  const effect = "lease" in state ? ": the folder may show an old state" : "";
  const message = `${cause}${effect}, and automatic checkpoints are paused.`;
  return [
    state.kind === "bisecting" ? { code: "BISECTING", message } : warning("INTERRUPTED", message, advice),
  ];
}

function explain(state: Unsettled): { cause: string; advice: Advice } {
  switch (state.kind) {
    case "bisecting":
      return {
        cause: "A bisect is running",
        advice: "Wait for it or cancel it. It puts the folder back either way.",
      };
    case "bisect-interrupted":
      return { cause: "A bisect did not finish", advice: advise`Put it back with ${{ kind: "undo" }}.` };
    case "writing":
      return {
        cause: `Another ${WRITES[state.write.operation].noun} is changing the folder`,
        advice: "Wait for it, and try again.",
      };
    case "interrupted": {
      const { noun, reversedBy } = WRITES[state.write.operation];
      return {
        cause: `The last ${noun} did not finish`,
        advice: advise`Finish it with ${{ kind: "finishWrite" }}${reversedBy ? advise`, or reverse it with ${{ kind: reversedBy }}` : ""}.`,
      };
    }
  }
}
