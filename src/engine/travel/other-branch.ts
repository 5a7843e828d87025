// Restoring a checkpoint that was taken on another git branch: saying so, and going to that branch with it.
import { diffTrees } from "../../history/tree-diff";
import type { GitPosition } from "../../model/checkpoint";
import { CheckpointError, hasCode, warning } from "../../model/errors";
import { BRANCHES, tipsOf, type RepositoryState } from "../../model/git-state";
import { advise, joinAdvice, type Advice } from "../../model/remedy";
import type { OtherBranch, Warning } from "../../model/results";
import { isContent, type Edit, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { nameOfBranch } from "../../model/wording/branches";
import { summarizeGit } from "../../model/wording/git-outcome";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { readStoredGitState, type StoredGitState } from "../../store/objects/git-objects";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { putJson, type ObjectSink } from "../../store/objects/object-writer";
import { blobIds, CommitFiles } from "../../workspace/git/objects";
import { openLiveFile } from "../../workspace/live-file";
import type { Snapshot } from "../capture/snapshot";
import { currentGit } from "../lookup/current-git";
import type { Engine } from "../engine";
import { isOnLine, isSwitch, currentLine } from "../lookup/branch-line";
import { shortIdOf } from "../lookup/present";
import { planGit } from "../write/git-plan";
import type { Target } from "../write/request";

/** False for work on another branch that the present one was later started from. */
export function isOthersWork(engine: Engine, catalog: CatalogQueries, source: CatalogEntry): boolean {
  if (!isSwitch(source.git, currentGit(engine))) return false;
  const lineage = catalog.lineageOf(engine.store.history.head?.id);
  const isInLineage = source.number <= (lineage.get(source.thread) ?? 0);
  return !isInLineage || !isOnLine(currentLine(engine, catalog), source);
}

/** Names a branch on which some of the checkpoints were taken, if that is not the present one's work. */
export function otherBranchAmong(
  engine: Engine,
  catalog: CatalogQueries,
  newestFirst: CatalogEntry[],
): string | undefined {
  const newestOfEach = new Map(newestFirst.toReversed().map((entry) => [entry.git.branch, entry]));
  const other = [...newestOfEach.values()].find((entry) => isOthersWork(engine, catalog, entry));
  return other && placeOf(other.git);
}

/** For a restore that leaves HEAD where it is. Without `hasChoices` it names no other way. */
export function onPresentBranch(
  engine: Engine,
  source: CatalogEntry,
  current: Snapshot,
  { trees, reader }: { trees: Trees; reader: ObjectReader },
  { isPartial, hasChoices }: { isPartial: boolean; hasChoices: boolean },
): Pick<Target, "otherBranch" | "gitMoved"> {
  const [there, here] = [placeOf(source.git), placeOf(current.git)];
  const states = isPartial ? undefined : unlessDamaged(() => statesOf(reader, source, current));
  const otherBranch: OtherBranch = {
    name: source.git.branch,
    current: current.git.branch,
    isPartial,
    canSwitch: typeof states === "object",
    ...(typeof states === "string" && { obstacle: states }),
    canReapply: engine.git.mayRun && hasWorkToReapply(engine, source, current, trees, reader),
  };
  const ref = shortIdOf(engine, source.id);
  const ways: Advice[] = [];
  if (otherBranch.canSwitch)
    ways.push(
      advise`To go to ${there} with these files, moving no branch, use ${{ kind: "restoreOnBranch", ref }}.`,
    );
  else if (typeof states === "string") ways.push(`The restore cannot go to ${there}, because ${states}.`);
  if (otherBranch.canReapply && !isPartial)
    ways.push(advise`To bring only its uncommitted work to ${here}, use ${{ kind: "reapply", ref }}.`);
  const cause =
    `This checkpoint is from another branch: it was taken on ${there}, and you are on ${here}. ` +
    `Restored here, ${isPartial ? "these files" : "all that differs between the two"} will show as uncommitted changes on ${here}.`;
  const moved: Warning =
    hasChoices && ways.length > 0
      ? warning("GIT_MOVED", cause, joinAdvice(ways))
      : { code: "GIT_MOVED", message: cause };
  return { otherBranch, gitMoved: [moved] };
}

/** For a restore that takes HEAD to the checkpoint's branch, as that branch is now. `tree` is what it writes. */
export function onOwnBranch(
  engine: Engine,
  catalog: CatalogQueries,
  source: CatalogEntry,
  current: Snapshot,
  { trees, objects, tree }: { trees: Trees; objects: ObjectSink; tree: Hash },
): Pick<Target, "git" | "gitMoved" | "keepAs"> {
  const there = placeOf(source.git);
  const refusal = (why: string): CheckpointError =>
    new CheckpointError(
      "GIT_UNAVAILABLE",
      `The restore cannot go to ${there}, because ${why}.`,
      advise`Nothing was changed. To bring only its uncommitted work here, use ${{ kind: "reapply", ref: shortIdOf(engine, source.id) }}.`,
    );
  const states = statesOf(objects.reader, source, current);
  if (typeof states === "string") throw refusal(states);
  const [now, then] = [states.now.repository, states.then.repository];
  const repository = switched(now, then);
  const to = putJson(objects, { ...states.then, repository }, current.gitState);
  const steps = [{ from: current.gitState ?? null, to }];
  const git = planGit(engine, objects.reader, { now: current.gitState, steps, isIncluded: true });
  // The files must not be written if HEAD stays.
  const { left } = summarizeGit(git?.outcome);
  if (left.length > 0) throw refusal(`git cannot ${nameSome(left)}`);

  const warnings: Warning[] = [];
  if (repository.head.id !== then.head.id) {
    const message = `${there} has moved since this checkpoint, and stays where it is. Commits made on it since then will show as reversed in your files.`;
    warnings.push({ code: "GIT_MOVED", message });
  }
  const uncommitted = uncommittedAmong(engine, now, diffTrees(trees, current.tree.hash, tree).edits);
  const isAdrift = now.head.id !== null && !tipsOf(repository).includes(now.head.id);
  const work = [
    ...new Set([...uncommitted, ...current.unsaved.map(({ path }) => path)]),
    ...(now.staged.length > 0 ? ["what is staged"] : []),
    ...(isAdrift ? ["its commit"] : []),
  ];
  if (work.length === 0) return { git, gitMoved: warnings };
  const keepAs = unusedLabel(catalog, `Work left on ${placeOf(current.git)}`);
  const message = `The work on ${placeOf(current.git)} (${nameSome(work)}) stays in a pinned checkpoint, “${keepAs}”. Restore that in the same way to go back to it.`;
  return { git, gitMoved: [...warnings, { code: "WORK_KEPT", message }], keepAs };
}

export function placeOf(git: GitPosition): string {
  return git.branch === null && git.head !== null
    ? `commit ${git.head.slice(0, 7)}`
    : (nameOfBranch(git) ?? "its branch");
}

/** The user is told to restore it by this label, which must therefore name no other checkpoint. */
function unusedLabel(catalog: CatalogQueries, name: string): string {
  for (let count = 1; ; count++) {
    const label = count === 1 ? name : `${name} (${count})`;
    if (catalog.find({ label, limit: 1 }).length === 0) return label;
  }
}

/** Git's state now and at the checkpoint, or why HEAD cannot go from the one's branch to the other's. */
function statesOf(
  reader: ObjectReader,
  source: CatalogEntry,
  current: Snapshot,
): Record<"now" | "then", StoredGitState> | string {
  if (!source.gitState) return "the checkpoint has no record of git's state";
  if (!current.gitState) return "git gives no answer in this folder";
  const [now, then] = [
    readStoredGitState(reader, current.gitState),
    readStoredGitState(reader, source.gitState),
  ];
  const { busy, elsewhere, workTree, objectFormat } = now.repository;
  if (workTree !== then.repository.workTree || objectFormat !== then.repository.objectFormat)
    return "the folder is in another repository now";
  if (workTree !== "") return "the repository has files outside this folder, which would stay as they are";
  if (busy) return `a git ${busy} is in progress`;
  if (source.git.branch !== null && elsewhere.includes(BRANCHES + source.git.branch))
    return "another worktree has it checked out";
  if (then.repository.busy === "rebase") return "the checkpoint was taken in the middle of a rebase";
  return { now, then };
}

/** Only HEAD and the index change. A branch that has been deleted comes back. */
function switched(now: RepositoryState, then: RepositoryState): RepositoryState {
  const { ref } = then.head;
  const id = (ref === null ? undefined : now.refs[ref]) ?? then.head.id;
  return {
    ...now,
    head: { ref, id },
    refs: { ...now.refs, ...(ref !== null && id !== null && { [ref]: id }) },
    staged: id === then.head.id && !then.busy ? then.staged : [],
    config: then.config,
  };
}

/** Whether the checkpoint has anything that neither its commit nor the folder has. */
function hasWorkToReapply(
  { git, folder }: Engine,
  { git: { head }, tree }: CatalogEntry,
  current: Snapshot,
  trees: Trees,
  reader: ObjectReader,
): boolean {
  if (head === null || tree === null) return false;
  let committed: CommitFiles["files"];
  try {
    committed = new CommitFiles(git, folder, head).files;
  } catch (error) {
    // A reapply needs the commit, and a restore does not.
    if (hasCode(error, "GIT_UNAVAILABLE")) return false;
    throw error;
  }
  return diffTrees(trees, current.tree.hash, tree).edits.some(({ path, after }) => {
    const file = committed.get(path);
    if (!isContent(after)) return file !== undefined && file.kind !== "submodule";
    const bytes = file && reader.holds(after.hash) && unlessDamaged(() => reader.get(after.hash));
    return !file || !bytes || !blobIds(bytes, file.id.length / 2).includes(file.id);
  });
}

/** Of the files that a write changes, those that are not as HEAD has them. */
function uncommittedAmong(
  { fs, git, folder }: Engine,
  { head }: RepositoryState,
  edits: readonly Edit[],
): string[] {
  const committed = head.id === null ? undefined : new CommitFiles(git, folder, head.id).files;
  const isCommitted = ({ path, before }: Edit): boolean => {
    const file = committed?.get(path);
    if (!isContent(before)) return !file || file.kind === "submodule";
    const live = file && openLiveFile(fs, folder, path);
    return !!live && blobIds(live.read(), file.id.length / 2).includes(file.id);
  };
  return edits.flatMap((edit) => (isCommitted(edit) ? [] : edit.path));
}
