// Settings as people type and read them.
import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { LARGEST_FILE, type Config } from "./config";
import { CheckpointError } from "./errors";
import { parseOrExplain } from "./parse-input";
import { folderPath } from "./path-schema";
import type { RetentionOverride } from "./storage";
import { formatBytes, formatCount, formatDuration } from "./wording";

interface Kind<Value> {
  stored: z.ZodType<Value>;
  parse(text: string): Value;
  format(value: Value): string;
}

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const OFF = /^(false|off|no|never|0)$/i;

function sizeUpTo(most: number): Kind<number> {
  return {
    stored: z.int().min(1).max(most),
    parse(text) {
      const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?$/i.exec(text) ?? [];
      const bytes = Math.round(Number(amount) * 1024 ** " kmgt".indexOf(unit.toLowerCase() || " "));
      if (bytes >= 1 && bytes <= most) return bytes;
      throw invalid(
        `"${text}" is not a size between 1 byte and ${formatBytes(most)}.`,
        "Write it like 500KB, 20MB or 1.5GB.",
      );
    },
    format: formatBytes,
  };
}

function countOf(things: string, example: number): Kind<number> {
  return {
    stored: z.int().min(1),
    parse(text) {
      const count = /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(text) ? Number(text.replace(/[,_]/g, "")) : 0;
      if (count >= 1 && Number.isSafeInteger(count)) return count;
      throw invalid(`"${text}" is not a number of ${things}.`, `Give a whole number, such as ${example}.`);
    },
    format: String,
  };
}

/** Off is stored as 0. */
function orOff(kind: Kind<number>): Kind<number> {
  return {
    stored: z.union([z.literal(0), kind.stored]),
    parse: (text) => (OFF.test(text) ? 0 : kind.parse(text)),
    format: (value) => (value === 0 ? "off" : kind.format(value)),
  };
}

const onOrOff: Kind<boolean> = {
  stored: z.boolean(),
  parse(text) {
    if (OFF.test(text) || /^(true|on|yes|1)$/i.test(text)) return !OFF.test(text);
    throw invalid(`"${text}" is neither on nor off.`, "Write on or off.");
  },
  format: (isOn) => (isOn ? "on" : "off"),
};

