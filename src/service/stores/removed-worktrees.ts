// What the history of a removed worktree holds that git does not.
import { basename, dirname, join, relative, sep } from "node:path";
import * as z from "zod";
import { lastStateOf, type LastState } from "../../engine/lookup/last-state";
import type { WorktreeLink } from "../../engine/write/worktree-checkout";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode, messageOf, systemCode } from "../../model/errors";
import { BRANCHES, readablePath } from "../../model/git-state";
import { ancestorsOf } from "../../model/paths";
import type { RemovedWork } from "../../model/storage";
import { isContent, type Edit } from "../../model/tree";
import { Catalog } from "../../store/catalog/catalog";
import { STORE_FILES } from "../../store/directory/store-directory";
import { readDisposable, writeDisposable } from "../../store/disk/whole-files";
import { hashOf } from "../../store/encoding/hashing";
import { parseStored } from "../../store/encoding/stored-json";
import { treesOf } from "../../store/journal/records";
import { StoredTrees } from "../../store/objects/stored-trees";
import { Store } from "../../store/store";
import type { Git } from "../../workspace/git/git";
import { blobIds, idsOf } from "../../workspace/git/objects";
import { findRepository } from "../../workspace/git/repository";
import { readOutside } from "../../workspace/outside-file";
import { likelyLinkOf } from "./likely-worktree";
import { realPathOf } from "./places";
import type { Registration } from "./registry";
import type { Place } from "./relink";
import { removedLinkOf } from "./worktrees";

type Home = Pick<Place, "fs" | "registry" | "onNotice">;

const SUBMODULE_MODE = "160000";

/** Working this out reads every stored file, so it is noted in the store. */
const noteShape = z.object({
  /** The id of the newest checkpoint when the note was written. */
  key: z.string(),
  branch: z.string().nullable(),
  head: z.string().nullable(),
  uncommitted: z.array(z.string()).nullable(),
  ignored: z.array(z.string()),
});
type Files = z.infer<typeof noteShape>;

const UNKNOWN = { key: "", branch: null, head: null, uncommitted: null, ignored: [] };

/** `undefined` unless the folder was a linked worktree, and has been removed. */
export async function removedWorkIn(
  home: Home,
  git: Git,
  registration: Registration,
  activity: Activity,
  { countsCommits = true } = {},
): Promise<RemovedWork | undefined> {
  const { fs } = home;
  if (!fs.lstat(registration.store)) return undefined;
  const known = removedLinkOf(home, registration);
  const link = known ?? likelyLinkOf(home, git, registration);
  if (!link) return undefined;
  const { commonDirectory } = link;
  const repository = basename(commonDirectory) === ".git" ? dirname(commonDirectory) : commonDirectory;
  const asker = fs.lstat(join(commonDirectory, "HEAD")) ? git : undefined;
  const { branch, head, uncommitted, ignored } = await filesIn(
    home,
    registration,
    { link, repository, git: asker },
    activity,
  );
  const commits =
    head === null || !countsCommits ? 0 : asker?.attempt(() => commitsOnNoBranch(git, repository, head));
  const work = {
    repository,
    branch,
    uncommitted,
    ignored,
    commits: commits ?? null,
    ...(!known && { isGuess: true }),
  };
  if (!uncommitted?.length || branch === null || head === null) return work;
  const later = asker?.attempt(() => committedLater(git, repository, branch, head));
  const prefix = prefixOf(link, registration.folder);
  const isDraft = (path: string): boolean => later?.has(prefix + path) === true;
  const drafts = uncommitted.filter(isDraft);
  return drafts.length > 0
    ? { ...work, drafts, uncommitted: uncommitted.filter((path) => !isDraft(path)) }
    : work;
}

/** What git's paths in the folder begin with. */
function prefixOf({ workTree }: WorktreeLink, folder: string): string {
  return relative(workTree, folder).replaceAll(sep, "/").replace(/.$/s, "$&/");
}

/** The paths that the branch's commits after `head` change. Another branch's say nothing: it may be a rival attempt. */
function committedLater(git: Git, repository: string, branch: string, head: string): Set<string> {
  const tip =
    idsOf(git, repository, [BRANCHES + branch], "commit")[0] ?? mergedTipOf(git, repository, branch);
  if (!tip || tip === head) return new Set();
  const commits = git.run(repository, ["rev-list", "--first-parent", "--no-merges", tip, `^${head}`, "--"]);
  const names = ["diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id"];
  return new Set(git.run(repository, names, { input: commits }).toString().split("\0"));
}

/** Where a branch that has been deleted was when the main checkout last merged it. */
function mergedTipOf(git: Git, repository: string, branch: string): string | undefined {
  const log = [
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    "-n",
    "1000",
    "--format=%H %P%x00%gs",
    "HEAD",
    "--",
  ];
  for (const row of git.run(repository, log).toString().split("\n")) {
    const [ids = "", action = ""] = row.split("\0");
    const [commit, , merged] = ids.split(" ");
    if (action.startsWith(`merge ${branch}: `)) return action.includes(": Fast-forward") ? commit : merged;
  }
  return undefined;
}

