// What git must do for a removed worktree to be one again, and doing it. No ref that exists is moved, and nothing is
// checked out: the files come from the store, so no filter or hook runs.
import { basename, dirname, join, resolve } from "node:path";
import { headChange, indexChange, presenceChange, refChange } from "../../history/git-differences";
import type { GitPosition } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { blobsOf, BRANCHES, type GitOutcome, type RepositoryState } from "../../model/git-state";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { CheckpointRecord } from "../../store/journal/records";
import { readStoredGitState, type StoredGitState } from "../../store/objects/git-objects";
import { GitFailure } from "../../workspace/git/git";
import { Plumbing } from "../../workspace/git/plumbing";
import { listRefs, readRepositoryState } from "../../workspace/git/read-state";
import {
  findRepository,
  gitDirectoryListedFor,
  readGitLine,
  repositoryAt,
} from "../../workspace/git/repository";
import { leaveOutAbsent } from "../../workspace/git/sparse";
import { writeRepositoryState } from "../../workspace/git/write-state";
import { recreateFolder } from "../../workspace/write/recreate-folder";
import type { Engine } from "../engine";
import { missingObjects, type Checkout } from "./git-plan";

/** Where a linked worktree is, or was. */
export interface WorktreeLink {
  workTree: string;
  commonDirectory: string;
}

export interface CheckoutPlan extends Checkout {
  outcome: GitOutcome;
  warnings: Warning[];
}

/** `saved` is git's state with the files that come back, if that is known. Otherwise `position` may say where HEAD was. */
export function planCheckout(
  engine: Engine,
  link: WorktreeLink,
  saved: StoredGitState | undefined,
  position?: GitPosition,
): CheckoutPlan {
  const refusing = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      throw new CheckpointError(
        "GIT_UNAVAILABLE",
        `Git cannot make the worktree ${link.workTree} again (${error.message}).`,
        "No file was written, and its history is as it was. Make git work in the repository, and try again.",
      );
    }
  };
  const plan = refusing(() => makePlan(engine, link, saved, position));
  return { ...plan, attach: () => refusing(plan.attach) };
}

/** For a recovery that was interrupted. Git had made the worktree before the first file was written. */
export function resumeCheckout(engine: Engine, { gitState }: Partial<CheckpointRecord>): Checkout {
  const { fs, folder, store } = engine;
  const repository = findRepository(fs, folder);
  if (!repository?.isLinkedWorktree)
    throw new CheckpointError(
      "FOLDER_MISSING",
      `The worktree ${folder} was removed again before its recovery had finished.`,
      advise`Run ${{ kind: "recoverWorktree", folder }}.`,
    );
  return planCheckout(engine, repository, gitState ? readStoredGitState(store.objects, gitState) : undefined);
}

