import type { Activity } from "../../model/activity";
import { hasCode, withoutRemedies } from "../../model/errors";
import { graphKey } from "../../model/graph";
import type { Verification } from "../../model/health";
import type { Hash } from "../../model/tree";
import { plural, titleOf } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import { Store } from "../../store/store";
import type { Engine } from "../engine";
import { shortIdOf } from "../lookup/present";
import { findDamagedBlocks } from "./block-check";
import { ContentCheck } from "../lookup/content-check";
import { readRecordedHistory, type RecordedHistory } from "./recorded-history";
import { isMissingFrom } from "./recovery";
import { referencesOf } from "../../store/encoding/references";
import { writeShape } from "../../store/journal/records";
import { referencesOfLedger } from "../../store/journal/ledger";

export interface Inspection {
  result: Verification;
  history: RecordedHistory;
  /** Checkpoints that are known to have existed, and whose records are gone. */
  lost: string[];
  hasDamagedWrites: boolean;
  hasDamagedHolds: boolean;
  /** All that the history needs can be read. */
  isWhole: boolean;
  damagedBytes: number;
  /** Where those bytes are. */
  spots: string[];
  /** The objects that should have a spare copy. Empty unless there is new damage. */
  doubled: Hash[];
}

export function inspect(engine: Engine, activity: Activity): Promise<Inspection> {
  return readingFromDisk(engine, (store) => inspectStore(engine, store, activity));
}

/** Looks at the store as it is on disk, through a reader of its own that remembers nothing. */
export async function readingFromDisk<T>(engine: Engine, look: (store: Store) => Promise<T>): Promise<T> {
  const { fs, path, exists } = engine.store;
  const store = new Store({ fs, path, exists, onNotice: engine.options.onNotice });
  try {
    store.refresh();
    return await store.rereading(() => look(store));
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
    const parts = await check.damageIn(
      record,
      record.graph && history.graphWrites.get(graphKey(record.graph)),
    );
    const shown = parts.slice(0, 3).join(", ") + (parts.length > 3 ? " and more" : "");
    if (parts.length > 0) report(record.id, `${titleOf(record)}: cannot read ${shown}.`);
  }

  const lost = history.lostRecords > 0 ? await findLost(engine, history, activity) : new Map<string, null>();
  if (history.lostRecords > 0) report(null, `The journal has lost ${plural(history.lostRecords, "record")}.`);
  for (const [id, title] of lost)
    report(id, `${title ? `${title}: its` : "Its"} record in the journal is lost.`);

  let hasDamagedWrites = false;
  for (const write of [...store.writes.undo, ...store.writes.redo])
    hasDamagedWrites ||= !(await check.isWhole(referencesOf(writeShape, write)));
  if (hasDamagedWrites) report(null, "What undo or redo needs cannot be read.");
  const { heldBack } = store.history;
  const hasDamagedHolds = heldBack !== null && !(await check.isWhole([{ kind: "paths", hash: heldBack }]));
  if (hasDamagedHolds) report(null, "The list of held-back paths cannot be read.");

  const isWhole = problems.length === 0;
  const settings = settingsProblem(store);
  if (settings) report(null, settings);
  const ok = problems.length === 0;

  const { bytes: damagedBytes, spots } = await findDamagedBlocks(store, activity);
  const hasNewDamage = damagedBytes > 0 && damagedBytes !== history.repairedBytes;
  if (hasNewDamage && isWhole)
    report(null, "A stored block is damaged. No checkpoint is affected, but a spare copy may be lost.");
  const needsSpares = hasNewDamage || !isWhole || store.damage.isSuspect;
  // This adds what no checkpoint has, such as the session state since the last one.
  if (needsSpares) await check.isWhole(referencesOfLedger(store));
  const doubled = needsSpares ? [...check.doubled] : [];

  const checked = { checkpoints: living.length, objects: check.objectCount, bytes: check.bytes };
  const result = { ok, damaged, problems, checked, healed: [], repairs: [] };
  return {
    result,
    history,
    lost: [...lost.keys()],
    hasDamagedWrites,
    hasDamagedHolds,
    isWhole,
    damagedBytes,
    spots,
    doubled,
  };
}

function settingsProblem(store: Store): string | undefined {
  try {
    readConfig(store);
    return undefined;
  } catch (error) {
    if (!hasCode(error, "STORE_DAMAGED")) throw error;
    return withoutRemedies(error);
  }
}

/** A lost record is known by its child, or by a catalog that was made before the damage. Gives any title too. */
async function findLost(
  engine: Engine,
  history: RecordedHistory,
  activity: Activity,
): Promise<Map<string, string | null>> {
  const { checkpoints, deleted, writtenOff } = history;
  const lost = new Map<string, string | null>();
  for (const { parent } of checkpoints.values())
    if (parent && !checkpoints.has(parent)) lost.set(parent, null);
  for (const entry of await engine.catalog.remembered(activity)) {
    if (entry.deleted) lost.delete(entry.id);
    else if (isMissingFrom(history, entry)) lost.set(entry.id, titleOf(entry));
  }
  return new Map([...lost].filter(([id]) => !deleted.has(id) && !writtenOff.has(id)));
}
