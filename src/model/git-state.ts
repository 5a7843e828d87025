// Git's own state: what a checkpoint records of it, and what a write says about it.

export const GIT_OPERATIONS = ["rebase", "merge", "cherry-pick", "revert", "bisect"] as const;
/** One that has stopped half way. */
export type GitOperation = (typeof GIT_OPERATIONS)[number];

export const BRANCHES = "refs/heads/";
export const TAGS = "refs/tags/";
/** Where a rebuilt repository's HEAD starts, if it is to be detached. */
export const FIRST_BRANCH = "refs/heads/main";

export interface Stash {
  id: string;
  /** Empty for a stash that git no longer lists, because its reflog has expired. */
  message: string;
}

/** A path whose entry in the index is not what HEAD has. */
export interface StagedPath {
  /** From the top of the work tree, with one character for each byte. */
  path: string;
  /** Each is `MODE ID STAGE`. A staged removal has none, and a conflict up to three. */
  entries: string[];
  /** It was added with `git add -N`, and has no entries. */
  isIntent?: true;
}

export interface RepositoryState {
  /** From the folder: empty, or some steps up. */
  workTree: string;
  /** Set when `.git` is a file that leads elsewhere, as in a linked worktree or a submodule. */
  link: { gitDirectory: string; commonDirectory: string } | null;
  objectFormat: "sha1" | "sha256";
  isReftable: boolean;
  /** A sparse checkout leaves some committed files out of the work tree. */
  isSparse?: true;
  /** `ref` is null when HEAD is detached, and `id` before the first commit. */
  head: { ref: string | null; id: string | null };
  /** Branches and tags, by full name. */
  refs: Record<string, string>;
  /** Remote-tracking refs. */
  tracking: Record<string, string>;
  /** The branches that other worktrees have checked out. */
  elsewhere: string[];
  /** Oldest first. */
  stashes: Stash[];
  staged: StagedPath[];
  busy: GitOperation | null;
  /** Of the repository's own config, the settings that name no program and hold no password. */
  config: [key: string, value: string][];
}

/** One thing that differs in git. */
export interface GitChange {
  /** `link` is a `.git` file that leads to a repository elsewhere. */
  kind:
    | "repository"
    | "link"
    | "worktree"
    | "head"
    | "branch"
    | "tag"
    | "stash"
    | "index"
    | "remote"
    | "operation";
  /** Of a branch, tag, remote or operation. A stash's message, or some of the staged paths. */
  name: string;
  /** As it is, and as it would be: a short id, and for HEAD its branch too. Null where there is none. */
  from: string | null;
  to: string | null;
}

export type GitLeftReason =
  | "moved" // someone has changed it since
  | "worktree" // it belongs to another worktree
  | "checked-out" // HEAD is on it, and stays where it is
  | "unsure" // it is not known who changed it
  | "unfetched" // it needs pushed history
  | "unavailable" // neither git nor the store has its objects
  | "unsaved" // changing it would lose objects that the store does not have
  | "busy" // git is in the middle of something else
  | "impossible"; // no git command does it

export interface GitLeft extends GitChange {
  reason: GitLeftReason;
}

export interface GitOutcome {
  /** The write includes `changes`. Otherwise they only say what differs, and git is left as it is. */
  isIncluded: boolean;
  changes: GitChange[];
  /** What stays as it is even so. */
  left: GitLeft[];
  /** Set when older history is missing afterwards, with the remotes that have it. A shallow repository works without. */
  fetch?: { remotes: string[]; isShallow: boolean };
  /** HEAD moves, and the work tree has files outside the folder, which are not written. */
  reachesOutside?: true;
}

export function isLinkedWorktree({ link }: Pick<RepositoryState, "link">): boolean {
  return link !== null && link.gitDirectory !== link.commonDirectory;
}

export function remotesIn({ config }: Pick<RepositoryState, "config">): string[] {
  return [...new Set(config.flatMap(([key]) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []))];
}

/** A staged path as people read it. */
export function readablePath(bytes: string): string {
  return new TextDecoder().decode(Uint8Array.from(bytes, (character) => character.charCodeAt(0)));
}

/** The commits and tags that the state names, which are what must be kept. */
export function tipsOf({ head, refs, stashes }: RepositoryState): string[] {
  return [
    ...new Set([...(head.id ? [head.id] : []), ...Object.values(refs), ...stashes.map(({ id }) => id)]),
  ];
}

/** A submodule's entry names a commit of another repository, and is no blob. */
export function blobsOf({ entries }: StagedPath): string[] {
  return entries.flatMap((entry) => /^1[02]0\d{3} (\w+)/.exec(entry)?.[1] ?? []);
}
