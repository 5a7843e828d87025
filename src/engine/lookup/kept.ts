// Which checkpoints are still needed. A deletion by hand and every clean-up ask here.
import { graphKey } from "../../model/graph";
import type { StepRow } from "../../store/catalog/graph-tables";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Store } from "../../store/store";
import { pendingGates } from "../../workflow/gates";
import { turnsOpenAt } from "./turns";
import { lastStateOf } from "./last-state";
import { checkedOnBranch, lastPassing } from "./refs";
import { Ancestries, restingPoint, type Ancestor } from "./ancestry";

/** Picking again starts from the files of the pick before. Older ones may be pruned, and it then starts from git's merge base. */
const MAX_KEPT_PICKS = 50;

export type Need =
  | { kind: "pin" | "write" | "graph" }
  /** A later merge with this thread may start from it. */
  | { kind: "fork" | "merge"; thread: string };

/** Says which of these checkpoints nothing may remove, and why. */
export function stillNeeded(
  store: Store,
  catalog: CatalogQueries,
  going: ReadonlySet<string>,
): Map<string, Need> {
  const supporting = supportingSteps(catalog.graph.steps(), (id) => going.has(id));
  return new Map([
    ...[...supporting].map((id): [string, Need] => [id, { kind: "graph" }]),
    ...[...standingNeeds(store, catalog)].filter(([id]) => going.has(id)),
  ]);
}

/** The needs that do not depend on what else is removed. Of several needs for one checkpoint, the last one stands. */
function standingNeeds(store: Store, catalog: CatalogQueries): Map<string, Need> {
  const needs = new Map<string, Need>();
  const add = (ids: readonly (string | undefined)[], need: Need): void => {
    for (const id of ids) if (id !== undefined) needs.set(id, need);
  };
  const ancestries = new Ancestries(catalog);
  const picks: [CatalogEntry, Need][] = [];
  const visits = new Map<Ancestor, number>();
  for (const { name: thread, head } of store.history.threads) {
    const need = { kind: "merge", thread } as const;
    add(head?.lineage.merges ?? [], need);
    // Any merge base is one of these, even when the thread that was forked there has been deleted.
    for (let at = head ? ancestries.of(head) : undefined; at; at = at.next) {
      // Each thread leaves out only its own checkpoints, so two threads between them add all of a shared tail.
      const earlierVisits = visits.get(at) ?? 0;
      if (earlierVisits === 2) break;
      visits.set(at, earlierVisits + 1);
      if (at.entry.arrival?.pick) picks.push([at.entry, need]);
      else if (at.entry.thread !== thread) add([at.entry.id], need);
    }
  }
  picks.sort(([a], [b]) => b.number - a.number);
  for (const [{ id }, need] of picks.slice(0, MAX_KEPT_PICKS)) add([id], need);
  for (const { name: thread, origin } of store.history.threads) add([origin], { kind: "fork", thread });
  const { intent, lease } = store.writes;
  add([intent?.safety, intent?.source, lease?.safety.id], { kind: "write" });
  add(
    catalog.find({ pinned: true }).map(({ id }) => id),
    { kind: "pin" },
  );
  return needs;
}

/**
 * The ids that no clean-up removes, besides `user` checkpoints: what is needed, and what only the user may give up.
 * Given the checkpoints that are to go, it adds the graph steps among them that the remaining steps need.
 */
