// Brings another worktree's work into this folder: a three-way write, whose second parent is a copy of its history.
import { basename } from "node:path";
import type { Snapshot } from "../../../engine/capture/snapshot";
import { currentGit } from "../../../engine/lookup/current-git";
import type { Engine } from "../../../engine/engine";
import { refuseIfBusy } from "../../../engine/lookup/folder-state";
import { shortIdOf } from "../../../engine/lookup/present";
import { PrivateFiles } from "../../../engine/lookup/private-files";
import { readUnchanged } from "../../../engine/lookup/unchanged-file";
import { save } from "../../../engine/record/save";
import { admitPicked } from "../../../engine/sharing/picked-history";
import { WorktreeLine } from "../../../engine/sharing/picked-turns";
import type { Target, WriteRequest } from "../../../engine/write/request";
import { threeWayTarget, type Ground } from "../../../engine/write/three-way";
import { requireApproval, writeFolder } from "../../../engine/write/write-folder";
import { editsSince } from "../../../history/merge/tree-merge";
import type { PlacedFile } from "../../../history/renames";
import { diffTrees } from "../../../history/tree-diff";
import { lookUp } from "../../../history/tree-walk";
import type { Activity } from "../../../model/activity";
import { CheckpointError } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import type { Outcome, Warning } from "../../../model/results";
import { isContent, type Hash, type Trees } from "../../../model/tree";
import { nameSome } from "../../../model/wording";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { hashOf } from "../../../store/encoding/hashing";
import { StoredTrees } from "../../../store/objects/stored-trees";
import type { StoreLocation } from "../../stores/find-store";
import { realPathOf } from "../../stores/places";
import type { Place } from "../../stores/relink";
import { worktreesOf } from "../../stores/worktrees";
import type { Folders } from "../side-folder";
import { checkoutOf, commitsSince, type Checkout } from "./base";
import { baseAfterPick, earlierPick, withGapsFilled, type Sides } from "./earlier-pick";
import { findWorktree } from "../../stores/find-worktree";
import { differencesLeft, leftOutOf, warningsAbout, withSkipped, type LeftOut } from "./left-out";
import { takenOutOf } from "./taken-out";
import { withoutBareFolders, withWorktree, workOf, type Work } from "./work";

type Input = ParsedInputOf<"pickWorktree">;

interface Host extends Omit<Folders, "engine"> {
  place: Place;
  createStore: () => Promise<Engine>;
  newEngine: (store: StoreLocation) => Engine;
}

interface Picking {
  here: Engine;
  there: Engine;
  /** Its branch, or else its folder's name. */
  name: string;
  work: Work;
  leftOut: LeftOut;
  earlier: CatalogEntry | undefined;
  warnings: Warning[];
}

/** A preview only reads, in both folders. Applying saves in the worktree first, so that its latest edits have their turn. */
export async function pickWorktree(
  found: Engine,
  input: Input,
  activity: Activity,
  host: Host,
): Promise<Outcome> {
  const all = worktreesOf(host.place).map((each) => ({ ...each, branch: null }));
  const { folder, exists } = findWorktree(all, realPathOf(found.fs, input.folder));
  if (folder === found.folder)
    throw new CheckpointError(
      "INVALID_INPUT",
      `${folder} is this folder itself.`,
      "Pick from the folder that should get the work, and name the other.",
    );
  await found.run(() => refuseIfBusy(found.store), activity);
  const isApplying = input.stage !== "preview";
  if (isApplying && exists) await saveIn(host, folder, activity);
  const here = isApplying ? await host.createStore() : found;

  return withWorktree(host, folder, activity, (there) =>
    here.run(async () => {
      const work = await workOf(here, there, activity, isApplying);
      const name = work.git.branch ?? basename(folder);
      const { path, exists: isSaved } = there.store;
      const judge = exists ? there : host.newEngine({ path, exists: isSaved });
      try {
        const leftOut = await judge.run(() => leftOutOf(here, judge, work, activity), activity);
        const warnings = await warningsAbout(there, name, work);
        const outcome = await pickFrom({ here, there, name, work, leftOut, warnings }, input, activity);
        return { ...outcome, worktree: folder };
      } finally {
        if (judge !== there) judge.discard();
      }
    }, activity),
  );
}

