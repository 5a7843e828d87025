// A git commit of agents' changes, before and after it is made.
import type { Change } from "./checkpoint";
import type { Warned } from "./errors";
import type { Committed } from "./review";

export interface DraftedFile {
  path: string;
  kind: Change["kind"];
  /** The old path of a rename. */
  from?: string;
}

export type CommitWarning = {
  code:
    | "LEFT_OUT"
    | "REWRITTEN"
    | "HOOK_CHANGED"
    | "HOOK_ADDED"
    | "FILES_CHANGED"
    | "INDEX_BEHIND"
    | "NOT_SETTLED";
} & Warned;

export interface CommitDraft {
  files: DraftedFile[];
  /** Null when HEAD is detached. */
  branch: string | null;
  /** From the prompts and closing messages. They may be private, so the user must see it before it is committed. */
  message: string;
  /** It names only files. */
  plainMessage: string;
  /** Of the plan. */
  digest: string;
  /** The files in which the user has rewritten lines, and the commit would not have their version. */
  rewritten: string[];
  warnings: CommitWarning[];
}

export interface CommitResult extends Committed {
  branch: string | null;
  files: DraftedFile[];
  /** The id of the checkpoint that has the folder and git's state as they were before. */
  safety: string;
  warnings: CommitWarning[];
}
