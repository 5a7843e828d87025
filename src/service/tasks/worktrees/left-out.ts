// What a pick leaves in the worktree, and what the user must be told about that worktree first.
import { askForUnsaved } from "../../../engine/capture/snapshot";
import { currentGit } from "../../../engine/lookup/current-git";
import type { Engine } from "../../../engine/engine";
import { isSettled } from "../../../engine/lookup/folder-state";
import { PrivateFiles } from "../../../engine/lookup/private-files";
import { openTurnWarnings } from "../../../engine/lookup/turns";
import { isIgnoredEntry, onlyIgnored } from "../../../history/ignored-files";
import { diffTrees } from "../../../history/tree-diff";
import { editTree, type Replacement } from "../../../history/tree-edit";
import { listSkipped, lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import type { Skipped } from "../../../model/checkpoint";
import { isAtOrUnder } from "../../../model/paths";
import type { Warning } from "../../../model/results";
import { isContent, type Hash, type Trees } from "../../../model/tree";
import { nameSome } from "../../../model/wording";
import { isNotable } from "../../../model/wording/outcome-summary";
import { unsavedShape } from "../../../store/encoding/stored-json";
import { filesOfCommit, SUBMODULE } from "./base";
import type { Work } from "./work";

export interface LeftOut {
  /** The worktree's files, in which these are skipped. */
  tree: Hash;
  skipped: Skipped[];
  submodules: string[];
  isPrivate: (path: string, hash: Hash) => boolean;
}

/** `judge` has the worktree's store, and a folder whose ignore rules can still be read. */
export async function leftOutOf(
  here: Engine,
  judge: Engine,
  work: Work,
  activity: Activity,
): Promise<LeftOut> {
  const { trees, base } = work;
  const committed = filesOfCommit(here, work.git.head) ?? base.files;
  const privateFiles = await PrivateFiles.open(judge, work.objects.reader, activity);
  const test = privateFiles.testForOwnFolder((hash) => trees.read(hash), work.tree);
  const isPrivate = (path: string, hash: Hash): boolean => !committed.has(path) && test(path, hash);
  const isCommittedAnew = (path: string): boolean => committed.get(path)?.id !== base.files.get(path)?.id;

  const submodules = [
    ...new Set(
      [...base.files, ...committed].flatMap(([path, { kind }]) => (kind === "submodule" ? path : [])),
    ),
  ];
  const skipped = new Map<string, Skipped>();
  const states = new Map<string, Replacement>(submodules.map((path) => [path, SUBMODULE]));
  const note = (path: string, reason: Skipped["reason"], detail: string): unknown =>
    skipped.set(path, { path, reason, detail });
  for (const path of submodules.filter(isCommittedAnew)) note(path, SUBMODULE.reason, "it is a submodule");
  for (const path of base.sparse)
    if (isCommittedAnew(path) && !lookUp(trees, work.tree, path))
      note(path, "other-actor", "the worktree's sparse checkout leaves it out");
  for (const { path, reason } of [...listSkipped(trees, work.tree).filter(isNotable), ...work.unknown])
    note(path, reason, "the worktree did not capture it");
  for (const { path, after } of work.changes) {
    if (!isContent(after) || submodules.some((each) => isAtOrUnder(path, each))) continue;
    const isForgotten = here.store.isForgotten(after.hash);
    if (!isForgotten && !isPrivate(path, after.hash)) continue;
    const reason = isForgotten ? "withheld" : "ignored";
    note(
      path,
      reason,
      isForgotten ? "it stays in the worktree" : "it is private in the worktree, and stays there",
    );
    states.set(path, { kind: "skipped", reason });
  }
  return {
    tree: withSkipped(trees, work.tree, states),
    skipped: [...skipped.values()],
    submodules,
    isPrivate,
  };
}

/** Whatever is at each path, or beneath it, gives way. */
export function withSkipped(trees: Trees, root: Hash, states: ReadonlyMap<string, Replacement>): Hash {
  const beneath = [...states.keys()].flatMap((folder) => {
    const entry = lookUp(trees, root, folder);
    return entry?.kind === "directory" ? pathsIn(trees, entry.hash, folder) : [];
  });
  return editTree(trees, root, [...beneath.map((path): [string, null] => [path, null]), ...states]).root.hash;
}

function pathsIn(trees: Trees, tree: Hash, folder: string): string[] {
  return [...trees.read(tree)].flatMap(([name, entry]) => [
    `${folder}/${name}`,
    ...(entry.kind === "directory" ? pathsIn(trees, entry.hash, `${folder}/${name}`) : []),
  ]);
}

/** The worktree's own ignored files and submodule contents that this folder lacks, or has otherwise. */
export function differencesLeft(
  trees: Trees,
  ours: { tree: Hash; full: Hash },
  work: Work,
  { submodules }: LeftOut,
): { skipped: Skipped[]; warnings: Warning[] } {
  const hashAt = (root: Hash, path: string): Hash | undefined => {
    const entry = lookUp(trees, root, path);
    return isContent(entry) || (entry?.kind === "directory" && entry.fileCount > 0) ? entry.hash : undefined;
  };
  const skipped = submodules
    .filter((path) => ![undefined, hashAt(ours.tree, path)].includes(hashAt(work.tree, path)))
    .map((path): Skipped => ({ path, reason: SUBMODULE.reason, detail: "it is a submodule" }));
  const kept = onlyIgnored(
    diffTrees(trees, undefined, work.full).edits,
    diffTrees(trees, undefined, work.tree).edits,
  );
  const ignored = kept.flatMap(({ path, after }) =>
    isContent(after) &&
    isIgnoredEntry(lookUp(trees, work.tree, path)) &&
    after.hash !== hashAt(ours.full, path)
      ? path
      : [],
  );
  const message = `Ignored files are not picked. These differ in the worktree: ${nameSome(ignored, 10)}.`;
  return { skipped, warnings: ignored.length > 0 ? [{ code: "NOT_PICKED", message }] : [] };
}

export async function warningsAbout(there: Engine, name: string, { checkpoint }: Work): Promise<Warning[]> {
  const { fs, folder, store } = there;
  const warnings: Warning[] = [];
  const exists = fs.stat(folder) !== undefined;
  if (!exists || !isSettled(store)) {
    const why = exists ? "is in the middle of a restore or a bisect" : "has been removed";
    warnings.push({ code: "SIDE_FOLDER", message: `${folder} ${why}, so its last checkpoint is picked.` });
  }
  if (exists) {
    for (const { code, message } of openTurnWarnings(store))
      warnings.push({ code, message: `In ${name}, ${message} Pick again to get the rest.` });
    const { busy } = currentGit(there);
    if (busy)
      warnings.push({
        code: "GIT_BUSY",
        message: `A git ${busy} is in progress in ${name}. Its files are picked as they are now.`,
      });
  }
  const typed = exists
    ? await askForUnsaved(there)
    : store.objects.getList(checkpoint?.unsaved ?? null, unsavedShape);
  if (typed.length > 0)
    warnings.push({
      code: "UNSAVED_LEFT",
      message: `Unsaved text in ${name} (${nameSome(typed.map(({ path }) => path))}) is not picked.`,
    });
  return warnings;
}
