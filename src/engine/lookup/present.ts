import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import type { GraphAddress } from "../../model/graph";
import { emptySessionState, type SessionState } from "../../model/session-state";
import type { Hash } from "../../model/tree";
import type { CatalogQueries } from "../../store/catalog/queries";
import { PICKED_PREFIX, pickedFrom } from "../../store/journal/deleted-threads";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import type { Engine } from "../engine";
import { decidingCheck } from "../../model/workflow";
import { shownState } from "../../workflow/state-shape";
import { clip } from "../../model/wording";

const ID_PREFIX = "chk_";

/**
 * A save has no catalog to check against, so the prefix grows with the history until a clash is a chance
 * in 100,000. Where the catalog is at hand, it makes sure.
 */
export function shortIdOf({ store }: Engine, id: string, catalog?: CatalogQueries): string {
  let length =
    ID_PREFIX.length + Math.max(6, Math.ceil(Math.log2(store.history.checkpointCount * 1e5 + 1) / 4));
  for (const other of catalog?.neighboursOf(id) ?? []) while (other.startsWith(id.slice(0, length))) length++;
  return id.slice(0, length);
}

/** The label of a safety or restore checkpoint quotes another, and quoting that again would nest without end. */
export function nameInLabel(engine: Engine, { id, label, lineage }: CheckpointRecord): string {
  return label !== null && lineage.source === null ? `“${label}”` : shortIdOf(engine, id);
}

/** Turns records into what callers see. One presenter reads each session state once. */
export function presenter(
  engine: Engine,
  catalog?: CatalogQueries,
  definition = engine.readDefinition(),
): (record: CheckpointRecord) => Checkpoint {
  const states = new Map<Hash, SessionState & { damaged?: true }>();
  const stateOf = (hash: Hash): SessionState => {
    let state = states.get(hash);
    if (!state) {
      const stored = unlessDamaged(() => readState(engine.store.objects, hash, { activeOnly: true }));
      state = stored ? shownState(stored, definition) : { ...emptySessionState(), damaged: true };
      states.set(hash, state);
    }
    return state;
  };
  return (record) => ({
    id: record.id,
    shortId: shortIdOf(engine, record.id, catalog),
    type: record.type,
    label: record.label ?? labelOfTurn(record, stateOf(record.state)),
    createdAt: record.createdAt,
    ...threadOf(record),
    parent: catalog ? livingParentOf(catalog, record) : record.parent,
    merged: record.lineage.merged ?? null,
    pinned: record.pinned,
    git: record.git,
    fileCount: record.stats.fileCount,
    skippedCount: record.stats.skippedCount,
    sizeBytes: record.stats.sizeBytes,
    counts: record.stats.counts,
    group: record.group,
    source: record.lineage.source,
    ...(record.graph && { graph: graphOf(record.graph, record.tree !== null, catalog) }),
    ...(record.arrival?.sentAs && { arrivedAt: record.arrival.at }),
    turn: record.turn ?? null,
    ...(record.fullTree && { hasIgnored: true }),
    ...(record.isEditorSave && { isEditorSave: true }),
    isRebase: record.gitActivity.isRebase ?? false,
    ...switchOf(record, catalog),
    ...(record.gitActivity.event && { gitEvent: record.gitActivity.event }),
    transcript:
      record.transcript && !engine.store.objects.isWithheld(record.transcript.hash)
        ? record.transcript
        : null,
    checks: [...(record.checks ?? [])],
    check: decidingCheck(record.checks ?? []),
    ...stateOf(record.state),
  });
}

function switchOf(
  { id, git }: CheckpointRecord,
  catalog: CatalogQueries | undefined,
): Pick<Checkpoint, "switched"> {
  const found = (git.branch ?? git.head) === null ? undefined : catalog?.rows.switchAt(id);
  return found ? { switched: { changeCount: found.changeCount } } : {};
}

function graphOf(
  { thread, namespace, id }: GraphAddress,
  hasFiles: boolean,
  catalog: CatalogQueries | undefined,
): Checkpoint["graph"] {
  const address = { thread, namespace, id };
  return { ...address, isWaiting: catalog?.graph.isWaiting(address) ?? false, hasFiles };
}

/** One that is only unknown here, as after damage, is still named. */
function livingParentOf(catalog: CatalogQueries, record: CheckpointRecord): string | null {
  const { parent } = record;
  return parent !== null && catalog.isDeleted(parent) ? (catalog.previous(record)?.id ?? null) : parent;
}

/** Made on reading, so that a prompt is stored in one place only and never in the journal. */
function labelOfTurn({ turn }: CheckpointRecord, { agent }: SessionState): string | null {
  if (!turn || turn.role === "during") return null;
  const name = (agent.prompt && clip(agent.prompt, 100)) || `${titleOfAgent(turn.agent)} turn`;
  return turn.role === "start" ? `Before: ${name}` : name;
}

/** Each pick from a worktree has a thread of its own in the store. They are shown as one. */
export function threadOf(record: CheckpointRecord): Pick<Checkpoint, "thread" | "pickedFrom"> {
  const name = pickedFrom(record);
  return name === undefined ? { thread: record.thread } : { thread: PICKED_PREFIX + name, pickedFrom: name };
}
