import pLimit from "p-limit";
import type { Skipped } from "../../model/checkpoint";
import { messageOf } from "../../model/errors";
import { ancestorsOf, comparePaths, isAtOrUnder, parentPath } from "../../model/paths";
import { isContent, samePathState, type Edit, type PathState } from "../../model/tree";
import { databaseOf } from "../database/side-files";
import { reach } from "../folder-path";
import { PathWriter, type PathWriterOptions } from "./path-writer";
import { Refusal } from "./on-disk";
import { Spellings } from "./spellings";

export interface Applied {
  /** What really happened. */
  made: Edit[];
  problems: Skipped[];
}

const OVERLAP_FROM_EDITS = 8;
const CONCURRENT_WRITES = 32;
const OWNER_ALL = 0o700;
const OWNER_WRITE = 0o200;

/**
 * Carries out a plan. It never stops half-way and never rolls back: a path that cannot be written is
 * reported, and the rest goes on. Files are begun in the order given.
 */
export async function applyEdits(
  folder: string,
  edits: readonly Edit[],
  options: PathWriterOptions,
): Promise<Applied> {
  const { fs, activity } = options;
  const overlapping = edits.length >= OVERLAP_FROM_EDITS ? fs.overlapping : undefined;
  const writer = new PathWriter(options, overlapping);
  const reached = new Map<string, PathState | null>();
  const problems = new Map<string, Skipped>();
  const notCreated = new Set<string>();
  const spellings = new Spellings(fs, folder);

  async function step(path: string, act: (absolute: string) => Promise<void> | void): Promise<boolean> {
    if (activity.isDue()) await activity.pause({ stage: "writing", done: reached.size, total: edits.length });
    try {
      options.assertAllowed();
      const lostParent = ancestorsOf(path).find((ancestor) => notCreated.has(ancestor));
      if (lostParent !== undefined) throw new Refusal("blocked", `${lostParent} could not be created`);
      const place = path === "" ? { absolute: folder } : reach(fs, folder, path);
      if ("obstacle" in place) throw new Refusal("blocked", place.obstacle);
      await act(place.absolute);
      return true;
    } catch (error) {
      const reason = error instanceof Refusal ? error.reason : "unwritable";
      const detail = messageOf(error);
      if (!problems.has(path) || reason === "unwritable")
        problems.set(path, { path: path || ".", reason, ...(detail && { detail }) });
      return false;
    }
  }

  const downwards = edits.toSorted((a, b) => comparePaths(a.path, b.path));
  const upwards = downwards.toReversed();
  const parents = new Set(edits.map(({ path }) => parentPath(path)));
  const openedUp = new Set<string>();

  for (const { path, before } of downwards) {
    if (before?.kind !== "directory" || !parents.has(path) || (before.mode & OWNER_ALL) === OWNER_ALL)
      continue;
    await step(path, (absolute) => {
      writer.setDirectoryMode(absolute, before.mode | OWNER_ALL);
      openedUp.add(path);
      // Here and when it is shut again: a power cut must not leave a temporary file in a read-only folder.
      fs.syncDirectory(absolute);
    });
  }

  // Removals come first: they free the name when only its letter case changes.
  for (const { path, before, after } of upwards) {
    if (!before || (after && isContent(before) === isContent(after))) continue;
    if (await step(path, (absolute) => writer.remove(absolute, before))) reached.set(path, null);
  }

  function makeDirectory(path: string, absolute: string): void {
    const other = spellings.otherSpelling(path);
    // A folder whose name changed case has just been emptied, and stays if it holds something not captured.
    if (other !== undefined && edits.some((edit) => !edit.after && isAtOrUnder(edit.path, other))) {
      spellings.note(path, other);
      problems.set(path, {
        path,
        reason: "blocked",
        detail: `its files went into ${other}, which keeps its name`,
      });
      return;
    }
    writer.makeDirectory(absolute);
    reached.set(path, { kind: "directory", mode: OWNER_ALL });
    spellings.noteCreated(path);
  }

  for (const { path, before, after } of downwards) {
    if (after?.kind !== "directory" || before?.kind === "directory") continue;
    const isMade = !problems.has(path) && (await step(path, (absolute) => makeDirectory(path, absolute)));
    if (!isMade) notCreated.add(path);
  }

  // Several at once, where their waits for the disk can overlap.
  const limit = pLimit(overlapping ? CONCURRENT_WRITES : 1);
  const write = async ({ path, before, after }: Edit): Promise<void> => {
    if (!isContent(after) || problems.has(path)) return;
    const expected = isContent(before) ? before : null;
    await step(path, async (absolute) => {
      reached.set(path, await writer.write(absolute, expected, after));
      if (!expected) spellings.noteCreated(path);
    });
  };
  // A file that is named like a side file waits, since what it ends up beside decides whether it is one.
  const waits = ({ path }: Edit): boolean => databaseOf(path) !== undefined;
  await limit.map(
    edits.filter((edit) => !waits(edit)),
    write,
  );
  await limit.map(edits.filter(waits), write);

  const isGone = (path: string): boolean =>
    notCreated.has(path) || (reached.has(path) && reached.get(path)?.kind !== "directory");
  for (const { path, before, after } of upwards) {
    const wanted = after?.kind === "directory" ? after : openedUp.has(path) ? before : null;
    const isNew = before?.kind !== "directory";
    if (!wanted || isGone(path) || (isNew && !reached.has(path))) continue;
    parents.add(path);
    await step(path, (absolute) => {
      if ((wanted.mode & OWNER_WRITE) === 0) fs.syncDirectory(absolute);
      reached.set(path, {
        kind: "directory",
        mode: writer.setDirectoryMode(absolute, wanted.mode, { isNew }),
      });
    });
  }

  await limit.map(
    parents,
    async (path) => isGone(path) || step(path, (absolute) => (overlapping ?? fs).syncDirectory(absolute)),
  );

  const made = editsMade(edits, reached, spellings);
  return { made, problems: [...problems.values()].sort((a, b) => comparePaths(a.path, b.path)) };
}

/** In the disk's own spelling, under which a removal and a creation may be one path. */
function editsMade(
  edits: readonly Edit[],
  reached: Map<string, PathState | null>,
  spellings: Spellings,
): Edit[] {
  const made = new Map<string, Edit>();
  for (const { path: planned, before } of edits) {
    const after = reached.get(planned);
    if (after === undefined) continue;
    const path = spellings.onDisk(planned);
    const other = made.get(path);
    made.set(path, { path, before: before ?? other?.before ?? null, after: after ?? other?.after ?? null });
  }
  return [...made.values()].filter(({ before, after }) => !samePathState(before, after));
}
