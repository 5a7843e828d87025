// Takes back some changes and keeps all that came after them.
import { changesWithIgnored, ignoredIn } from "../../history/ignored-files";
import { lookUp } from "../../history/tree-walk";
import { joinConsecutive, reversalOf } from "../../history/merge/reversal";
import { editsSince, type EditSet } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { actorOfTurn, type Actor } from "../../model/agents";
import type { Change, Skipped } from "../../model/checkpoint";
import { CheckpointError, explain } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { isAtOrUnder, Scope } from "../../model/paths";
import { advise, joinAdvice } from "../../model/remedy";
import type { Conflict, Outcome } from "../../model/results";
import { isContent, type Edit, type Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { treesOf } from "../../store/journal/records";
import type { ThreadState } from "../../model/session-state";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import { withTasksReopened } from "../../workflow/tasks";
import { attribute, namesChange, withActors } from "../lookup/attribution";
import type { Engine } from "../engine";
import { resolutionsAmong } from "./git-resolutions";
import { otherBranchAmong, placeOf } from "./other-branch";
import { reverseGit } from "./revert-git";
import { sortIgnored } from "./revert-ignored";
import { describeOutOfReach } from "./out-of-reach";
import { selectForRevert, type Selection } from "./revert-selection";
import { changesIn } from "../lookup/own-changes";
import { gitNeedsAllFiles } from "../write/git-plan";
import type { Target, WriteRequest } from "../write/request";
import { joinSideFileChanges } from "../write/stored-side-files";
import {
  requireOneSide,
  threeWayTarget,
  withIgnoredFiles,
  type Ground,
  type Settling,
} from "../write/three-way";
import { writeFolder } from "../write/write-folder";
import { outsideWarnings } from "../lookup/outside-edits";

interface Changed {
  /** Of its checkpoint. */
  id?: string;
  changes: Change[];
  /** Full trees. */
  roots: { before: Hash | undefined; after: Hash };
  /** The project's tree before it. */
  project: Hash | undefined;
  /** The selection's agent was at work then, so others' changes are worth listing. */
  isDuring: boolean;
  /** No checkpoint holds these changes yet. */
  isNew?: true;
}

const GONE = "the agent may have changed it, and what it held before is no longer stored";
const RESOLVED = "git changed it, and the conflict in it stays resolved";
const UNSETTLED: Settling = { markers: false, keep: [], take: [] };

export function revert(engine: Engine, input: ParsedInputOf<"revert">, activity: Activity): Promise<Outcome> {
  const scope = new Scope(input.paths);
  return writeFolder(engine, "revert", input, activity, async () => {
    if (input.git && !scope.isEverything) throw gitNeedsAllFiles();
    const catalog = await engine.catalog.current(activity);
    const selection = selectForRevert(engine, catalog, input.what);
    const what = scope.isEverything ? selection.name : `${nameSome(input.paths, 1)} in ${selection.name}`;
    const isInScope = ({ path, from }: Change): boolean =>
      scope.contains(path) || (from !== undefined && scope.contains(from));

    const target: WriteRequest["target"] = (current, trees, objects) => {
      const ground = withIgnoredFiles({ current, trees, objects });
      const git = scope.isEverything ? reverseGit(engine, catalog, ground, selection, input.git) : undefined;
      const recorded = changedBy(engine, { current, trees, objects }, selection).map((each) => ({
        ...each,
        changes: joinSideFileChanges(git?.credit(each.changes, each.id) ?? each.changes, each.roots, {
          folder: engine.folder,
          trees,
          objects,
        }),
      }));
      const wasIgnored = ignoredIn(trees, ...new Set(recorded.map(({ project }) => project)));
      const { isWanted, offered } = sortIgnored(
        recorded.flatMap(({ changes }) => changes.filter(isInScope)),
        selection,
        {
          isAsked: namesChange(
            input.ignored
              ? [""]
              : input.paths.filter((path) => wasIgnored(path) || ignoredIn(trees, current.tree.hash)(path)),
          ),
          now: (path) => lookUp(trees, current.full, path),
        },
      );
      const history = recorded.map((each) => ({
        ...each,
        changes: each.changes.filter((change) => isInScope(change) && isWanted(change)),
      }));
      const all = history.flatMap(({ changes }) => changes);
      const unsure = [...new Set(all.filter(({ actor }) => selection.mayOwn(actor)).map(({ path }) => path))];
      const [isKept, isTaken] = [namesChange(input.keep), namesChange(input.take)];
      const undone = new Set(
        history.flatMap(({ changes, isNew }) => (isNew ? [] : changes.filter(selection.isUndone))),
      );
      for (const change of git?.credited ?? []) undone.delete(change);
      const resolutions = resolutionsAmong(objects.reader, current.git.busy ? [] : all.toReversed());
      const isChosen = (change: Change): boolean =>
        (selection.owns(change.actor) && !undone.has(change) && !resolutions.has(change)) ||
        (selection.mayOwn(change.actor) && isTaken(change));
      const canGoBack = ({ before }: Change): boolean =>
        !isContent(before) || objects.reader.holds(before.hash);
      const chosen = history.map(({ changes }) => changes.filter(isChosen));
      const left = history.flatMap(({ changes, isDuring }) =>
        changes.flatMap((change): Skipped[] => {
          if (selection.mayOwn(change.actor) && !canGoBack(change))
            return [{ path: change.path, reason: "other-actor", detail: GONE }];
          if (resolutions.has(change))
            return [{ path: change.path, reason: "other-actor", detail: RESOLVED }];
          return isDuring ? leftAlone(change, selection) : [];
        }),
      );
      const outside =
        input.what.kind !== "checkpoint" && scope.isEverything
          ? outsideWarnings(engine, ({ turn }) => selection.owns(actorOfTurn(turn, false)))
          : [];
      if (
        undone.size > 0 &&
        !git?.plan?.outcome.changes.length &&
        !git?.plan?.outcome.fetch &&
        chosen.flat().length + unsure.length + offered.length === 0
      )
        throw undoneAlready(what);
      const outOfReach = describeOutOfReach(engine, ground, selection, scope);
      outOfReach.push(...(git?.unknown ?? []));
      if (!git?.plan && chosen.flat().length + left.length + unsure.length + offered.length === 0) {
        if (git?.isUndone) throw undoneAlready(what);
        if (outOfReach.length + outside.length > 0)
          throw new CheckpointError(
            "NOTHING_TO_DO",
            `No captured file was changed by ${what}.`,
            joinAdvice([...outOfReach, ...outside.map(explain)]),
          );
        const hint = scope.isEverything
          ? "There is nothing to take back."
          : advise`Check the spelling. ${{ kind: "show" }} lists a checkpoint's changes.`;
        throw new CheckpointError(
          scope.isEverything ? "NOTHING_TO_DO" : "UNKNOWN_PATH",
          `No file was changed by ${what}.`,
          hint,
        );
      }
      const mergeWith = (settling: Settling, changes = chosen): Target =>
        threeWayTarget(engine, ground, {
          editSets: reversalsOf(ground, history, changes, what),
          settling,
          names: { ours: "current", theirs: `without ${selection.name}` },
          mayTouch: true,
        });
      const merged = mergeAroundDoubts(mergeWith, input, unsure);
      const changesNothing =
        merged.tree === current.full && merged.conflicts.length + unsure.length + offered.length === 0;
      if (git?.isUndone && git.credited.length > 0 && changesNothing) throw undoneAlready(what);
      const changers = history.flatMap(({ id }, at) => (id && chosen[at]?.length && catalog.byId(id)) || []);
      const elsewhere = input.git ? undefined : otherBranchAmong(engine, catalog, changers);
      const here = placeOf(current.git);
      if (elsewhere && changesNothing)
        throw new CheckpointError(
          "NOTHING_TO_DO",
          `The changes of ${what} were made on ${elsewhere}, and the files on ${here} do not have them.`,
          `Nothing was changed. Switch to ${elsewhere} in git, and take them back there.`,
        );
      const asked = new Set(
        all.filter(
          (change) =>
            selection.mayOwn(change.actor) && !isKept(change) && !isTaken(change) && canGoBack(change),
        ),
      );
      const withAsked = history.map(({ changes }) =>
        changes.filter((each) => isChosen(each) || asked.has(each)),
      );
      const clashes = [
        ...(merged.conflicts ?? []),
        ...((asked.size > 0 && mergeWith(UNSETTLED, withAsked).conflicts) || []),
      ];
      const conflicts = [...(merged.conflicts ?? []), ...[...asked].map((each) => questionOf(each, clashes))];

      const actors = new Map<string, Actor>();
      for (const { path, from, actor } of chosen.flat())
        for (const each of [path, from ?? path])
          if (actor && !isInferred(actors.get(each))) actors.set(each, actor);
      const inferred =
        input.what.kind === "checkpoint"
          ? []
          : [...actors].filter(([, actor]) => isInferred(actor)).map(([path]) => path);
      const message = `The agent reported no tool call around the change of ${nameSome(inferred)}. It was the only one at work, so that is taken as its own.`;
      return {
        ...merged,
        ...(scope.isEverything
          ? sessionWithout(current.state, selection, objects.reader)
          : { state: current.state }),
        git: git?.plan,
        ignored: { from: current.full, wasIgnored, left: offered },
        conflicts: [...new Map(conflicts.map((each) => [each.path, each])).values()],
        actors,
        skipped: [...merged.skipped, ...new Map(left.map((each) => [each.path, each])).values()],
        warnings: [
          ...(inferred.length > 0 ? [{ code: "INFERRED" as const, message }] : []),
          ...(elsewhere
            ? [
                {
                  code: "NOT_RESTORED" as const,
                  message: `Changes that were made on ${elsewhere} are taken back only here, on ${here}.`,
                },
              ]
            : []),
          ...outOfReach.map((message) => ({ code: "NOT_RESTORED" as const, message })),
          ...outside,
          ...(merged.warnings ?? []),
        ],
      };
    };
    return { subject: what, source: selection.source, touchesFiles: true, includesGit: input.git, target };
  });
}

/** An agent's own list must not go on calling the work done, and work that it moved to another feature goes back. */
function sessionWithout(
  state: ThreadState,
  { start, last }: Selection,
  reader: ObjectReader,
): Pick<Target, "state" | "feature"> {
  const [before, after] = [start, last].map(
    (entry) => entry && unlessDamaged(() => readState(reader, entry.state)),
  );
  if (!before || !after || !last?.turn) return { state };
  return {
    state: withTasksReopened(state, last.turn.session, before, after),
    feature: state.followed?.path === after.followed?.path ? before.followed?.path : undefined,
  };
}

function undoneAlready(what: string): CheckpointError {
  return new CheckpointError(
    "NOTHING_TO_DO",
    `The changes of ${what} have been undone already.`,
    "If its files have changed again, take back that later change, or restore them from before it.",
  );
}

function reversalsOf(
  { trees, objects }: Ground,
  history: Changed[],
  chosen: Change[][],
  what: string,
): EditSet[] {
  const edits = joinConsecutive(
    history.map(({ roots }, index) => reversalOf(trees, chosen[index] ?? [], roots)),
    (state) => isContent(state) && !objects.reader.holds(state.hash),
  );
  requireContent(objects.reader, edits.flat(), what);
  return history
    .map(({ roots }, index) => ({ edits: edits[index] ?? [], editsHere: editsSince(trees, roots.after) }))
    .filter((editSet) => editSet.edits.length > 0);
}

/** A side that was chosen for a path in doubt answers that question. It decides the whole file only in a conflict. */
function mergeAroundDoubts(
  mergeWith: (settling: Settling) => Target,
  settling: Settling,
  unsure: string[],
): Target {
  if (unsure.length === 0 || settling.keep.length + settling.take.length === 0) return mergeWith(settling);
  requireOneSide(settling);
  const { conflicts = [] } = mergeWith(UNSETTLED);
  const among = (paths: string[]): string[] => {
    const scope = new Scope(paths);
    return [
      ...paths.filter((path) => !unsure.some((each) => isAtOrUnder(each, path))),
      ...conflicts.map(({ path }) => path).filter((path) => paths.length > 0 && scope.contains(path)),
    ];
  };
  return mergeWith({ ...settling, keep: among(settling.keep), take: among(settling.take) });
}

/** Where lines clash as well, the answer decides the whole file, so it is asked for as in any conflict. */
function questionOf({ path }: Change, clashes: readonly Conflict[]): Conflict {
  const clash = clashes.find((each) => each.path === path);
  const detail = "it is not known whether the agent made a change here";
  return clash ? { path, detail: `${clash.detail}, and ${detail}` } : { path, detail, isDoubt: true };
}

/** Newest first. What no checkpoint holds yet is credited as the safety checkpoint will credit it. */
function changedBy(engine: Engine, { current, trees }: Ground, selection: Selection): Changed[] {
  const recorded = selection.checkpoints.map(({ entry, before, isDuring }) => ({
    id: entry.id,
    changes: changesIn(engine.store, entry),
    // A removed checkpoint's trees may be gone. They only tell which folders came and went.
    roots: {
      before: before.full,
      after: (!entry.deleted && treesOf(entry).full) || before.full || current.full,
    },
    project: before.project,
    isDuring,
  }));
  const { head } = engine.store.history;
  if (!selection.mayBeOpen || !head?.tree) return recorded;
  const { project, full } = treesOf(head);
  const changes = changesWithIgnored(
    diffTrees(trees, project, current.tree.hash).edits,
    diffTrees(trees, full, current.full).edits,
  );
  const { actors } = attribute(engine, head, changes);
  const roots = { before: full, after: current.full };
  return [{ changes: withActors(changes, actors), roots, project, isDuring: true, isNew: true }, ...recorded];
}

function leftAlone({ path, actor }: Change, selection: Selection): Skipped[] {
  if (
    selection.owns(actor) ||
    selection.mayOwn(actor) ||
    (actor?.kind !== "git" && actor?.kind !== "unknown")
  )
    return [];
  const detail = actor.kind === "git" ? "git changed it" : "changed outside the agent's tool calls";
  return [{ path, reason: "other-actor", detail }];
}

function isInferred(actor: Actor | undefined): boolean {
  return actor?.kind === "agent" && actor.inferred;
}

function requireContent(objects: ObjectReader, edits: Edit[], what: string): void {
  const gone = edits
    .filter(({ after }) => isContent(after) && !objects.holds(after.hash))
    .map(({ path }) => path);
  if (gone.length === 0) return;
  throw new CheckpointError(
    "CONTENT_REMOVED",
    `What ${nameSome(gone)} held before ${what} is no longer in the history.`,
    "Nothing was changed. Revert the other paths by name, or restore an older checkpoint's version.",
    { paths: gone },
  );
}
