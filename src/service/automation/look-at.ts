import { systemCode } from "../../model/errors";
import type { FileStats, FileSystem } from "../../model/file-system";

/** For a hint, a path that cannot be looked at is as good as gone. The scan that follows reports why. */
export function lookAt(fs: FileSystem, absolute: string): FileStats | undefined {
  try {
    return fs.lstat(absolute);
  } catch (error) {
    if (!systemCode(error)) throw error;
    return undefined;
  }
}
