import type { Option } from "commander";
import type { Invocation } from "./invocation";
import type { Report } from "./report";

/** To add a command, declare one of these and list it in `commands/index.ts`. `npm run docs` adds it to the reference. */
export interface CommandDefinition<
  Operands extends (string | undefined)[] = (string | undefined)[],
  Options = object,
> {
  name: string;
  /** In commander's notation: `<REQUIRED> [OPTIONAL] [SEVERAL...]`. */
  operands?: string;
  /** Replaces the usage line that commander derives. */
  usage?: string;
  summary: string;
  /** Shown at the end of the command's help. */
  details?: string;
  /** The shape of what `--json` prints, in the words of the reference's "For scripts". */
  json?: string;
  options?: Option[];
  /** Said to someone who names a subcommand that it does not have. */
  otherwise?: string;
  subcommands?: CommandDefinition[];
  /** Without it, one of the subcommands has to be named. */
  run?(invocation: Invocation, operands: Operands, options: Options): Promise<Report>;
}

export interface CommandGroup {
  heading: string;
  commands: CommandDefinition[];
  /** The help gives only these commands' names, so that it fits on a screen. */
  isTerse?: boolean;
}
