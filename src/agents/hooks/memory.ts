// Which of an agent's instruction files exist. They are named, never read.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../model/errors";
import { userHome } from "../../service/stores/places";

const MAX_FILES = 50;

export function findMemory(
  patterns: readonly string[],
  folder: string,
  environment: NodeJS.ProcessEnv,
): string[] {
  const locate = (name: string): string =>
    name.startsWith("~/") ? join(userHome(environment), name.slice(2)) : join(folder, name);
  return patterns
    .flatMap((pattern) => {
      const [start = "", ending] = pattern.split("*");
      if (ending === undefined) return existsSync(locate(pattern)) ? [pattern] : [];
      return namesIn(locate(start))
        .filter((name) => name.endsWith(ending))
        .map((name) => start + name);
    })
    .slice(0, MAX_FILES);
}

/** Sorted. */
export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory).sort();
  } catch (error) {
    // The agent cannot use files that cannot be listed either.
    if (systemCode(error)) return [];
    throw error;
  }
}
