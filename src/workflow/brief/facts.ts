// What a brief is written from.
import type { Change, Checkpoint } from "../../model/checkpoint";
import type { SessionState } from "../../model/session-state";
import type { Gate, LastCheck } from "../../model/workflow";

/** What became of a turn's changes. A turn is `rewound` if it changed no file and a restore went back over it. */
export type Fate = "stands" | "partly" | "undone" | "rewound";

export interface Prompt {
  /** Its place among the prompts, from 1. */
  ordinal: number;
  /** Null if it was not stored, or has been forgotten or pruned. */
  text: string | null;
  /** What the user added while the agent was answering it. */
  followUps?: string[];
  fate: Fate;
  /** The agent's message before it. Given only for a short prompt. */
  answers?: string;
  /** The agent is still at work on it. */
  isOpen?: boolean;
  /** Its turn changed no file. */
  isOnlyTalk?: boolean;
  /** It came in a bundle or from a remote, so this user may not have written it. */
  hasArrived?: boolean;
  /** The other git branch on which it was answered. */
  branch?: string;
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

export interface Closing {
  text: string;
  after: Prompt;
  /** Work from before it was taken back afterwards. */
  isStale: boolean;
  /** Git's branch when it was said. */
  branch: string | null;
}

export interface ConversationFacts {
  /** Oldest first. The middle of a very long conversation is not among them. */
  prompts: Prompt[];
  promptCount: number;
  /** The names of agents. */
  handedOverBy: string[];
  /** That of the last turn that stands and has one. If that turn was only small talk, the last one about work follows. */
  closing: Closing[];
  plan: { text: string; hasArrived?: boolean } | null;
}

export interface BriefFacts extends ConversationFacts {
  state: SessionState;
  checkpoint: Checkpoint | null;
  planGoal: string | null;
  /** The request that has waited longest, else the latest. */
  approval: Approval | null;
  /** The next gated phase, unless an approval opens it. With `holdsTasks`, the tasks are its work or come after it. */
  closed: { phase: string; holdsTasks: boolean } | null;
  /** The feature or task list that is followed now. */
  feature: string | null;
  branch: string | null;
  /** Oldest first. */
  decisions: Decision[];
  /** The titles of the tasks that the user added. */
  usersTasks: ReadonlySet<string>;
  /** Newest first, as are the changes. */
  undone: Undone[];
  changes: Pick<Change, "path" | "kind">[];
  /** The conversation has just been rewound, and these files are not as they were at that point. */
  changedSinceRewind: string[];
  /** `abandoned` if there are checks, and none is of the work that stands on this branch. */
  check: LastCheck | "abandoned" | null;
}
