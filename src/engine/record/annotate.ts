// Checkpoints never change. A label, a pin or a deletion is a later record about one.
import type { Activity } from "../../model/activity";
import type { Checkpoint } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { JournalEvent } from "../../store/journal/records";
import type { Engine } from "../engine";
import { PrivateFiles } from "../lookup/private-files";
import { presenter, shortIdOf } from "../lookup/present";
import { findCheckpoint, resolveRef } from "../lookup/refs";
import { stillNeeded, type Need } from "../lookup/kept";
import { forgetDamageOf } from "../lookup/known-damage";

export function label(
  engine: Engine,
  input: ParsedInputOf<"label">,
  activity: Activity,
): Promise<Checkpoint> {
  return annotate(engine, input.ref, activity, { label: input.label }, ({ id }) => ({
    kind: "label",
    id,
    label: input.label,
  }));
}

export function pin(
  engine: Engine,
  { ref, pinned }: ParsedInputOf<"pin">,
  activity: Activity,
): Promise<Checkpoint> {
  return annotate(engine, ref, activity, { pinned }, ({ id }) => ({ kind: "pin", id, pinned }));
}

export function deleteCheckpoint(
  engine: Engine,
  { ref }: ParsedInputOf<"delete">,
  activity: Activity,
): Promise<Checkpoint> {
  return annotate(engine, ref, activity, {}, (entry, catalog) => {
    const name = shortIdOf(engine, entry.id, catalog);
    const need = stillNeeded(engine.store, catalog, new Set([entry.id])).get(entry.id);
    if (need) throw new CheckpointError("CHECKPOINT_IN_USE", ...explain(need, name, entry.thread));
    return { kind: "delete", id: entry.id, newest: catalog.previous(entry) ?? null };
  });
}

function explain(need: Need, name: string, itsThread: string): [cause: string, wayOut: string] {
  switch (need.kind) {
    case "pin":
      return [`${name} is pinned.`, "Unpin it first."];
    case "write":
      return [`${name} is needed by a restore that has not finished.`, "Finish or undo that restore first."];
    case "graph":
      return [
        `A later step of its graph is rebuilt from ${name}.`,
        "Delete the later steps first, or the whole thread.",
      ];
    case "fork":
      return [
        `The thread "${need.thread}" was forked from ${name}, and a merge needs it.`,
        "Delete that thread first.",
      ];
    case "merge":
      return [
        `The thread "${need.thread}" has the work of "${itsThread}" up to ${name}, and the next merge starts from there.`,
        `If you are done with "${itsThread}", delete the whole thread. Otherwise merge it again first.`,
      ];
  }
}

async function annotate(
  engine: Engine,
  ref: string,
  activity: Activity,
  result: Partial<Checkpoint>,
  eventFor: (entry: CatalogEntry, catalog: CatalogQueries) => JournalEvent,
): Promise<Checkpoint> {
  // `latest` means what it did when the caller asked, even if a save gets the lock first.
  const { id } = await findCheckpoint(engine, ref, activity);
  return engine.inTurn(activity, () =>
    engine.store.transact(activity, async ({ commit }) => {
      const catalog = await engine.catalog.current(activity);
      const entry = resolveRef(engine, catalog, id);
      const checkpoint = { ...presenter(engine, catalog)(entry), ...result };
      const event = eventFor(entry, catalog);
      if (event.kind === "delete") await PrivateFiles.remember(engine, activity);
      commit([event]);
      if (event.kind === "delete") forgetDamageOf(engine.store, [id]);
      return checkpoint;
    }),
  );
}