async function saveIn(host: Host, folder: string, activity: Activity): Promise<void> {
  const client = host.open(folder);
  try {
    await client.call("save", { type: "step", label: "Before it was picked" }, activity.options);
  } finally {
    await client.close();
  }
}

async function pickFrom(given: Omit<Picking, "earlier">, input: Input, activity: Activity): Promise<Outcome> {
  const { here, there, name, work, leftOut } = given;
  const theirs = await there.catalog.current(activity);
  const commits = commitsSince(here, there, work.base.commit, work);
  const last = work.checkpoint ?? there.store.history.head;
  const line = new WorktreeLine(there, theirs, last, { ...work, commits });
  const pick = { ...given, earlier: earlierPick(here, await here.catalog.current(activity), theirs, line) };

  const unsaved = { id: `chk_${hashOf(work.tree).slice(0, 32)}`, label: `Work of ${name}` };
  const preview = await write(pick, unsaved, { ...input, stage: "preview" }, activity);
  if (input.stage === "preview" || preview.conflicts.length > 0 || !last) return preview;
  requireApproval(preview, input.approved);

  // The copies must come after a checkpoint of this folder on this branch, or they would be listed with another's work.
  const { head } = here.store.history;
  if (!head || head.git.branch !== currentGit(here).branch)
    await save(here, { type: "step", label: `Before picking ${name}` }, activity);
  // The next pick starts from these files. A path that this one cannot write is marked as skipped, so that it is tried again.
  const left = preview.skipped.filter(({ notRestored }) => notRestored);
  const unknown = new Map(left.map(({ path }) => [path, { kind: "skipped", reason: "unreadable" } as const]));
  const trees = joined(work, new StoredTrees(here.store.scratch()));
  const privateHere = await PrivateFiles.open(here, here.store.objects, activity);
  const source = await admitPicked(
    here,
    there,
    {
      name,
      objects: work.objects,
      trees,
      checkpoints: await line.checkpointsOfWork(activity),
      last,
      tree: withSkipped(trees, leftOut.tree, unknown),
      base: work.base.commit,
      earlier: pick.earlier,
      isPrivate: leftOut.isPrivate,
      // This folder keeps such words from agents only if it has that secret too.
      quotesSecret: (text) => leftOut.quotesSecret(text) && !privateHere.quotesSecret(text),
    },
    activity,
  );
  return write(pick, source, input, activity);
}

/** The trees of both folders. New ones go with the worktree's, and are not stored. */
function joined({ objects, trees }: Work, ours: Trees): Trees {
  return {
    read: (hash) => (hash === undefined || objects.reader.holds(hash) ? trees : ours).read(hash),
    write: (tree) => trees.write(tree),
  };
}

function write(
  pick: Picking,
  source: WriteRequest["source"],
  input: Input,
  activity: Activity,
): Promise<Outcome> {
  const { here, there, name } = pick;
  return writeFolder(here, "pick", input, activity, async () => {
    // Every later checkpoint repeats this list, so it need not name the picks that this one descends from.
    const covered = (await here.catalog.current(activity)).byId(source.id)?.lineage.merges ?? [];
    const others = (here.store.history.head?.lineage.merges ?? []).filter(
      (id) => id !== source.id && !covered.includes(id),
    );
    const named = { subject: name, source };
    let target: (ground: Ground) => Target;
    return {
      ...named,
      approvedAs: there.folder,
      touchesFiles: true,
      ancestry: { merges: [...others, source.id], merged: source.id },
      async prepare(current, trees) {
        target = await planOn(pick, current, joined(pick.work, trees), input, activity);
        return named;
      },
      target: (current, trees, objects) => target({ current, trees, objects }),
    };
  });
}

