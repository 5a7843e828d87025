import type { FileSystem } from "../model/file-system";

/** Survives a rename, and differs for a new directory at the same path. Null when nothing is there. */
export function identityOf(fs: FileSystem, directory: string): string | null {
  const stats = fs.stat(directory);
  if (!stats) return null;
  // Inode numbers are reused at once, so the birth time goes with it, where the file system keeps one.
  return `${stats.ino}-${Math.round(stats.birthtimeMs * 1000)}`;
}

/** False for an identity with no birth time, which another directory could come to have. */
export function isCertain(identity: string): boolean {
  return !identity.endsWith("-0");
}
