// What a preview can already tell about the databases that a plan touches. The writer checks again as it acts.
import { basename, join } from "node:path";
import type { Plan } from "../../history/plan";
import { CheckpointError, systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { isAtOrUnder, joinPath, parentPath } from "../../model/paths";
import type { Warning } from "../../model/results";
import type { Edit, FileEntry, PathState } from "../../model/tree";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { HEADER_BYTES, isDatabase, isDatabaseHeader, isWholePages } from "../../workspace/database/header";
import { logsAddTo, movesAside, whyLogsStay } from "../../workspace/database/left-logs";
import { whyInUse } from "../../workspace/database/open-by";
import { databaseOfLog } from "../../workspace/database/side-files";
import type { Engine } from "../engine";
import type { Write } from "./request";

/** Takes the databases that a program has open out of the plan, and says what becomes of the logs of deleted ones. */
export function spareOpenDatabases(
  { fs, folder, options }: Engine,
  request: Write,
  plan: Plan,
  objects: ObjectReader,
): Warning[] {
  const warnings: Warning[] = [];
  const spared: string[] = [];
  const isStoredDatabase = (state: PathState | null): state is FileEntry =>
    mayBeDatabase(state) &&
    objects.holds(state.hash) &&
    unlessDamaged(() => isDatabaseHeader(objects.range(state.hash, 0, HEADER_BYTES))) === true;

  const spare = (path: string, detail: string): void => {
    spared.push(path);
    plan.skipped.push({ path, reason: "blocked", detail });
  };
  const edited = new Set(plan.edits.map(({ path }) => path));

  for (const { path, before, after } of plan.edits) {
    if (before?.kind === "directory" && after?.kind !== "directory") {
      const detail = unlessUnreadable(() => whyFolderStays(fs, folder, path, edited));
      if (detail) spare(path, detail);
    }
    if (!mayBeDatabase(before) && !mayBeDatabase(after)) continue;
    const absolute = join(folder, path);
    unlessUnreadable(() => {
      const isThere = before !== null && isDatabase(fs, absolute);
      if (!isThere && !isStoredDatabase(after)) return;
      const detail = whyInUse(options, absolute);
      if (detail && isAllOrNothing(request))
        throw new CheckpointError(
          "FOLDER_BUSY",
          `${path} cannot be changed: ${detail}.`,
          "Nothing was changed.",
          {
            paths: [path],
          },
        );
      if (detail) return spare(path, detail);
      if (isThere || !mayBeDatabase(after)) return;
      // Damage is reported when the plan's contents are read back.
      if (!unlessDamaged(() => logsAddTo(fs, absolute, objects.stream(after.hash)))) return;
      for (const { from, to } of movesAside(fs, absolute)) {
        const log = joinPath(parentPath(path), basename(from));
        const message = `${log} is left from the deleted ${path}, and has changes that the restored version lacks. It would corrupt that version, so it is renamed to ${basename(to)}. No checkpoint holds it.`;
        warnings.push({ code: "NOT_PROTECTED", message });
      }
    });
  }
  // A database that was too busy to be read is not in the plan, and the program is still what the user needs to know.
  plan.skipped = plan.skipped.map((each) => {
    const { path, reason, notRestored } = each;
    const absolute = join(folder, path);
    const detail =
      reason === "changing" &&
      notRestored &&
      unlessUnreadable(() => isDatabase(fs, absolute) && whyInUse(options, absolute));
    return detail ? { ...each, detail } : each;
  });

  const needsItGone = ({ path, after }: Edit): boolean =>
    spared.some((each) => each === path || (after?.kind !== "directory" && isAtOrUnder(each, path)));
  if (spared.length > 0) plan.edits = plan.edits.filter((edit) => !needsItGone(edit));
  return warnings;
}

/** Done in part, these could not be run again for the rest: the next undo goes further back, and a switch has arrived. */
function isAllOrNothing({ operation, thread }: Write): boolean {
  return operation === "undo" || operation === "redo" || thread !== undefined;
}

/** The logs of a database that the plan removes go with it, since the safety checkpoint has their rows. */
function whyFolderStays(
  fs: FileSystem,
  folder: string,
  path: string,
  edited: ReadonlySet<string>,
): string | undefined {
  const names = fs.readdir(join(folder, path));
  return names
    .filter((name) => !edited.has(joinPath(path, name)))
    .flatMap((name) => databaseOfLog(join(folder, path, name)) ?? [])
    .map((database) => (isDatabase(fs, database) ? undefined : whyLogsStay(fs, database)))
    .find((why) => why !== undefined);
}

/** Spares opening most files. */
function mayBeDatabase(state: PathState | null): state is FileEntry {
  return state?.kind === "file" && isWholePages(state.size);
}

/** The writer meets the same failure, and reports it for that path alone. */
function unlessUnreadable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}
