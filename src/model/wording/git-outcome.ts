// What a write does to git, or would, in words. No agent's tool shows these.
import type { GitChange, GitLeftReason, GitOutcome } from "../git-state";
import { clip } from ".";
import { fetchCommand } from "./remedy-commands";

export interface GitSummary {
  /** Each begins with a verb: "bring back branch login (4f9a1c2)". */
  changes: string[];
  /** What it will not do, and why. */
  left: string[];
  /** Whole sentences. */
  notes: string[];
}

const WHY: Record<GitLeftReason, string> = {
  moved: "it has changed since, and that work is kept",
  worktree: "another worktree is using it",
  "checked-out": "it is checked out, and HEAD stays where it is",
  unsure: "it is not known whether the agent changed it",
  unfetched: "it needs pushed history, which must be fetched first",
  unavailable: "neither git nor the checkpoint has all of its objects",
  unsaved: "it has objects that no checkpoint keeps, which would be lost",
  busy: "git is in the middle of something else",
  impossible: "Checkpoint cannot do that by running git",
};

const NOT_REBUILT =
  "Hooks, reflogs, most settings, and the repositories of submodules and linked worktrees were not recorded, and do not come back.";
const OUTSIDE =
  "The repository is larger than this folder. Its other files are not written, so git may show them as changed.";

export function summarizeGit(git: GitOutcome | undefined): GitSummary {
  if (!git) return { changes: [], left: [], notes: [] };
  const { isIncluded, changes, left, reachesOutside } = git;
  const isRebuilt = isIncluded && changes.some(({ kind }) => kind === "repository");
  const ended = changes.find(({ kind }) => isIncluded && kind === "operation");
  return {
    changes: withoutRepeats(changes).map(describeGitChange),
    left: withoutRepeats(left).map((each) => `${describeGitChange(each)}: ${WHY[each.reason]}`),
    notes: [
      ...fetchNote(git),
      ...(ended
        ? [
            `An undo brings back the commits and conflicts of the ${ended.name}, but does not take it up again.`,
          ]
        : []),
      ...(isRebuilt ? [NOT_REBUILT] : []),
      ...(reachesOutside ? [OUTSIDE] : []),
    ],
  };
}

/** When HEAD only goes along with its branch, the branch's line says it all. */
function withoutRepeats<Change extends GitChange>(changes: readonly Change[]): Change[] {
  const isWithBranch = (head: GitChange): boolean =>
    changes.some(
      ({ kind, name, from, to }) =>
        kind === "branch" && head.from === `${name} (${from})` && head.to === `${name} (${to})`,
    );
  return changes.filter((change) => change.kind !== "head" || !isWithBranch(change));
}

export function changesGit({ git }: { git?: GitOutcome }): boolean {
  return git?.isIncluded === true && git.changes.length > 0;
}

/** Whether it would change git if it were asked to. */
export function offersGit({ git }: { git?: GitOutcome }): boolean {
  return git?.isIncluded === false && git.changes.length > 0;
}

export function describeGitChange({ kind, name, from, to }: GitChange): string {
  switch (kind) {
    case "repository":
      return to ? "rebuild the repository" : "remove the repository";
    case "link":
      return "connect the folder to its repository again";
    case "worktree":
      return "add the worktree to its repository again";
    case "head":
      return from ? `move HEAD from ${from} to ${to}` : `put HEAD on ${to}`;
    case "branch":
    case "tag":
      if (from && to) return `move ${kind} ${name} from ${from} to ${to}`;
      return `${to ? "bring back" : "remove"} ${kind} ${name} (${to ?? from})`;
    case "stash":
      if (from && to) return "put the stashes back in their order";
      return `${to ? "bring back" : "drop"} stash ${name ? `“${clip(name, 80)}”` : (to ?? from)}`;
    case "index":
      return `change what is staged of ${name}`;
    case "remote":
      return `bring back remote ${name}`;
    case "operation":
      return to ? `take up the unfinished ${name} again` : `end the unfinished ${name}`;
  }
}

function fetchNote({ fetch, left }: GitOutcome): string[] {
  if (!fetch) return [];
  if (fetch.remotes.length === 0)
    return ["The oldest commits were not kept, so the history starts later than it did."];
  const command = fetchCommand(fetch.remotes, fetch.isShallow);
  return left.some(({ reason }) => reason === "unfetched")
    ? [`Pushed history is not kept. Once this is done, run \`${command}\`, and then do the same again.`]
    : [`Pushed history is not kept, so the repository is shallow until you run \`${command}\`.`];
}
