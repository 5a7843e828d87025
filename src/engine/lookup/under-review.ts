// What a request for approval is about: whether the work is still as it was shown.
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Config } from "../../model/config";
import { decodeText } from "../../model/decode-text";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { Gate, ProjectPlan, WorkflowDefinition } from "../../model/workflow";
import type { CatalogQueries } from "../../store/catalog/queries";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { isOutput } from "../../workflow/checks";
import type { Engine } from "../engine";
import { standingHistory } from "./standing";

/** A larger file is no task list. */
const MAX_LIST_BYTES = 1024 * 1024;

export interface ReviewGround {
  engine: Engine;
  catalog: CatalogQueries;
  config: Config;
  definition: WorkflowDefinition;
  trees: Trees;
  reader: ObjectReader;
  /** The folder as it is now. */
  tree: Hash;
  /** What its spec and task files say. Null also when they cannot be read, which has its own warning. */
  plan: ProjectPlan | null;
}

/** The project files that are not as in the request's checkpoint. `undefined` when that can no longer be read. */
export function changedSinceShown(ground: ReviewGround, { checkpoint }: Gate): string[] | undefined {
  const shown = treeOf(ground, checkpoint);
  return shown && changedBetween(ground, shown, ground.tree);
}

/** Work may go on between an approval and its phase, but not in what was approved. */
export function whyApprovalLapsed(ground: ReviewGround, gate: Gate): string | undefined {
  const feature = ground.plan?.path;
  if (feature && gate.feature && feature !== gate.feature) return `the work moved to ${feature}`;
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

export function changedBetween({ trees }: ReviewGround, from: Hash, to: Hash): string[] | undefined {
  return unlessDamaged(() => diffTrees(trees, from, to))
    ?.edits.filter(({ path, before, after }) => (isContent(before) || isContent(after)) && !isOutput(path))
    .map(({ path }) => path);
}

export function isSameButForTicks({ trees, reader }: ReviewGround, path: string, a: Hash, b: Hash): boolean {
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
