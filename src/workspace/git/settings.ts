import { dirname, join, resolve } from "node:path";
import type { FileFormat, FileMemo } from "../rules/file-memo";
import { MalformedFile, readingRules } from "../rules/rule-files";
import { type ConfigEntry, parseGitConfig } from "./config-syntax";
import type { Repository } from "./repository";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The few git settings that bear on what is captured. */
export interface GitSettings {
  excludesFile: string | undefined;
  ignoreCase: boolean;
  objectIdBytes: number;
}

const CONFIG: FileFormat<ConfigEntry[]> = {
  name: "config",
  followLinks: true,
  maxSize: 16 * 1024 * 1024,
  parse: parseGitConfig,
};

const MAX_INCLUDE_DEPTH = 10;

/** The user's settings, then the repository's if there is one. A relative path starts at `workTree`. */
export function readGitSettings(
  memo: FileMemo,
  environment: Environment,
  workTree: string,
  repository: Repository | undefined,
): GitSettings {
  const home = environment.HOME || environment.USERPROFILE;
  const configHome = environment.XDG_CONFIG_HOME || (home && join(home, ".config"));
  const values = new Map<string, string | undefined>();

  const locate = (path: string | undefined, base: string): string | undefined => {
    if (!path) return undefined;
    return /^~[/\\]/.test(path) ? home && join(home, path.slice(2)) : resolve(base, path);
  };
  const isTrue = (key: string): boolean =>
    values.has(key) && !/^(false|no|off|0|)$/i.test(values.get(key) ?? "on");
  const apply = (path: string | undefined, depth = 0): void => {
    if (!path) return;
    readingRules(path, () => {
      if (depth > MAX_INCLUDE_DEPTH) throw new MalformedFile("its includes go round in a circle");
      for (const [key, value] of memo.load(path, CONFIG) ?? []) {
        if (key === "include.path") apply(locate(value, dirname(path)), depth + 1);
        else values.set(key, value);
      }
    });
  };

  if (environment.GIT_CONFIG_GLOBAL === undefined) {
    apply(configHome && join(configHome, "git", "config"));
    apply(home && join(home, ".gitconfig"));
  } else {
    apply(locate(environment.GIT_CONFIG_GLOBAL, workTree));
  }
  if (repository) {
    apply(join(repository.commonDirectory, "config"));
    if (isTrue("extensions.worktreeconfig")) apply(join(repository.gitDirectory, "config.worktree"));
  }
  return {
    excludesFile: values.has("core.excludesfile")
      ? locate(values.get("core.excludesfile"), workTree)
      : configHome && join(configHome, "git", "ignore"),
    ignoreCase: isTrue("core.ignorecase"),
    objectIdBytes: values.get("extensions.objectformat") === "sha256" ? 32 : 20,
  };
}
