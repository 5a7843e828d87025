// Two worktrees side by side. Each has a store of its own, and nothing is copied between them.
import type { Engine } from "../../../engine/engine";
import { FileChanged } from "../../../engine/lookup/unchanged-file";
import { differencesOf } from "../../../engine/view/comparison";
import { changesOf, withEditedRenames } from "../../../history/changes";
import { countVersions, type ReadableFile } from "../../../history/file-diff";
import { gitPatchOf } from "../../../history/patch/git-patch";
import type { Activity } from "../../../model/activity";
import type { Change } from "../../../model/checkpoint";
import type { LineCounts } from "../../../model/diff-results";
import { CheckpointError } from "../../../model/errors";
import type { OutputOf, ParsedInputOf } from "../../../model/operations";
import { advise } from "../../../model/remedy";
import { isContent, type Hash, type Tree, type Trees } from "../../../model/tree";
import type { WorktreeComparison } from "../../../model/worktrees";
import { CommitFiles } from "../../../workspace/git/objects";
import { openLiveFile } from "../../../workspace/live-file";
import type { Place } from "../../stores/relink";
import type { WorktreePlace } from "../../stores/worktrees";
import { explain } from "./base";
import { onlyFiles, Worktrees, type Reach } from "./reach";
import { filesOf, type WorktreeFiles } from "./work";

type Side = Pick<WorktreeFiles, "trees" | "tree" | "full" | "read">;

const MAX_ATTEMPTS = 3;

export async function compareWorktrees(
  place: Place,
  input: ParsedInputOf<"compareWorktrees">,
  activity: Activity,
  host: Reach,
): Promise<WorktreeComparison> {
  const worktrees = new Worktrees(host, activity);
  const [from, to] = [input.from === null ? null : worktrees.named(input.from), worktrees.named(input.to)];
  // A way out, such as starting a new history, must not be taken in the folder that asked.
  const blamed = new Set<unknown>();
  const use = <T>(worktree: WorktreePlace, work: (engine: Engine) => Promise<T>): Promise<T> =>
    worktrees.use(worktree, work).catch((error: unknown) => {
      const isOwn = worktree.folder === place.folder || blamed.has(error);
      const thrown = isOwn ? error : asElsewhere(error, worktree.folder);
      blamed.add(thrown);
      throw thrown;
    });
  const shown = async <Files extends WorktreeFiles>(
    engine: Engine,
    reading: Promise<Files>,
  ): Promise<Files> => {
    const files = await reading;
    worktrees.noteShown(engine, files);
    return files;
  };
  const sideOf = (engine: Engine): Promise<Side> => shown(engine, filesOf(engine, activity));
  const compareNow = (): Promise<WorktreeComparison> =>
    use(to, async (newer) => {
      if (from)
        return use(from, async (older) =>
          compareSides(await sideOf(older), await sideOf(newer), input, activity),
        );
      const work = await shown(newer, worktrees.workOf(newer));
      // No commit has the ignored files, so they are no part of its work.
      const at = (tree: Hash): Side => ({ ...work, tree, full: tree });
      return {
        ...(await compareSides(at(work.base.tree), at(work.tree), input, activity)),
        base: work.base.commit,
      };
    });
  // Agents are at work in these folders.
  for (let attempt = 1; ; attempt++) {
    try {
      const comparison = await compareNow();
      await worktrees.saveShown();
      return comparison;
    } catch (error) {
      if (!(error instanceof FileChanged) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

function asElsewhere(error: unknown, folder: string): unknown {
  if (!(error instanceof CheckpointError) || typeof error.advice === "string") return error;
  const advice = error.advice.map((part) =>
    typeof part === "string" ? part : { ...part, isElsewhere: true },
  );
  return new CheckpointError(error.code, error.message, advise`In the worktree ${folder}: ${advice}`);
}

async function compareSides(
  from: Side,
  to: Side,
  input: ParsedInputOf<"compareWorktrees">,
  activity: Activity,
): Promise<WorktreeComparison> {
  const sides = { from, to };
  const { edits, ignored, skipped } = differencesOf(treesOfBoth(from, to), from, to, input);
  const files = await withEditedRenames(changesOf(edits), (file, side) => sides[side].read(file), activity);
  const changes = onlyFiles([...files, ...ignored]);
  if (input.with === undefined) return { changes, skipped };

  const open = (side: Side, path: string, entry: Change["before"]): ReadableFile | undefined =>
    isContent(entry) ? { ...entry, read: () => side.read({ path, entry }) } : undefined;
  const [lines, sections]: [LineCounts[], Buffer[][]] = [[], []];
  for (const [done, change] of changes.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: changes.length });
    const { path, from: oldPath = path, before, after } = change;
    if (input.with === "lines")
      lines.push({ path, ...countVersions(open(from, oldPath, before), open(to, path, after)) });
    else sections.push(gitPatchOf(change, (side, path, entry) => sides[side].read({ path, entry })));
  }
  return {
    changes,
    skipped,
    ...(input.with === "lines" ? { lines } : { patch: Buffer.concat(sections.flat()) }),
  };
}

/** Reads each tree from the side that has it. Asking a store for a tree that it never had would mark it as damaged. */
function treesOfBoth(...sides: Side[]): Trees {
  const owners = new Map(sides.flatMap(({ trees, tree, full }) => [tree, full].map((root) => [root, trees])));
  return {
    read(hash: Hash | undefined): Tree {
      const owner = hash === undefined ? undefined : owners.get(hash);
      if (!owner) return new Map();
      const tree = owner.read(hash);
      for (const entry of tree.values()) if (entry.kind === "directory") owners.set(entry.hash, owner);
      return tree;
    },
    write() {
      throw new Error("a comparison writes no tree");
    },
  };
}

export async function readWorktreeFile(
  _place: Place,
  { folder, path, version: { kind, id }, length }: ParsedInputOf<"readWorktreeFile">,
  activity: Activity,
  host: Reach,
): Promise<OutputOf<"readWorktreeFile">> {
  const worktrees = new Worktrees(host, activity);
  const worktree = worktrees.named(folder);
  const committed = (): Buffer | undefined => {
    const commit = new CommitFiles(worktrees.git, host.place.folder, id, explain, [path]);
    const file = commit.files.get(path);
    return file && commit.read([file]).get(file.id);
  };
  const bytes =
    kind === "commit"
      ? committed()
      : await worktrees.use(worktree, ({ fs, store: { objects } }) =>
          objects.holds(id) ? objects.get(id, Infinity) : openLiveFile(fs, worktree.folder, path)?.read(),
        );
  if (bytes) return { bytes: bytes.subarray(0, length), size: bytes.length };
  throw new CheckpointError(
    "UNKNOWN_PATH",
    `That version of ${path} is no longer in ${worktree.folder}.`,
    "Compare again to see which files differ now.",
  );
}
