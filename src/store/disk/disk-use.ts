import { join } from "node:path";
import { isMissing } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";

/** Of all the files in a store. Others may be replacing them meanwhile. */
export function sizeOnDisk(fs: FileSystem, path: string): number {
  const stats = fs.lstat(path);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  try {
    return fs.readdir(path).reduce((sum, name) => sum + sizeOnDisk(fs, join(path, name)), 0);
  } catch (error) {
    if (isMissing(error)) return 0;
    throw error;
  }
}
