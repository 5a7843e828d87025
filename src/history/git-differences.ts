// What differs between two states of a repository, as people think of it.
import { isDeepStrictEqual } from "node:util";
import {
  BRANCHES,
  readablePath,
  remotesIn,
  TAGS,
  type GitChange,
  type RepositoryState,
  type Stash,
} from "../model/git-state";
import { nameSome } from "../model/wording";

function short(id: string | null | undefined): string | null {
  return id?.slice(0, 7) ?? null;
}

export function refChange(ref: string, from: string | undefined, to: string | undefined): GitChange {
  const isTag = ref.startsWith(TAGS);
  const name = ref.slice((isTag ? TAGS : BRANCHES).length);
  return { kind: isTag ? "tag" : "branch", name, from: short(from), to: short(to) };
}

export function headChange(from: RepositoryState["head"] | null, to: RepositoryState["head"]): GitChange {
  const describe = ({ ref, id }: typeof to): string | null =>
    ref === null ? short(id) : `${ref.slice(BRANCHES.length)} (${short(id) ?? "no commits"})`;
  return { kind: "head", name: "HEAD", from: from && describe(from), to: describe(to) };
}

export function stashChange({ id, message }: Stash, comesBack: boolean): GitChange {
  return {
    kind: "stash",
    name: message,
    from: comesBack ? null : short(id),
    to: comesBack ? short(id) : null,
  };
}

export function indexChange(paths: readonly string[]): GitChange {
  return { kind: "index", name: nameSome(paths.map(readablePath)), from: null, to: null };
}

/** For what either exists or does not. */
export function presenceChange(kind: GitChange["kind"], name: string, comesBack: boolean): GitChange {
  return { kind, name, from: comesBack ? null : name, to: comesBack ? name : null };
}

export function stashesMissingFrom(stashes: readonly Stash[], others: readonly Stash[]): Stash[] {
  return others.filter((other) => !stashes.some((stash) => isDeepStrictEqual(stash, other)));
}

/** Of the stashes that both lists have, the first that is out of order or listed twice. */
function misplacedStash(from: readonly Stash[], to: readonly Stash[]): GitChange[] {
  const was = stashesMissingFrom(stashesMissingFrom(to, from), from);
  const is = stashesMissingFrom(stashesMissingFrom(from, to), to);
  const stash = was.find((each, at) => !isDeepStrictEqual(each, is[at]));
  return stash ? [{ ...stashChange(stash, true), from: short(stash.id) }] : [];
}

export function stagedDifferences(from: RepositoryState["staged"], to: RepositoryState["staged"]): string[] {
  const byPath = (staged: typeof from): Map<string, string> =>
    new Map(staged.map(({ path, entries, isIntent }) => [path, `${entries.join()} ${isIntent}`]));
  const [was, is] = [byPath(from), byPath(to)];
  return [...new Set([...was.keys(), ...is.keys()])].filter((path) => was.get(path) !== is.get(path)).sort();
}

/** Null is no repository. */
export function gitDifferences(from: RepositoryState | null, to: RepositoryState | null): GitChange[] {
  if (!to) return from ? [presenceChange("repository", ".git", false)] : [];
  const { head = null, refs = {}, stashes = [], staged = [], busy = null } = from ?? {};
  const paths = stagedDifferences(staged, to.staged);
  const remotes = from ? remotesIn(from) : [];
  return [
    ...(from ? [] : [presenceChange("repository", ".git", true)]),
    ...(isDeepStrictEqual(head, to.head) ? [] : [headChange(head, to.head)]),
    ...(busy === to.busy ? [] : [presenceChange("operation", busy ?? to.busy ?? "", !busy)]),
    ...[...new Set([...Object.keys(refs), ...Object.keys(to.refs)])]
      .filter((ref) => refs[ref] !== to.refs[ref])
      .sort()
      .map((ref) => refChange(ref, refs[ref], to.refs[ref])),
    ...stashesMissingFrom(stashes, to.stashes).map((stash) => stashChange(stash, true)),
    ...stashesMissingFrom(to.stashes, stashes).map((stash) => stashChange(stash, false)),
    ...misplacedStash(stashes, to.stashes),
    ...(paths.length > 0 ? [indexChange(paths)] : []),
    ...remotesIn(to).flatMap((name) => (remotes.includes(name) ? [] : presenceChange("remote", name, true))),
  ];
}
