// What a walk of a directory needs to know about the databases in it.
import type { FileSystem } from "../../model/file-system";
import type { Stamp } from "../rules/stamp";
import { childNamed, type DirectoryNode, type ScanNode } from "../scan/nodes";
import { isDatabase } from "./header";
import { isJoint, jointStamp } from "./joint-stamp";
import { databaseOf, isSideFile } from "./side-files";

const NONE: ReadonlySet<string> = new Set();
/** A new listing is a new array, so the answer lasts as long as the listing. */
const known = new WeakMap<readonly ScanNode[], ReadonlySet<string>>();

/** The names that look like side files, and those of their databases. Most directories have none. */
export function databaseNamesIn({ children }: DirectoryNode): ReadonlySet<string> {
  let names = known.get(children);
  if (names) return names;
  const found: string[] = [];
  for (const { name } of children) {
    const database = databaseOf(name);
    if (database !== undefined) found.push(name, database);
  }
  known.set(children, (names = found.length > 0 ? new Set(found) : NONE));
  return names;
}

/** Call it after the database has been looked at, as the order of names has it. Its header is then not read again. */
export function isSideFileIn(
  fs: FileSystem,
  directory: DirectoryNode,
  absolute: string,
  name: string,
): boolean {
  const databaseName = databaseOf(name);
  const database = databaseName === undefined ? undefined : childNamed(directory, databaseName);
  return isSideFile(fs, absolute, database?.kind === "file" && isJoint(database));
}

/** The stamp to compare with that of `old`, for a file that has these logs beside it. */
export function stampWithLogs(
  fs: FileSystem,
  absolute: string,
  file: Stamp,
  logs: readonly Stamp[],
  old: ScanNode | undefined,
): Stamp {
  if (logs.length === 0) return file;
  const joint = jointStamp(file, logs, file.size);
  // Only reading tells the size of the image, so the node keeps the one that it has.
  if (old?.kind === "file" && old.mtimeMs === joint.mtimeMs) return { ...joint, size: old.size };
  return isDatabase(fs, absolute) ? joint : file;
}
