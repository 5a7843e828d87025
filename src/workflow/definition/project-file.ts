import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { CheckpointError, isMissing, messageOf, systemCode } from "../../model/errors";
import { type FileSystem, readAt, withFile } from "../../model/file-system";
import { decodeText, type DecodedText } from "../../model/decode-text";
import { formatBytes } from "../../model/wording";

const MAX_BYTES = 1024 * 1024;

/** A path as seen from the folder, with `/`. Null when it is not beneath the folder. */
export function pathWithin(folder: string, path: string): string | null {
  const within = relative(folder, resolve(folder, path));
  const names = within.split(sep);
  return within === "" || names[0] === ".." || isAbsolute(within) ? null : names.join("/");
}

/** Runs `read`, and names the path if the system refuses. `undefined` when nothing is there. */
export function readingPath<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    if (!systemCode(error)) throw error;
    throw new CheckpointError(
      "IO_ERROR",
      `${path} could not be read (${messageOf(error)}).`,
      "Repair it or its permissions.",
      { path },
    );
  }
}

export function refuseFile(path: string, problem: string, hint: string): CheckpointError {
  return new CheckpointError("INVALID_INPUT", `${path} ${problem}.`, hint, { path });
}

export function requireSmall(path: string, size: number): void {
  if (size > MAX_BYTES) throw refuseFile(path, `is larger than ${formatBytes(MAX_BYTES)}`, "Shorten it.");
}

/** Where a file of the project really is. Throws unless that is a regular file inside the folder. */
export function locateProjectFile(fs: FileSystem, folder: string, path: string): string | undefined {
  return readingPath(path, () => {
    const stats = fs.stat(join(folder, path));
    if (!stats) return undefined;
    if (!stats.isFile()) throw refuseFile(path, "is not a regular file", "Put a text file in its place.");
    const real = fs.realpath(join(folder, path));
    if (pathWithin(fs.realpath(folder), real) !== null) return real;
    throw refuseFile(path, "leads outside the folder through a link", "Keep the file itself in the folder.");
  });
}

/** `undefined` only when nothing is there. Any other failure is an error that names the file. */
export function readProjectFile(fs: FileSystem, folder: string, path: string): DecodedText | undefined {
  const real = locateProjectFile(fs, folder, path);
  if (real === undefined) return undefined;
  return readingPath(path, () =>
    withFile(fs, real, "read-no-follow", (descriptor) => {
      const { size } = fs.fstat(descriptor);
      requireSmall(path, size);
      return decodeText(readAt(fs, descriptor, 0, size));
    }),
  );
}
