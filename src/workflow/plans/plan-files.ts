import { join, posix } from "node:path";
import { decodeText } from "../../model/decode-text";
import type { FileSystem } from "../../model/file-system";
import { isContent, type ContentEntry, type Edit } from "../../model/tree";
import { readingPath, readProjectFile, requireSmall } from "../definition/project-file";

/** All that reading a plan needs of a folder. Paths are relative to it. */
export interface PlanFiles {
  folder: string;
  isDirectory(path: string): boolean;
  names(directory: string): string[];
  /** `undefined` only when nothing is there. */
  text(path: string): string | undefined;
  modifiedMs(path: string): number;
}

export function filesOnDisk(fs: FileSystem, folder: string): PlanFiles {
  const stat = (path: string): ReturnType<FileSystem["stat"]> =>
    readingPath(path, () => fs.stat(join(folder, path)));
  return {
    folder,
    isDirectory: (path) => stat(path)?.isDirectory() ?? false,
    names: (path) => readingPath(path, () => fs.readdir(join(folder, path))) ?? [],
    text: (path) => readProjectFile(fs, folder, path)?.text,
    modifiedMs: (path) => stat(path)?.mtimeMs ?? 0,
  };
}

/** The folder as it will be once these edits are made. */
export function filesAfter(
  files: PlanFiles,
  edits: readonly Edit[],
  read: (file: { path: string; entry: ContentEntry }) => Buffer,
): PlanFiles {
  const after = new Map(edits.map((edit) => [edit.path, edit.after]));
  const written = new Map<string, string[]>();
  for (const { path } of edits) {
    const directory = posix.dirname(path);
    (written.get(directory) ?? written.set(directory, []).get(directory))?.push(posix.basename(path));
  }
  return {
    folder: files.folder,
    isDirectory: (path) =>
      after.has(path) ? after.get(path)?.kind === "directory" : files.isDirectory(path),
    names: (directory) =>
      [...new Set([...files.names(directory), ...(written.get(directory) ?? [])])].filter(
        (name) => after.get(`${directory}/${name}`) !== null,
      ),
    text(path) {
      const entry = after.get(path);
      if (entry === undefined || entry?.kind === "symlink") return files.text(path);
      if (!isContent(entry)) return undefined;
      requireSmall(path, entry.size);
      return decodeText(read({ path, entry })).text;
    },
    modifiedMs: (path) => (after.has(path) ? Number.MAX_SAFE_INTEGER : files.modifiedMs(path)),
  };
}
