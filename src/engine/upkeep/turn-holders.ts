// The checkpoints that turns are read from. The steps between them can go without changing any turn's diff, undo or blame.
import { turnsOfActor, type Actor } from "../../model/agents";
import { totalChanges } from "../../model/checkpoint";
import type { CatalogEntry } from "../../store/catalog/queries";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Store } from "../../store/store";
import { actorsIn } from "../lookup/own-changes";
import { reviewedFilesIn } from "../view/pending/stored-weave";

/** Stands for all work that no turn has a part in. */
const OTHERS = "";

/** `entries` are oldest first, with deleted ones. */
export function turnHolders(store: Store, entries: readonly CatalogEntry[]): Set<string> {
  // What was kept in the middle of a turn is told by the lines of that very version.
  const holders = new Set(reviewedFilesIn(store).flatMap(({ checkpoints }) => checkpoints));
  /** For each checkpoint: the nearest that remains among it and its ancestors, and whose changes came last. */
  const trails = new Map<string | null, { living?: string; workers: string[] }>();
  const gitStates = new Map(entries.map(({ id, gitState }) => [id, gitState]));
  let followsATurn = false;
  for (const entry of entries) {
    const { living, workers: earlier } = trails.get(entry.parent) ?? { workers: [OTHERS] };
    const own = workersIn(store, entry);
    const changesHands = own.length > 0 && new Set([...earlier, ...own]).size > 1;
    if (changesHands && living) holders.add(living);
    followsATurn ||= entry.turn !== undefined;
    const writesGit = entry.type === "restore" && entry.gitState !== gitStates.get(living ?? entry.id);
    if ((followsATurn && (movesLines(entry) || writesGit)) || entry.gitActivity.actor)
      for (const id of [living ?? entry.id, entry.id]) holders.add(id);
    if (entry.turn && entry.turn.role !== "during") holders.add(entry.id);
    trails.set(entry.id, {
      living: entry.deleted || !entry.tree ? living : entry.id,
      workers: own.length > 0 ? own : earlier,
    });
  }
  // An interrupted turn has no end, and its last step stands for one.
  for (const id of new Map(
    entries.flatMap(({ turn, id, deleted }) => (turn && !deleted ? [[turn.id, id]] : [])),
  ).values())
    holders.add(id);
  return holders;
}

/** Only the versions on both sides show which lines a write brought back, or that a file was moved and edited. */
function movesLines({ type, stats: { counts } }: CatalogEntry): boolean {
  return type === "restore" ? totalChanges(counts) > 0 : counts.added > 0 && counts.deleted > 0;
}

function workersIn(store: Store, entry: CatalogEntry): string[] {
  const actors = unlessDamaged(() => actorsIn(store, entry)) ?? [];
  const keyOf = (actor: Actor): string => {
    const ids = turnsOfActor(actor).map(({ id }) => id);
    return ids.length > 0 ? `${actor.kind} ${ids.join()}` : OTHERS;
  };
  const hasUnlisted =
    actors.reduce((sum, { paths }) => sum + paths.length, 0) < totalChanges(entry.stats.counts);
  return [...actors.map(({ actor }) => keyOf(actor)), ...(hasUnlisted ? [OTHERS] : [])];
}
