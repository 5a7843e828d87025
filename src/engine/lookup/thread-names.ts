import { CheckpointError } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import { threadOf, type Ledger, type ThreadLedger } from "../../store/journal/ledger";

export function threadNames(ledger: Ledger): string[] {
  return [...new Set([ledger.thread, ...ledger.threads.map(({ name }) => name)])].sort();
}

export function requireThread(ledger: Ledger, name: string): ThreadLedger {
  const names = threadNames(ledger);
  if (names.includes(name)) return threadOf(ledger, name);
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

export function requireUnusedName(ledger: Ledger, name: string): void {
  if (!threadNames(ledger).includes(name)) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `There is already a thread called "${name}".`,
    "Choose another name, or switch to that one.",
  );
}
