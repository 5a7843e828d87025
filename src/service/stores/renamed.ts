import type { FileSystem } from "../../model/file-system";
import { identityOf, isCertain } from "../../workspace/folder-identity";
import type { Registration } from "./registry";

/** The registration of this very directory under a path that no longer exists. That needs no question. */
export function findRenamed(
  fs: FileSystem,
  registrations: readonly Registration[],
  folder: string,
): Registration | undefined {
  const identity = identityOf(fs, folder);
  if (!identity || !isCertain(identity)) return undefined;
  return registrations.find((each) => each.folderId === identity && !fs.lstat(each.folder));
}
