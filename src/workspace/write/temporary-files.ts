import { join } from "node:path";
import {
  ifSupported,
  unlinkIfPresent,
  writeAt,
  type FileStats,
  type FileSystem,
} from "../../model/file-system";
import { joinPath, parentPath } from "../../model/paths";
import type { ContentEntry, Edit } from "../../model/tree";
import { reach } from "../folder-path";
import { temporaryName } from "../temporary-names";
import { hashOpenFile, permissionsOf, Refusal } from "./on-disk";

/** Writes a file or link in full, reads it back and syncs it, ready to be renamed into place. Gives its real mode. */
export async function writeTemporary(
  fs: FileSystem,
  absolute: string,
  entry: ContentEntry,
  pieces: Iterable<Buffer>,
  owner: FileStats | undefined,
  sync: (descriptor: number) => Promise<void> | void,
): Promise<number> {
  if (entry.kind === "symlink") {
    const target = Buffer.concat([...pieces]);
    if (!ifSupported(() => fs.symlink(target, absolute)))
      throw new Refusal("blocked", "links cannot be made on this disk, or by this user");
    keepOwner(fs, absolute, owner);
    return entry.mode;
  }
  const descriptor = fs.open(absolute, "create", 0o600);
  try {
    let size = 0;
    for (const piece of pieces) {
      writeAt(fs, descriptor, size, piece);
      size += piece.length;
    }
    if (hashOpenFile(fs, descriptor, size) !== entry.hash)
      throw new Error("it read back differently than it was written");
    // Changing the owner clears the set-id bits, so the mode comes after it.
    keepOwner(fs, absolute, owner);
    if (permissionsOf(fs.fstat(descriptor)) !== entry.mode) ifSupported(() => fs.chmod(absolute, entry.mode));
    await sync(descriptor);
    return permissionsOf(fs.fstat(descriptor));
  } finally {
    fs.close(descriptor);
  }
}

/** A restore run as root, as in a container, must not take the user's files away from them. */
export function keepOwner(fs: FileSystem, absolute: string, owner: FileStats | undefined): void {
  const stats = fs.lstat(absolute);
  if (!owner || !stats || (stats.uid === owner.uid && stats.gid === owner.gid)) return;
  // Only root may give a file away. Anyone else owns what they write, as with any editor.
  ifSupported(() => fs.chown(absolute, owner.uid, owner.gid));
}

/** Removes what an interrupted write left behind, and nothing else, and syncs what it did not get to. */
export function clearTemporaryFiles(
  fs: FileSystem,
  folder: string,
  token: string,
  edits: readonly Edit[],
): void {
  const prefix = temporaryName(token, "");
  const touched = edits.flatMap(({ path, before, after }) =>
    [before, after].some((state) => state?.kind === "directory")
      ? [parentPath(path), path]
      : [parentPath(path)],
  );
  for (const directory of new Set(touched)) {
    if ("obstacle" in reach(fs, folder, joinPath(directory, prefix))) continue;
    for (const name of fs.readdir(join(folder, directory))) {
      if (name.startsWith(prefix)) unlinkIfPresent(fs, join(folder, directory, name));
    }
    fs.syncDirectory(join(folder, directory));
  }
}
