import { LRUCache } from "lru-cache";
import { changesOf, withEditedRenames } from "../../history/changes";
import { countVersions, type ReadableFile } from "../../history/file-diff";
import type { Activity } from "../../model/activity";
import { actorOfTurn, type TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { CheckpointError, hasCode } from "../../model/errors";
import type { TurnSummary } from "../../model/history-rows";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { isContent, type ContentEntry } from "../../model/tree";
import type { Turn } from "../../model/turns";
import { decidingCheck } from "../../model/workflow";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { lineageWithMerges } from "../lookup/ancestry";
import type { Engine } from "../engine";
import { resolveSession } from "../lookup/refs";
import { beforeTurn, recordOfTurn, resolveTurn, type TurnRecord } from "../lookup/turn-record";
import { turnsOpenAt } from "../lookup/turns";
import { isGitUndone } from "./git-undone";
import { isUndone } from "./undone";
import { outsideOfTurn } from "../lookup/outside-edits";

type Summary = Pick<Turn, "changes" | "lines">;
/** What takes long to work out, because it reads every step and the files. */
type Work = Pick<TurnSummary, "fileCount" | "unsureCount" | "lines" | "isInferred" | "undone">;

const NO_WORK: Work = {
  fileCount: 0,
  unsureCount: 0,
  lines: { added: 0, removed: 0 },
  isInferred: false,
  undone: false,
};

const summaries = new WeakMap<TurnRecord, Summary>();
/** By the hashes of two versions. A turn that goes on is summarised after each step, and most of its files are as they were. */
const lineCounts = new LRUCache<string, ReturnType<typeof countVersions>>({ max: 20_000 });

/** Newest first: those that the folder's files descend from, merged threads' included. */
export async function turns(
  engine: Engine,
  input: ParsedInputOf<"turns">,
  activity: Activity,
): Promise<Turn[]> {
  const catalog = await engine.catalog.current(activity);
  const line = lineageWithMerges(catalog, engine.store.history.head);
  const session = input.session && resolveSession(catalog.sessionsLike(input.session), input.session);
  if (input.session && !session)
    throw new CheckpointError(
      "UNKNOWN_REF",
      `No agent session "${input.session}" has worked here.`,
      advise`${{ kind: "show" }} gives a checkpoint's session.`,
    );
  const lasts = input.refs
    ? input.refs
        .map((ref) => resolveTurn(engine, catalog, ref).turn)
        .flatMap(({ id }) => catalog.find({ turn: id, limit: 1 }))
    : catalog.turns.lastOfEach(line, session, input.limit);
  const described: Turn[] = [];
  for (const last of lasts) {
    if (activity.isDue())
      await activity.pause({ stage: "reading", done: described.length, total: lasts.length });
    if (last.turn) described.push(await describeTurn(engine, catalog, line, last.turn, last, activity));
  }
  return described;
}

/** `last` is its last checkpoint that remains. */
export async function describeTurn(
  engine: Engine,
  catalog: CatalogQueries,
  line: Lineage,
  turn: TurnRef,
  last: CatalogEntry,
  activity: Activity,
): Promise<Turn> {
  const record = recordOfTurn(engine, catalog, turn);
  return {
    ...outlineOf(engine, catalog, turn, last),
    // An undo leaves git alone unless it is asked, so git decides only for a turn that changed nothing else.
    undone:
      record.edits.length > 0
        ? isUndone(engine, catalog, line, record)
        : isGitUndone(engine.store.objects, catalog, line, turn),
    unsure: record.unsure,
    isInferred: record.inferred.size > 0,
    ...(await summarise(engine, turn, record, activity)),
  };
}

/** As `describeTurn`, but the catalog remembers the slow part until the turn gets an edit or the folder a write. */
export async function summariseTurn(
  engine: Engine,
  line: Lineage,
  turn: TurnRef,
  last: CatalogEntry,
  activity: Activity,
): Promise<TurnSummary> {
  const catalog = await engine.catalog.current(activity);
  const { droppedPacks, purgedAt, currentThread } = engine.store.history;
  const key = [
    catalog.turns.creditsOf(turn),
    catalog.turns.lastWrite(),
    droppedPacks,
    purgedAt,
    currentThread,
  ].join();
  const known = catalog.rows.recall<Work>(turn.id, key);
  const outline = outlineOf(engine, catalog, turn, last);
  if (known) return { ...outline, ...known };
  try {
    const { changes, unsure, lines, isInferred, undone } = await describeTurn(
      engine,
      catalog,
      line,
      turn,
      last,
      activity,
    );
    const work = { fileCount: changes.length, unsureCount: unsure.length, lines, isInferred, undone };
    return { ...outline, ...(await engine.catalog.current(activity)).rows.remember(turn.id, key, work) };
  } catch (error) {
    // One damaged turn must not hide the rest of the history. Reading its changes reports the damage.
    if (!hasCode(error, "STORE_DAMAGED")) throw error;
    return { ...outline, ...NO_WORK, isDamaged: true };
  }
}

function outlineOf(
  engine: Engine,
  catalog: CatalogQueries,
  turn: TurnRef,
  last: CatalogEntry,
): Omit<TurnSummary, keyof Work> {
  const { id, agent, session } = turn;
  const first = catalog.turns.firstOf(id) ?? last;
  const checked = catalog.turns.lastChecked(first.number, last);
  return {
    id,
    prompt: promptOfTurn(engine, catalog, last),
    agent,
    session,
    branch: last.git.branch,
    startedAt: first.createdAt,
    endedAt: catalog.turns.endOf(id) ?? null,
    isWorking: turnsOpenAt(engine.store).some((open) => open.id === id),
    ...(catalog.turns.changesGit(id) && { changesGit: true }),
    check: checked?.tree === last.tree ? decidingCheck(checked.checks ?? []) : null,
    before: beforeTurn(catalog, turn)?.id ?? null,
    after: last.id,
    ...outsideOfTurn(engine, turn),
    hasArrived: last.arrival?.sentAs !== undefined,
  };
}

/** `last` is the turn's last checkpoint that remains. */
export function promptOfTurn({ store }: Engine, catalog: CatalogQueries, last: CatalogEntry): string | null {
  const { turn } = last;
  const first = turn && catalog.turns.firstOf(turn.id);
  const { state } = first && !first.deleted ? first : last;
  const { agents = [] } = unlessDamaged(() => readState(store.objects, state)) ?? {};
  return agents.find(({ name, session }) => name === turn?.agent && session === turn.session)?.prompt ?? null;
}

/** The agent's closing message. `last` is the turn's last checkpoint. */
export function replyOfTurn({ store }: Engine, { state, turn }: CatalogEntry): string | undefined {
  return unlessDamaged(() => readState(store.objects, state))?.agents.find(
    ({ name, session }) => name === turn?.agent && session === turn.session,
  )?.message;
}

export async function summarise(
  { store: { objects } }: Engine,
  turn: TurnRef,
  record: TurnRecord,
  activity: Activity,
): Promise<Summary> {
  const known = summaries.get(record);
  if (known) return known;
  const isHeld = (state: Change["before"]): boolean =>
    !isContent(state) || record.remade.has(state.hash) || objects.holds(state.hash);
  const read = ({ hash, size }: ContentEntry): Buffer => record.remade.get(hash) ?? objects.get(hash, size);
  const open = (state: Change["before"]): ReadableFile | undefined =>
    isContent(state) ? { ...state, read: () => read(state) } : undefined;
  const changes = await withEditedRenames(changesOf(record.edits), ({ entry }) => read(entry), activity);
  const lines = { added: 0, removed: 0 };
  for (const [done, { before, after }] of changes.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: changes.length });
    const pair = [before, after].map((state) => (isContent(state) ? state.hash : "")).join();
    const counts =
      isHeld(before) && isHeld(after)
        ? (lineCounts.get(pair) ?? unlessDamaged(() => countVersions(open(before), open(after))))
        : undefined;
    if (counts) lineCounts.set(pair, counts);
    lines.added += counts?.added ?? 0;
    lines.removed += counts?.removed ?? 0;
  }
  const summary = {
    lines,
    changes: changes.map((change) => ({
      ...change,
      actor: actorOfTurn(turn, record.inferred.has(change.path)),
    })),
  };
  summaries.set(record, summary);
  return summary;
}
