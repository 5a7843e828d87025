// Reads and replaces files that belong to someone else.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CheckpointError, isMissing, systemCode } from "../../model/errors";
import { blockUntilAllowed } from "../../model/file-system";

const MAX_MEGABYTES = 64;

export function unusableFile(
  place: string,
  why: string,
  hint = "Correct it, then try again.",
): CheckpointError {
  return new CheckpointError("INVALID_INPUT", `${place} ${why}.`, hint);
}

/** Keeps a byte order mark. Null when there is no file. */
export function readText(path: string): string | null {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile()) throw unusableFile(path, "is not a file", "Move it aside, then try again.");
  if (stats.size > MAX_MEGABYTES * 2 ** 20)
    throw unusableFile(path, `is larger than ${MAX_MEGABYTES} MB`, "Make it smaller, then try again.");
  const bytes = fs.readFileSync(path);
  const text = bytes.toString();
  if (bytes.includes(0) || !Buffer.from(text).equals(bytes))
    throw unusableFile(path, "is not UTF-8 text", "Save it as UTF-8, then try again.");
  return text;
}

export function lineEndingOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
}

/** Where a write to a path lands. Links are followed, even those that lead to nothing yet. */
export function targetOf(path: string): string {
  try {
    return fs.realpathSync(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
    const parent = targetOf(dirname(path));
    return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
      ? targetOf(resolve(parent, fs.readlinkSync(path)))
      : join(parent, basename(path));
  }
}

/** The directories that a write to a path would make, deepest first. */
export function missingDirectories(path: string): string[] {
  const parent = dirname(targetOf(path));
  return fs.existsSync(parent) || dirname(parent) === parent ? [] : [parent, ...missingDirectories(parent)];
}

export function removeIfEmpty(directories: readonly string[]): void {
  for (const directory of directories) {
    try {
      fs.rmdirSync(directory);
    } catch (error) {
      if (!isMissing(error) && !["ENOTEMPTY", "EEXIST"].includes(systemCode(error) ?? "")) throw error;
    }
  }
}

export interface StagedFile {
  commit(): void;
  /** Does nothing after `commit`. */
  discard(): void;
}

/** Writes beside the target. Without a `mode`, a file keeps its own, and a new one is private. */
export function stageFile(target: string, content: string | Buffer, mode?: number): StagedFile {
  const old = fs.statSync(target, { throwIfNoEntry: false });
  const temporary = `${target}.${randomBytes(6).toString("hex")}.tmp`;
  const discard = (): void => fs.rmSync(temporary, { force: true });
  fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const descriptor = fs.openSync(temporary, "wx", 0o600);
  try {
    fs.writeFileSync(descriptor, content);
    // Under sudo, the file must stay its owner's.
    if (old && process.getuid?.() === 0) fs.fchownSync(descriptor, old.uid, old.gid);
    fs.fchmodSync(descriptor, mode ?? (old ? old.mode & 0o7777 : 0o600));
    fs.fsyncSync(descriptor);
  } catch (error) {
    discard();
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
  return {
    discard,
    commit: () => blockUntilAllowed(process.platform, () => fs.renameSync(temporary, target)),
  };
}
