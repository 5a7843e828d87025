// What stands beneath a turn's row: its own files, and those that others changed while it ran.
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import type { Actor } from "../../model/agents";
import { partChanges, type Change } from "../../model/checkpoint";
import type { TurnChanges } from "../../model/history-rows";
import type { ParsedInputOf } from "../../model/operations";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { changesIn } from "../lookup/own-changes";
import { beforeTurn, recordOfTurn, resolveTurn } from "../lookup/turn-record";
import { summarise } from "./turns";

export async function turnChanges(
  engine: Engine,
  { ref }: ParsedInputOf<"turnChanges">,
  activity: Activity,
): Promise<TurnChanges> {
  const resolved = await engine.catalog.current(activity);
  const { turn, named } = resolveTurn(engine, resolved, ref);
  const record = recordOfTurn(engine, resolved, turn);
  const { changes } = await summarise(engine, turn, record, activity);

  const catalog = await engine.catalog.current(activity);
  const [before, [last = named]] = [beforeTurn(catalog, turn), catalog.find({ turn: turn.id, limit: 1 })];
  const own = changes.map((change) => {
    const { first = 0, last: latest = 0 } = record.spans.get(change.path) ?? {};
    const started = catalog.byNumber(first);
    const { thread } = catalog.byNumber(latest) ?? last;
    // The step with its last edit may have been deleted. The next that remains holds that edit too.
    const after = catalog.firstIn(new Map([[thread, Infinity]]), latest, Infinity) ?? last;
    return {
      ...change,
      versions: { before: (started && catalog.previous(started)?.id) ?? null, after: after.id },
    };
  });
  const others = before ? othersBetween(engine, catalog, before, last) : [];
  const isListed = (path: string): boolean => record.spans.has(path) || record.unsure.includes(path);
  return { own, unsure: record.unsure, others: others.filter(({ path }) => !isListed(path)) };
}

/** A file that several actors changed is credited to none. One that only a switch of branch changed is left out. */
function othersBetween(
  { store }: Engine,
  catalog: CatalogQueries,
  from: CatalogEntry,
  to: CatalogEntry,
): Change[] {
  const { edits } = diffTrees(new StoredTrees(store.scratch()), from.tree ?? undefined, to.tree ?? undefined);
  const actors = new Map<string, Actor | undefined>();
  const switched = new Set<string>();
  for (const entry of catalog.find({
    thread: to.thread,
    afterNumber: from.number,
    beforeNumber: to.number + 1,
  })) {
    const changes = changesIn(store, entry);
    const { own, ofSwitch } = partChanges({ changes, switched: catalog.rows.switchAt(entry.id) });
    for (const { path } of ofSwitch) switched.add(path);
    for (const { path, actor } of own)
      actors.set(path, !actors.has(path) || isSame(actors.get(path), actor) ? actor : undefined);
  }
  return changesOf(edits)
    .filter(({ path }) => actors.has(path) || !switched.has(path))
    .map((change) => ({ ...change, actor: actors.get(change.path) }));
}

function isSame(a: Actor | undefined, b: Actor | undefined): boolean {
  return a?.kind === "agent" && b?.kind === "agent" ? a.agent === b.agent : a?.kind === b?.kind;
}
