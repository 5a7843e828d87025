import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { systemCode } from "../../model/errors";
import { openLiveFile, statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";

/** `undefined` for a file that is too large to compare or cannot be read. `loss` words the notice of the last. */
export function liveFile(
  { fs, folder, options }: Engine,
  path: string,
  loss: string,
): { bytes: Buffer; mode: number } | "gone" | undefined {
  try {
    const file = openLiveFile(fs, folder, path);
    const stats = file && statInFolder(fs, folder, path);
    if (!file || !stats) return "gone";
    return file.size <= MAX_DIFF_BYTES ? { bytes: file.read(), mode: stats.mode & 0o777 } : undefined;
  } catch (error) {
    const code = systemCode(error);
    if (!code) throw error;
    options.onNotice(`${loss}: reading it failed with ${code}.`);
    return undefined;
  }
}
