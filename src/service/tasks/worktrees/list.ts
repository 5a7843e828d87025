// The list of a repository's worktrees. Reading it takes no store's lock.
import type { Engine } from "../../../engine/engine";
import { lineageWithMerges } from "../../../engine/lookup/ancestry";
import { findCheckpoint } from "../../../engine/lookup/refs";
import { turnsOpenAt } from "../../../engine/lookup/turns";
import { FileChanged } from "../../../engine/lookup/unchanged-file";
import { lastCheck } from "../../../engine/status/brief/check";
import { promptOfTurn } from "../../../engine/view/turns";
import { changesOf, withEditedRenames } from "../../../history/changes";
import { diffTrees } from "../../../history/tree-diff";
import type { Activity } from "../../../model/activity";
import { toCheckpointError } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import type { Worktree } from "../../../model/worktrees";
import type { Place } from "../../stores/relink";
import type { WorktreePlace } from "../../stores/worktrees";
import { onlyFiles, Worktrees, type Reach } from "./reach";
import { filesOf, type WorktreeFiles } from "./work";

export async function listWorktrees(
  { folder, registry }: Place,
  { only }: ParsedInputOf<"worktrees">,
  activity: Activity,
  host: Reach,
): Promise<Worktree[]> {
  const worktrees = new Worktrees(host, activity);
  const wanted = worktrees.all.filter((each) => only?.includes(each.folder) ?? true);
  const listed: Worktree[] = [];
  for (const each of wanted) {
    await activity.pause({ stage: "reading", done: listed.length, total: wanted.length });
    // One that git has moved took its history along when it was opened, and was not removed.
    if (each.exists || registry.find(each.folder))
      listed.push(await describe(worktrees, each, each.folder === folder, activity));
  }
  // The editor reads single ones after each of their checkpoints, so a save would call for the next.
  if (!only) await worktrees.saveShown();
  return listed;
}

/** What can be learnt of it is given, with the first failure. */
async function describe(
  worktrees: Worktrees,
  place: WorktreePlace,
  isCurrent: boolean,
  activity: Activity,
): Promise<Worktree> {
  const { folder, exists, isMain } = place;
  const found: Worktree = {
    folder,
    branch: null,
    head: null,
    exists,
    isMain,
    isCurrent,
    savedAt: null,
    agent: null,
    prompt: null,
    isWorking: false,
    base: null,
    changes: [],
    skipped: [],
    check: null,
    outdatedCheck: null,
    error: null,
  };
  const noting = <T>(read: Promise<T>): Promise<T | undefined> =>
    read.catch((error: unknown) => {
      activity.throwIfCancelled();
      found.error ??= toCheckpointError(error).toJSON();
      return undefined;
    });
  const files = await noting(
    worktrees.use(place, async (engine) => {
      Object.assign(found, await noting(agentIn(engine, exists, activity)));
      const work = await noting(worktrees.workOf(engine));
      // Without git there is no base, but the files still say whether a check holds.
      const files = work ?? (await noting(filesOf(engine, activity)));
      if (files) worktrees.noteShown(engine, files);
      Object.assign(found, await noting(checkIn(engine, files, activity)));
      if (work && !found.error) {
        const changes = onlyFiles(work.changes);
        found.changes = await withEditedRenames(changes, work.read, activity).catch((error: unknown) => {
          // An agent is writing there. The rename then shows as a deletion and an addition.
          if (error instanceof FileChanged) return changes;
          throw error;
        });
        Object.assign(found, { base: work.base.commit, skipped: work.unknown });
      }
      return files;
    }),
  );
  const { branch, head } = files?.git ?? worktrees.positionOf(place);
  return { ...found, branch, head };
}

async function agentIn(
  engine: Engine,
  exists: boolean,
  activity: Activity,
): Promise<Pick<Worktree, "savedAt" | "agent" | "prompt" | "isWorking"> | undefined> {
  const { head } = engine.store.history;
  if (!head) return undefined;
  const catalog = await engine.catalog.current(activity);
  const [last] = catalog.turns.lastOfEach(lineageWithMerges(catalog, head), undefined, 1);
  const open = exists ? turnsOpenAt(engine.store) : [];
  // With two agents there, the one that began last may have finished first.
  const turn = open.find(({ id }) => id === last?.turn?.id) ?? open.at(-1) ?? last?.turn;
  return {
    savedAt: head.createdAt,
    agent: turn?.agent ?? null,
    prompt: last ? promptOfTurn(engine, catalog, last) : null,
    isWorking: open.length > 0,
  };
}

async function checkIn(
  engine: Engine,
  files: WorktreeFiles | undefined,
  activity: Activity,
): Promise<Partial<Pick<Worktree, "check" | "outdatedCheck">>> {
  if (!engine.store.history.head) return {};
  const { check: last } = await lastCheck(engine, {}, activity);
  if (!last) return {};
  const { checkpoint, isCurrent: _asOfLastSave, ...check } = last;
  const { tree } = await findCheckpoint(engine, checkpoint, activity);
  const holds =
    files &&
    tree !== null &&
    onlyFiles(changesOf(diffTrees(files.trees, tree, files.tree).edits)).length === 0;
  return holds ? { check } : { outdatedCheck: check };
}
