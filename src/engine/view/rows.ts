// The history as the views, the pickers, the timeline and the command line show it. The catalog has each
// checkpoint's row (see row-filing.ts there), so a page costs the same however many steps lie beneath it.
import type { Activity } from "../../model/activity";
import type { Checkpoint } from "../../model/checkpoint";
import { placeOfRow, type HistoryRow, type RowPage, type SavesSummary } from "../../model/history-rows";
import type { ParsedInputOf } from "../../model/operations";
import { clip, titleOf } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { RowKey, RowScope } from "../../store/catalog/row-queries";
import { pickedFrom } from "../../store/journal/deleted-threads";
import { currentGit } from "../lookup/current-git";
import type { Engine } from "../engine";
import { lineageWithMerges } from "../lookup/ancestry";
import { isSwitch, currentLine } from "../lookup/branch-line";
import { presenter } from "../lookup/present";
import { resolveRef } from "../lookup/refs";
import { requireThread } from "../lookup/thread-names";
import { promptOfTurn, summariseTurn } from "./turns";

/** How a revert's label names a turn. A label is in the journal, where no prompt may be. */
const TURN_IN_LABEL = /(?<='s turn )chk_[0-9a-f]+$/;

type Present = (entry: CatalogEntry) => Checkpoint;

export async function rows(
  engine: Engine,
  input: ParsedInputOf<"rows">,
  activity: Activity,
): Promise<RowPage> {
  const catalog = await engine.catalog.current(activity);
  const scope = scopeOf(engine, catalog, input);
  const { head } = engine.store.history.thread(scope.thread);
  const stays = catalog.stays(catalog.lineageOf(head?.id));
  const now = stays[0] ? currentGit(engine) : { branch: null, head: null };
  const hasBranches =
    stays.length > 1 || stays.some(({ branch, firstHead }) => isSwitch({ branch, head: firstHead }, now));
  const stretches = currentLine(engine, catalog, head);
  // Looking for other work where there is none would read every row.
  const isAllOwn = stretches.length === 1;
  if (input.work === "others" && isAllOwn) return { rows: [], next: null, hasBranches, hasOthers: false };

  const line = input.work && !isAllOwn ? { stretches, isInside: input.work === "own" } : undefined;
  const beforeNumber = numberBefore(engine, catalog, scope, input.before);
  const { keys, hasOlder } = catalog.rows.page(scope, { ...input, line, beforeNumber });
  const hasOthers =
    line?.isInside === true &&
    catalog.rows.page(scope, { ...input, line: { stretches, isInside: false }, limit: 1 }).keys.length > 0;
  const rows = await describe(engine, catalog, scope, keys, activity);
  const last = rows.at(-1);
  return { rows, next: hasOlder && last ? placeOfRow(last) : null, hasBranches, hasOthers };
}

function numberBefore(
  engine: Engine,
  catalog: CatalogQueries,
  scope: RowScope,
  ref: string | undefined,
): number | undefined {
  const ofSwitch = /^switch_(\d+)$/.exec(ref ?? "")?.[1];
  if (ofSwitch) return Number(ofSwitch);
  const before = entryAt(engine, catalog, ref);
  const key = before && catalog.rows.keyOf(before.id);
  // A row keeps the place of a first step that has been deleted.
  const isFirst = key && catalog.rows.firstStep(scope, key.id)?.id === before.id;
  return isFirst ? catalog.rows.placeOf(scope, key.id) : before?.number;
}

export async function rowOf(
  engine: Engine,
  { ref }: ParsedInputOf<"rowOf">,
  activity: Activity,
): Promise<HistoryRow> {
  const catalog = await engine.catalog.current(activity);
  const key = catalog.rows.keyOf(resolveRef(engine, catalog, ref).id);
  const [row] = await describe(engine, catalog, {}, key ? [key] : [], activity);
  if (!row) throw new Error(`The catalog has no row for ${ref}.`);
  return row;
}

export async function steps(
  engine: Engine,
  input: ParsedInputOf<"steps">,
  activity: Activity,
): Promise<Checkpoint[]> {
  const catalog = await engine.catalog.current(activity);
  const before = entryAt(engine, catalog, input.before);
  return catalog.rows
    .steps(scopeOf(engine, catalog, input), input.row, input.limit, before?.number)
    .map(stepPresenter(engine, catalog));
}

function scopeOf(
  { store: { history } }: Engine,
  catalog: CatalogQueries,
  { all, inherited, thread = all ? undefined : history.currentThread }: Omit<ParsedInputOf<"steps">, "row">,
): RowScope {
  if (thread === undefined) return {};
  requireThread(history, thread);
  const { head } = history.thread(thread);
  const picked = [...lineageWithMerges(catalog, head)].filter(([name]) => pickedFrom({ thread: name }));
  return { thread, lineage: new Map([...picked, ...(inherited ? catalog.lineageOf(head?.id) : [])]) };
}

/** A page may end on a checkpoint that has been deleted since. */
function entryAt(engine: Engine, catalog: CatalogQueries, ref: string | undefined): CatalogEntry | undefined {
  return ref === undefined ? undefined : (catalog.byId(ref) ?? resolveRef(engine, catalog, ref));
}

async function describe(
  engine: Engine,
  catalog: CatalogQueries,
  scope: RowScope,
  keys: RowKey[],
  activity: Activity,
): Promise<HistoryRow[]> {
  const present = stepPresenter(engine, catalog);
  const line = lineageWithMerges(catalog, engine.store.history.head);
  // All but the turns' summaries is read before the first pause, so that a page shows one moment.
  const outlines = keys.flatMap((key) => outline(catalog, scope, key, present) ?? []);
  for (const [done, { row, last }] of outlines.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: outlines.length });
    if (row.kind !== "turn" || !last.turn) continue;
    row.turn = await summariseTurn(engine, line, last.turn, last, activity);
    row.before = row.turn.before;
  }
  return outlines.map(({ row }) => row);
}

