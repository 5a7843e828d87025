import type { Activity } from "../../model/activity";
import type { Checkpoint } from "../../model/checkpoint";
import type { ParsedInputOf } from "../../model/operations";
import type { Engine } from "../engine";
import { firstHolding } from "./file-history";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import { requireThread } from "../lookup/thread-names";

export async function list(
  engine: Engine,
  input: ParsedInputOf<"list">,
  activity: Activity,
): Promise<Checkpoint[]> {
  const catalog = await engine.catalog.current(activity);
  const { history } = engine.store;
  const { all, inherited, before, thread = all ? undefined : history.currentThread, ...filter } = input;
  if (thread !== undefined) requireThread(history, thread);
  // A page may end on a checkpoint that has been deleted since.
  const beforeNumber =
    before === undefined ? undefined : (catalog.byId(before) ?? resolveRef(engine, catalog, before)).number;
  const line =
    inherited && thread !== undefined
      ? { lineage: catalog.lineageOf(history.thread(thread).head?.id) }
      : { thread };
  const alsoChangedIn = filter.path
    ? firstHolding(engine, catalog, {}, filter.path).map(({ entry }) => entry.id)
    : undefined;
  return catalog.find({ ...filter, ...line, beforeNumber, alsoChangedIn }).map(presenter(engine, catalog));
}
