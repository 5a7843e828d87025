// A graph's channels for people: what each holds, and what a step changed in it.
import type { Json } from "../session-state";
import { sortedJson, type ValueChange } from "./state-changes";
import { plural } from ".";

/** An item of a list, a member of an object, or a whole value of any other kind. */
export interface Part {
  name?: string;
  text: string;
}

export interface Channel {
  name: string;
  /** Only the graph's reducer knows its value between snapshots, so `changes` are the updates that the step got. */
  isDelta: boolean;
  /** Undefined when it was removed, or is not known. */
  value: Json | undefined;
  /** Only the parts that came, went or changed. */
  changes: ValueChange[];
}

/** Stands for a delta channel's value. */
export function deltaChannel(updates: Json[], snapshot: Json | undefined): Json {
  return { __delta__: updates, ...(snapshot !== undefined && { snapshot }) };
}

export function snapshotIn(value: Json | undefined): Json | undefined {
  return isMembers(value) && value.type === "delta_snapshot" && value.lc === 2 ? value.value : undefined;
}

type Members = Record<string, Json>;
/** Parts with one `key` are the same thing, and equal if their `json` is. */
type KeyedPart = Part & { key: string; json: string };

/** Those that changed come first. */
export function channelChanges(before: Members, after: Members): Channel[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...now.keys(), ...old.keys()])]
    .map((name) => channelOf(name, old.get(name), now.get(name)))
    .sort((a, b) => Number(b.changes.length > 0) - Number(a.changes.length > 0));
}

export function partsOf(value: Json): Part[] {
  const parts = keyedParts(value);
  return parts.length > 0 ? parts.map(({ name, text }) => ({ name, text })) : [{ text: sortedJson(value) }];
}

/** One line: a list of messages as its length and its last. */
export function describeChannel(stored: Json): string {
  const { isDelta, value, changes } = channelOf("", stored, stored);
  if (isDelta && value === undefined)
    return `(a delta channel)${changes.map(({ after }) => ` + ${after}`).join("")}`;
  const last = Array.isArray(value) ? messageIn(value.at(-1) ?? null) : undefined;
  return Array.isArray(value) && last
    ? `${plural(value.length, "message")}, the last from ${last.name}: ${last.text}`
    : JSON.stringify(value);
}

function channelOf(name: string, before: Json | undefined, after: Json | undefined): Channel {
  if (!isMembers(after) || !Array.isArray(after.__delta__))
    return { name, isDelta: false, value: after, changes: changesIn(before, after) };
  const changes = after.__delta__.flatMap((update) => changesIn(undefined, update));
  return { name, isDelta: true, value: after.snapshot, changes };
}

function changesIn(before: Json | undefined, after: Json | undefined): ValueChange[] {
  const [was, is] = [before, after].map((value) => (value === undefined ? null : sortedJson(value)));
  if (was === is) return [];
  const gone = new Map(keyedParts(before).map((part) => [part.key, part]));
  const changed = keyedParts(after).flatMap(({ key, name, text, json }) => {
    const old = gone.get(key);
    gone.delete(key);
    return old?.json === json ? [] : { name, before: old?.text ?? null, after: text };
  });
  const changes = [
    ...[...gone.values()].map(({ name, text }) => ({ name, before: text, after: null })),
    ...changed,
  ];
  // A new order, or an empty list that came or went.
  return changes.length > 0 ? changes : [{ before: was ?? null, after: is ?? null }];
}

function keyedParts(value: Json | undefined): KeyedPart[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) {
    const seen = new Map<string, number>();
    return value.map((item) => {
      const part = partOf(item);
      const repeat = seen.get(part.json) ?? 0;
      seen.set(part.json, repeat + 1);
      return { ...part, key: `${repeat} ${part.json}` };
    });
  }
  if (!isMembers(value) || messageIn(value)) return [{ ...partOf(value), key: "" }];
  return Object.entries(value).map(([name, member]) => ({ ...partOf(member), name, key: `.${name}` }));
}

function partOf(value: Json): Omit<KeyedPart, "key"> {
  return { ...(messageIn(value) ?? { text: textOf(value) }), json: sortedJson(value) };
}

function textOf(value: Json): string {
  return typeof value === "string" && value.trim() !== "" ? value : sortedJson(value);
}

/** LangChain stores a message as its class's path and its constructor's arguments. */
function messageIn(value: Json): Part | undefined {
  if (!isMembers(value) || value.type !== "constructor" || !isMembers(value.kwargs)) return undefined;
  const className = Array.isArray(value.id) ? value.id.at(-1) : undefined;
  const name = typeof className === "string" ? /^(\w+)Message(Chunk)?$/.exec(className)?.[1] : undefined;
  if (name === undefined) return undefined;
  const { content = "", tool_calls: calls } = value.kwargs;
  const said = (Array.isArray(content) ? content : [content])
    .filter((block) => block !== "")
    .map((block) => textOf(isMembers(block) && block.type === "text" ? (block.text ?? block) : block));
  const called = (Array.isArray(calls) ? calls : [])
    .filter(isMembers)
    .map((call) => `${textOf(call.name ?? null)}(${sortedJson(call.args ?? {})})`);
  return { name, text: [...said, ...called].join("\n") || '""' };
}

function isMembers(value: Json | undefined): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
