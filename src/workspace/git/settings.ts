// The few git settings that decide what is captured. Git is asked for them. A save must also work when git gives no
// answer, and must still leave out what git ignores, so the config files are then read here.
import { dirname, join, resolve } from "node:path";
import { systemCode } from "../../model/errors";
import type { FileFormat, FileMemo } from "../rules/file-memo";
import { MalformedFile, readingRules } from "../rules/rule-files";
import { type ConfigEntry, parseGitConfig } from "./config-syntax";
import type { Environment, Git } from "./git";
import type { Repository } from "./repository";

export interface GitSettings {
  excludesFile: string | undefined;
  /** Without git: the files that `includeIf` sections name. Only git can judge the conditions, so all count. */
  possibleExcludesFiles: string[];
  ignoreCase: boolean;
  objectIdBytes: number;
}

const CONFIG: FileFormat<ConfigEntry[]> = {
  name: "config",
  followLinks: true,
  maxSize: 16 * 1024 * 1024,
  parse: parseGitConfig,
};

const INCLUDE = /^include(if\..*)?\.path$/s;
const MAX_INCLUDE_DEPTH = 10;

/** A relative path in a setting starts at `workTree`. */
export function readGitSettings(
  git: Git,
  memo: FileMemo,
  workTree: string,
  repository: Repository | undefined,
  { isNested = false } = {},
): GitSettings {
  const read = (): GitSettings => readConfigFiles(memo, git.environment, workTree, repository);
  if (!repository) return read();
  // A process for each of a hundred submodules would take longer than the rest of the save.
  const own = isNested ? read() : undefined;
  if (own?.possibleExcludesFiles.length === 0) return own;
  return askGit(git, repository) ?? own ?? read();
}

function askGit(git: Git, repository: Repository): GitSettings | undefined {
  const { environment } = git;
  const { workTree, gitDirectory } = repository;
  return git.cached(`settings ${gitDirectory} ${workTree}`, (dependOn) => {
    [...configFilesOf(environment, workTree, repository), worktreeConfigOf(repository)].forEach(dependOn);
    const list = git.run(workTree, ["config", "--list", "-z", "--show-scope", "--show-origin"]).toString();
    const values = new Map<string, string | undefined>();
    let hasLocal = false;
    for (const [, scope, origin, key = "", value] of list.matchAll(ROW)) {
      values.set(key, value);
      hasLocal ||= scope === "local";
      if (origin === undefined) continue;
      const file = resolve(workTree, origin);
      dependOn(file);
      const included = INCLUDE.test(key) && locate(environment, value, dirname(file));
      if (included) unlessForbidden(() => dependOn(included));
      if (key.startsWith("includeif.onbranch:"))
        for (const name of ["HEAD", "reftable/tables.list"]) dependOn(join(gitDirectory, name));
    }
    // When git refuses a repository, it lists the user's settings alone, and does not fail.
    if (!hasLocal) return undefined;
    // Only git knows where `~user/` and `%(prefix)/` are.
    if (/^(~[^/\\]|%\()/.test(values.get("core.excludesfile") ?? "")) {
      const path = git.run(workTree, ["config", "--type=path", "core.excludesFile"]).toString();
      values.set("core.excludesfile", path.slice(0, -1));
    }
    return settingsFrom(values, environment, workTree);
  });
}

/** For an include that may not apply. One that the user may not read has none of their rules: git would stop at it. */
function unlessForbidden(read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof Error) || !["EACCES", "EPERM"].includes(systemCode(error.cause) ?? ""))
      throw error;
  }
}

