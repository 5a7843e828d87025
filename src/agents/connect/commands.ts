// The commands that go into agents' settings. Their text must never change: Codex ties its trust to a hash of
// it, and it is how Checkpoint tells its own entries from the user's.
import { join } from "node:path";
import type { AgentName } from "../../model/agents";

export const SERVER_NAME = "checkpoint";

export interface ServerCommand {
  command: string;
  args: string[];
}

/** The commands of one set of hooks. An entry with any of them is Checkpoint's. */
export interface HookCommands {
  /** It works even when all of CHECKPOINT_HOME is gone. The first release used it for every event. */
  full: string;
  /** By event, where the user gets to see the command. These run a script in CHECKPOINT_HOME. */
  short: Record<string, string>;
}

const OR_GO_ON = "|| echo {}";
/** The events whose command the agent prints, always or when the hook times out, and how that command ends. */
const SHOWN_EVENTS: Partial<Record<AgentName, Record<string, string>>> = {
  // Claude Code would print the reply to PreCompact too, and add it to the instructions for the summary.
  claude: { PreCompact: ">/dev/null || true", UserPromptSubmit: OR_GO_ON, SessionEnd: OR_GO_ON },
  gemini: { SessionEnd: OR_GO_ON },
};

const isWindows = process.platform === "win32";

// $0 is CHECKPOINT_HOME. `command -p` needs no PATH, and `cat` spares the agent a broken pipe.
const HOOK_SCRIPT = [
  'if o=$(CHECKPOINT_HOME="$0" "$0/bin/checkpoint" hook "$@"); then printf %s "$o"; else',
  'echo "$(command -p date -u +%FT%TZ) $1 The launcher could not run." >>"$0/hooks.log";',
  'command -p cat >/dev/null; echo "{}"; fi 2>/dev/null; exit 0',
].join(" ");

export function quoteForSh(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function launcherPath(home: string): string {
  return join(home, "bin", isWindows ? "checkpoint.cmd" : "checkpoint");
}

export function hookScriptPath(home: string): string {
  return join(home, "hook");
}

export function hookScript(home: string): string {
  return `#!/bin/sh\n# Checkpoint writes this file, and replaces any edit.\nexec ${commandWith(home, '"$@"')}\n`;
}

export function hookCommands(home: string, agent: AgentName, isShared: boolean): HookCommands {
  return commandsWith(home, agent, isShared ? `${agent} --connected-only` : agent);
}

export function lookoutCommands(home: string, agent: AgentName): HookCommands {
  return commandsWith(home, agent, `${agent} --connected-only --check-only`);
}

export function commandFor({ full, short }: HookCommands, event: string): string {
  return short[event] ?? full;
}

function commandsWith(home: string, agent: AgentName, operands: string): HookCommands {
  // PowerShell's command is short as it is.
  const endings = Object.entries(isWindows ? {} : (SHOWN_EVENTS[agent] ?? {}));
  const start = `${quoteForSh(hookScriptPath(home))} ${operands}`;
  const short = Object.fromEntries(endings.map(([event, ending]) => [event, `${start} ${ending}`]));
  return { full: commandWith(home, operands), short };
}

/** It names its own shell, because agents run it in whichever one they or the user prefer. */
function commandWith(home: string, operands: string): string {
  if (!isWindows) return `/bin/sh -c ${quoteForSh(HOOK_SCRIPT)} ${quoteForSh(home)} ${operands}`;
  const launcher = launcherPath(home)
    .replaceAll("\\", "/")
    .replace(/['‘-‛]/g, "$&$&");
  const script = `try { & '${launcher}' hook ${operands} } catch { '{}' }; exit 0`;
  return `powershell.exe -NoProfile -NonInteractive -Command "${script}"`;
}

export function serverCommand(home: string): ServerCommand {
  return launch(home, "mcp");
}

/** What opencode's plugin runs, with no shell. */
export function pluginHookCommand(home: string): ServerCommand {
  return launch(home, "hook", "opencode", "--connected-only");
}

function launch(home: string, ...args: string[]): ServerCommand {
  return isWindows
    ? { command: "cmd.exe", args: ["/d", "/c", launcherPath(home), ...args] }
    : { command: launcherPath(home), args };
}

export function fieldOf(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

export function isOwnServer(entry: unknown, { command, args }: ServerCommand): boolean {
  // opencode has the program and its arguments in one list.
  const words = [fieldOf(entry, "command"), fieldOf(entry, "args") ?? []].flat();
  return JSON.stringify(words) === JSON.stringify([command, ...args]);
}
