// Makes recorded changes of git's state on the state as it is now. Whatever has changed since is left, and named.
import { isDeepStrictEqual } from "node:util";
import {
  blobsOf,
  BRANCHES,
  FIRST_BRANCH,
  remotesIn,
  type GitChange,
  type GitLeft,
  type GitLeftReason,
  type RepositoryState,
  type Stash,
} from "../model/git-state";
import {
  headChange,
  indexChange,
  presenceChange,
  refChange,
  stagedDifferences,
  stashChange,
  stashesMissingFrom,
} from "./git-differences";

/** Null is no repository. */
export interface GitStep {
  from: RepositoryState | null;
  to: RepositoryState | null;
  /** It may be someone else's change, so only what it removed comes back. */
  isUnsure?: boolean;
  /** It is a write of ours that was cut short, so any part of it may have been made. */
  isHalfMade?: boolean;
}

export interface ObjectFacts {
  /** Why git cannot be given this object, if it cannot. */
  whyMissing(id: string): "unfetched" | "unavailable" | undefined;
  /** Nothing is lost for good if the ref, HEAD or staged path that names it stops doing so. */
  isSaved(id: string): boolean;
}

export interface Replayed {
  state: RepositoryState | null;
  left: GitLeft[];
  /** The steps that HEAD and the index went along with, and so the files must too. */
  followed: GitStep[];
}

const ALL_AT_HAND: ObjectFacts = { whyMissing: () => undefined, isSaved: () => true };
const BRANCH_OF_STASH = /^(?:WIP on|On) ([^:]+):/;

export function replayGitSteps(
  now: RepositoryState | null,
  steps: readonly GitStep[],
  facts = ALL_AT_HAND,
): Replayed {
  const left = new Map<string, GitLeft>();
  const followed: GitStep[] = [];
  let state = now;
  for (const step of steps) {
    const { from, to } = step;
    // A repository that encloses the folder is another one, and so is one with other ids.
    const isOther = (each: RepositoryState | null): boolean =>
      !!each && !!to && (each.workTree !== to.workTree || each.objectFormat !== to.objectFormat);
    const isAbove = (each: RepositoryState | null): boolean =>
      !!each && !!to && each.workTree.length > to.workTree.length;
    if (!to || (isOther(state) && !isAbove(state))) {
      if (state) left.set(".git", { ...presenceChange("repository", ".git", false), reason: "impossible" });
      continue;
    }
    const base = isOther(from) ? null : from;
    const present = isOther(state) ? null : state;
    // Someone else has deleted the repository since. Bringing back a part of it would help no one.
    if (!present && base) {
      left.set(".git", { ...presenceChange("repository", ".git", true), reason: "moved" });
      continue;
    }
    const start = present ?? emptied(to);
    // A repository that has no commit yet is one that an earlier attempt has made, or the user, to fetch into.
    const since = base ?? { ...emptied(to), ...(start.head.id === null && { head: start.head }) };
    const replay = new Replay(
      start,
      since,
      to,
      { ...step, isUnsure: step.isUnsure && !!present },
      facts,
      left,
    );
    state = replay.result({ isRebuilt: !base });
    if (replay.whyHeadStays === undefined) followed.push(step);
  }
  return { state, left: [...left.values()], followed };
}

function emptied(state: RepositoryState): RepositoryState {
  const head = { ref: state.head.ref ?? FIRST_BRANCH, id: null };
  return {
    ...state,
    head,
    refs: {},
    tracking: {},
    elsewhere: [],
    stashes: [],
    staged: [],
    busy: null,
    config: [],
  };
}

class Replay {
  readonly whyHeadStays: GitLeftReason | undefined;

  constructor(
    private readonly now: RepositoryState,
    private readonly from: RepositoryState,
    private readonly to: RepositoryState,
    private readonly step: GitStep,
    private readonly facts: ObjectFacts,
    private readonly left: Map<string, GitLeft>,
  ) {
    this.whyHeadStays = this.judgeHead();
  }

  result({ isRebuilt }: { isRebuilt: boolean }): RepositoryState {
    const { now, from, to, facts } = this;
    const refs = this.refs();
    // A remote that a write of ours has begun to bring back may have only its URL.
    const known = (this.step.isHalfMade ? [from] : [now, from]).flatMap(remotesIn);
    const lostRemotes = remotesIn(to).filter((name) => !known.includes(name));
    const tracking = Object.entries(to.tracking).filter(
      ([ref, id]) =>
        lostRemotes.some((name) => ref.startsWith(`refs/remotes/${name}/`)) && !facts.whyMissing(id),
    );
    return {
      ...now,
      head: this.head(refs),
      refs,
      tracking: { ...Object.fromEntries(tracking), ...now.tracking },
      stashes: this.stashes(),
      staged: this.staged(),
      busy: this.busy(),
      config: this.config(refs, lostRemotes, isRebuilt),
    };
  }

