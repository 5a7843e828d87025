// What the command line and the editor say about a worktree.
import { titleOfAgent } from "../agents";
import type { Worktree } from "../worktrees";

export function branchOfWorktree({ branch, head }: Worktree): string | null {
  return branch ?? (head && `detached at ${head.slice(0, 7)}`);
}

/** "Claude Code at work" */
export function agentOfWorktree({ agent, isWorking }: Worktree): string | null {
  return agent && `${titleOfAgent(agent)}${isWorking ? " at work" : ""}`;
}

/** The word "passed" is kept for the files as they are. */
export const OUTDATED_CHECK = "outdated";
