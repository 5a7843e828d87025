import { claude } from "./claude";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { gemini } from "./gemini";
import type { LogFormat } from "./log-format";
import { opencode } from "./opencode";

/** By the agent's name. Cursor's log has not been seen, so it is kept and not read. */
export const LOG_FORMATS: ReadonlyMap<string, LogFormat> = new Map(
  Object.entries({ claude, codex, gemini, copilot, opencode }),
);