  /** A later step that finds a thing as it should be takes back what an earlier one said of it. */
  private note(change: GitChange, reason: GitLeftReason | undefined): void {
    const key = change.kind === "index" ? change.kind : `${change.kind} ${change.name}`;
    if (reason) this.left.set(key, { ...change, reason });
    else this.left.delete(key);
  }

  private isElsewhere(ref: string): boolean {
    return [this.now, this.from, this.to].some(({ elsewhere }) => elsewhere.includes(ref));
  }

  /** Why a ref that the step changes must stay as it is. */
  private judgeRef(ref: string): GitLeftReason | undefined {
    const [is, was, wanted] = [this.now.refs[ref], this.from.refs[ref], this.to.refs[ref]];
    if (is === wanted) return undefined;
    if (is !== undefined && this.isElsewhere(ref)) return "worktree";
    if (is !== was) return "moved";
    if (is !== undefined && this.step.isUnsure) return "unsure";
    // Git cannot have both `a` and `a/b`.
    const isInTheWay = (other: string): boolean =>
      (other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`)) &&
      (other in this.to.refs || this.judgeRef(other) !== undefined);
    return is === undefined && Object.keys(this.now.refs).some(isInTheWay)
      ? "moved"
      : this.judgeObjects(is ? [is] : [], wanted ? [wanted] : []);
  }

  /** Why a name cannot go from some objects to others. */
  private judgeObjects(old: string[], wanted: string[]): GitLeftReason | undefined {
    const { facts } = this;
    const missing = wanted.map((id) => facts.whyMissing(id)).find(Boolean);
    return missing ?? (old.every((id) => wanted.includes(id) || facts.isSaved(id)) ? undefined : "unsaved");
  }

  private judgeHead(): GitLeftReason | undefined {
    const { now, from, to, step } = this;
    const { ref, id } = now.head;
    const isOnTheWay =
      step.isHalfMade &&
      [from.head.ref, to.head.ref].includes(ref) &&
      [null, from.head.id, to.head.id, from.refs[ref ?? ""], to.refs[ref ?? ""]].includes(id);
    if (!isDeepStrictEqual(now.head, from.head) && !isOnTheWay) return "moved";
    if (step.isUnsure) return "unsure";
    const isBusy = now.busy !== null && now.busy !== "bisect";
    // An operation that goes on must find HEAD where it left it.
    if (isBusy && (now.busy !== from.busy || (now.busy === to.busy && id !== to.head.id))) return "busy";
    const obstacle = this.judgeObjects(ref === null && id ? [id] : [], to.head.id ? [to.head.id] : []);
    const branch = to.head.ref;
    if (obstacle || branch === null || now.refs[branch] === to.refs[branch]) return obstacle;
    const why = this.judgeRef(branch);
    return why === "worktree" && to.head.id !== null ? undefined : why;
  }

  private refs(): RepositoryState["refs"] {
    const { now, from, to } = this;
    const refs = { ...now.refs };
    for (const ref of new Set([...Object.keys(from.refs), ...Object.keys(to.refs)])) {
      const [is, wanted] = [now.refs[ref], to.refs[ref]];
      if (from.refs[ref] === wanted) continue;
      const isUnderHead = ref === now.head.ref && is !== wanted && this.whyHeadStays !== undefined;
      const reason = this.judgeRef(ref) ?? (isUnderHead ? "checked-out" : undefined);
      this.note(refChange(ref, is, wanted), reason);
      if (reason) continue;
      if (wanted === undefined) delete refs[ref];
      else refs[ref] = wanted;
    }
    return refs;
  }

  private head(refs: RepositoryState["refs"]): RepositoryState["head"] {
    const { now, from, to, whyHeadStays } = this;
    const change = headChange(now.head, to.head);
    if (whyHeadStays) {
      if (!isDeepStrictEqual(from.head, to.head))
        this.note(change, isDeepStrictEqual(now.head, to.head) ? undefined : whyHeadStays);
      return now.head;
    }
    const { ref, id } = to.head;
    // Two worktrees cannot be on one branch. The commit is what the files must agree with.
    const isTaken = ref !== null && id !== null && (now.elsewhere.includes(ref) || refs[ref] !== id);
    this.note(change, isTaken ? "worktree" : undefined);
    return isTaken ? { ref: null, id } : to.head;
  }

  /** What someone has staged or unstaged since stays so. */
  private staged(): RepositoryState["staged"] {
    const { now, from, to, whyHeadStays } = this;
    const differing = stagedDifferences(now.staged, to.staged);
    const ofStep = new Set(this.step.isHalfMade ? differing : stagedDifferences(from.staged, to.staged));
    const later = new Set(this.step.isHalfMade ? [] : stagedDifferences(now.staged, from.staged));
    const wanted = new Map(to.staged.map((each) => [each.path, each]));
    const staged = new Map(now.staged.map((each) => [each.path, each]));
    const stay = new Map<string, GitLeftReason>();
    for (const path of differing.filter((each) => ofStep.has(each))) {
      const [old, entry] = [staged.get(path), wanted.get(path)];
      const reason =
        whyHeadStays ??
        (later.has(path) ? "moved" : this.judgeObjects(old ? blobsOf(old) : [], entry ? blobsOf(entry) : []));
      if (reason) stay.set(path, reason);
      else if (entry) staged.set(path, entry);
      else staged.delete(path);
    }
    if (ofStep.size > 0) this.note(indexChange([...stay.keys()]), [...stay.values()][0]);
    return [...staged.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  private busy(): RepositoryState["busy"] {
    const { now, from, to } = this;
    if (this.whyHeadStays || from.busy === to.busy || now.busy === to.busy) return now.busy;
    const ends = now.busy !== "bisect";
    if (to.busy) this.note(presenceChange("operation", to.busy, true), "impossible");
    else if (!ends) this.note(presenceChange("operation", "bisect", false), "impossible");
    return ends ? null : now.busy;
  }

  private stashes(): Stash[] {
    const { now, from, to, facts } = this;
    const isOthers = ({ message }: Stash): boolean => {
      const ref = BRANCHES + BRANCH_OF_STASH.exec(message)?.[1];
      return this.isElsewhere(ref) && ![from, to].some(({ head }) => head.ref === ref);
    };
    const unwanted = stashesMissingFrom(to.stashes, from.stashes);
    // Our own write may have taken any of them off the list, or added it a second time, so each is placed anew.
    const isRelisted = this.step.isHalfMade && !isDeepStrictEqual(from.stashes, to.stashes);
    const settled = isRelisted ? stashesMissingFrom(to.stashes, now.stashes) : now.stashes;
    const stashes = settled.filter((stash) => {
      if (stashesMissingFrom(unwanted, [stash]).length > 0) return true;
      const doubt = this.step.isUnsure ? "unsure" : facts.isSaved(stash.id) ? undefined : "unsaved";
      const reason = isOthers(stash) ? "worktree" : doubt;
      this.note(stashChange(stash, false), reason);
      return reason !== undefined;
    });
    const lost = new Set(isRelisted ? to.stashes : stashesMissingFrom(from.stashes, to.stashes));
    let next = 0;
    for (const stash of to.stashes) {
      const at = stashes.findIndex((each) => isDeepStrictEqual(each, stash));
      if (at !== -1) next = at + 1;
      if (at !== -1 || !lost.has(stash)) continue;
      const reason = facts.whyMissing(stash.id);
      this.note(stashChange(stash, true), reason);
      if (!reason) stashes.splice(next++, 0, stash);
    }
    return stashes;
  }

  /** Settings come and go only with the branch, the remote or the repository that they are about. */
  private config(
    refs: RepositoryState["refs"],
    remotes: string[],
    isRebuilt: boolean,
  ): RepositoryState["config"] {
    const { now, to } = this;
    const subjectOf = (key: string): string[] => /^(branch|remote)\.(.+)\.[^.]+$/s.exec(key)?.slice(1) ?? [];
    const isOfBranch = (key: string, has: typeof refs, lacks: typeof refs): boolean => {
      const [section, name] = subjectOf(key);
      return section === "branch" && BRANCHES + name in has && !(BRANCHES + name in lacks);
    };
    const comesBack = ([key]: [string, string]): boolean => {
      const [section, name = ""] = subjectOf(key);
      if (now.config.some(([other]) => other === key)) return false;
      return section === "remote" ? remotes.includes(name) : isRebuilt || isOfBranch(key, refs, now.refs);
    };
    return [
      ...now.config.filter(([key]) => !isOfBranch(key, now.refs, refs)),
      ...to.config.filter(comesBack),
    ];
  }
}
