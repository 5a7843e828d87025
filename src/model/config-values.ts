// Settings as people type and read them.
import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { LARGEST_FILE, type Config } from "./config";
import { CheckpointError, hasCode } from "./errors";
import { parseOrExplain } from "./operations/parse-input";
import { folderPath } from "./operations/declaration";
import type { Advice } from "./remedy";
import type { RetentionOverride } from "./storage";
import { formatBytes, formatCount, formatDuration } from "./wording";

interface Kind<Value> {
  parse(text: string): Value;
  /** For people to read, so it may round. */
  format(value: Value): string;
  /** What the config file holds, where that is not the value itself. It never rounds. */
  store?(value: Value): unknown;
  /** Reads the config file's value, where that is not read as typed text. */
  load?(json: unknown): Value;
}

const UNIT_BYTES = { TB: 1024 ** 4, GB: 1024 ** 3, MB: 1024 ** 2, KB: 1024, B: 1 };
const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1 };
const TIME_SPELLINGS: Record<keyof typeof UNIT_MS, RegExp> = {
  w: /^(w|wks?|weeks?)$/,
  d: /^(d|days?)$/,
  h: /^(h|hrs?|hours?)$/,
  min: /^(m|mins?|minutes?)$/,
  s: /^(s|secs?|seconds?)$/,
  ms: /^ms$/,
};
const OFF = /^(false|off|no|never|0)$/i;

/** A number with no unit is refused: it is what `750MB` looks like while it is being typed. */
function splitUnit(text: string, hint: string): { amount: number; unit: string } {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([a-z]*)$/.exec(text.toLowerCase()) ?? [];
  if (unit === "") throw invalid(`"${text}" has no unit.`, hint);
  return { amount: Number(amount), unit: unit ?? "" };
}

/** In the largest unit that divides it. */
function exactly(value: number, units: Record<string, number>): string {
  const [unit, size] = Object.entries(units).find(([, each]) => value % each === 0) ?? ["", 1];
  return `${value / size}${unit}`;
}

function sizeUpTo(most: number): Kind<number> {
  const hint = "Write it like 500KB, 20MB or 1.5GB.";
  return {
    parse(text) {
      const { amount, unit } = splitUnit(text, hint);
      const power = /^(b|bytes?)$/.test(unit)
        ? 0
        : /^[kmgt](i?b)?$/.test(unit)
          ? " kmgt".indexOf(unit.charAt(0))
          : NaN;
      const bytes = Math.round(amount * 1024 ** power);
      if (bytes >= 1 && bytes <= most) return bytes;
      throw invalid(`"${text}" is not a size between 1 byte and ${formatBytes(most)}.`, hint);
    },
    format: formatBytes,
    store: (bytes) => exactly(bytes, UNIT_BYTES),
  };
}

function countOf(things: string, example: number): Kind<number> {
  return {
    parse(text) {
      const count = /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(text) ? Number(text.replace(/[,_]/g, "")) : 0;
      if (count >= 1 && Number.isSafeInteger(count)) return count;
      throw invalid(`"${text}" is not a number of ${things}.`, `Give a whole number, such as ${example}.`);
    },
    format: String,
  };
}

/** Off is 0. */
function orOff(kind: Kind<number>): Kind<number> {
  return {
    parse: (text) => (OFF.test(text) ? 0 : kind.parse(text)),
    format: (value) => (value === 0 ? "off" : kind.format(value)),
    store: (value) => (value === 0 ? "off" : (kind.store?.(value) ?? value)),
  };
}

const onOrOff: Kind<boolean> = {
  parse(text) {
    if (OFF.test(text) || /^(true|on|yes|1)$/i.test(text)) return !OFF.test(text);
    throw invalid(`"${text}" is neither on nor off.`, "Write on or off.");
  },
  format: (isOn) => (isOn ? "on" : "off"),
};

function duration({ mayBeOff, longestDays = 7 }: { mayBeOff: boolean; longestDays?: number }): Kind<number> {
  const mayBeMonths = longestDays >= 30;
  const hint = `Write it like ${mayBeMonths ? "12h, 30d or 2w" : "30s, 5m or 1h"}${mayBeOff ? ", or off" : ""}.`;
  const kind: Kind<number> = {
    parse(text) {
      const { amount, unit } = splitUnit(text, hint);
      if (mayBeMonths && unit === "m")
        throw invalid(
          `"${text}" could mean minutes or months.`,
          `Write ${amount}min for minutes, or ${Math.round(amount * 30)}d for months.`,
        );
      const [, size = NaN] =
        Object.entries(UNIT_MS).find(([name]) => TIME_SPELLINGS[name as keyof typeof UNIT_MS].test(unit)) ??
        [];
      if (unit && Number.isNaN(size)) throw invalid(`"${text}" has a unit that is not known.`, hint);
      const ms = Math.round(amount * size);
      if ((ms >= 100 && ms <= longestDays * UNIT_MS.d) || (mayBeOff && ms === 0)) return ms;
      throw invalid(`"${text}" is not a time between 100 ms and ${formatCount(longestDays)} days.`, hint);
    },
    format: formatDuration,
    store: (ms) => exactly(ms, UNIT_MS),
  };
  return mayBeOff ? orOff(kind) : kind;
}

