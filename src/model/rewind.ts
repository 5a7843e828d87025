// Going back to before a turn, in the files and in the agent's conversation.
import type { TurnRef } from "./agents";
import type { LogLack } from "./conversation";
import type { Outcome } from "./results";

export const REWIND_PARTS = ["files", "conversation"] as const;
export type RewindPart = (typeof REWIND_PARTS)[number];

/**
 * Why the agent gets a new conversation, and no copy. Besides a lack of its log: nothing came before the turn, the log came
 * from another machine, or the agent cannot open a copy.
 */
export type NoCopy = LogLack | "first" | "arrived" | "unsupported";

export interface RewindPoint {
  turn: TurnRef;
  prompt: string | null;
  /** How many turns of the same conversation came after it. */
  laterTurns: number;
  /** The conversation before the turn is the first `size` bytes of this checkpoint's transcript. */
  log: { checkpoint: string; size: number } | NoCopy;
}

export interface RewindOutcome extends Outcome {
  /** The prompt of the turn, to be edited and sent again. */
  prompt: string | null;
  /** Null if only the files are rewound. `noCopy` is null when the agent gets a copy. */
  conversation: { agent: string; original: string; laterTurns: number; noCopy: NoCopy | null } | null;
  /** Starts the agent. Null in a preview, and if only the files are rewound. */
  resume: { argv: string[]; cwd: string } | null;
}
