// History that arrives in a folder with none takes the folder's thread, so that it can be restored at once. If the folder
// goes its own way instead, its first checkpoint must not follow that history: it would seem to take all of it back.
import type { Warning } from "../../model/results";
import type { Hash } from "../../model/tree";
import type { History, ThreadLedger } from "../../store/journal/ledger";
import type { JournalEvent } from "../../store/journal/records";
import { Placement } from "./placement";

export interface MovedHistory {
  /** The current thread, with no checkpoint. */
  thread: ThreadLedger;
  /** To be committed just before its first. */
  events: JournalEvent[];
  warning: Warning;
}

/** `undefined` unless the current thread holds only what arrived, and the folder's `tree` is another. */
export function moveArrivedHistory(history: History, tree: Hash): MovedHistory | undefined {
  const thread = history.thread();
  const { name, head, gates, seen } = thread;
  if (!head?.arrival?.sentAs || history.recentTree !== null || head.tree === tree) return undefined;
  const to = new Placement(history, "arrived").unusedNameFor(name);
  return {
    thread: { ...thread, head: null },
    events: [
      { kind: "rename-thread", thread: name, to },
      { kind: "state", thread: to, state: head.state },
      ...gates.map((gate) => ({ kind: "gate" as const, thread: name, gate })),
      ...(seen ? [{ kind: "plan" as const, thread: name, seen }] : []),
    ],
    warning: {
      code: "SET_ASIDE",
      message: `The history that arrived on "${name}" was not restored here, so it is now the thread "${to}". Restore that to get its work.`,
    },
  };
}
