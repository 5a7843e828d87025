import { CheckpointError, messageOf, systemCode } from "../../model/errors";

export const GIT_IGNORE = ".gitignore";
export const CHECKPOINT_IGNORE = ".checkpointignore";
export const CACHE_TAG = "CACHEDIR.TAG";

/** True for a file that decides what else is captured. */
export function isRuleFile(name: string): boolean {
  return name === GIT_IGNORE || name === CHECKPOINT_IGNORE || name === CACHE_TAG;
}

/** Thrown by a parser. The message completes "… could not be read (…)". */
export class MalformedFile extends Error {}

/** Runs `read`, and turns a failure to read or understand the file into an error that names it. */
export function readingRules<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof MalformedFile) && !systemCode(error)) throw error;
    const failure = new CheckpointError(
      "RULES_UNREADABLE",
      `${path} decides which files are captured, and could not be read (${messageOf(error)}).`,
      "Repair that file or its permissions, or remove it, then try again.",
      { path },
    );
    throw Object.assign(failure, { cause: error });
  }
}