function listOf(item: z.ZodType<string>, what: string): Kind<string[]> {
  const list = z.array(item);
  return {
    parse: (text) => [
      ...new Set(parseOrExplain(list, parseList(text), `list of ${what}`).filter((each) => each !== "")),
    ],
    format: (items) => JSON.stringify(items),
    load: (json) => parseOrExplain(list, json, `list of ${what}`),
  };
}

const paths = listOf(folderPath, "paths");
const commands = listOf(z.string().trim().max(200), "commands");

const age = duration({ mayBeOff: true, longestDays: 36_500 });
const checkpointCount = orOff(countOf("checkpoints", 2000));

const typedLimit = z.union([z.string(), z.number()]).optional();
const typedOverrides = z.array(
  z.strictObject({
    thread: z.string().max(100).optional(),
    type: z.enum(["auto", "step", "phase", "restore", "safety"]).optional(),
    maxAge: typedLimit,
    maxPerThread: typedLimit,
  }),
);

const overrides: Kind<RetentionOverride[]> = {
  parse(text) {
    const errors: ParseError[] = [];
    const json: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
    if (errors.length > 0)
      throw invalid(
        `${text} is not valid JSON.`,
        'Write it like [{"thread": "try/*", "type": "auto", "maxAge": "2d", "maxPerThread": 50}].',
      );
    return parseOrExplain(typedOverrides, [json].flat(), "list of overrides").map(
      ({ maxAge, maxPerThread, ...rest }) => ({
        ...rest,
        ...(maxAge !== undefined && { maxAge: age.parse(String(maxAge).trim()) }),
        ...(maxPerThread !== undefined && { maxPerThread: checkpointCount.parse(String(maxPerThread)) }),
      }),
    );
  },
  format: (list) =>
    JSON.stringify(
      list.map((each) => ({
        ...each,
        maxAge: each.maxAge === undefined ? undefined : age.format(each.maxAge),
      })),
    ),
  store: (list) =>
    list.map((each) => ({
      ...each,
      maxAge: each.maxAge === undefined ? undefined : age.store?.(each.maxAge),
    })),
};

const KINDS: { [Key in keyof Config]: Kind<Config[Key]> } = {
  maxFileSize: sizeUpTo(LARGEST_FILE),
  maxFiles: countOf("files", 800_000),
  include: paths,
  keepIgnored: onOrOff,
  toldOfIgnored: onOrOff,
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

/** Reads the config file's JSON by the same rules as what is typed. Keys of a later version are kept as they are. */
export function fromConfigFile(json: unknown): Partial<Config> {
  const entries = Object.entries(parseOrExplain(z.record(z.string(), z.unknown()), json, "settings"));
  return Object.fromEntries(
    entries.map(([name, value]): [string, unknown] => {
      const key = findKey(name);
      if (!key) return [name, value];
      try {
        const text = typeof value === "string" ? value.trim() : JSON.stringify(value);
        return [key, KINDS[key].load?.(value) ?? KINDS[key].parse(text)];
      } catch (error) {
        if (!hasCode(error, "INVALID_INPUT")) throw error;
        throw invalid(`${name}: ${error.message}`, error.advice);
      }
    }),
  );
}

/** Gives each size and time its unit. */
export function toConfigFile(config: Partial<Config>): Record<string, unknown> {
  const stored = <Key extends keyof Config>(key: Key, value: Config[Key] | undefined): unknown =>
    value === undefined ? undefined : (KINDS[key].store?.(value) ?? value);
  return { ...config, ...Object.fromEntries(CONFIG_KEYS.map((key) => [key, stored(key, config[key])])) };
}

/** Keys are matched in any letter case. */
function findKey(typed: string): keyof Config | undefined {
  return CONFIG_KEYS.find((each) => each.toLowerCase() === typed.toLowerCase());
}

export function configKey(typed: string): keyof Config {
  const key = findKey(typed);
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

function invalid(message: string, advice: Advice): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, advice);
}