/** Scope, origin, key and value, as `git config --list -z` prints them. */
const ROW = /([^\0]*)\0(?:file:([^\0]*)|[^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g;

function readConfigFiles(
  memo: FileMemo,
  environment: Environment,
  workTree: string,
  repository: Repository | undefined,
): GitSettings {
  const values = new Map<string, string | undefined>();
  const possibleExcludesFiles: string[] = [];
  const apply = (entries: ConfigEntry[], directory: string, depth: number, isCertain: boolean): void => {
    for (const [key, value] of entries) {
      if (key === "include.path") applyFile(locate(environment, value, directory), depth + 1, isCertain);
      // Outside a repository, git meets no condition.
      else if (repository && INCLUDE.test(key))
        unlessForbidden(() => applyFile(locate(environment, value, directory), depth + 1, false));
      else if (isCertain) values.set(key, value);
      else if (key === "core.excludesfile" && value)
        possibleExcludesFiles.push(locate(environment, value, workTree) ?? value);
    }
  };
  const applyFile = (path: string | undefined, depth = 0, isCertain = true): void => {
    if (!path || (depth > MAX_INCLUDE_DEPTH && !isCertain)) return;
    readingRules(path, () => {
      if (depth > MAX_INCLUDE_DEPTH) throw new MalformedFile("its includes go round in a circle");
      apply(memo.load(path, CONFIG) ?? [], dirname(path), depth, isCertain);
    });
  };

  for (const path of configFilesOf(environment, workTree, repository)) applyFile(path);
  if (repository && isTrue(values, "extensions.worktreeconfig")) applyFile(worktreeConfigOf(repository));
  for (let at = 0; at < Number(environment.GIT_CONFIG_COUNT) && environment[`GIT_CONFIG_KEY_${at}`]; at++) {
    const key = environment[`GIT_CONFIG_KEY_${at}`]?.toLowerCase() ?? "";
    apply([[key, environment[`GIT_CONFIG_VALUE_${at}`]]], workTree, 0, true);
  }
  return { ...settingsFrom(values, environment, workTree), possibleExcludesFiles };
}

type Values = ReadonlyMap<string, string | undefined>;

function settingsFrom(values: Values, environment: Environment, workTree: string): GitSettings {
  return {
    excludesFile: values.has("core.excludesfile")
      ? locate(environment, values.get("core.excludesfile"), workTree)
      : inConfigHome(environment, "ignore"),
    possibleExcludesFiles: [],
    ignoreCase: isTrue(values, "core.ignorecase"),
    objectIdBytes: values.get("extensions.objectformat") === "sha256" ? 32 : 20,
  };
}

function isTrue(values: Values, key: string): boolean {
  return values.has(key) && !/^(false|no|off|0|)$/i.test(values.get(key) ?? "on");
}

/** The system's, the user's and the repository's, in the order in which git reads them. */
export function configFilesOf(
  environment: Environment,
  workTree: string,
  repository: Repository | undefined,
): string[] {
  const { GIT_CONFIG_NOSYSTEM, GIT_CONFIG_SYSTEM = "/etc/gitconfig", GIT_CONFIG_GLOBAL } = environment;
  const system = /^(1|true|yes|on)$/i.test(GIT_CONFIG_NOSYSTEM ?? "") ? undefined : GIT_CONFIG_SYSTEM;
  const user =
    GIT_CONFIG_GLOBAL === undefined
      ? [inConfigHome(environment, "config"), "~/.gitconfig"]
      : [GIT_CONFIG_GLOBAL];
  return [system, ...user, repository && join(repository.commonDirectory, "config")].flatMap(
    (path) => locate(environment, path, workTree) ?? [],
  );
}

function worktreeConfigOf({ gitDirectory }: Repository): string {
  return join(gitDirectory, "config.worktree");
}

function inConfigHome(environment: Environment, name: string): string | undefined {
  return locate(environment, `${environment.XDG_CONFIG_HOME || "~/.config"}/git/${name}`, "");
}

function locate(environment: Environment, path: string | undefined, base: string): string | undefined {
  if (!path) return undefined;
  const home = environment.HOME || environment.USERPROFILE;
  const [, user, rest = ""] = /^~([^/\\]*)[/\\](.*)$/s.exec(path) ?? [];
  const isOwnHome = user !== undefined && ["", environment.USER, environment.LOGNAME].includes(user);
  return isOwnHome ? home && join(home, rest) : resolve(base, path);
}