async function planOn(
  pick: Picking,
  current: Snapshot,
  trees: Trees,
  settling: Input,
  activity: Activity,
): Promise<(ground: Ground) => Target> {
  const { here, there, name, work, leftOut, earlier } = pick;
  const ours = current.tree.hash;
  // This folder's form of a file counts too: the worktree may have replaced the one that a checkout gives.
  const checkout = (commit: string | null): Promise<Checkout> =>
    checkoutOf(here, there, commit, { ...work, trees, ours }, activity);
  const newBase = await checkout(work.base.commit);
  const before = earlier?.arrival?.pick;
  const oldBase = !before || before.base === newBase.commit ? newBase : await checkout(before.base);

  const read = ({ path, entry }: PlacedFile): Buffer | undefined => {
    const { hash, size } = entry;
    const holder = [work.objects.reader, here.store.objects].find((objects) => objects.holds(hash));
    const stored = holder?.get(hash, size) ?? newBase.read(hash) ?? oldBase.read(hash);
    if (stored) return stored;
    const isIn = (root: Hash): boolean => {
      const found = lookUp(trees, root, path);
      return isContent(found) && found.hash === hash;
    };
    return isIn(work.tree)
      ? work.read({ path, entry })
      : isIn(ours)
        ? readUnchanged(here, path, hash)
        : undefined;
  };
  const left = differencesLeft(trees, { tree: ours, full: current.full }, work, leftOut);
  const warnings = [...pick.warnings, ...left.warnings];
  let base = newBase.tree;
  if (earlier?.tree && before) {
    const sides: Sides = {
      ...{ trees, read, ours, put: (bytes) => work.objects.put(bytes) },
      ...{ picked: earlier.tree, oldBase: oldBase.tree, newBase: newBase.tree },
    };
    const last = work.checkpoint ?? there.store.history.head;
    const folder = { engine: here, from: earlier.id, last: here.store.history.head, tree: ours };
    const worktree = { engine: there, from: before.upTo, last, tree: work.tree };
    const { byGit: byGitHere, onPurpose } = await takenOutOf(folder, worktree, sides, activity);
    const { byGit: byGitThere } = await takenOutOf(worktree, folder, sides, activity);
    base = withGapsFilled(sides, baseAfterPick(sides), leftOut.tree, [...byGitHere, ...byGitThere]);
    if (onPurpose.length > 0)
      warnings.push({
        code: "NOT_PICKED",
        message: `What was picked from ${name} before has been taken out here, and stays out: ${nameSome(onPurpose, 10)}. Those files can be restored by name from ${shortIdOf(here, earlier.id)}.`,
      });
    if (byGitThere.length > 0)
      warnings.push({
        code: "NOT_PICKED",
        message: `Git has taken changes out of ${name} since they were picked, and they stay here: ${nameSome(byGitThere, 10)}.`,
      });
  }
  const edits = withoutBareFolders(trees, leftOut.tree, diffTrees(trees, base, leftOut.tree).edits);
  const files = new Map<Hash, PlacedFile>();
  for (const { path, before, after } of edits)
    for (const entry of [before, after].filter(isContent)) files.set(entry.hash, { path, entry });
  const get = (hash: Hash): Buffer | undefined => {
    const file = files.get(hash);
    return file && read(file);
  };

  return (ground) => {
    const { objects } = ground;
    const both = joined(work, ground.trees);
    const merged = threeWayTarget(here, ground, {
      editSets: [{ edits, editsHere: editsSince(both, base) }],
      settling,
      names: { ours: "current", theirs: name },
      extra: { get },
    });
    // A preview has copied nothing yet, and a write checks that it can read all that it will write.
    for (const { after } of diffTrees(ground.trees, ours, merged.tree).edits) {
      const bytes = isContent(after) && !objects.reader.holds(after.hash) && get(after.hash);
      if (bytes) objects.put(bytes);
    }
    const skipped = new Map(
      [...leftOut.skipped, ...left.skipped, ...merged.skipped].map((each) => [each.path, each]),
    );
    return { ...merged, skipped: [...skipped.values()], warnings: [...warnings, ...(merged.warnings ?? [])] };
  };
}
