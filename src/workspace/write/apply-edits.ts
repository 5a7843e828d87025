import type { Skipped } from "../../model/checkpoint";
import { messageOf } from "../../model/errors";
import { ancestorsOf, comparePaths, parentPath } from "../../model/paths";
import { isContent, samePathState, type Edit, type PathState } from "../../model/tree";
import { reach } from "../folder-path";
import { PathWriter, Refusal, type PathWriterOptions } from "./path-writer";

export interface Applied {
  /** What really happened. */
  made: Edit[];
  problems: Skipped[];
}

const OWNER_ALL = 0o700;

/**
 * Carries out a plan. It never stops half-way and never rolls back: a path that cannot be written is
 * reported, and the rest goes on. Files are written in the order given.
 */
export async function applyEdits(
  folder: string,
  edits: readonly Edit[],
  options: PathWriterOptions,
): Promise<Applied> {
  const { fs, activity } = options;
  const writer = new PathWriter(options);
  const reached = new Map<string, PathState | null>();
  const problems = new Map<string, Skipped>();
  const notCreated = new Set<string>();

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
    if (await step(path, (absolute) => writer.setDirectoryMode(absolute, before.mode | OWNER_ALL)))
      openedUp.add(path);
  }

  // Removals come first: they free the name when only its letter case changes.
  for (const { path, before, after } of upwards) {
    if (!before || (after && isContent(before) === isContent(after))) continue;
    if (await step(path, (absolute) => writer.remove(absolute, before))) reached.set(path, null);
  }

  for (const { path, before, after } of downwards) {
    if (after?.kind !== "directory" || before?.kind === "directory") continue;
    const isMade = !problems.has(path) && (await step(path, (absolute) => writer.makeDirectory(absolute)));
    if (isMade) reached.set(path, { kind: "directory", mode: OWNER_ALL });
    else notCreated.add(path);
  }

  for (const { path, before, after } of edits) {
    if (!isContent(after) || problems.has(path)) continue;
    const expected = isContent(before) ? before : null;
    if (await step(path, (absolute) => writer.write(absolute, expected, after))) reached.set(path, after);
  }

  const isGone = (path: string): boolean =>
    notCreated.has(path) || (reached.has(path) && reached.get(path)?.kind !== "directory");
  for (const { path, before, after } of upwards) {
    const wanted = after?.kind === "directory" ? after : openedUp.has(path) ? before : null;
    if (!wanted || isGone(path)) continue;
    parents.add(path);
    if (await step(path, (absolute) => writer.setDirectoryMode(absolute, wanted.mode)))
      reached.set(path, wanted);
  }

  for (const path of parents) {
    if (!isGone(path)) await step(path, (absolute) => fs.syncDirectory(absolute));
  }

  const made = edits.flatMap(({ path, before }) => {
    const after = reached.get(path);
    return after === undefined || samePathState(before, after) ? [] : [{ path, before, after }];
  });
  return { made, problems: [...problems.values()].sort((a, b) => comparePaths(a.path, b.path)) };
}
