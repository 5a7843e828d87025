// The options by which a three-way write's conflicts are settled, and the command that settles the rest.
import { Option } from "commander";
import type { Outcome } from "../model/results";
import { repeated } from "./input/option-values";
import type { Invocation } from "./invocation";
import type { Retry } from "./text/conflicts";
import { asPaths } from "../model/wording/remedy-commands";

export interface SettlingOptions {
  markers?: boolean;
  keep?: string[];
  take?: string[];
}

export interface Settling {
  markers: boolean;
  keep: string[];
  take: string[];
}

export function settlingOptions(incoming: string): Option[] {
  return [
    new Option("--markers", "write conflict markers where lines of text conflict"),
    new Option("--keep <PATH>", "leave this path as it is in the folder; repeatable").argParser(repeated),
    new Option("--take <PATH>", `give this path ${incoming}, whole; repeatable`).argParser(repeated),
  ];
}

export async function readSettling(invocation: Invocation, options: SettlingOptions): Promise<Settling> {
  const { markers = false, keep = [], take = [] } = options;
  return { markers, keep: await invocation.paths(keep), take: await invocation.paths(take) };
}

/** The same command again, with the choices already made. `command` gives its words before any option of these. */
export function retryOf(
  invocation: Invocation,
  chosen: Settling & { paths?: string[] },
  command: (plan: Outcome) => string[],
): Retry {
  const { paths = [] } = chosen;
  return (plan, { markers, keep = [], take = [], state }) =>
    invocation.spell(
      ...command(plan),
      ...(state ? ["--state", state] : []),
      ...(markers || chosen.markers ? ["--markers"] : []),
      ...[...chosen.keep, ...keep].flatMap((path) => ["--keep", { path }]),
      ...[...chosen.take, ...take].flatMap((path) => ["--take", { path }]),
      ...(invocation.options.yes ? ["--yes"] : []),
      ...(paths.length > 0 ? ["--", ...asPaths(paths)] : []),
    );
}
