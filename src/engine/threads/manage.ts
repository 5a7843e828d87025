// Listing, renaming and deleting threads. None of it touches the folder.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { isGraphThread } from "../../model/graph";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Thread } from "../../model/travel";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Transaction } from "../../store/journal/transaction";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Engine } from "../engine";
import { PrivateFiles } from "../lookup/private-files";
import { presenter, shortIdOf } from "../lookup/present";
import { stillNeeded } from "../lookup/kept";
import { forgetDamageOf } from "../lookup/known-damage";
import { refuseIfBusy } from "../lookup/folder-state";
import { Ancestries, restingPoint, type Ancestor } from "../lookup/ancestry";
import { newPromptOf } from "../lookup/turn-record";
import { requireOwnThread, requireThread, requireUnusedName } from "../lookup/thread-names";

export async function threads(engine: Engine, _input: unknown, activity: Activity): Promise<Thread[]> {
  const catalog = await engine.catalog.current(activity);
  return engine.store.history.threadNames.map(describer(engine, catalog));
}

function describer(engine: Engine, catalog: CatalogQueries): (name: string) => Thread {
  const { history } = engine.store;
  const present = presenter(engine, catalog);
  const ancestries = new Ancestries(catalog);
  const ours = history.head;
  const lastMet = ours && ancestries.newestCommonWith(ours);
  return (name) => {
    const { head, origin, side } = history.thread(name);
    const latest = head && ancestries.entry(head.id);
    return {
      name,
      current: name === history.currentThread,
      head: head?.id ?? null,
      latest: latest ? present(latest) : null,
      forkedFrom: origin ?? null,
      folder: side?.folder ?? null,
      merged:
        name !== history.currentThread &&
        (!head || lastMet?.(head)?.tree === restingPoint(catalog, head).tree),
    };
  };
}

export function renameThread(
  engine: Engine,
  { name, to }: ParsedInputOf<"renameThread">,
  activity: Activity,
): Promise<Thread> {
  return changeThread(engine, name, activity, (catalog, commit) => {
    requireOwnThread(name, "renamed");
    requireUnusedName(engine.store.history, to);
    const { latest, ...thread } = describer(engine, catalog)(name);
    commit([{ kind: "rename-thread", thread: name, to }]);
    return { ...thread, name: to, latest: latest?.thread === name ? { ...latest, thread: to } : latest };
  });
}

export function deleteThread(
  engine: Engine,
  { name, dryRun }: ParsedInputOf<"deleteThread">,
  activity: Activity,
): Promise<OutputOf<"deleteThread">> {
  return changeThread(engine, name, activity, async (catalog, commit) => {
    const { history } = engine.store;
    if (name === history.currentThread)
      throw new CheckpointError(
        "CHECKPOINT_IN_USE",
        `The folder is on "${name}".`,
        "Switch to another thread first.",
      );
    const heir = heirOf(engine, catalog, name);
    const own = catalog.find({ thread: name, afterNumber: heir?.last.number });
    const lastMerged = lastMergedWithPrompt(engine, catalog, name, own);
    const removed = own.filter(({ number }) => number > (lastMerged?.number ?? 0));
    // Of all needs, only a pin stops this: no write is open, the heir takes the fork points, and merging it is over.
    const needs = stillNeeded(engine.store, catalog, new Set(removed.map(({ id }) => id)));
    const pinned = removed.find(({ id }) => needs.get(id)?.kind === "pin");
    if (pinned)
      throw new CheckpointError(
        "CHECKPOINT_IN_USE",
        `${shortIdOf(engine, pinned.id, catalog)} on "${name}" is pinned.`,
        "Unpin it first.",
      );
    const { merged } = describer(engine, catalog)(name);
    if (!dryRun) {
      await PrivateFiles.remember(engine, activity);
      commit([
        {
          kind: "delete-thread",
          thread: name,
          heir: heir ? { thread: heir.thread, upTo: heir.last.id } : null,
          ...(lastMerged && { mergedUpTo: lastMerged.id }),
        },
      ]);
      forgetDamageOf(
        engine.store,
        removed.map(({ id }) => id),
      );
    }
    return { name, removed: removed.length, merged };
  });
}

/** The thread that takes over the checkpoints that others descend from, and the last of those. */
function heirOf(
  { store }: Engine,
  catalog: CatalogQueries,
  name: string,
): { thread: string; last: CatalogEntry } | undefined {
  let heir: ReturnType<typeof heirOf>;
  const followed = new Set<string>();
  for (const other of store.history.threads) {
    // A graph's run only happened to start from it.
    if (other.name === name || isGraphThread(other.name) || !other.head) continue;
    // Only a thread that was forked straight from it can take its checkpoints and stay one line.
    let [thread, last] = [other.name, catalog.byId(other.head.id)];
    while (last && last.thread !== name && followed.size < followed.add(last.id).size)
      [thread, last] = [last.thread, catalog.forkPointOf(last)];
    if (last?.thread === name && last.number > (heir?.last.number ?? 0)) heir = { thread, last };
  }
  return heir;
}

/** An agent's work that other threads have merged is part of their history: blame and undoing a turn still read it. */
function lastMergedWithPrompt(
  { store }: Engine,
  catalog: CatalogQueries,
  name: string,
  own: readonly CatalogEntry[],
): CatalogEntry | undefined {
  const ancestries = new Ancestries(catalog);
  const seen = new Set<Ancestor>();
  let upTo = 0;
  for (const { name: other, head } of own.length > 0 ? store.history.threads : []) {
    if (other === name || isGraphThread(other) || !head) continue;
    for (let at = ancestries.of(head); at && seen.size < seen.add(at).size; at = at.next)
      if (at.entry.thread === name) upTo = Math.max(upTo, at.entry.number);
  }
  const merged = own.filter(({ number }) => number <= upTo);
  return merged.some((entry) => entry.turn ?? unlessDamaged(() => newPromptOf(store, catalog, entry)))
    ? merged[0]
    : undefined;
}

function changeThread<T>(
  engine: Engine,
  name: string,
  activity: Activity,
  change: (catalog: CatalogQueries, commit: Transaction["commit"]) => Promise<T> | T,
): Promise<T> {
  const { store } = engine;
  requireThread(store.history, name);
  if (!store.exists)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      "This folder has no history yet.",
      advise`Run ${{ kind: "save" }} first.`,
    );
  return engine.inTurn(activity, () =>
    store.transact(activity, async ({ commit }) => {
      const catalog = await engine.catalog.current(activity);
      requireThread(store.history, name);
      refuseIfBusy(store);
      return change(catalog, commit);
    }),
  );
}