/** The removed worktrees of the folder's repository that were last saved after this time, the latest first. */
export function removedSince(place: Place, time: number): Registration[] {
  const { fs, registry, folder, onNotice } = place;
  const repository = fs.stat(folder) && findRepository(fs, folder);
  if (!repository) return [];
  const common = realPathOf(fs, repository.commonDirectory);
  const savedAt = ({ store }: Registration): number =>
    fs.lstat(join(store, STORE_FILES.journal))?.mtimeMs ?? -1;
  return registry
    .all(onNotice)
    .filter((each) => !fs.lstat(each.folder) && savedAt(each) >= time)
    .filter((each) => removedLinkOf(place, each)?.commonDirectory === common)
    .sort((a, b) => savedAt(b) - savedAt(a));
}

interface Repository {
  link: WorktreeLink;
  repository: string;
  /** Undefined if the repository has gone too. */
  git: Git | undefined;
}

async function filesIn(
  { fs, onNotice }: Home,
  { folder, store: path }: Pick<Registration, "folder" | "store">,
  repository: Repository,
  activity: Activity,
): Promise<Files> {
  const store = new Store({ fs, path, exists: true, onNotice });
  const catalog = new Catalog(store);
  try {
    store.refresh();
    const key = store.history.head?.id ?? "";
    const bytes = readDisposable(fs, store.pathOf("uncommitted"));
    const noted = bytes && parseStored(bytes, noteShape);
    if (noted?.key === key) return noted;
    const last = lastStateOf(store, await catalog.current(activity));
    if (!last) return UNKNOWN;
    const files = { key, ...last.source.git, ...(await compare(store, folder, last, repository, activity)) };
    if (files.uncommitted)
      store.whenFree("note what was in no commit", () =>
        writeDisposable(fs, store.pathOf("uncommitted"), Buffer.from(JSON.stringify(files))),
      );
    return files;
  } catch (error) {
    if (hasCode(error, "CANCELLED") || !(error instanceof CheckpointError || systemCode(error))) throw error;
    onNotice(`The history of ${folder} could not be read: ${messageOf(error)}`);
    return UNKNOWN;
  } finally {
    catalog.close();
    store.packs.rest();
  }
}

async function compare(
  store: Store,
  folder: string,
  { source, git: saved }: LastState,
  { link, repository, git }: Repository,
  activity: Activity,
): Promise<Pick<Files, "uncommitted" | "ignored">> {
  const trees = new StoredTrees(store.scratch());
  const { project, full } = treesOf(source);
  const filesOf = (root: typeof project): Edit[] =>
    diffTrees(trees, undefined, root).edits.filter(({ after }) => isContent(after));
  const prefix = prefixOf(link, folder);
  // Git cannot say whether an ignored file or a submodule's is the worktree's own work, or only a copy.
  const differsFromMain = ({ path, after }: Edit): boolean => {
    if (after?.kind !== "file") return true;
    const there = readOutside(store.fs, join(repository, prefix, path), after.size);
    return there.kind !== "file" || hashOf(there.bytes) !== after.hash;
  };
  const ignored = filesOf(full)
    .filter((file) => !isContent(lookUp(trees, project, file.path)) && differsFromMain(file))
    .map(({ path }) => path);
  const { head } = source.git;
  const listing =
    head === null
      ? saved && ""
      : git?.attempt(
          () =>
            idsOf(git, repository, [head], "commit")[0] &&
            git.run(repository, ["ls-tree", "-r", "-z", head]).toString(),
        );
  if (listing === undefined) return { uncommitted: null, ignored };

  const committed = new Map<string, { mode: string; id: string }>();
  for (const [, mode = "", id = "", path = ""] of listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g))
    if (path.startsWith(prefix)) committed.set(path.slice(prefix.length), { mode, id });
  const staged = (saved?.repository.staged ?? []).map(({ path }) => readablePath(path));
  const uncommitted = new Set(
    staged.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])),
  );
  for (const file of filesOf(project)) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: uncommitted.size });
    const { path, after } = file;
    const id = committed.get(path)?.id;
    const isCommitted = ancestorsOf(path).some((above) => committed.get(above)?.mode === SUBMODULE_MODE)
      ? !differsFromMain(file)
      : id &&
        isContent(after) &&
        blobIds(store.objects.get(after.hash, after.size), id.length / 2).includes(id);
    if (!isCommitted) uncommitted.add(path);
  }
  // What a sparse checkout lacked was not deleted.
  for (const [path, { mode }] of saved?.repository.isSparse ? [] : committed)
    if (mode !== SUBMODULE_MODE && !lookUp(trees, project, path)) uncommitted.add(path);
  return { uncommitted: [...uncommitted].sort(), ignored };
}

/** `undefined` if git no longer has the commit. */
function commitsOnNoBranch(git: Git, repository: string, head: string): number | undefined {
  if (!idsOf(git, repository, [head], "commit")[0]) return undefined;
  const count = ["rev-list", "--count", head, "--not", "--branches", "--tags", "--remotes", "--"];
  return Number(git.run(repository, count).toString());
}
