// The changes of git's state that a revert takes back, and the files that go back with them.
import { actorOfTurn, turnsOfActor, type Actor } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Engine } from "../engine";
import { actorOfGitChange } from "../lookup/git-actor";
import { planGit, type GitPlan, type StoredStep } from "../write/git-plan";
import type { Ground } from "../write/three-way";
import type { Selection } from "./revert-selection";

interface Step extends StoredStep {
  actor: Actor | undefined;
  /** The ids of its checkpoints. What no checkpoint holds yet has none. */
  ids: (string | undefined)[];
  /** The commit that HEAD was on after it, and before. */
  heads: { from: string | null; to: string | null };
}

export interface GitReversal {
  plan: GitPlan | undefined;
  /** It did change git, and all of that is as it was again. */
  isUndone: boolean;
  /** Sentences on what it did to git that is not known, and so cannot be taken back. */
  unknown: string[];
  /**
   * A checkpoint's changes as the revert is to see them. When HEAD and the index go back, what the agent's git command
   * wrote counts as the agent's own, or the files would be those of another commit.
   */
  credit(changes: Change[], checkpoint: string | undefined): Change[];
  /** The changes that `credit` has made the agent's. No earlier revert of its files has taken those back. */
  credited: Change[];
}

const REMOVED = "It changed git in a checkpoint that has been removed, so that is not taken back.";
const UNRECORDED = "Git's state was not recorded before it, so what it did to git is not taken back.";

export function reverseGit(
  engine: Engine,
  catalog: CatalogQueries,
  { current, objects }: Ground,
  selection: Selection,
  isIncluded: boolean,
): GitReversal {
  const { store } = engine;
  const isOwn = (actor: Actor | undefined): boolean => selection.owns(actor) || selection.mayOwn(actor);
  const entries = selection.isOneCheckpoint
    ? [selection.source]
    : catalog.turns
        .changingGitSince(selection.start?.number ?? 0)
        .filter(({ gitActivity }) => isOwn(gitActivity.actor));
  const steps = entries.flatMap((entry) => stepOf(catalog, entry, selection));
  const [saved, now] = [store.history.head?.gitState, current.gitState];
  const actor = selection.mayBeOpen
    ? actorOfGitChange(store, objects.reader, { before: saved, after: now })
    : undefined;
  if (actor && isOwn(actor))
    steps.unshift({
      from: now ?? null,
      to: saved ?? null,
      isUnsure: !selection.owns(actor),
      actor,
      ids: [undefined],
      heads: { from: current.git.head, to: store.history.head?.git.head ?? null },
    });

  const net = joined(steps);
  const plan = planGit(engine, objects.reader, { now, steps: net, isIncluded });
  const start = selection.start ?? catalog.previous(selection.source);
  // If HEAD is back already, so are git's files. The agent's edits of those must not then be taken back on their own.
  const back = net.findLastIndex(({ heads }) => heads.from !== heads.to && heads.to === current.git.head);
  const followed = [...(plan?.followed ?? []), ...net.slice(0, back + 1).filter(({ isUnsure }) => !isUnsure)];
  const credited: Change[] = [];
  return {
    plan,
    isUndone:
      !plan && !selection.isOneCheckpoint && now !== undefined && net.some((step) => step.from !== step.to),
    unknown: [
      ...(entries.some((entry) => entry.deleted && entry.gitActivity.actor) ? [REMOVED] : []),
      ...(isIncluded && start?.gitState === undefined ? [UNRECORDED] : []),
    ],
    credited,
    credit(changes, checkpoint) {
      const [turn] = turnsOfActor(followed.find(({ ids }) => ids.includes(checkpoint))?.actor);
      return changes.map((change) => {
        // The doubt about such a change is only how much of it is git's.
        const [suspect, rival] = change.actor?.kind === "unknown" ? turnsOfActor(change.actor) : [];
        if (!turn || !(change.actor?.kind === "git" || (suspect?.id === turn.id && !rival))) return change;
        const own = { ...change, actor: actorOfTurn(turn, false) };
        credited.push(own);
        return own;
      });
    },
  };
}

function stepOf(catalog: CatalogQueries, entry: CatalogEntry, selection: Selection): Step[] {
  const previous = catalog.previous(entry);
  const [from, to] = [entry.gitState, previous?.gitState];
  if (entry.deleted || from === undefined || to === undefined) return [];
  const { actor } = entry.gitActivity;
  // A checkpoint in the middle of a command cannot know that the command was allowed to run. A turn that went on to
  // its end shows that it was.
  const [sole, rival] = turnsOfActor(actor);
  const endedAt = sole && !rival ? catalog.turns.endOf(sole.id) : undefined;
  const isSure = selection.owns(actor) || (endedAt !== undefined && endedAt >= entry.createdAt);
  // Between this and the checkpoint before, a removed one may have held someone else's change.
  const isWhole = entry.parent === previous?.id;
  const heads = { from: entry.git.head, to: previous?.git.head ?? null };
  return [{ from, to, isUnsure: !isSure || !isWhole, actor, ids: [entry.id], heads }];
}

/** So that what a turn did and then took back itself is no change. `steps` are newest first. */
function joined(steps: readonly Step[]): Step[] {
  const all: Step[] = [];
  for (const step of steps) {
    const later = all.at(-1);
    if (later?.to === step.from && later.isUnsure === step.isUnsure)
      all[all.length - 1] = {
        ...later,
        to: step.to,
        ids: [...later.ids, ...step.ids],
        heads: { ...later.heads, to: step.heads.to },
      };
    else all.push(step);
  }
  return all;
}
