// Where the work began that a request for approval shows. A rejection offers to restore that point.
import { lookUp } from "../../history/tree-walk";
import { isOn } from "../../model/config";
import type { ThreadState } from "../../model/session-state";
import type { Hash } from "../../model/tree";
import { unlessDamaged } from "../../store/objects/object-reader";
import { isGated } from "../../workflow/gates";
import { FRAMEWORKS } from "../../workflow/plans/features";
import { isLater } from "../../workflow/plans/follow";
import { standingHistory, type StandingEntry } from "./standing";
import { changedBetween, isSameButForTicks, type ReviewGround } from "./under-review";

/** A checkpoint, or without an id, the folder as it is. */
interface Point {
  id?: string;
  type?: StandingEntry["type"];
  tree: Hash;
}

interface Search extends ReviewGround {
  phase: string | null;
  /** The ids of the checkpoints that were approved. */
  approved: ReadonlySet<string>;
}

/** The spec and plan files, while the work is at a stage that writes them. */
export function documentsIn({ definition: { stages }, plan }: ReviewGround, phase: string | null): string[] {
  const isPlanning = phase === null || phase === stages.specify || phase === stages.design;
  return isPlanning && plan?.documents ? [...plan.documents.spec, ...plan.documents.design] : [];
}

/** The id of the last approved checkpoint of the phase, or else of its start. `undefined` when that is the folder as it is. */
export function startOfReview(
  ground: ReviewGround,
  { phase, isPhaseByPerson }: ThreadState,
): string | undefined {
  const { history } = ground.engine.store;
  const approvals = history.threads
    .flatMap(({ gates }) => gates)
    .filter(({ status }) => status === "approved");
  const search = { ...ground, phase, approved: new Set(approvals.map(({ checkpoint }) => checkpoint)) };
  let first: Point = { tree: ground.tree };
  for (const entry of withKeptApprovals(search, history.head?.id)) {
    // A rebuilt catalog may not know the phase of a deleted checkpoint.
    const isUnknown = entry.deleted && entry.phase === null && entry.type !== "phase";
    if (entry.phase !== phase && !isUnknown) return startOfPhase(search, first, entry, isPhaseByPerson).id;
    if (hasFiles(entry)) first = entry;
    // If an approved one was deleted, the next best start is after it: a restore must keep the work that was approved.
    if (search.approved.has(entry.id)) break;
  }
  return first.id;
}

/** A phase is detected only once its first work is in the folder, so it can start before its `first` checkpoint. */
function startOfPhase(
  search: Search,
  first: Point,
  previous: StandingEntry,
  isPhaseByPerson: boolean,
): Point {
  const { definition, config, phase } = search;
  // A gated phase counts as a person's, even if it was a tick that entered it.
  const mayBeTicked =
    phase === definition.stages.implement && (!isPhaseByPerson || isGated(definition, phase));
  const earlier = inEarlierPhases(search, previous.id);
  const detected = mayBeTicked
    ? beforeFirstTick(search, first, earlier)
    : beforeDocument(search, first, earlier);
  if (detected) return detected;
  // With no checkpoint taken as the phase began, its first one already holds some of the work.
  const isUnmarked = !isOn(config, "auto.phase") && first.type !== "phase";
  return isUnmarked && hasFiles(previous) ? previous : first;
}

/** The oldest point with today's spec and plan, if a task has been ticked since. */
function beforeFirstTick(search: Search, first: Point, earlier: Iterable<Point>): Point | undefined {
  const { spec = [], design = [] } = search.plan?.documents ?? {};
  if (design.length === 0) return undefined;
  let oldest = first;
  for (const point of earlier) {
    if ([...spec, ...design].some((path) => !isSameButForTicks(search, path, point.tree, first.tree))) break;
    oldest = point;
  }
  const wasTicked = changedBetween(search, oldest.tree, first.tree)?.some((path) => design.includes(path));
  return wasTicked ? oldest : undefined;
}

/** The last point before the plan was written, or the spec if there is no plan yet. An approval ends the search too. */
function beforeDocument(search: Search, first: Point, earlier: Iterable<Required<Point>>): Point | undefined {
  const { spec = [], design = [] } = search.plan?.documents ?? {};
  const { source, path: feature } = search.plan ?? {};
  // The plan may have been deleted since, and its task list kept.
  const plans = FRAMEWORKS.flatMap((each) => (each.source === source ? `${feature}/${each.design}` : []));
  const hasDocument = ({ tree }: Point): boolean =>
    (design.length > 0 ? [...design, ...plans] : spec).some((path) =>
      unlessDamaged(() => lookUp(search.trees, tree, path)),
    );
  if (documentsIn(search, search.phase).length === 0 || !hasDocument(first)) return undefined;
  for (const point of earlier)
    if (!hasDocument(point) || search.approved.has(point.id))
      return point.tree === first.tree ? first : point;
  return undefined;
}

/** Newest first, from `id` back to the last approval. */
function* inEarlierPhases(search: Search, id: string): Generator<Required<Point>> {
  for (const entry of withKeptApprovals(search, id)) {
    if (hasFiles(entry)) {
      if (entry.phase !== null && !isLater(search.definition, search.phase, entry.phase)) return;
      yield entry;
    }
    if (search.approved.has(entry.id)) return;
  }
}

/** The standing history passes over all that came after an undone write. But an undo keeps later work, which may have been approved. */
function* withKeptApprovals(search: Search, id: string | undefined): Generator<StandingEntry> {
  const { catalog, approved } = search;
  for (const entry of standingHistory(catalog, id)) {
    yield entry;
    const { rewinds, source } = entry.lineage;
    const safety = rewinds && source !== null ? catalog.byId(source) : undefined;
    if (safety?.type !== "safety" || !safety.tree || !entry.tree || entry.parent === null) continue;
    // A restore leaves the files of its source, and so does an undo that had nothing to keep.
    if (safety.tree === entry.tree || changedBetween(search, safety.tree, entry.tree)?.length === 0) continue;
    for (const later of withKeptApprovals(search, entry.parent)) {
      if (later.number <= safety.number) break;
      if (approved.has(later.id)) yield later;
    }
  }
}

function hasFiles(entry: StandingEntry): entry is StandingEntry & { tree: Hash } {
  return !entry.deleted && entry.tree !== null;
}
