// What a request for approval is about: where that work began, and whether it is still as it was shown.
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import { decodeText } from "../../model/decode-text";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { Gate, ProjectPlan, WorkflowDefinition } from "../../model/workflow";
import type { CatalogQueries } from "../../store/catalog/queries";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { isOutput } from "../../workflow/checks";
import { isGated } from "../../workflow/gates";
import { isLater } from "../../workflow/plans/follow";
import type { Engine } from "../engine";
import { standingHistory, type StandingEntry } from "./standing";

/** A larger file is no task list. */
const MAX_LIST_BYTES = 1024 * 1024;

export interface ReviewGround {
  engine: Engine;
  catalog: CatalogQueries;
  definition: WorkflowDefinition;
  trees: Trees;
  reader: ObjectReader;
  /** The folder as it is now. */
  tree: Hash;
}

/** The spec and plan files, while the work is at a stage that writes them. */
export function documentsIn(
  { stages }: WorkflowDefinition,
  phase: string | null,
  plan: ProjectPlan | null,
): string[] {
  const isPlanning = phase === null || phase === stages.specify || phase === stages.design;
  return isPlanning && plan?.documents ? [...plan.documents.spec, ...plan.documents.design] : [];
}

/**
 * The id of the last approved checkpoint of the phase, or else of its first. `undefined` when that is the folder as it is.
 * A phase is detected only once its first work is in the folder, so its start can be among the checkpoints before.
 */
export function startOfReview(
  ground: ReviewGround,
  { phase, isPhaseByPerson }: { phase: string | null; isPhaseByPerson: boolean },
  plan: ProjectPlan | null,
): string | undefined {
  const { engine, definition, trees } = ground;
  const { history } = engine.store;
  const approved = new Set(
    history.threads.flatMap(({ gates }) =>
      gates.flatMap((gate) => (gate.status === "approved" ? gate.checkpoint : [])),
    ),
  );
  const { spec = [], design = [] } = plan?.documents ?? {};
  const newest = documentsIn(definition, phase, plan).length === 0 ? [] : design.length > 0 ? design : spec;
  const hasNewest = (tree: Hash): boolean =>
    newest.some((path) => unlessDamaged(() => lookUp(trees, tree, path)));
  // A gated phase counts as a person's, even if it was a tick that entered it.
  const mayBeTicked =
    phase === definition.stages.implement &&
    design.length > 0 &&
    (!isPhaseByPerson || isGated(definition, phase));

  let start: { id?: string; tree: Hash } = { tree: ground.tree };
  /** Further back than `start`, once the walk has left the phase. */
  let earlier: typeof start | undefined;
  for (const entry of withKeptApprovals(ground, history.head?.id, approved)) {
    const { id, tree } = entry;
    // A rebuilt catalog may not know the phase of a deleted checkpoint.
    const isOutside =
      entry.phase !== phase && !(entry.deleted && entry.phase === null && entry.type !== "phase");
    if (isOutside) earlier ??= start;
    if (entry.deleted || tree === null) {
      // The next best start is after it, since a restore must keep the work that was approved.
      if (approved.has(id)) break;
      continue;
    }
    if (!earlier) {
      if (approved.has(id)) return id;
      start = { id, tree };
      continue;
    }
    if (entry.phase !== null && !isLater(definition, phase, entry.phase)) break;
    if (mayBeTicked) {
      if ([...spec, ...design].some((path) => !isSameButForTicks(ground, path, tree, start.tree))) break;
      earlier = { id, tree };
      if (approved.has(id)) break;
    } else if (!hasNewest(start.tree)) break;
    else if (!hasNewest(tree) || approved.has(id)) return tree === start.tree ? start.id : id;
  }
  if (!mayBeTicked || !earlier) return start.id;
  const wasTicked = changedBetween(ground, earlier.tree, start.tree)?.some((path) => design.includes(path));
  return wasTicked ? earlier.id : start.id;
}

/** The standing history passes over all that came after an undone write. But an undo keeps later work, which may have been approved. */
function* withKeptApprovals(
  ground: ReviewGround,
  id: string | undefined,
  approved: ReadonlySet<string>,
): Generator<StandingEntry> {
  const { catalog } = ground;
  for (const entry of standingHistory(catalog, id)) {
    yield entry;
    const { rewinds, source } = entry.lineage;
    const safety = rewinds && source !== null ? catalog.byId(source) : undefined;
    if (safety?.type !== "safety" || !safety.tree || !entry.tree || entry.parent === null) continue;
    // A restore leaves the files of its source, and so does an undo that had nothing to keep.
    if (safety.tree === entry.tree || changedBetween(ground, safety.tree, entry.tree)?.length === 0) continue;
    for (const later of withKeptApprovals(ground, entry.parent, approved)) {
      if (later.number <= safety.number) break;
      if (approved.has(later.id)) yield later;
    }
  }
}

/** The project files that are not as in the request's checkpoint. `undefined` when that can no longer be read. */
export function changedSinceShown(ground: ReviewGround, { checkpoint }: Gate): string[] | undefined {
  const shown = treeOf(ground, checkpoint);
  return shown && changedBetween(ground, shown, ground.tree);
}

/** Work may go on between an approval and its phase, but not in what was approved. */
export function whyApprovalLapsed(ground: ReviewGround, gate: Gate): string | undefined {
  const [since, shown] = [gate.since, gate.checkpoint].map((id) => treeOf(ground, id));
  const changed = changedSinceShown(ground, gate);
  if (!shown || !changed) return "its checkpoint can no longer be read";
  const approved = new Set([
    ...(gate.documents ?? []),
    ...(changedBetween(ground, since ?? shown, shown) ?? []),
  ]);
  const spoilt = changed.filter(
    (path) => approved.has(path) && !isSameButForTicks(ground, path, shown, ground.tree),
  );
  if (spoilt.length > 0) return `${nameSome(spoilt)} changed`;
  return changed.length === 0 || stands(ground, gate.checkpoint) ? undefined : "the folder was restored";
}

function stands({ engine, catalog }: ReviewGround, id: string): boolean {
  const number = catalog.byId(id)?.number ?? Infinity;
  for (const entry of standingHistory(catalog, engine.store.history.head?.id))
    if (entry.number <= number) return entry.id === id;
  return false;
}

function treeOf({ catalog }: ReviewGround, id: string): Hash | undefined {
  const entry = catalog.byId(id);
  return (entry && !entry.deleted && entry.tree) || undefined;
}

function changedBetween({ trees }: ReviewGround, from: Hash, to: Hash): string[] | undefined {
  return unlessDamaged(() => diffTrees(trees, from, to))
    ?.edits.filter(({ path, before, after }) => (isContent(before) || isContent(after)) && !isOutput(path))
    .map(({ path }) => path);
}

function isSameButForTicks({ trees, reader }: ReviewGround, path: string, a: Hash, b: Hash): boolean {
  const [one, other] = [a, b].map((tree) => unlessDamaged(() => lookUp(trees, tree, path)));
  if (!isContent(one) || !isContent(other)) return !isContent(one) && !isContent(other);
  if (one.hash === other.hash) return true;
  if (!/\.md$/i.test(path) || one.size !== other.size || one.size > MAX_LIST_BYTES) return false;
  const [first, second] = [one, other].map(({ hash }) =>
    reader.holds(hash)
      ? unlessDamaged(() => decodeText(reader.get(hash)).text.replace(/\[[ x/~-]\]/gi, "[ ]"))
      : undefined,
  );
  return first !== undefined && first === second;
}
