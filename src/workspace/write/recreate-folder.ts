import { dirname } from "node:path";
import type { FileSystem } from "../../model/file-system";
import { keepOwner } from "./temporary-files";

/** Makes a deleted folder again, so that its history can be restored into it. */
export function recreateFolder(fs: FileSystem, folder: string): void {
  if (fs.stat(folder) || dirname(folder) === folder) return;
  recreateFolder(fs, dirname(folder));
  fs.mkdir(folder, 0o777);
  keepOwner(fs, folder, fs.stat(dirname(folder)));
  fs.syncDirectory(dirname(folder));
}
