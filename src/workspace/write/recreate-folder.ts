import { dirname } from "node:path";
import type { FileSystem } from "../../model/file-system";
import { keepOwner } from "./temporary-files";

/** Makes a deleted folder again, so that its history can be restored into it. Its old mode is not known. */
export function recreateFolder(fs: FileSystem, folder: string, mode = 0o700): void {
  if (fs.stat(folder) || dirname(folder) === folder) return;
  recreateFolder(fs, dirname(folder), 0o777);
  fs.mkdir(folder, mode);
  keepOwner(fs, folder, fs.stat(dirname(folder)));
  fs.syncDirectory(dirname(folder));
}
