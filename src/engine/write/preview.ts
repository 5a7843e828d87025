import { changesOf } from "../../history/changes";
import { isIgnoredEntry } from "../../history/ignored-files";
import { lookUp } from "../../history/tree-walk";
import { planWrite, type Plan } from "../../history/plan";
import { besides, unsavedEdits } from "../../history/unsaved-edits";
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import type { Outcome } from "../../model/results";
import { isContent, type Edit, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { describeGitChange } from "../../model/wording/git-outcome";
import type { ObjectReader } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import type { Engine } from "../engine";
import { shortIdOf } from "../lookup/present";
import { sparingPrivate, type PrivateFiles } from "../lookup/private-files";
import type { Snapshot } from "../capture/snapshot";
import { inViewOfGit, missedInGit } from "./git-plan";
import { compareIgnored, withoutKept } from "./ignored-plan";
import { spareOpenDatabases } from "./live-databases";
import type { Target, Write } from "./request";
import { planSession, type SessionPlan } from "./session-after";
import { withoutSideFiles, type Folded } from "./stored-side-files";
import { staleTextWarning } from "./three-way";
import { warningsFor } from "./warnings";
import { shownState } from "../../workflow/state-shape";
import { hookFileWarnings } from "../lookup/hook-file";
import { openTurnWarnings } from "../lookup/turns";
import { hardLinkWarnings } from "./hard-links";

export interface Planned {
  request: Write;
  current: Snapshot;
  target: Target;
  plan: Plan;
  session: SessionPlan;
  /** The plan as people see it. */
  preview: Outcome;
}

export interface PlanContext {
  trees: Trees;
  objects: ObjectSink;
  restoreUnsaved: boolean;
  /** Given when the target is another machine's tree, as it is. */
  spared: PrivateFiles | undefined;
}

export function planFor(
  engine: Engine,
  request: Write,
  current: Snapshot,
  { trees, objects, restoreUnsaved, spared }: PlanContext,
): Planned {
  // A window can change only its own text. That of another is stored, and stays.
  const elsewhere = restoreUnsaved ? current.elsewhere : [];
  const own = current.unsaved.filter((text) => !elsewhere.includes(text));
  const wanted = request.target({ ...current, unsaved: own }, trees, objects);
  const target = {
    ...wanted,
    unsaved: restoreUnsaved ? [...wanted.unsaved, ...besides(wanted.unsaved, elsewhere)] : current.unsaved,
  };
  const from = target.ignored?.from ?? current.tree.hash;
  const sparing = (now: Hash, tree: Hash): Hash => (spared ? sparingPrivate(spared, trees, now, tree) : tree);
  const ground = {
    folder: engine.folder,
    trees,
    objects,
    scope: target.scope,
    isThreeWay: request.isThreeWay,
  };
  const writable = (now: Hash, tree: Hash): Folded =>
    withoutSideFiles(sparing(now, tree), { ...ground, now });
  const folded = request.touchesFiles ? writable(from, target.tree) : undefined;
  const plan = folded ? planWrite(trees, from, folded.tree, target.scope) : { edits: [], skipped: [] };
  for (const edit of target.ignored ? plan.edits : []) {
    const entry = lookUp(trees, current.tree.hash, edit.path);
    if (entry ? isIgnoredEntry(entry) : target.ignored?.wasIgnored(edit.path)) edit.ignored = true;
  }
  let ignored = target.ignored?.left ?? [];
  if (typeof ignored === "string") {
    const sides = { now: current.full, wanted: writable(current.full, ignored).tree, scope: target.scope };
    ({ ignored, skipped: plan.skipped } = compareIgnored(trees, plan, sides));
  }
  // A switch or a bisect leaves the ignored files, and one that its checkpoint holds can still be restored.
  if (!target.ignored) plan.skipped = withoutKept(trees, request.source.fullTree, plan.skipped);
  const databaseWarnings = [
    ...(folded?.warnings ?? []),
    ...spareOpenDatabases(engine, request, plan, objects.reader),
  ];
  // A three-way target starts from the folder, so a path that is skipped for no reason of its own is no part of it.
  if (request.isThreeWay) plan.skipped = plan.skipped.filter(({ detail }) => detail !== undefined);
  const written = new Set(plan.edits.map(({ path }) => path));
  const unsaved = restoreUnsaved ? unsavedEdits(own, wanted.unsaved, written) : [];
  const git = target.git?.outcome;
  const skipped = [...target.skipped, ...plan.skipped, ...(folded?.skipped ?? []), ...missedInGit(git)];
  const warnings = [
    ...(target.gitMoved ?? []),
    // An agent cannot put git back through us, and must not be led to try it on its own.
    ...inViewOfGit(
      request.byAgent ? undefined : git,
      warningsFor(request, current, { ...plan, skipped }, trees).filter(
        ({ code }) => code !== "GIT_MOVED" || !target.gitMoved,
      ),
    ),
    ...databaseWarnings,
    ...hookFileWarnings(engine, plan.edits, objects.reader),
    ...hardLinkWarnings(engine, plan.edits),
    ...(target.warnings ?? []),
  ];
  if (plan.edits.length > 0) warnings.push(...openTurnWarnings(engine.store));
  const stale = elsewhere.filter(({ path, untitled }) => !untitled && written.has(path));
  if (stale.length > 0) warnings.push(staleTextWarning(stale.map(({ path }) => `${path} (another window)`)));
  const { id, label } = request.source;
  const unrestored = restoreUnsaved
    ? []
    : wanted.unsaved.filter(({ text }) => !current.unsaved.some((now) => now.text === text));
  if (unrestored.length > 0 && request.isThreeWay)
    warnings.push(staleTextWarning(unrestored.map(({ path }) => path)));
  else if (unrestored.length > 0) {
    const names = nameSome(unrestored.map(({ path }) => path));
    const message = `Only the editor brings back unsaved text (${names}). To get it, restore ${shortIdOf(engine, id)} there.`;
    warnings.push({ code: "UNSAVED_LEFT", message });
  }
  const definition = engine.readDefinition();
  const after = planSession(engine, request, { current, trees, objects }, wanted, plan.edits, definition);
  target.state = after.state;
  warnings.push(...after.warnings);
  const preview: Outcome = {
    operation: request.operation,
    applied: false,
    source: { id, shortId: shortIdOf(engine, id), label },
    changes: changesFor(target, plan.edits),
    ignored,
    ...(git && { git }),
    ...(target.otherBranch && { otherBranch: target.otherBranch }),
    conflicts: target.conflicts,
    marked: target.marked ?? [],
    thread: request.thread?.name ?? engine.store.history.currentThread,
    ...(request.thread && { leftThread: engine.store.history.currentThread }),
    skipped,
    warnings,
    safety: null,
    checkpoint: null,
    stateBefore: shownState(current.state, definition),
    stateAfter: shownState(target.state, definition),
    unsaved,
    approval: [
      `bring back ${request.approvedAs ?? id}`,
      ...plan.edits.map(({ path, after }) => `${after ? "write" : "remove"} ${path}`),
      ...(target.marked ?? []).map((path) => `put conflict markers in ${path}`),
      ...(git?.isIncluded ? git.changes.map(describeGitChange) : []),
      ...unsaved.map(({ path }) => `unsaved ${path}`),
      ...warnings.map(({ code }) => `warning ${code}`),
    ],
  };
  return { request, current, target, plan, session: after.session, preview };
}

export function changesFor({ actors }: Target, edits: readonly Edit[]): Change[] {
  return changesOf(edits).map((change) => {
    const actor = actors?.get(change.path);
    return actor ? { ...change, actor } : change;
  });
}

/** Reads back one side of the edits, and gives the paths whose content cannot be had. */
export async function findDamaged(
  objects: ObjectReader,
  edits: readonly Edit[],
  side: "before" | "after",
  activity: Activity,
): Promise<string[]> {
  const contents = edits.flatMap(({ path, [side]: state }) =>
    isContent(state) ? [{ path, hash: state.hash, size: state.size }] : [],
  );
  const paths: string[] = [];
  for (const [done, { path, hash, size }] of objects.inStoredOrder(contents, (each) => each.hash).entries()) {
    if (activity.isDue()) await activity.pause({ stage: "verifying", done, total: contents.length });
    if (!objects.isIntact(hash, size)) paths.push(path);
  }
  return paths.sort();
}
