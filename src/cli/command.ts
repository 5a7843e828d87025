import type { Option } from "commander";
import type { Invocation } from "./invocation";
import type { Report } from "./report";

/** To add a command, declare one of these and list it in `commands/index.ts`. */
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
  options?: Option[];
  run(invocation: Invocation, operands: Operands, options: Options): Promise<Report>;
}
