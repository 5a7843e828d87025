import { CheckpointError } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import type { History, ThreadLedger } from "../../store/journal/ledger";

export function requireThread(history: History, name: string): ThreadLedger {
  const names = history.threadNames;
  if (names.includes(name)) return history.thread(name);
  throw new CheckpointError(
    "UNKNOWN_REF",
    `There is no thread called "${name}".`,
    `The threads are: ${names.join(", ")}.`,
  );
}

export function requireOwnThread(name: string, action: string): void {
  if (!isGraphThread(name)) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `"${name}" is a graph's thread, which cannot be ${action}.`,
    "Restore one of its checkpoints to get its files, or fork a thread from one.",
  );
}

export function requireUnusedName(history: History, name: string): void {
  if (!history.threadNames.includes(name)) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `There is already a thread called "${name}".`,
    "Choose another name, or switch to that one.",
  );
}
