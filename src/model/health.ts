import type { Skipped } from "./checkpoint";
import type { Advice } from "./remedy";

export interface Verification {
  ok: boolean;
  /** The ids of checkpoints that cannot be restored in full, and of those whose records are lost. */
  damaged: string[];
  /** A sentence for each thing that is wrong. `checkpoint` is a short id. */
  problems: { checkpoint: string | null; message: string }[];
  checked: { checkpoints: number; objects: number; bytes: number };
  /** After a repair: the ids of checkpoints that were damaged and are whole again. */
  healed: string[];
  /** After a repair: a sentence for each thing that it did. */
  repairs: string[];
}

export interface Scrubbed {
  /** All of the store has now been read back, and the next step starts again. */
  isRoundOver: boolean;
  /** If it met damage: the ids of the checkpoints that it could not mend. */
  damaged: string[] | null;
}

export interface SpotCheck {
  /** This or an earlier read met damage, and what that costs has not been worked out. */
  isDamaged: boolean;
  /** `newest` is all that the newest checkpoint needs, and `part` is less. */
  read: "everything" | "newest" | "part";
  /** When the background scrub last got through the whole store. */
  scrubbedAt: string | null;
  scrubFailure: string | null;
}

export interface Finding {
  /** What was looked at, such as "Store" or "Disk space". */
  name: string;
  status: "ok" | "warning" | "failed";
  message: string;
  /** The way out, unless all is well. */
  hint: string | null;
  /** The way out with its remedies as data, if it has any. When all is well, what else can be done. */
  advice?: Advice;
}

export interface Diagnosis {
  /** False when any check failed. Warnings do not count. */
  ok: boolean;
  checks: Finding[];
}

export interface Unprotected extends Skipped {
  isDirectory: boolean;
  /** Of a file, in bytes. */
  size: number | null;
  /** Whether the `include` operation can protect it. If not, `detail` says what would. */
  canInclude: boolean;
}

export interface Coverage {
  /** Set if some of git's own state is not protected: which, and why. */
  git?: string;
  /** Failures and held-back paths first, then what is too large, then what rules exclude. */
  unprotected: Unprotected[];
  /** The ignored paths of which a private copy is kept. What is left out of such a folder is in `unprotected`. */
  kept: Unprotected[];
  /** With `keepIgnored` off: small ignored configuration files that git could not bring back, and that have not been offered before. */
  suggestions: string[];
}

/** A history whose folder is no longer at its path. */
export interface Orphan {
  folder: string;
  store: string;
  /** It looks like this folder's: the same directory moved, or the same name. */
  isLikely: boolean;
  /** It is that of a removed git worktree, which is better recovered than given to another folder. */
  isWorktree?: true;
}

export interface Relinked {
  folder: string;
  store: string;
  checkpointCount: number;
  /** Set when this folder had a history of its own. It is kept under this path, and can be relinked from there. */
  displacedTo: string | null;
}
