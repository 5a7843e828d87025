import { Option } from "commander";
import type { Config } from "../../model/config";
import { configKey } from "../../model/config-values";
import { formatBytes } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { table } from "../text/layout";

const DESCRIBE: { [Key in keyof Config]: (config: Config) => string } = {
  maxFileSize: ({ maxFileSize }) => formatBytes(maxFileSize),
  maxFiles: ({ maxFiles }) => String(maxFiles),
  include: ({ include }) => JSON.stringify(include),
  offered: ({ offered }) => JSON.stringify(offered),
};
const KEYS = Object.keys(DESCRIBE) as (keyof Config)[];

export const config: CommandDefinition<[key?: string, value?: string], { unset?: boolean }> = {
  name: "config",
  operands: "[KEY] [VALUE]",
  summary: "list, read or change the folder's settings",
  details: `Keys: ${KEYS.join(", ")}\n\nExample:\n  checkpoint config maxFileSize 20MB`,
  options: [new Option("--unset", "put a setting's default back")],
  async run(invocation, [given, value], { unset }) {
    if (unset && (given === undefined || value !== undefined)) {
      throw usageError(
        "--unset takes a key and no value.",
        "For example: checkpoint config maxFileSize --unset",
      );
    }
    if (given === undefined) {
      const settings = await invocation.call("getConfig", {});
      return { json: settings, text: table(KEYS.map((key) => [key, DESCRIBE[key](settings)])) };
    }

    const key = configKey(given);
    const reading = value === undefined && !unset;
    const settings = await (reading
      ? invocation.call("getConfig", {})
      : invocation.call("setConfig", { key, value: value ?? null }));
    const text = DESCRIBE[key](settings);
    return { json: settings[key], text: [reading ? text : `${key} is now ${text}`] };
  },
};
