import { CheckpointError } from "../../model/errors";
import type { Json } from "../../model/session-state";
import { type ChannelDefinition, WORKFLOW_FILE, type WorkflowDefinition } from "../../model/workflow";
import { quoted } from "./document";
import { describePlace, faultInValue } from "./json-schema";

// Objects are built by spreading, computed keys and `fromEntries`, which all keep `__proto__` as data.
type Fields = Record<string, Json>;
type Reducer = ChannelDefinition["reducer"];

export const REDUCED_KINDS = { replace: "any value", append: "a list or text", merge: "an object" };

/** Whether a reducer can build on a value. */
export function canReduce(reducer: Reducer, value: Json): boolean {
  if (reducer === "replace" || value === null) return true;
  return reducer === "merge" ? isFields(value) : Array.isArray(value) || typeof value === "string";
}

/** The value that a channel holds after `value` is written to it. */
export function reduceChannel(
  definition: WorkflowDefinition,
  name: string,
  old: Json | undefined,
  value: Json,
  options: { replace?: boolean } = {},
): Json {
  const channel = definition.channels.find((candidate) => candidate.name === name);
  if (!channel) return value;
  const reduced = options.replace
    ? value
    : reduce(channel, old === undefined ? (channel.default ?? null) : old, value);
  const fault = channel.schema === undefined ? null : faultInValue(channel.schema, reduced);
  if (!fault) return reduced;
  throw refuse(
    name,
    `would fail its schema${describePlace(fault)}: ${fault.problem}`,
    `Correct the value, or the schema in ${WORKFLOW_FILE}.`,
  );
}

function reduce({ name, reducer }: ChannelDefinition, old: Json, value: Json): Json {
  if (reducer === "replace") return value;
  if (!canReduce(reducer, old))
    throw refuse(
      name,
      `does not hold ${REDUCED_KINDS[reducer]}, which ${reducer} needs`,
      "Replace its whole value first.",
    );
  if (reducer === "merge") {
    if (isFields(value)) return merge(old, value);
    throw refuse(name, "merges objects, and this value is not one", 'Give an object such as {"key": 1}.');
  }
  if (typeof old !== "string") return (Array.isArray(old) ? old : []).concat(value);
  if (typeof value === "string") return old + value;
  throw refuse(
    name,
    "holds text, and only text can be appended to it",
    "Give text, or replace its whole value.",
  );
}

function merge(old: Json | undefined, patch: Fields): Fields {
  const merged = new Map(isFields(old) ? Object.entries(old) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, isFields(value) ? merge(merged.get(key), value) : value);
  }
  return Object.fromEntries(merged);
}

function refuse(name: string, problem: string, hint: string): CheckpointError {
  return new CheckpointError("INVALID_INPUT", `The channel ${quoted(name)} ${problem}.`, hint, {
    channel: name,
  });
}

export function withDefaults(definition: WorkflowDefinition, channels: Fields): Fields {
  const defaults = definition.channels.flatMap(({ name, default: value }): [string, Json][] =>
    value === undefined ? [] : [[name, structuredClone(value)]],
  );
  return { ...Object.fromEntries(defaults), ...channels };
}

/** Channels that were saved under an older version, in today's shape. */
export function renameFields(definition: WorkflowDefinition, channels: Fields, savedVersion: number): Fields {
  return definition.renames
    .filter(({ version }) => version > savedVersion)
    .reduce((renamed, { from, to }) => move(renamed, from, to) as Fields, channels);
}

/** Within a list, each item is renamed. A value whose new place is taken stays where it is. */
function move(within: Json, from: string[], to: string[]): Json {
  if (Array.isArray(within)) return within.map((item) => move(item, from, to));
  const [key = ""] = from;
  const inner = fieldOf(within, key);
  if (!isFields(within) || inner === undefined) return within;
  if (key === to[0] && from.length > 1 && to.length > 1)
    return { ...within, [key]: move(inner, from.slice(1), to.slice(1)) };
  const value = from.reduce(fieldOf, within);
  return value === undefined ? within : (put(without(within, from), to, value) ?? within);
}

/** An object that this empties goes too. */
function without(fields: Fields, [key = "", ...rest]: string[]): Fields {
  const { [key]: inner, ...others } = fields;
  const left = rest.length > 0 && isFields(inner) ? without(inner, rest) : {};
  return Object.keys(left).length > 0 ? { ...fields, [key]: left } : others;
}

/** `undefined` when something is in the way. */
function put(within: Json | undefined, [key, ...rest]: string[], value: Json): Json | undefined {
  if (key === undefined) return within === undefined ? value : undefined;
  if (within !== undefined && !isFields(within)) return undefined;
  const inner = put(fieldOf(within, key), rest, value);
  return inner === undefined ? undefined : { ...within, [key]: inner };
}

function fieldOf(value: Json | undefined, key: string): Json | undefined {
  return isFields(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function isFields(value: Json | undefined): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
