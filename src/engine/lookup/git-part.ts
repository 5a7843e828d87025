// How much of a change is git's. While an agent is at work, that is only what the commits explain: uncommitted work
// that its command discards is the agent's doing, and undoing its turn must bring that back.
import { MAX_MERGE_BYTES, mergeText, TAKING_BACK } from "../../history/merge/text-merge";
import type { Change } from "../../model/checkpoint";
import { CheckpointError, messageOf, systemCode } from "../../model/errors";
import { isContent, type PathState } from "../../model/tree";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import { markGit, pathsBroughtByGit } from "../../workspace/git/activity";
import { filesMovedByGit, unknownToGit, type MovedFile } from "../../workspace/git/moved-files";
import { readGitState } from "../../workspace/git/position";
import type { Engine } from "../engine";
import { isSwitch } from "./branch-line";

/** Bytes are the file with that part of its change, and without the rest. */
export type Part = "all" | "none" | "unsure" | Buffer;

export interface GitsPart {
  mark: string | null;
  isRebase: boolean;
  partOf(change: Change): Part;
}

/** A repository that cannot be read must not stop a save. */
export function askGit(
  engine: Engine,
  head: CheckpointRecord | null,
  changes: readonly Change[],
  {
    isAgentAtWork,
    markAtPrompt,
    objects,
  }: { isAgentAtWork: boolean; markAtPrompt?: string; objects?: ObjectSink },
): GitsPart {
  const { git, folder } = engine;
  const pathsOf = ({ path, from }: Change): string[] => (from === undefined ? [path] : [path, from]);
  try {
    const mark = markGit(git, folder);
    const [since, paths] = [head?.gitActivity.mark ?? mark, changes.flatMap(pathsOf)];
    const { paths: brought, isRebase } = pathsBroughtByGit(git, folder, since, paths);
    // A file that was edited after a switch has two changes, and taking back the edit must not bring the other branch's file.
    const mayBeMixed =
      paths.some((path) => !brought.has(path)) &&
      head !== null &&
      isSwitch(head.git, readGitState(git, folder));
    const moved =
      isAgentAtWork || mayBeMixed ? filesMovedByGit(git, folder, since, paths, markAtPrompt) : undefined;
    const reader = objects?.reader ?? engine.store.objects;
    const isBrought = (change: Change): boolean => pathsOf(change).some((path) => brought.has(path));
    // Around a merge that has stopped, no commits explain a change, and git may have written over uncommitted work.
    const overwritten = unknownToGit(
      git,
      folder,
      isAgentAtWork && !moved ? changes.filter(isBrought) : [],
      ({ before }) => unlessDamaged(() => bytesOf(reader, before)),
    );
    const partOf = (change: Change): Part => {
      const isAsInGit = isBrought(change);
      if (overwritten.has(change)) return "unsure";
      if (!moved || (isAsInGit && !isAgentAtWork)) return isAsInGit ? "all" : "none";
      if (!pathsOf(change).some((path) => moved.has(path))) return "none";
      const file = moved.get(change.path);
      if (!file || change.from !== undefined) return isAsInGit ? "all" : "unsure";
      return unlessDamaged(() => git.attempt(() => partOfMove(reader, change, file, isAsInGit))) ?? "unsure";
    };
    return { mark, isRebase, partOf };
  } catch (error) {
    if (!(error instanceof CheckpointError) && !systemCode(error)) throw error;
    engine.options.onNotice(`Could not tell which changes are git's: ${messageOf(error)}`);
    return { mark: null, isRebase: false, partOf: () => (isAgentAtWork ? "unsure" : "none") };
  }
}

/** Git's part is the file as it would be if its uncommitted work had been carried over to the new commit. */
function partOfMove(reader: ObjectReader, change: Change, file: MovedFile, isAsInGit: boolean): Part {
  const sizes = [change.before, change.after].map((state) => (isContent(state) ? state.size : 0));
  if (Math.max(...sizes) > MAX_MERGE_BYTES) return isAsInGit ? "all" : "unsure";
  const before = bytesOf(reader, change.before);
  if (before === undefined) return "unsure";
  if (isAsInGit && file.staysOnBranch(before)) return "all";
  if (file.isOwn) return "none";
  const own = file.readOwn();
  if (own === undefined && file.wasCommitted(before) && isAsInGit) return "all";

  const [oldest, newer] = file.read();
  // A commit that was made here, and then rebased or merged, is not git's part of the new one.
  const isCarried = own !== undefined && hasChange(newer, oldest, own);
  const older = isCarried ? own : oldest;
  const wasClean = !isCarried && file.wasCommitted(before);
  if (wasClean && isAsInGit) return "all";
  if (isCarried && own && newer?.equals(own)) return "none";
  const after = bytesOf(reader, change.after);
  if (file.wasReset && !isAsInGit && after !== undefined && !hasChange(after, older, newer)) return "none";
  if (wasClean && !newer) return change.after ? "unsure" : "all";
  if ([change.before, change.after].some((state) => state && state.kind !== "file")) return "unsure";
  const isExact = wasClean && (!before || older?.equals(before));
  const merged = !isExact && older && before && newer ? mergeText(older, before, newer) : undefined;
  const carried = isExact ? newer : merged?.conflicts === 0 ? merged.bytes : undefined;
  if (!carried) return "unsure";
  if (after?.equals(carried)) return "all";
  return before?.equals(carried) ? "none" : carried;
}

/** Whether the change from `older` to `newer` has been made in `content`. Null is no file. */
function hasChange(content: Buffer | null, older: Buffer | null, newer: Buffer | null): boolean {
  if (!content || !newer) return content === newer;
  if (!older) return true;
  const merged = mergeText(older, content, newer, TAKING_BACK);
  return merged?.conflicts === 0 && merged.bytes.equals(content);
}

/** Null is no file. Undefined is one that is too large to merge, or no longer stored. */
function bytesOf(reader: ObjectReader, state: PathState | undefined): Buffer | null | undefined {
  if (!isContent(state)) return null;
  return state.size <= MAX_MERGE_BYTES && reader.holds(state.hash) ? reader.get(state.hash) : undefined;
}
