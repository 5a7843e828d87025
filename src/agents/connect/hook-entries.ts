// Checkpoint's entries under `hooks`, in each agent's dialect.
import type { AgentName } from "../../model/agents";
import { HOOK_TIMEOUT_SECONDS, SUBSCRIPTIONS, type Subscription } from "../hooks/subscriptions";
import { commandFor, fieldOf, type HookCommands } from "./commands";
import type { JsonDocument, JsonPath } from "./json-document";

/** Gemini CLI shows a hook by its name, and lets the user disable it by that. */
export const GEMINI_HOOK_NAME = "checkpoint";

export interface OwnHandler {
  event: string;
  matcher: unknown;
  handler: unknown;
  /** The index of its group under the event, and its own in the group. */
  position: [number, number];
  /** What to remove: the whole group, unless the user has put a handler of their own in it. */
  path: JsonPath;
}

/** These list handlers directly under the event, and their files carry a version. */
const isFlat = (agent: AgentName): boolean => agent === "cursor" || agent === "copilot";
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const serves = (entry: OwnHandler, { event, matcher }: Subscription): boolean =>
  entry.event === event && entry.matcher === matcher;

function entryFor(agent: AgentName, command: string, subscription: Subscription): object {
  const { matcher, timeoutSeconds: timeout = HOOK_TIMEOUT_SECONDS } = subscription;
  if (isFlat(agent)) return { type: "command", command, matcher, timeout };
  const handler =
    agent === "gemini"
      ? { name: GEMINI_HOOK_NAME, type: "command", command, timeout: timeout * 1000 }
      : { type: "command", command, timeout };
  return { matcher, hooks: [handler] };
}

/** `hooks` is the value of that key in the settings. */
export function ownHandlers(hooks: unknown, { full, short }: HookCommands): OwnHandler[] {
  const isOwn = (handler: unknown): boolean =>
    [full, ...Object.values(short)].some((own) => fieldOf(handler, "command") === own);
  return Object.entries(hooks ?? {}).flatMap(([event, entries]) =>
    listOf(entries).flatMap((entry, index): OwnHandler[] => {
      const found = { event, matcher: fieldOf(entry, "matcher"), path: ["hooks", event, index] };
      const handlers = isOwn(entry) ? [entry] : listOf(fieldOf(entry, "hooks"));
      if (handlers.length > 0 && handlers.every(isOwn))
        return [{ ...found, handler: handlers[0], position: [index, 0] }];
      return handlers.flatMap((handler, inner) =>
        isOwn(handler)
          ? [{ ...found, handler, position: [index, inner], path: [...found.path, "hooks", inner] }]
          : [],
      );
    }),
  );
}

export function missingHooks(present: OwnHandler[], all: Subscription[]): Subscription[] {
  return all.filter((wanted) => !present.some((entry) => serves(entry, wanted)));
}

/** An earlier release may have used the other command for this event. */
export function isCurrent({ event, handler }: OwnHandler, commands: HookCommands): boolean {
  return fieldOf(handler, "command") === commandFor(commands, event);
}

/** Entries go last, so that the user's keep their positions. Those of an earlier release are taken out. */
export function addHooks(
  document: JsonDocument,
  agent: AgentName,
  commands: HookCommands,
  all = SUBSCRIPTIONS[agent],
): void {
  const own = (): OwnHandler[] => ownHandlers(document.valueAt(["hooks"]), commands);
  const isWanted = (entry: OwnHandler): boolean =>
    isCurrent(entry, commands) && all.some((wanted) => serves(entry, wanted));
  if (isFlat(agent)) document.provide(["version"], 1);
  for (const wanted of missingHooks(own().filter(isWanted), all))
    document.add(["hooks", wanted.event], entryFor(agent, commandFor(commands, wanted.event), wanted));
  for (const entry of own().reverse()) if (!isWanted(entry)) document.remove(entry.path);
}

export function removeHooks(document: JsonDocument, commands: HookCommands): void {
  for (const { path } of ownHandlers(document.valueAt(["hooks"]), commands).reverse()) document.remove(path);
  // If the `hooks` that was made here is still there, it holds the user's, and they need the version.
  if (document.wasMade(["version"]) && !document.wasMade(["hooks"])) document.remove(["version"]);
}
