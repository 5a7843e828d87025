// Where Checkpoint keeps things, and which folders it refuses.
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { CheckpointError, isMissing } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { advise } from "../../model/remedy";
import { hashOf } from "../../store/encoding/hashing";

export function userHome(environment: NodeJS.ProcessEnv): string {
  return (process.platform === "win32" ? environment.USERPROFILE : environment.HOME) || homedir();
}

export function checkpointHome(environment: NodeJS.ProcessEnv): string {
  if (environment.CHECKPOINT_HOME) return resolve(environment.CHECKPOINT_HOME);
  const home = userHome(environment);
  if (process.platform === "win32")
    return join(environment.LOCALAPPDATA || join(home, "AppData", "Local"), "Checkpoint");
  if (process.platform === "darwin") return join(home, "Library", "Application Support", "Checkpoint");
  return join(environment.XDG_DATA_HOME || join(home, ".local", "share"), "checkpoint");
}

/** Holds a conversation of opencode's while a hook copies it. One stays behind if opencode is killed meanwhile. */
export function temporaryLogsIn(home: string): string {
  return join(home, "opencode");
}

export function folderKey(folder: string): string {
  return hashOf(folder).slice(0, 16);
}

/** Resolves links as far as the path exists, so that a deleted folder still finds its history. */
export function realPathOf(fs: FileSystem, path: string): string {
  const absolute = resolve(path);
  try {
    return fs.realpath(absolute);
  } catch (error) {
    if (!isMissing(error) || dirname(absolute) === absolute) throw error;
    return join(realPathOf(fs, dirname(absolute)), basename(absolute));
  }
}

export function isInside(path: string, directory: string): boolean {
  const way = relative(directory, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Why a folder is too wide to be a project, if it is. */
export function whyTooWide(
  fs: FileSystem,
  folder: string,
  environment: NodeJS.ProcessEnv,
): string | undefined {
  if (dirname(folder) === folder) return "is the root of a file system";
  const home = realPathOf(fs, userHome(environment));
  if (!isInside(home, folder)) return undefined;
  return home === folder ? "is your home directory" : "contains your home directory";
}

export function requireProjectFolder(fs: FileSystem, folder: string, environment: NodeJS.ProcessEnv): void {
  const why = whyTooWide(fs, folder, environment);
  if (why) {
    throw new CheckpointError(
      "FOLDER_REFUSED",
      `${folder} ${why}, which is too much to save.`,
      advise`Choose a project's own folder with ${{ kind: "chooseFolder" }}.`,
    );
  }
  if (fs.stat(folder)?.isDirectory() === false) {
    throw new CheckpointError(
      "FOLDER_REFUSED",
      `${folder} is a file, not a folder.`,
      "Name the folder that holds it.",
    );
  }
}

/** Saving only reads the folder, so nothing of ours may be in it. */
export function requireOutside(fs: FileSystem, path: string, folder: string): void {
  if (!isInside(realPathOf(fs, path), folder)) return;
  throw new CheckpointError(
    "FOLDER_REFUSED",
    `Checkpoint's own data, at ${path}, would be inside the folder that it saves.`,
    "Point CHECKPOINT_HOME, or the editor's store location setting, outside the folder.",
  );
}
