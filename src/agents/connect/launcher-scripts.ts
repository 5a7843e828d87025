// The text of the launchers in CHECKPOINT_HOME/bin.
import { basename } from "node:path";
import { quoteForSh } from "./commands";

export interface LauncherParts {
  home: string;
  cli: string;
  /** The first that exists is used. */
  runtimes: string[];
}

const GONE =
  "Checkpoint's runtime is gone. Start the editor, or run connect from another copy of checkpoint.";

/** Set when a launcher, and not the user, asked Electron to run as Node. */
const OWN_DOING = "CHECKPOINT_SET_RUN_AS_NODE";

/** For the user's own programs. With the variable, an Electron app would start as plain Node. */
export function withoutLauncherVariables(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!environment[OWN_DOING]) return environment;
  const rest = { ...environment };
  delete rest[OWN_DOING];
  delete rest.ELECTRON_RUN_AS_NODE;
  return rest;
}

const isElectron = (runtime: string): boolean => !/^node(js)?[\d.-]*(\.exe)?$/i.test(basename(runtime));

export function shLauncher({ home, cli, runtimes }: LauncherParts): string {
  const attempts = runtimes.map((runtime) => {
    const prepare = isElectron(runtime)
      ? `{ [ -n "$ELECTRON_RUN_AS_NODE" ] || export ELECTRON_RUN_AS_NODE=1 ${OWN_DOING}=1; } && `
      : "";
    return `[ -x ${quoteForSh(runtime)} ] && [ -f "$cli" ] && ${prepare}exec ${quoteForSh(runtime)} "$cli" "$@"`;
  });
  return [
    "#!/bin/sh",
    "# Checkpoint writes this file, and replaces any edit.",
    `[ -n "$CHECKPOINT_HOME" ] || export CHECKPOINT_HOME=${quoteForSh(home)}`,
    `cli=${quoteForSh(cli)}`,
    ...attempts,
    `echo ${quoteForSh(GONE)} >&2`,
    "exit 1",
    "",
  ].join("\n");
}

export function cmdLauncher({ home, cli, runtimes }: LauncherParts): string {
  const escaped = (path: string): string => path.replaceAll("%", "%%");
  return [
    "@echo off",
    "rem Checkpoint writes this file, and replaces any edit.",
    "setlocal DisableDelayedExpansion",
    // The paths below are UTF-8.
    '"%SystemRoot%\\System32\\chcp.com" 65001 <nul >nul',
    `if not defined CHECKPOINT_HOME set "CHECKPOINT_HOME=${escaped(home)}"`,
    'set "CHECKPOINT_RUNTIME="',
    ...runtimes
      .map(escaped)
      .map((path) => `if not defined CHECKPOINT_RUNTIME if exist "${path}" set "CHECKPOINT_RUNTIME=${path}"`),
    "if not defined CHECKPOINT_RUNTIME goto gone",
    `if not exist "${escaped(cli)}" goto gone`,
    ...(runtimes.some(isElectron)
      ? [`if not defined ELECTRON_RUN_AS_NODE set "${OWN_DOING}=1"`, 'set "ELECTRON_RUN_AS_NODE=1"']
      : []),
    `"%CHECKPOINT_RUNTIME%" "${escaped(cli)}" %*`,
    "exit /b %errorlevel%",
    ":gone",
    `if not "%~1"=="hook" (echo ${GONE} 1>&2 & exit /b 1)`,
    'echo %date% %time% %~2 The launcher could not run.>>"%CHECKPOINT_HOME%\\hooks.log"',
    "echo {}",
    "exit /b 0",
    "",
  ].join("\r\n");
}
