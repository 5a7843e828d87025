// Checkpoint's entries under `hooks`, in each agent's dialect.
import type { AgentName } from "../../model/agents";
import { HOOK_TIMEOUT_SECONDS, SUBSCRIPTIONS, type Subscription } from "../hooks/subscriptions";
import { fieldOf } from "./commands";
import type { JsonDocument, JsonPath } from "./json-document";

interface Installed {
  event: string;
  matcher: unknown;
  /** What to remove: the whole group, unless the user has put a handler of their own in it. */
  path: JsonPath;
}

/** These list handlers directly under the event, and their files carry a version. */
const isFlat = (agent: AgentName): boolean => agent === "cursor" || agent === "copilot";
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const serves = (entry: Installed, { event, matcher }: Subscription): boolean =>
  entry.event === event && entry.matcher === matcher;

function entryFor(agent: AgentName, command: string, subscription: Subscription): object {
  const { matcher, timeoutSeconds: timeout = HOOK_TIMEOUT_SECONDS } = subscription;
  if (isFlat(agent)) return { type: "command", command, matcher, timeout };
  const handler =
    agent === "gemini"
      ? { name: "checkpoint", type: "command", command, timeout: timeout * 1000 }
      : { type: "command", command, timeout };
  return { matcher, hooks: [handler] };
}

/** `hooks` is the value of that key in the settings. */
function installed(hooks: unknown, command: string): Installed[] {
  const isOwn = (handler: unknown): boolean => fieldOf(handler, "command") === command;
  return Object.entries(hooks ?? {}).flatMap(([event, entries]) =>
    listOf(entries).flatMap((entry, index) => {
      const found = { event, matcher: fieldOf(entry, "matcher"), path: ["hooks", event, index] };
      const handlers = listOf(fieldOf(entry, "hooks"));
      if (isOwn(entry) || (handlers.length > 0 && handlers.every(isOwn))) return [found];
      return handlers.flatMap((handler, inner) =>
        isOwn(handler) ? [{ ...found, path: [...found.path, "hooks", inner] }] : [],
      );
    }),
  );
}

export function missingHooks(hooks: unknown, command: string, all: Subscription[]): Subscription[] {
  const present = installed(hooks, command);
  return all.filter((wanted) => !present.some((entry) => serves(entry, wanted)));
}

/** Entries go last, so that the user's keep their positions. Those of an earlier release are taken out. */
export function addHooks(
  document: JsonDocument,
  agent: AgentName,
  command: string,
  all = SUBSCRIPTIONS[agent],
): void {
  if (isFlat(agent)) document.provide(["version"], 1);
  for (const wanted of missingHooks(document.valueAt(["hooks"]), command, all))
    document.add(["hooks", wanted.event], entryFor(agent, command, wanted));
  for (const entry of installed(document.valueAt(["hooks"]), command).reverse())
    if (!all.some((wanted) => serves(entry, wanted))) document.remove(entry.path);
}

export function removeHooks(document: JsonDocument, command: string): void {
  for (const { path } of installed(document.valueAt(["hooks"]), command).reverse()) document.remove(path);
  // If the `hooks` that was made here is still there, it holds the user's, and they need the version.
  if (document.wasMade(["version"]) && !document.wasMade(["hooks"])) document.remove(["version"]);
}
