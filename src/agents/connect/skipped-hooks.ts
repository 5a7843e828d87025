// Hooks that are installed, and that the agent does not run: the user has not trusted them, or has switched them off.
// Only the user's and the project's settings are read, not an administrator's.
import { dirname, join } from "node:path";
import { AGENT_TITLES, CLAUDE_HOOK_FILE, type AgentName } from "../../model/agents";
import { hasCode, systemCode } from "../../model/errors";
import { checkpointHome, isInside } from "../../service/stores/places";
import { projectScope } from "../../service/stores/project-scope";
import { agentHome } from "./agent-home";
import { trustIn } from "./codex-trust";
import { fieldOf, hookCommands } from "./commands";
import { readText, targetOf } from "./files";
import { GEMINI_HOOK_NAME, ownHandlers } from "./hook-entries";
import { JsonDocument } from "./json-document";
import type { Site } from "./sites";
import { parseToml } from "./toml-server";
import type { ConnectPlace } from "./types";

export interface Skipped {
  message: string;
  /** What the user can do. */
  advice: string;
}

/** What the checks of one agent look at. */
interface Setup extends ConnectPlace {
  /** The file that holds Checkpoint's hooks. */
  site: Site;
  /** The directory of the agent's settings for all projects. */
  home: string;
  /** A file's content. `undefined` if it is missing or cannot be parsed, which the agent reports itself. */
  read(path: string): unknown;
}

/** Without these, no turn is recorded. */
const TURN_EVENTS = ["UserPromptSubmit", "Stop"];
const CHECKS: Partial<Record<AgentName, (setup: Setup) => Skipped | undefined>> = {
  claude,
  codex,
  gemini,
  copilot,
};

/** `textOf` lets a plan ask about the files as it will leave them. */
export function whySkipped(
  place: ConnectPlace,
  agent: AgentName,
  site: Site,
  textOf: (path: string) => string | null = readText,
): Skipped | undefined {
  const { environment } = place;
  const read = (path: string): unknown => {
    try {
      const text = textOf(path) ?? "";
      return path.endsWith(".toml") ? parseToml(path, text) : new JsonDocument(path, text).valueAt([]);
    } catch (error) {
      if (hasCode(error, "INVALID_INPUT") || systemCode(error)) return undefined;
      throw error;
    }
  };
  // The variable that moved the agent's settings need not be set here, so the recorded place counts.
  const isInHome = agent === "codex" || agent === "gemini";
  const home = isInHome ? dirname(site.path) : agentHome(agent, environment);
  const { folder } = projectScope(place.folder, environment);
  return CHECKS[agent]?.({ folder, environment, site, home, read });
}

/** The files that `whySkipped` depends on. */
export function filesThatCanSkip(place: ConnectPlace, agent: AgentName, site: Site): string[] {
  const paths: string[] = [];
  whySkipped(place, agent, site, (path) => {
    paths.push(path);
    return readText(path);
  });
  return paths;
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce(fieldOf, value);
}

function skipped(agent: AgentName, cause: string, advice: string): Skipped {
  return { message: `${cause}, so turns of ${AGENT_TITLES[agent]} are not being saved.`, advice };
}

function allDisabled(agent: AgentName, { read }: Setup, paths: string[]): Skipped | undefined {
  const path = paths.find((each) => at(read(each), "disableAllHooks") === true);
  if (path === undefined) return undefined;
  return skipped(agent, `"disableAllHooks" is set in ${path}`, "Remove that setting, and restart the agent.");
}

function claudeProjectFiles({ folder }: Setup): string[] {
  return [join(folder, ".claude/settings.json"), join(folder, CLAUDE_HOOK_FILE)];
}

function claude(setup: Setup): Skipped | undefined {
  const { site, home } = setup;
  return allDisabled("claude", setup, [join(home, "settings.json"), site.path, ...claudeProjectFiles(setup)]);
}

/** Copilot CLI reads a project's settings, including Claude Code's, only in a folder that the user trusts. */
function copilot(setup: Setup): Skipped | undefined {
  const { site, home, folder, read } = setup;
  const trusted = [at(read(join(home, "config.json")), "trustedFolders")].flat();
  const isTrusted = trusted.some((each) => typeof each === "string" && isInside(folder, each));
  const own = ["settings.json", "settings.local.json"].map((name) => join(folder, ".github/copilot", name));
  return allDisabled("copilot", setup, [
    site.path,
    ...(isTrusted ? [...own, ...claudeProjectFiles(setup)] : []),
  ]);
}