function duration({ mayBeOff, longestDays = 7 }: { mayBeOff: boolean; longestDays?: number }): Kind<number> {
  return {
    stored: z
      .int()
      .min(mayBeOff ? 0 : 100)
      .max(longestDays * UNIT_MS.d),
    parse(text) {
      if (mayBeOff && OFF.test(text)) return 0;
      const [, amount, unit = ""] =
        /^(\d+(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?)$/.exec(
          text.toLowerCase(),
        ) ?? [];
      const ms = Math.round(
        Number(amount) * UNIT_MS[(unit === "ms" ? unit : unit.charAt(0)) as keyof typeof UNIT_MS],
      );
      if ((ms >= 100 && ms <= longestDays * UNIT_MS.d) || (mayBeOff && ms === 0)) return ms;
      throw invalid(
        `"${text}" is not a time between 100 ms and ${formatCount(longestDays)} days.`,
        `Write it like 30s, 5m or ${longestDays > 7 ? "30d" : "1h"}${mayBeOff ? ", or off" : ""}.`,
      );
    },
    format: (ms) => (ms === 0 ? "off" : formatDuration(ms)),
  };
}

function listOf(item: z.ZodType<string>, what: string): Kind<string[]> {
  const stored = z.array(item);
  return {
    stored,
    parse: (text) => [
      ...new Set(parseOrExplain(stored, parseList(text), `list of ${what}`).filter((each) => each !== "")),
    ],
    format: (items) => JSON.stringify(items),
  };
}

const paths = listOf(folderPath, "paths");
const commands = listOf(z.string().trim().max(200), "commands");

const age = duration({ mayBeOff: true, longestDays: 36_500 });
const checkpointCount = orOff(countOf("checkpoints", 2000));

function overridesOf<Limit extends z.ZodType>(
  limit: Limit,
): z.ZodType<
  (Pick<RetentionOverride, "thread" | "type"> & Partial<Record<"maxAge" | "maxPerThread", z.output<Limit>>>)[]
> {
  const type = z.enum(["auto", "step", "phase", "restore", "safety"]).optional();
  return z.array(
    z.strictObject({
      thread: z.string().max(100).optional(),
      type,
      maxAge: limit.optional(),
      maxPerThread: limit.optional(),
    }),
  );
}

const overrides: Kind<RetentionOverride[]> = {
  stored: overridesOf(z.int().min(0)),
  parse(text) {
    const errors: ParseError[] = [];
    const json: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
    if (errors.length > 0)
      throw invalid(
        `${text} is not valid JSON.`,
        'Write it like [{"thread": "try/*", "type": "auto", "maxAge": "2d", "maxPerThread": 50}].',
      );
    return parseOrExplain(
      overridesOf(z.union([z.string(), z.number()])),
      [json].flat(),
      "list of overrides",
    ).map(({ maxAge, maxPerThread, ...rest }) => ({
      ...rest,
      ...(maxAge !== undefined && { maxAge: age.parse(String(maxAge)) }),
      ...(maxPerThread !== undefined && { maxPerThread: checkpointCount.parse(String(maxPerThread)) }),
    }));
  },
  format: (list) =>
    JSON.stringify(
      list.map((each) => ({
        ...each,
        maxAge: each.maxAge === undefined ? undefined : age.format(each.maxAge),
      })),
    ),
};

const KINDS: { [Key in keyof Config]: Kind<Config[Key]> } = {
  maxFileSize: sizeUpTo(LARGEST_FILE),
  maxFiles: countOf("files", 800_000),
  include: paths,
  offered: paths,
  "auto.enabled": onOrOff,
  "auto.phase": onOrOff,
  "auto.tasks": onOrOff,
  "auto.commands": onOrOff,
  "auto.checks": onOrOff,
  "auto.burst": onOrOff,
  "auto.agents": onOrOff,
  "auto.settle": duration({ mayBeOff: false }),
  "auto.interval": duration({ mayBeOff: true }),
  riskyCommands: commands,
  checkCommands: commands,
  "agents.prompts": onOrOff,
  "agents.transcripts": onOrOff,
  "agents.writeTools": onOrOff,
  "auto.prune": onOrOff,
  "retention.maxAge": age,
  "retention.maxPerThread": checkpointCount,
  "retention.maxSize": orOff(sizeUpTo(1024 ** 5)),
  "retention.overrides": overrides,
};

export const CONFIG_KEYS = Object.keys(KINDS) as (keyof Config)[];

export const storedConfigSchema = z.looseObject(
  Object.fromEntries(CONFIG_KEYS.map((key) => [key, KINDS[key].stored.optional()])),
) as z.ZodType<Partial<Config>>;

/** Keys are matched in any letter case. */
export function configKey(typed: string): keyof Config {
  const key = CONFIG_KEYS.find((each) => each.toLowerCase() === typed.toLowerCase());
  if (!key)
    throw invalid(`There is no setting called "${typed}".`, `The settings are ${CONFIG_KEYS.join(", ")}.`);
  return key;
}

/** One setting as a piece of a config. A null value gives `undefined`, which stands for the default. */
export function parseSetting(typed: { key: string; value: string | null }): Partial<Config> {
  const key = configKey(typed.key);
  return { [key]: typed.value === null ? undefined : KINDS[key].parse(typed.value.trim()) };
}

export function formatSetting<Key extends keyof Config>(config: Config, key: Key): string {
  return KINDS[key].format(config[key]);
}

/** Milliseconds, from text like `30d`. Off is 0. */
export function parseAge(text: string): number {
  return age.parse(text);
}

/** A JSON list, or items separated by commas. */
function parseList(text: string): unknown {
  if (!/^\[\s*["\]]/.test(text)) return text.split(",").map((item) => item.trim());
  try {
    return JSON.parse(text);
  } catch {
    throw invalid(`${text} is not a valid JSON list.`, 'Write it like ["one", "two"], or as one,two.');
  }
}

function invalid(message: string, hint: string): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, hint);
}