export function alwaysKept(store: Store, catalog: CatalogQueries, going: Iterable<string> = []): Set<string> {
  const steps = catalog.graph.steps();
  const ids = [
    ...standingNeeds(store, catalog).keys(),
    ...latestSteps(steps),
    ...turnsOpenAt(store).map(({ id }) => catalog.find({ turn: id }).at(-1)?.id),
  ];
  ids.push(lastStateOf(store, catalog)?.source.id);
  const checkedUpTo = checkedInLineage(catalog);
  for (const { head, gates } of store.history.threads) {
    // A rejection offers its start, and the next one goes back to the last approval.
    const answered = ["approved", "rejected"].flatMap(
      (wanted) => gates.findLast(({ status }) => status === wanted) ?? [],
    );
    ids.push(
      ...[...pendingGates(gates), ...answered].flatMap(({ checkpoint, since }) => [checkpoint, since]),
    );
    if (!head) continue;
    const { passing, firstFailure } = lastPassing(checkedUpTo(head.id));
    ids.push(head.id, restingPoint(catalog, head).id, passing?.id, firstFailure?.id);
  }
  const onBranch = lastPassing(checkedOnBranch(catalog, catalog.lineageOf(store.history.head?.id)));
  ids.push(onBranch.passing?.id, onBranch.firstFailure?.id);
  const kept = new Set(ids.filter((id) => id !== undefined));
  const unkept = new Set([...going].filter((id) => !kept.has(id)));
  return new Set([...kept, ...supportingSteps(steps, (id) => unkept.has(id))]);
}

/** Gives a function that lists the checked checkpoints of a lineage, newest first. It searches no thread twice. */
function checkedInLineage(catalog: CatalogQueries): (id: string) => Iterable<CatalogEntry> {
  const ancestries = new Ancestries(catalog);
  const byThread = new Map<string, CatalogEntry[]>();
  for (const entry of catalog.find({ hasCheck: true }))
    (byThread.get(entry.thread) ?? byThread.set(entry.thread, []).get(entry.thread))?.push(entry);
  /** The fork points with nothing checked on their own thread, each with the next one that may have. */
  const shortcuts = new Map<string, CatalogEntry | undefined>();
  return function* (id) {
    const passed: string[] = [];
    for (let at = ancestries.entry(id); at;) {
      const { number } = at;
      const checked = byThread.get(at.thread) ?? [];
      const hasChecked = (checked.at(-1)?.number ?? Infinity) <= number;
      if (hasChecked) for (const each of passed.splice(0)) shortcuts.set(each, at);
      else passed.push(at.id);
      for (const entry of checked) if (entry.number <= number) yield entry;
      at = shortcuts.has(at.id) ? shortcuts.get(at.id) : ancestries.forkPointOf(at);
    }
    for (const each of passed) shortcuts.set(each, undefined);
  };
}

/** Compares both the order of saving and the ids, since a graph may save a step after its subgraph's later steps. */
export function isBefore(step: StepRow, other: StepRow): boolean {
  return step.number < other.number && step.id < other.id;
}

/** The steps that a graph's run resumes from. A subgraph's steps are no longer needed once its graph has moved on. */
function latestSteps(steps: readonly StepRow[]): string[] {
  const latest = new Map(steps.toReversed().map((step) => [graphKey({ ...step, id: "" }), step]));
  const isLive = (step: StepRow): boolean => {
    const own = latest.get(graphKey({ thread: step.thread, namespace: "", id: "" }));
    return !step.namespace.includes(":") || !own || !isBefore(step, own);
  };
  return [...latest.values()].filter(isLive).map(({ checkpoint }) => checkpoint);
}

/** Among the graph steps that are to go, finds those that a remaining step's delta channel is rebuilt from. */
function supportingSteps(steps: readonly StepRow[], isGoing: (checkpoint: string) => boolean): Set<string> {
  const byKey = new Map(steps.map((step) => [graphKey(step), step]));
  const supporting = new Set<string>();
  for (const staying of steps.filter(({ checkpoint }) => !isGoing(checkpoint))) {
    for (let step: StepRow = staying; step.needsParent;) {
      const parent: StepRow | undefined =
        step.parent === null ? undefined : byKey.get(graphKey({ ...step, id: step.parent }));
      if (!parent || !isGoing(parent.checkpoint) || supporting.has(parent.checkpoint)) break;
      supporting.add(parent.checkpoint);
      step = parent;
    }
  }
  return supporting;
}