function makePlan(
  engine: Engine,
  { workTree, commonDirectory }: WorktreeLink,
  saved: StoredGitState | undefined,
  position: GitPosition | undefined,
): CheckoutPlan {
  const { fs, git, folder, store } = engine;
  const main = new Plumbing(
    git,
    basename(commonDirectory) === ".git" ? dirname(commonDirectory) : commonDirectory,
  );
  const { refs, checkedOut } = listRefs(main);
  const { head: was = headAt(main, position), staged = [], busy, config = [] } = saved?.repository ?? {};
  const missing = saved && missingObjects(main, store.objects, saved, [saved]);
  const outcome: GitOutcome = { isIncluded: true, changes: [], left: [] };
  const warnings: Warning[] = [];
  const warn = (message: string): void => void warnings.push({ code: "RECOVERY", message });

  const listed = gitDirectoryListedFor(fs, commonDirectory, workTree);
  let head: RepositoryState["head"];
  let attach: () => void;
  if (listed) {
    // Git still has its HEAD and index, which may be newer than the checkpoint's.
    const ref = /^ref: (.+)$/.exec(readGitLine(fs, join(listed, "HEAD")) ?? "")?.[1] ?? null;
    const [id = null] = main.lines(
      ["cat-file", "--batch-check=%(objectname)"],
      [`worktrees/${basename(listed)}/HEAD`],
    );
    head = { ref, id: id?.includes(" ") ? null : id };
    if (saved && head.id !== was.id)
      warn(
        "Its HEAD has moved since its last checkpoint, and stays where it is. So commits made since then will show as reversed in its files.",
      );
    if (!repositoryAt(fs, workTree)) outcome.changes.push(presenceChange("link", ".git", true));
    attach = () => {
      if (repositoryAt(fs, workTree)) return;
      recreateFolder(fs, workTree, 0o777);
      // It also fails for what is wrong with any other worktree.
      main.write(["worktree", "repair"], { mayBeEmpty: true });
      if (!repositoryAt(fs, workTree)) throw new GitFailure("failed", "it could not repair the worktree");
    };
  } else {
    const { ref, id } = was;
    const obstacle = ref === null ? undefined : whyNotOn(ref, id, refs, checkedOut);
    const lack = id === null ? undefined : missing?.whyMissing(id);
    const isUnborn = ref !== null && id === null && !obstacle;
    const start = (!lack && id) || (main.lines(["rev-parse", "--verify", "HEAD"])[0] ?? "");
    head = isUnborn ? was : { ref: obstacle || lack ? null : ref, id: start };
    const isNewBranch = head.ref !== null && head.id !== null && !(head.ref in refs);
    if (lack) outcome.left.push({ ...headChange(null, was), reason: lack });
    if (start !== id && !isUnborn)
      warn(
        `The commit that it was on ${lack ? "cannot be had" : "is not known"}, so it starts detached at ${start.slice(0, 7)}. All of its files come back.`,
      );
    else if (ref !== null && obstacle)
      warn(
        `Its branch ${ref.slice(BRANCHES.length)} ${obstacle}, and is left alone. The worktree comes back detached at ${start.slice(0, 7)}, the commit that it was on. Start a branch there before you commit.`,
      );
    outcome.changes.push(
      presenceChange("worktree", workTree, true),
      ...(isNewBranch && ref ? [refChange(ref, undefined, start)] : []),
      headChange(null, head),
    );
    if (busy) outcome.left.push({ ...presenceChange("operation", busy, true), reason: "impossible" });
    if (missing?.shallowFor([start]).length) outcome.fetch = { remotes: [], isShallow: true };
    attach = () => {
      missing?.supply(main, [start]);
      const branch = isUnborn ? undefined : head.ref?.slice(BRANCHES.length);
      if (isNewBranch) main.write(["update-ref", "--stdin"], { input: `create ${ref} ${start}\n` });
      main.write([
        "worktree",
        "add",
        "--quiet",
        "--no-checkout",
        ...(branch ? [] : ["--detach"]),
        "--",
        workTree,
        branch ?? start,
      ]);
      if (isUnborn) new Plumbing(git, workTree).write(["symbolic-ref", "HEAD", ref]);
    };
  }

  // A worktree that git has only just made has no index. One that has is never changed.
  const hasIndex = listed !== undefined && fs.lstat(join(listed, "index")) !== undefined;
  const wanted = hasIndex ? [] : staged;
  const lost = wanted.filter((each) => blobsOf(each).some((blob) => missing?.whyMissing(blob)));
  const kept = wanted.filter((each) => !lost.includes(each));
  if (kept.length > 0) outcome.changes.push(indexChange(kept.map(({ path }) => path)));
  if (lost.length > 0)
    outcome.left.push({ ...indexChange(lost.map(({ path }) => path)), reason: "unavailable" });
  if (resolve(workTree) !== folder) outcome.reachesOutside = true;

  const hasPatterns = hasIndex && fs.lstat(join(listed, "info", "sparse-checkout")) !== undefined;
  const needsPatterns = saved?.repository.isSparse === true && !hasPatterns;
  if (needsPatterns)
    warn(
      "It was a sparse checkout, whose patterns are not saved. Every tracked file that it lacked is left out, even one that you had deleted and not staged. `git sparse-checkout set` chooses anew.",
    );

  const writeIndex = (): void => {
    const repository = repositoryAt(fs, workTree);
    if (!repository) throw new GitFailure("failed", "the worktree has lost its .git");
    const own = new Plumbing(git, workTree);
    missing?.supply(own, kept.flatMap(blobsOf));
    const now = readRepositoryState(git, folder, repository);
    // Deleting a branch deletes its settings too, such as its upstream.
    const prefix = `branch.${now.head.ref?.slice(BRANCHES.length)}.`;
    const isOfBranch = ([key]: [string, string]): boolean =>
      key.startsWith(prefix) && !key.includes(".", prefix.length);
    const settings = now.config.some(isOfBranch) ? [] : config.filter(isOfBranch);
    writeRepositoryState(own, now, { ...now, staged: kept, config: [...now.config, ...settings] });
  };
  const finish = (): void => {
    if (!hasIndex) writeIndex();
    if (needsPatterns) leaveOutAbsent(new Plumbing(git, workTree));
  };
  return { outcome, warnings, attach, finish };
}

function headAt(main: Plumbing, position: GitPosition | undefined): RepositoryState["head"] {
  if (!position?.head || !main.present([position.head]).has(position.head)) return { ref: null, id: null };
  return { ref: position.branch === null ? null : BRANCHES + position.branch, id: position.head };
}

function whyNotOn(
  ref: string,
  id: string | null,
  refs: RepositoryState["refs"],
  checkedOut: readonly string[],
): string | undefined {
  if (checkedOut.includes(ref)) return "is checked out in another worktree";
  if (ref in refs) return refs[ref] === id ? undefined : "has moved on";
  // Git cannot have both `a` and `a/b`.
  const other = Object.keys(refs).find((each) => each.startsWith(`${ref}/`) || ref.startsWith(`${each}/`));
  return other && `has gone, while the branch ${other.slice(BRANCHES.length)} is in the way of its name`;
}