function codex({ site, home, folder, environment, read }: Setup): Skipped | undefined {
  const config = join(home, "config.toml");
  const settings = read(config);
  const isTrusted = at(settings, "projects", folder, "trust_level") === "trusted";
  const featureIn = (path: string): unknown => {
    const features = at(read(path), "features");
    return at(features, "hooks") ?? at(features, "codex_hooks");
  };
  const decisive = [...(isTrusted ? [join(folder, ".codex/config.toml")] : []), config].find(
    (path) => featureIn(path) !== undefined,
  );
  if (decisive !== undefined && featureIn(decisive) === false)
    return skipped(
      "codex",
      `Hooks are off under [features] in ${decisive}`,
      "Remove that setting, and restart Codex.",
    );

  const commands = hookCommands(checkpointHome(environment), "codex", site.isShared);
  const all = ownHandlers(at(read(site.path), "hooks"), commands);
  const inactive = all
    .map((own) => ({ event: own.event, state: trustIn(settings, site.path, own) }))
    .filter(({ state }) => state !== "trusted");
  if (inactive.length === 0) return undefined;
  const subject = `${inactive.length < all.length ? `${inactive.length} of ` : ""}Checkpoint's hooks`;
  const isUntrusted = inactive.some(({ state }) => state === "untrusted");
  const cause = `You have ${isUntrusted ? "not trusted" : "turned off"} ${subject} in Codex`;
  const advice = isUntrusted
    ? 'Start Codex, and trust them when it says "Hooks need review", or with /hooks.'
    : "Turn them on with /hooks in Codex.";
  if (inactive.some(({ event }) => TURN_EVENTS.includes(event))) return skipped("codex", cause, advice);
  return { message: `${cause}, so parts of its turns are not being saved.`, advice };
}

function gemini(setup: Setup): Skipped | undefined {
  const { site, folder, read } = setup;
  const distrust = geminiDistrust(setup);
  if (distrust) return distrust;
  const paths = [join(folder, ".gemini/settings.json"), site.path];
  const setting = (path: string, key: string): unknown => at(read(path), "hooksConfig", key);
  const decisive = paths.find((path) => setting(path, "enabled") !== undefined);
  if (decisive !== undefined && setting(decisive, "enabled") === false)
    return skipped(
      "gemini",
      `"hooksConfig.enabled" is false in ${decisive}`,
      "Remove that setting, and restart Gemini CLI.",
    );
  const listing = paths.find((path) => [setting(path, "disabled")].flat().includes(GEMINI_HOOK_NAME));
  if (listing === undefined) return undefined;
  return skipped(
    "gemini",
    `"hooksConfig.disabled" lists Checkpoint's hooks in ${listing}`,
    `Run /hooks enable ${GEMINI_HOOK_NAME} in Gemini CLI.`,
  );
}

/** The longest rule that covers the folder decides. With none, Gemini CLI asks before it starts. */
function geminiDistrust({ site, home, folder, environment, read }: Setup): Skipped | undefined {
  if (at(read(site.path), "security", "folderTrust", "enabled") === false) return undefined;
  if (environment.GEMINI_CLI_TRUST_WORKSPACE === "true") return undefined;
  const path = environment.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, "trustedFolders.json");
  const [rule] = Object.entries(read(path) ?? {})
    .filter(([named, level]) =>
      isInside(folder, realPathOf(level === "TRUST_PARENT" ? dirname(named) : named)),
    )
    .sort(([one], [other]) => other.length - one.length);
  if (rule?.[1] !== "DO_NOT_TRUST") return undefined;
  return skipped(
    "gemini",
    `${path} marks this folder as not trusted`,
    "Trust the folder with /permissions in Gemini CLI.",
  );
}

/** A rule can name a folder that the user may no longer enter. */
function realPathOf(path: string): string {
  try {
    return targetOf(path);
  } catch (error) {
    if (systemCode(error)) return path;
    throw error;
  }
}
