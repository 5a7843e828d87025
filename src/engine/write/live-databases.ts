// What a preview can already tell about the databases that a plan touches. The writer checks again as it acts.
import { join } from "node:path";
import type { Plan } from "../../history/plan";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { isAtOrUnder } from "../../model/paths";
import type { Warning } from "../../model/results";
import type { Edit, FileEntry, PathState } from "../../model/tree";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { HEADER_BYTES, isDatabase, isDatabaseHeader, isWholePages } from "../../workspace/database/header";
import { whyInUse } from "../../workspace/database/open-by";
import { OpenLogs } from "../../workspace/database/open-logs";
import { WAL } from "../../workspace/database/side-files";
import type { Engine } from "../engine";

/** Takes the databases that a program has open out of the plan, and warns of a log whose rows would be lost. */
export function spareOpenDatabases(
  { fs, folder, options }: Engine,
  plan: Plan,
  objects: ObjectReader,
): Warning[] {
  const warnings: Warning[] = [];
  const spared: string[] = [];
  const isStoredDatabase = (state: PathState | null): state is FileEntry =>
    mayBeDatabase(state) &&
    objects.holds(state.hash) &&
    unlessDamaged(() => isDatabaseHeader(objects.range(state.hash, 0, HEADER_BYTES))) === true;

  for (const { path, before, after } of plan.edits) {
    if (!mayBeDatabase(before) && !mayBeDatabase(after)) continue;
    const absolute = join(folder, path);
    unlessUnreadable(() => {
      if (!(before && isDatabase(fs, absolute)) && !isStoredDatabase(after)) return;
      const detail = whyInUse(options, absolute);
      if (detail) {
        spared.push(path);
        plan.skipped.push({ path, reason: "blocked", detail });
      } else if (!before && mayBeDatabase(after) && logAddsTo(fs, absolute, objects.stream(after.hash))) {
        const message = `${path}${WAL} is left from the deleted ${path}, and has changes that the restored version lacks. It is deleted, since it would corrupt that version. To keep it, copy it first.`;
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

/** Spares opening most files. */
function mayBeDatabase(state: PathState | null): state is FileEntry {
  return state?.kind === "file" && isWholePages(state.size);
}

/** Whether the write-ahead log at a path has a committed page that differs from that of this database. */
function logAddsTo(fs: FileSystem, absolute: string, pieces: Iterable<Buffer>): boolean {
  const logs = OpenLogs.of(fs, absolute);
  try {
    const overlay = logs.wal?.overlay();
    if (!overlay) return false;
    const { log, pages, pageSize, size } = overlay;
    let position = 0;
    const differs = (): boolean => {
      for (const piece of pieces) {
        for (let start = 0; start < piece.length; start += pageSize) {
          const offset = pages.get((position + start) / pageSize + 1);
          if (
            offset !== undefined &&
            !log.read(offset, pageSize).equals(piece.subarray(start, start + pageSize))
          )
            return true;
        }
        position += piece.length;
      }
      return position !== size;
    };
    // Damage is reported when the plan's contents are read back.
    return unlessDamaged(differs) === true;
  } finally {
    logs.close();
  }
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
