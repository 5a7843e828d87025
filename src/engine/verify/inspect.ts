import type { Activity } from "../../model/activity";
import type { Verification } from "../../model/health";
import { plural, titleOf } from "../../model/wording";
import { Store } from "../../store/store";
import { pathsShape } from "../../store/stored-json";
import type { Engine } from "../engine";
import { shortIdOf } from "../present";
import { ContentCheck } from "./content-check";
import { readRecordedHistory, type RecordedHistory } from "./recorded-history";

export interface Inspection {
  result: Verification;
  history: RecordedHistory;
  /** Checkpoints that are known to have existed, and whose records are gone. */
  lost: string[];
  hasDamagedWrites: boolean;
  hasDamagedHolds: boolean;
}

/** Looks at the store as it is on disk, through a reader of its own that remembers nothing. */
export async function inspect(engine: Engine, activity: Activity): Promise<Inspection> {
  const { fs, path, exists } = engine.store;
  const store = new Store({ fs, path, exists, onNotice: engine.options.onNotice });
  try {
    store.refresh();
    return await inspectStore(engine, store, activity);
  } finally {
    store.packs.rest();
  }
}

async function inspectStore(engine: Engine, store: Store, activity: Activity): Promise<Inspection> {
  const history = await readRecordedHistory(store, activity);
  const check = new ContentCheck(store, activity);
  const damaged: string[] = [];
  const problems: Verification["problems"] = [];
  const report = (id: string | null, message: string): void => {
    if (id) damaged.push(id);
    problems.push({ checkpoint: id && shortIdOf(engine, id), message });
  };

  const living = [...history.checkpoints.values()].filter(({ id }) => !history.deleted.has(id));
  for (const record of living) {
    const parts = await check.damageIn(record);
    const shown = parts.slice(0, 3).join(", ") + (parts.length > 3 ? " and more" : "");
    if (parts.length > 0) report(record.id, `${titleOf(record)}: cannot read ${shown}.`);
  }

  const lost = history.lostRecords > 0 ? await findLost(engine, history, activity) : [];
  if (history.lostRecords > 0) report(null, `The journal has lost ${plural(history.lostRecords, "record")}.`);
  for (const id of lost) report(id, "Its record in the journal is lost.");

  let hasDamagedWrites = false;
  for (const write of [...store.ledger.undo, ...store.ledger.redo])
    hasDamagedWrites ||= !(await check.isReplayable(write));
  if (hasDamagedWrites) report(null, "What undo or redo needs cannot be read.");
  const hasDamagedHolds = !(await check.isList(store.ledger.heldBack, pathsShape));
  if (hasDamagedHolds) report(null, "The list of held-back paths cannot be read.");

  const checked = { checkpoints: living.length, objects: check.objectCount, bytes: check.bytes };
  const result = { ok: problems.length === 0, damaged, problems, checked, healed: [], repairs: [] };
  return { result, history, lost, hasDamagedWrites, hasDamagedHolds };
}

/** A lost record is known by its child, or by a catalog that was made before the damage. */
async function findLost(
  engine: Engine,
  { checkpoints, deleted, writtenOff }: RecordedHistory,
  activity: Activity,
): Promise<string[]> {
  const newest = [...checkpoints.keys()].at(-1);
  const catalog = await engine.catalog.current(activity);
  // Anything listed after the newest that was read may have been saved since.
  const listed = newest ? catalog.find({ beforeNumber: catalog.byId(newest)?.number }) : [];
  const known = new Set([
    ...listed.map(({ id }) => id),
    ...[...checkpoints.values()].flatMap(({ parent }) => parent ?? []),
  ]);
  return [...known].filter((id) => !checkpoints.has(id) && !deleted.has(id) && !writtenOff.has(id));
}
