import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { isMissing } from "../../model/errors";
import { usageError } from "../failure";

/**
 * Turns a typed path into one relative to the folder, with `/`. It need not exist. A relative path starts
 * at `directory` when that is inside the folder, and at the folder otherwise.
 */
export function toFolderPath(given: string, folder: string, directory: string): string {
  const path = toAnyPath(given, folder, directory);
  if (!isAbsolute(path)) return path;
  throw usageError(
    `The path "${given}" is outside ${folder}.`,
    "Name a path inside it, or choose another folder with -C.",
  );
}

/** The same, but a path outside the folder is allowed, and comes back absolute. */
export function toAnyPath(given: string, folder: string, directory: string): string {
  // An unset shell variable must not come to mean everything.
  if (given === "") throw usageError("A path is empty.", "Name a path, or use . for the current directory.");
  const absolute = resolve(within(folder, directory) === undefined ? folder : directory, given);
  return within(folder, absolute) ?? throughLinks(folder, absolute) ?? absolute;
}

function within(folder: string, absolute: string): string | undefined {
  const names = relative(folder, absolute).split(sep);
  return names[0] === ".." || isAbsolute(names.join(sep)) ? undefined : names.join("/");
}

/** Follows links only until the path enters the folder: a link inside it is a file like any other. */
function throughLinks(folder: string, absolute: string): string | undefined {
  const prefixes = [absolute];
  for (let path = absolute; dirname(path) !== path; path = dirname(path)) prefixes.unshift(dirname(path));
  try {
    for (const prefix of prefixes) {
      const real = realpathSync.native(prefix);
      if (within(folder, real) !== undefined) return within(folder, join(real, relative(prefix, absolute)));
    }
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  return undefined;
}
