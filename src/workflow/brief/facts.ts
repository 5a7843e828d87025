// What a brief is written from.
import type { Change, Checkpoint } from "../../model/checkpoint";
import type { SessionState } from "../../model/session-state";
import type { Check, Gate } from "../../model/workflow";

/** What became of a turn's changes. A turn is `rewound` if it changed no file and a restore went back over it. */
export type Fate = "stands" | "partly" | "undone" | "rewound";

export interface Prompt {
  /** Its place among the prompts, from 1. */
  ordinal: number;
  /** Null if it was not stored, or has been forgotten or pruned. */
  text: string | null;
  fate: Fate;
  /** The agent's message before it. Given only for a short prompt. */
  answers?: string;
  /** Its turn changed no file. */
  isOnlyTalk?: boolean;
  /** It came in a bundle or from a remote, so this user may not have written it. */
  hasArrived?: boolean;
  /** It was given before a handoff brought the present work to its conversation. */
  isOtherWork?: boolean;
  /** It is of an earlier conversation, which this one only seems to continue. */
  isGuessed?: boolean;
}

export interface Undone {
  /** Without an ordinal, it is of another conversation. */
  prompt?: Pick<Prompt, "text" | "hasArrived"> & { ordinal?: number };
  /** For work without a prompt: the short id of the checkpoint that was restored. */
  restoredTo?: string;
  /** Or the checkpoint that was reverted. */
  reverted?: Pick<Checkpoint, "shortId" | "label">;
  paths: string[];
  /** The other thread that has the work. */
  thread?: string;
  /** The note of the rejection. */
  reason?: string;
}

export interface Approval extends Gate {
  /** It was approved, and its phase has not been entered yet. */
  isPermit: boolean;
  /** It was approved, and some of the work that it showed has been taken back since. */
  isUndone: boolean;
  /** How many requests wait for an answer. */
  waitingCount: number;
}

export interface Decision extends Pick<Approval, "text" | "isUndone"> {
  /** It has the user's own words. */
  isUsers: boolean;
  /** It gives the user's reason for rejecting a request. */
  isRejection: boolean;
}

export interface ConversationFacts {
  /** Oldest first. The middle of a very long conversation is not among them. */
  prompts: Prompt[];
  promptCount: number;
  /** The names of agents. */
  handedOverBy: string[];
  /** Of the last turn that stands and has one. It is stale if work from before it was taken back afterwards. */
  closing: { text: string; after: Prompt; isStale: boolean } | null;
  plan: { text: string; hasArrived?: boolean } | null;
}

export interface BriefFacts extends ConversationFacts {
  state: SessionState;
  checkpoint: Checkpoint | null;
  planGoal: string | null;
  /** The request that has waited longest, else the latest. */
  approval: Approval | null;
  /** Oldest first. */
  decisions: Decision[];
  /** The titles of the tasks that the user added. */
  usersTasks: ReadonlySet<string>;
  /** Newest first, as are the changes. */
  undone: Undone[];
  changes: Pick<Change, "path" | "kind">[];
  /** `abandoned` if there are checks, and none is of the work that stands. */
  check: (Check & { checkpoint: string; isCurrent: boolean }) | "abandoned" | null;
}
