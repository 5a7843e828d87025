import type { Activity } from "../../model/activity";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { isContent, type Edit } from "../../model/tree";
import { reach } from "../folder-path";
import { matchOnDisk } from "./on-disk";

/**
 * The edited paths that hold nothing but what the edits already record. Capturing those despite an ignore
 * rule stores nothing new, so a secret that was added since stays out of the history.
 */
export async function pathsAsRecorded(
  fs: FileSystem,
  folder: string,
  edits: readonly Edit[],
  activity: Activity,
): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const [done, edit] of edits.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "verifying", done, total: edits.length });
    if (isAsRecorded(fs, folder, edit)) paths.add(edit.path);
  }
  return paths;
}

function isAsRecorded(fs: FileSystem, folder: string, { path, before, after }: Edit): boolean {
  try {
    const place = reach(fs, folder, path);
    if ("obstacle" in place || (fs.lstat(place.absolute)?.isDirectory() ?? true)) return true;
    return [before, after].some((state) => isContent(state) && matchOnDisk(fs, place.absolute, state));
  } catch (error) {
    // The scan that follows reports the path, as unreadable or as ignored.
    if (systemCode(error)) return false;
    throw error;
  }
}
