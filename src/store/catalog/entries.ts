// A checkpoint as queries give it.
import type { Check } from "../../model/workflow";
import type { CheckpointRecord } from "../journal/records";
import type { Row } from "./database";

export interface CatalogEntry extends CheckpointRecord {
  /** Its place in the history of all threads. */
  number: number;
  deleted: boolean;
}

/** A checkpoint and all before it: for each thread on the way, the number of the last that counts. */
export type Lineage = ReadonlyMap<string, number>;

export const COLUMNS = "c.number, c.thread, c.label, c.pinned, c.deleted, c.checks, c.record";
export const SELECT = `SELECT ${COLUMNS} FROM checkpoints c LEFT JOIN agent_contexts a ON a.number = c.agent_context`;
export const IN_LINEAGE = "c.number <= look_up(?, c.thread)";

export function toEntry(row: Row): CatalogEntry {
  const record = JSON.parse(String(row.record)) as CheckpointRecord;
  return {
    ...record,
    thread: String(row.thread),
    label: typeof row.label === "string" ? row.label : null,
    pinned: row.pinned === 1,
    ...(typeof row.checks === "string" && { checks: JSON.parse(row.checks) as Check[] }),
    number: Number(row.number),
    deleted: row.deleted === 1,
  };
}
