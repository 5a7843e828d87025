// The kinds of write to the folder: what each is called, and how it behaves.

/** The names are stored in the journal, so they never change. Add one, and the compiler asks for its row in `WRITES`. */
export const WRITE_KINDS = [
  "restore",
  "revert",
  "reapply",
  "restore-change",
  "revert-change",
  "fork",
  "switch",
  "merge",
  "bisect",
  "undo",
  "redo",
  "rewind",
  "recover",
  "revert-pending",
  "pick",
] as const;
export type WriteKind = (typeof WRITE_KINDS)[number];

interface WriteTraits {
  /** As in "Undo the merge?". */
  noun: string;
  /** As in "Switch to main?". */
  verb: string;
  /** As in "Switched to main". */
  done: string;
  /** How the labels of its safety checkpoint and of its result begin. */
  labels: { safety: string; result: string };
  /** Its word for a file that the folder did not have. What comes from other work is new here, not recreated. */
  addedWord: "recreated" | "added";
  /** It merges a change into the folder and keeps later work, so it can have conflicts for the user to settle. */
  isThreeWay: boolean;
  /** It may start while an earlier write is unfinished, because it is a way out of that. */
  canRecover: boolean;
  /** It needs no approval when it changes no file in the folder. */
  asksOnlyAboutFiles: boolean;
  /** The `kind` that `status` gives it. An undo or a redo replays a recorded write. */
  countsAs: "restore" | "undo" | "redo";
  /** Null when it is on neither the undo nor the redo stack. */
  reversedBy: "undo" | "redo" | null;
}

/** "Merge", "merging", "Merged". `more` is what sets the kind apart. */
function kind(noun: string, forms: [string, string, string], more: Partial<WriteTraits> = {}): WriteTraits {
  const [verb, doing, done] = forms;
  return {
    noun,
    verb,
    done,
    labels: { safety: `Before ${doing}`, result: done },
    addedWord: "recreated",
    isThreeWay: false,
    canRecover: false,
    asksOnlyAboutFiles: false,
    countsAs: "restore",
    reversedBy: "undo",
    ...more,
  };
}

export const WRITES: Record<WriteKind, WriteTraits> = {
  restore: kind("restore", ["Restore", "restoring", "Restored"], { canRecover: true }),
  // A restore to before a turn, which can also start a copy of the conversation from there.
  rewind: kind("rewind", ["Rewind to", "rewinding to", "Rewound to"]),
  // A removed worktree. It replaces nothing, so there is nothing to undo.
  recover: kind("recovery", ["Recover", "recovering", "Recovered"], { canRecover: true, reversedBy: null }),
  revert: kind("revert", ["Revert", "reverting", "Reverted"], { isThreeWay: true }),
  reapply: kind("reapply", ["Reapply", "reapplying", "Reapplied"], { isThreeWay: true, addedWord: "added" }),
  // One file or one hunk of a comparison.
  "restore-change": kind("restore", ["Restore", "restoring", "Restored"], { isThreeWay: true }),
  "revert-change": kind("revert", ["Revert", "reverting", "Reverted"], { isThreeWay: true }),
  // Changes that waited for review.
  "revert-pending": kind("revert", ["Revert", "reverting", "Reverted"], { isThreeWay: true }),
  fork: kind("fork", ["Fork", "forking", "Forked"], { addedWord: "added", asksOnlyAboutFiles: true }),
  switch: kind("switch", ["Switch to", "switching to", "Switched to"], { addedWord: "added" }),
  merge: kind("merge", ["Merge", "merging", "Merged"], { isThreeWay: true, addedWord: "added" }),
  // Another worktree's work.
  pick: kind("pick", ["Pick", "picking", "Picked"], { isThreeWay: true, addedWord: "added" }),
  // A probe, or putting the folder back afterwards.
  bisect: kind("bisect", ["Put back", "putting back", "Put back"], {
    labels: { safety: "Changed during", result: "Put back after" },
    canRecover: true,
    reversedBy: null,
  }),
  undo: kind("undo", ["Undo", "undoing", "Undid"], {
    labels: { safety: "Before undo:", result: "Undid:" },
    canRecover: true,
    countsAs: "undo",
    reversedBy: "redo",
  }),
  redo: kind("redo", ["Redo", "redoing", "Redid"], {
    labels: { safety: "Before redo:", result: "Redid:" },
    canRecover: true,
    countsAs: "redo",
  }),
};

/** A write to the folder that can be reversed. */
export interface WriteSummary {
  operation: WriteKind;
  /** The same with less detail: every operation but `undo` and `redo` counts as `restore`. */
  kind: WriteTraits["countsAs"];
  label: string;
  /** The write that it undoes or redoes, however many times over. For any other write, itself. */
  original: { operation: WriteKind; label: string };
  /** The id of the safety checkpoint taken before it. */
  safety: string;
  /** ISO time. */
  at: string;
  group: string | null;
  /** It is a bisect that was killed, which can only be put back. */
  isBisect?: true;
}
