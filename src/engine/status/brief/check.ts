// The last check that says something about the files: it ran on them, or on work that they still hold.
import { diffTrees } from "../../../history/tree-diff";
import { lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import { isContent } from "../../../model/tree";
import { decidingCheck, type LastCheck } from "../../../model/workflow";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import type { BriefFacts } from "../../../workflow/brief/facts";
import type { Engine } from "../../engine";
import { hasUnsavedSwitch } from "../../lookup/branch-line";
import { shortIdOf } from "../../lookup/present";
import type { PartialWrite } from "./comparer";
import type { PlacedPrompt } from "./conversations";
import { StandingWork } from "./standing-work";

const MAX_CHECKS = 100;
const MAX_PATHS = 200;

/** For a status. Changes that no checkpoint has yet are not looked at. */
export async function lastCheck(
  engine: Engine,
  _input: unknown,
  activity: Activity,
): Promise<{ check: LastCheck | null }> {
  const catalog = await engine.catalog.current(activity);
  const { head } = engine.store.history;
  if (!head || catalog.find({ hasCheck: true, limit: 1 }).length === 0) return { check: null };
  const check = standingCheck(new StandingWork(engine, catalog, catalog.byId(head.id)), [], false);
  return { check: check === "abandoned" ? null : check };
}

export function standingCheck(
  work: StandingWork,
  prompts: readonly PlacedPrompt[],
  hasUnsaved: boolean,
): BriefFacts["check"] {
  const { engine, catalog, tip, upTo, line } = work;
  const recent = catalog.find({ hasCheck: true, beforeNumber: upTo + 1, limit: MAX_CHECKS });
  // After a switch that no checkpoint has seen, the newest one holds another branch's files.
  const files = work.isNow && hasUnsavedSwitch(engine) ? undefined : tip?.tree;
  const onSameFiles = recent.find(({ tree }) => tree !== null && tree === files);
  const reverted = prompts.filter(({ fate, last }) => fate !== "stands" && last && work.stands(last));
  const revertedFrom = Math.min(...reverted.map(({ from }) => from));
  const checked =
    onSameFiles ??
    work.entries
      .filter((entry) => entry.checks?.length && !entry.deleted && work.isOnBranch(entry))
      .slice(0, MAX_CHECKS)
      .find((entry) => !work.partialWrites.some((write) => takesBack(work, write, entry, revertedFrom)));
  const check = decidingCheck(checked?.checks ?? []);
  if (!checked || !check)
    return catalog.find({ hasCheck: true, lineage: line, limit: 1 }).length > 0 ? "abandoned" : null;
  // Two trees can differ only in what they skip, as when a restore leaves an ignored file behind.
  const diff = unlessDamaged(() => diffTrees(work.trees, checked.tree ?? undefined, files ?? undefined));
  const isCurrent = diff?.edits.length === 0 && !hasUnsaved;
  return { ...check, checkpoint: shortIdOf(engine, checked.id, catalog), isCurrent };
}

/** Whether the write took away something that the check ran on. `revertedFrom` is where the first reverted turn began. */
function takesBack(
  { catalog, trees }: StandingWork,
  { entry, source, paths }: PartialWrite,
  checked: CatalogEntry,
  revertedFrom: number,
): boolean {
  if (entry.number <= checked.number) return false;
  const sourceTurn = source?.turn && catalog.turns.firstOf(source.turn.id);
  const reachesIt = Math.min(revertedFrom, sourceTurn?.number ?? (source?.number ?? 0) - 1) < checked.number;
  const versions = [checked, catalog.previous(entry), entry];
  const isLost = (path: string): boolean => {
    const [ranOn, replaced, written] = versions.map((each) => {
      const state = lookUp(trees, each?.tree ?? undefined, path);
      return isContent(state) ? state.hash : null;
    });
    return ranOn !== written && (ranOn === replaced || reachesIt);
  };
  return entry.deleted
    ? reachesIt
    : (unlessDamaged(() => [...paths].slice(0, MAX_PATHS).some(isLost)) ?? true);
}
