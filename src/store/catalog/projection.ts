// Turns journal events into catalog rows.
import type { SqlValue } from "sql.js";
import { turnsOfActor } from "../../model/agents";
import type { AgentContext } from "../../model/session-state";
import { isContent } from "../../model/tree";
import { hashOf } from "../encoding/hashing";
import { nameOfDeleted } from "../journal/deleted-threads";
import type { CheckpointRecord, JournalEvent, JournalRecord } from "../journal/records";
import { MAX_RECORD_EVENTS } from "../journal/transaction";
import { unlessDamaged, type ObjectReader } from "../objects/object-reader";
import { readState } from "../objects/state-objects";
import { actorsShape, changesShape } from "../encoding/stored-json";
import { noteStay } from "./branch-stays";
import type { Database } from "./database";
import { addGraphStep, addGraphWrites, dropGraphThread } from "./graph-tables";
import { fileInRow, holdsSwitch, noteMarks } from "./row-filing";
import { decidingCheck, type Check } from "../../model/workflow";

/** The record that a checkpoint's number was made from. */
export function seqOf(number: number): number {
  return Math.floor(number / MAX_RECORD_EVENTS);
}

export function project(database: Database, objects: ObjectReader, { seq, events }: JournalRecord): void {
  for (const [index, event] of events.entries()) {
    const update = (assignment: string, value: SqlValue, id: string): void =>
      database.run(`UPDATE checkpoints SET ${assignment} WHERE id = ?`, [value, id]);
    if (event.kind === "checkpoint" || event.kind === "adopt" || event.kind === "graph-step")
      addCheckpoint(
        database,
        objects,
        event.checkpoint,
        nextNumber(database, seq * MAX_RECORD_EVENTS + index),
      );
    else if (event.kind === "recover")
      addCheckpoint(database, objects, event.checkpoint, event.number, event.isUnlisted);
    else if (event.kind === "fold") addFolded(database, event);
    else if (event.kind === "fill") fillCheckpoint(database, objects, event);
    else if (event.kind === "graph-writes") addGraphWrites(database, objects, event);
    else if (event.kind === "label") update("label = ?", event.label, event.id);
    else if (event.kind === "pin") update("pinned = ?", Number(event.pinned), event.id);
    else if (event.kind === "check") setChecks(database, event.id, event.checks);
    else if (event.kind === "delete") update("deleted = ?", 1, event.id);
    else if (event.kind === "remove") for (const id of event.ids) update("deleted = ?", 1, id);
    else if (event.kind === "rename-thread")
      database.run("UPDATE checkpoints SET thread = ? WHERE thread = ?", [event.to, event.thread]);
    else if (event.kind === "delete-thread") deleteThread(database, event, seq);
    if (event.kind === "label" || event.kind === "pin") noteMarks(database, event.id);
  }
}

/** Format 1 has records with too many events, whose numbers run into the next record's. Those then move up. */
function nextNumber(database: Database, atLeast: number): number {
  const [row] = database.all("SELECT max(number) AS last FROM checkpoints");
  return Math.max(atLeast, Number(row?.last) + 1);
}

function deleteThread(
  database: Database,
  { thread, heir, mergedUpTo }: Extract<JournalEvent, { kind: "delete-thread" }>,
  seq: number,
): void {
  dropGraphThread(database, thread);
  if (heir) {
    database.run(
      "UPDATE checkpoints SET thread = ? WHERE thread = ? AND number <= (SELECT number FROM checkpoints WHERE id = ?)",
      [heir.thread, thread, heir.upTo],
    );
  }
  const isUnmerged = "number > coalesce((SELECT number FROM checkpoints WHERE id = ?), 0)";
  database.run(`UPDATE checkpoints SET thread = ?, deleted = deleted OR ${isUnmerged} WHERE thread = ?`, [
    nameOfDeleted(thread, seq),
    mergedUpTo ?? null,
    thread,
  ]);
}

