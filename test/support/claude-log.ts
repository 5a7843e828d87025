// Writes as much of a Claude Code log as its reader looks at.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

export function claudeLog(path: string) {
  const add = (type: "user" | "assistant", content: unknown) => {
    const entry = { type, message: { content }, uuid: randomUUID(), timestamp: new Date().toISOString() };
    appendFileSync(path, `${JSON.stringify(entry)}\n`);
  };
  return {
    path,
    prompt: (text: string) => add("user", text),
    reply: (text: string) => add("assistant", [{ type: "text", text }]),
    call(name: string, input: object, content: string, { hasFailed = false } = {}) {
      const id = randomUUID();
      add("assistant", [{ type: "tool_use", id, name, input }]);
      add("user", [{ type: "tool_result", tool_use_id: id, content, is_error: hasFailed }]);
    },
  };
}
