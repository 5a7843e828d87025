// Claude Code with a log, reported through the real hook.
import { join } from "node:path";
import { claude } from "../agents/hook-payloads";
import { claudeLog } from "../support/claude-log";
import type { Scratch } from "../support/scratch";
import { sendHooks } from "./agents";

export function talkingAgent(scratch: Scratch) {
  const log = claudeLog(join(scratch.root, "talk.jsonl"));
  const agent = claude(scratch.folder, "talker", (prompt_id) => ({ prompt_id, transcript_path: log.path }));
  return {
    call: log.call,
    reply: log.reply,
    prompt(text: string) {
      sendHooks(scratch, agent, agent.prompt(text));
      log.prompt(text);
    },
    edited: (path: string) => sendHooks(scratch, agent, agent.edited(path)),
    stop(text: string) {
      log.reply(text);
      sendHooks(scratch, agent, ...agent.stop(text));
    },
  };
}