/** A checkpoint whose details are damaged is still listed. Reading the details reports the damage. */
function addCheckpoint(
  database: Database,
  objects: ObjectReader,
  record: CheckpointRecord,
  wanted: number,
  isUnlisted = false,
): void {
  const has = (column: string, value: SqlValue): boolean =>
    database.all(`SELECT 1 FROM checkpoints WHERE ${column} = ?`, [value]).length > 0;
  // A transaction refuses a second checkpoint with one id. But format 1 could copy the same one twice, and a repair
  // writes again what an orphaned catalog already lists.
  if (has("id", record.id)) return;
  const number = has("number", wanted) ? nextNumber(database, wanted) : wanted;
  const state = unlessDamaged(() => readState(objects, record.state, { activeOnly: true }));
  const agent = state?.agents[0];
  const step = state?.step;
  database.run(
    `INSERT INTO checkpoints
       (number, id, type, label, created_at, thread, parent, pinned, group_id, git_branch, turn, phase, step, agent_context, record)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    [
      number,
      record.id,
      record.type,
      record.label,
      record.createdAt,
      record.thread,
      record.parent,
      Number(record.pinned),
      record.group,
      record.git.branch,
      record.turn?.id ?? null,
      state?.phase ?? null,
      step ? JSON.stringify(step) : null,
      agent ? addAgentContext(database, agent) : null,
      JSON.stringify(record),
    ],
  );
  const isSwitch = holdsSwitch(database, record, noteStay(database, record, number));
  fileInRow(database, record, number, isSwitch);
  if (record.graph && !isUnlisted) addGraphStep(database, record.graph, number);
  if (record.checks) setChecks(database, record.id, record.checks);
  addChanges(database, objects, record, number, isSwitch);
}

function addFolded(database: Database, { into, ids, steps }: Extract<JournalEvent, { kind: "fold" }>): void {
  for (const [id, number] of ids) {
    // A repair may write this event again, also to a journal from before the compaction.
    database.run("UPDATE checkpoints SET deleted = 1 WHERE id = ?", [id]);
    database.run("DELETE FROM folded WHERE id = ?", [id]);
    database.run("INSERT INTO folded VALUES (?, ?, ?)", [id, number, into]);
  }
  for (const step of steps) addGraphStep(database, { ...step, parent: null, needsParent: false }, into);
}

function fillCheckpoint(
  database: Database,
  objects: ObjectReader,
  { id, contents }: Extract<JournalEvent, { kind: "fill" }>,
): void {
  const [row] = database.all("SELECT number, record, is_switch FROM checkpoints WHERE id = ?", [id]);
  if (!row) return;
  const number = Number(row.number);
  const record = { ...(JSON.parse(String(row.record)) as CheckpointRecord), ...contents };
  const agent = unlessDamaged(() => readState(objects, record.state, { activeOnly: true }))?.agents[0];
  database.run(
    "UPDATE checkpoints SET record = ?, agent_context = coalesce(?, agent_context) WHERE number = ?",
    [JSON.stringify(record), agent ? addAgentContext(database, agent) : null, number],
  );
  for (const table of ["changes", "authors"])
    database.run(`DELETE FROM ${table} WHERE checkpoint = ?`, [number]);
  addChanges(database, objects, record, number, row.is_switch === 1);
}

function addChanges(
  database: Database,
  objects: ObjectReader,
  record: CheckpointRecord,
  number: number,
  isSwitch: boolean,
): void {
  const { changes } = record;
  if (!changes) return;
  const actors = unlessDamaged(() => objects.getList(record.actors ?? null, actorsShape)) ?? [];
  // One turn can be listed several times: for changes that are sure, inferred and in doubt.
  const turns = actors.flatMap(({ actor }) => turnsOfActor(actor));
  const digest = parseInt(hashOf(`${number} ${changes} ${record.actors}`).slice(0, 10), 16);
  for (const { session, id } of new Map(turns.map((turn) => [`${turn.session} ${turn.id}`, turn])).values())
    database.run("INSERT INTO authors VALUES (?, ?, ?, ?)", [session, id, number, digest]);
  const list = unlessDamaged(() => objects.getJson(changes, changesShape)) ?? [];
  const bySwitch = new Set(
    actors.flatMap(({ actor, paths }) => (isSwitch && actor.kind === "git" ? paths : [])),
  );
  for (const [position, { path, kind, from, hash, before, ignored }] of list.entries()) {
    database.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [
      number,
      position,
      path,
      kind,
      from ?? null,
      hash ?? null,
      isContent(before) ? before.hash : null,
      Number(ignored === true),
      Number(bySwitch.has(path)),
    ]);
  }
}

function setChecks(database: Database, id: string, checks: readonly Check[]): void {
  const result = decidingCheck(checks)?.result ?? null;
  database.run("UPDATE checkpoints SET check_result = ?, checks = ? WHERE id = ?", [
    result,
    JSON.stringify(checks),
    id,
  ]);
  noteMarks(database, id);
}

function addAgentContext(database: Database, agent: AgentContext): number {
  const digest = hashOf(JSON.stringify(agent));
  const [known] = database.all("SELECT number FROM agent_contexts WHERE digest = ?", [digest]);
  if (known) return Number(known.number);
  const [added] = database.all(
    "INSERT INTO agent_contexts (digest, name, session, model, prompt, tasks, memory) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING number",
    [
      digest,
      agent.name,
      agent.session,
      agent.model,
      agent.prompt,
      JSON.stringify(agent.tasks),
      JSON.stringify(agent.memory),
    ],
  );
  return Number(added?.number);
}
