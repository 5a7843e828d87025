import type { Activity } from "../model/activity";
import type { Checkpoint } from "../model/checkpoint";
import { CheckpointError } from "../model/errors";
import type { ParsedInputOf } from "../model/operations";
import type { Engine } from "./engine";
import { presenter } from "./present";
import { resolveRef } from "./refs";

export async function list(
  engine: Engine,
  input: ParsedInputOf<"list">,
  activity: Activity,
): Promise<Checkpoint[]> {
  const catalog = await engine.catalog.current(activity);
  const { ledger } = engine.store;
  const { all, before, thread = all ? undefined : ledger.thread, ...filter } = input;
  const threads = new Set([ledger.thread, ...ledger.threads.map(({ name }) => name)]);
  if (thread !== undefined && !threads.has(thread)) {
    throw new CheckpointError(
      "UNKNOWN_REF",
      `There is no thread called "${thread}".`,
      `The threads are: ${[...threads].join(", ")}.`,
    );
  }
  // A page may end on a checkpoint that has been deleted since.
  const beforeNumber =
    before === undefined ? undefined : (catalog.byId(before) ?? resolveRef(engine, catalog, before)).number;
  return catalog.find({ ...filter, thread, beforeNumber }).map(presenter(engine, catalog));
}
