// The entry of program.cjs. Each part starts up only when it is asked for.
import type { ColdEngine } from "../agents/hooks/hook-run";
import type { Router } from "../agents/hooks/routes";

export async function runCommandLine(args: string[]): Promise<number> {
  const [{ runProgram }, { COMMANDS }] = await Promise.all([import("./program"), import("./commands")]);
  return runProgram(COMMANDS, args);
}

export async function loadRouter(): Promise<Router> {
  return (await import("../agents/hooks/router")).routeAmongWorktrees;
}

export function loadEngine(): Promise<ColdEngine> {
  return import("../service/clients/cold-engine");
}
