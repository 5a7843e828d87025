// What only Copilot's log says about the end of a turn. The CLI and VS Code write the same kinds of entry.
import type { FollowUp } from "../../../model/agent-event";
import { MAX_FOLLOW_UPS } from "../../../model/agents";
import { latestEntries, latestEntry } from "../agent-log";
import type { Payload } from "../payload";

const MAX_LAG_MS = 2000;
const POLL_MS = 25;

/** The CLI writes its log a moment late, and notes there each hook that it starts. */
export function waitForLog(log: string | undefined, sentAt: number): void {
  const startedAt = (): number | undefined =>
    latestEntry(log, '"hook.start"', (entry) => entry.has("data"))
      ?.object("data")
      .object("input")
      .number("timestamp");
  const giveUpAt = performance.now() + MAX_LAG_MS;
  // A log that notes no hooks at all is not waited for.
  while ((startedAt() ?? sentAt) < sentAt && performance.now() < giveUpAt)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
}

/** The CLI runs no hook for a message that it takes into the running turn. They are given oldest first. */
export function steeringMessages(log: string | undefined): FollowUp[] | undefined {
  const taken: FollowUp[] = [];
  for (const entry of latestEntries(log, '"user.message"')) {
    const data = entry.object("data");
    const isTyped = !entry.has("agentId") && (data.string("source") ?? "user") === "user";
    if (entry.string("type") !== "user.message" || !isTyped) continue;
    if (data.string("delivery") !== "steering") break;
    const text = data.text("content");
    if (text !== undefined) taken.unshift({ text, fate: "taken" });
  }
  return taken.length > 0 ? taken.slice(-MAX_FOLLOW_UPS) : undefined;
}

/** The main conversation's last message, unless the user has spoken since. */
export function closingReply(log: string | undefined): Payload | undefined {
  for (const entry of latestEntries(log, '.message"')) {
    const type = entry.has("agentId") ? undefined : entry.string("type");
    if (type === "user.message") return undefined;
    if (type === "assistant.message") return entry.object("data");
  }
  return undefined;
}
