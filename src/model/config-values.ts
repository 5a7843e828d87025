// Settings as people type them.
import * as z from "zod";
import { LARGEST_FILE, type Config } from "./config";
import { CheckpointError } from "./errors";
import { parseOrExplain } from "./parse-input";
import { folderPath } from "./path-schema";

export const storedConfigSchema = z.looseObject({
  maxFileSize: z.int().min(1).max(LARGEST_FILE).optional(),
  maxFiles: z.int().min(1).optional(),
  include: z.array(folderPath).optional(),
  offered: z.array(folderPath).optional(),
});

const PARSERS: { [Key in keyof Config]: (text: string) => Config[Key] } = {
  maxFileSize: (text) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?$/i.exec(text) ?? [];
    const bytes = Math.round(Number(amount) * 1024 ** " kmgt".indexOf(unit.toLowerCase() || " "));
    if (bytes >= 1 && bytes <= LARGEST_FILE) return bytes;
    throw invalid(`"${text}" is not a size between 1 byte and 64 GB.`, "Write it like 500KB, 20MB or 1.5GB.");
  },
  maxFiles: (text) => {
    const count = /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(text) ? Number(text.replace(/[,_]/g, "")) : 0;
    if (count >= 1 && Number.isSafeInteger(count)) return count;
    throw invalid(`"${text}" is not a number of files.`, "Give a whole number, such as 800000.");
  },
  include: parsePaths,
  offered: parsePaths,
};

/** Keys are matched in any letter case. */
export function configKey(typed: string): keyof Config {
  const keys = Object.keys(PARSERS) as (keyof Config)[];
  const key = keys.find((each) => each.toLowerCase() === typed.toLowerCase());
  if (!key) throw invalid(`There is no setting called "${typed}".`, `The settings are ${keys.join(", ")}.`);
  return key;
}

/** One setting as a piece of a config. A null value gives `undefined`, which stands for the default. */
export function parseSetting(typed: { key: string; value: string | null }): Partial<Config> {
  const key = configKey(typed.key);
  return { [key]: typed.value === null ? undefined : PARSERS[key](typed.value.trim()) };
}

function parsePaths(text: string): string[] {
  const paths = parseOrExplain(z.array(folderPath), parseList(text), "list of paths");
  return [...new Set(paths.filter((path) => path !== ""))];
}

/** A JSON list, or paths separated by commas. */
function parseList(text: string): unknown {
  if (!/^\[\s*["\]]/.test(text)) return text.split(",").map((path) => path.trim());
  try {
    return JSON.parse(text);
  } catch {
    throw invalid(
      `${text} is not a valid JSON list.`,
      'Write it like [".env", "data/seed.sql"], or as .env,data/seed.sql.',
    );
  }
}

function invalid(message: string, hint: string): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, hint);
}
