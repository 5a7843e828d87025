// Files outside the folder that an agent's edit tool wrote. Checkpoint never writes them: it names them, and keeps a copy.

/** Why there is no copy of what a file held. */
export const NO_COPY_REASONS = [
  "unseen",
  "too-large",
  "unreadable",
  "no-room",
  "off",
  "excluded",
  "elsewhere",
  "removed",
  // It is a whole worktree that the agent removed, which was saved first or was not.
  "worktree",
  "unsaved-worktree",
] as const;
export type NoCopyReason = (typeof NO_COPY_REASONS)[number];

/** It holds neither the copy's bytes nor its hash, so it can be shown to anyone. */
export interface OutsideFile {
  /** Absolute, with links resolved. */
  path: string;
  /** The id of the turn that wrote it. */
  turn: string;
  /** The turn made it, so it replaced nothing. */
  isNew: boolean;
  hasCopy: boolean;
  noCopy?: NoCopyReason;
  /** The protected folder that it is in, which has a history of its own. */
  folder?: string;
}