/** A prompt is never stored in a label, so a write's label has only the id of a checkpoint that is named after one. */
function withSourceNamed(catalog: CatalogQueries, checkpoint: Checkpoint, present: Present): Checkpoint {
  const { type, label, source: id } = checkpoint;
  const source = type === "restore" && id !== null ? catalog.byId(id) : undefined;
  if (!label || !source?.turn || source.label !== null || source.deleted) return checkpoint;
  const name = (short: string): string =>
    source.id.startsWith(short) ? `“${titleOf(present(source))}”` : short;
  return { ...checkpoint, label: label.replace(/chk_\w+/, name) };
}

function outline(
  catalog: CatalogQueries,
  scope: RowScope,
  { id, kind, checkpoint = id }: RowKey,
  present: Present,
): { row: HistoryRow; last: CatalogEntry } | undefined {
  const [last] =
    kind === "checkpoint" || kind === "switch"
      ? [catalog.byId(checkpoint)]
      : catalog.rows.steps(scope, id, 1);
  if (!last) return undefined;
  const stepCount = kind === "checkpoint" ? 1 : catalog.rows.countSteps(scope, id);
  const newest = withSourceNamed(catalog, present(last), present);
  const oldest = stepCount > 1 && catalog.rows.firstStep(scope, id);
  const first = oldest ? present(oldest) : newest;
  const rowAt = (step: string | null): string | null => (step && catalog.rows.keyOf(step)?.id) || null;
  const row: HistoryRow = {
    id,
    kind: stepCount === 1 && (kind === "saves" || kind === "write") ? "checkpoint" : kind,
    first,
    last: newest,
    stepCount,
    before: first.parent,
    parentRow:
      (kind !== "switch" && first.switched && catalog.rows.switchAt(first.id)?.row) || rowAt(first.parent),
    mergedRow: rowAt(newest.merged),
  };
  if (row.kind === "saves") {
    const key = `${first.id} ${last.id} ${stepCount}`;
    row.saves =
      catalog.rows.recall<SavesSummary>(id, key) ??
      catalog.rows.remember(id, key, catalog.rows.summariseSaves(scope, id));
  }
  return { row, last };
}

/** It puts the prompt into the label of a write that took a turn back, unless no prompt is kept. */
function stepPresenter(engine: Engine, catalog: CatalogQueries): Present {
  const present = presenter(engine, catalog);
  const withPrompt = (shortId: string): string => {
    const named = catalog.turns.ofCheckpoint(shortId);
    const prompt = named && promptOfTurn(engine, catalog, named);
    return prompt ? `“${clip(prompt, 100)}”` : shortId;
  };
  return (entry) =>
    entry.label !== null && entry.lineage.source !== null
      ? { ...present(entry), label: entry.label.replace(TURN_IN_LABEL, withPrompt) }
      : present(entry);
}
