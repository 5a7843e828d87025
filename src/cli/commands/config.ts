import { Option } from "commander";
import { CONFIG_KEYS, configKey, formatSetting } from "../../model/config-values";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { table } from "../text/layout";
import { warningLines } from "../text/session";

export const config: CommandDefinition<[key?: string, value?: string], { unset?: boolean }> = {
  name: "config",
  operands: "[KEY] [VALUE]",
  summary: "list, read or change the folder's settings",
  json: "all settings, or that key's value",
  details: `Keys: ${CONFIG_KEYS.join(", ")}\n\nExample:\n  checkpoint config maxFileSize 20MB`,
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
      return { json: settings, text: table(CONFIG_KEYS.map((key) => [key, formatSetting(settings, key)])) };
    }

    const key = configKey(given);
    const reading = value === undefined && !unset;
    const settings = await (reading
      ? invocation.call("getConfig", {})
      : invocation.call("setConfig", { key, value: value ?? null }));
    const text = formatSetting(settings, key);
    if (reading) return { json: settings[key], text: [text] };
    const { warnings } = key.startsWith("retention.")
      ? await invocation.call("overview", {})
      : { warnings: [] };
    const waiting = warningLines(warnings.filter(({ code }) => code === "LIMIT_LOWERED"));
    return { json: settings[key], text: [`${key} is now ${text}`, ...waiting] };
  },
};
