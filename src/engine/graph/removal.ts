import type { Activity } from "../../model/activity";
import { threadOfGraph } from "../../model/graph";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import type { StepRow } from "../../store/catalog/graph-tables";
import type { Engine } from "../engine";
import { PrivateFiles } from "../lookup/private-files";
import { deleteThread } from "../threads/manage";
import { alwaysKept, isBefore } from "../lookup/kept";
import { freeSpace } from "../upkeep/prune";
import { requireWholeJournal } from "../upkeep/survey";

export async function trimGraph(
  engine: Engine,
  { thread, keepLatest }: ParsedInputOf<"trimGraph">,
  activity: Activity,
): Promise<OutputOf<"trimGraph">> {
  const { store } = engine;
  if (!store.exists) return { removed: 0, freedBytes: 0 };
  const removed = await engine.inTurn(activity, () =>
    store.transact(activity, async (transaction) => {
      requireWholeJournal(engine.store);
      const catalog = await engine.catalog.current(activity);
      const going = new Set(olderThanLatest(catalog.graph.steps({ thread }), keepLatest));
      const kept = alwaysKept(store, catalog, going);
      const ids = [...going].filter((id) => !kept.has(id));
      if (ids.length > 0) await PrivateFiles.remember(engine, activity);
      transaction.remove(ids);
      return ids.length;
    }),
  );
  return { removed, freedBytes: removed > 0 ? await freeSpace(engine, activity) : 0 };
}

export async function deleteGraphThread(
  engine: Engine,
  input: ParsedInputOf<"deleteGraphThread">,
  activity: Activity,
): Promise<OutputOf<"deleteGraphThread">> {
  const { store } = engine;
  const name = threadOfGraph(input.thread);
  if (store.history.threadNames.includes(name)) {
    await deleteThread(engine, { name, dryRun: false }, activity);
    return { freedBytes: await freeSpace(engine, activity) };
  }
  // It may have writes that came before any step.
  if (store.exists)
    await engine.inTurn(activity, () =>
      store.transact(activity, ({ commit }) => commit([{ kind: "delete-thread", thread: name, heir: null }])),
    );
  return { freedBytes: 0 };
}

/** The graph's own steps are counted, and a subgraph's go with the step that they ran after. */
function olderThanLatest(steps: readonly StepRow[], count: number): string[] {
  const kept = new Map<string, StepRow[]>();
  for (const step of steps.filter(({ namespace }) => namespace === "")) {
    const latest = kept.get(step.thread) ?? [];
    if (latest.length < count) latest.push(step);
    kept.set(step.thread, latest);
  }
  return steps
    .filter((step) => kept.get(step.thread)?.every((own) => isBefore(step, own)))
    .map(({ checkpoint }) => checkpoint);
}
