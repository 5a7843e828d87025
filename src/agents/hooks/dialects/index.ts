import type { AgentName } from "../../../model/agents";
import type { Dialect } from "../dialect";
import { claude } from "./claude";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { cursor } from "./cursor";
import { gemini } from "./gemini";
import { opencode } from "./opencode";

export const DIALECTS: Record<AgentName, Dialect> = { claude, codex, gemini, cursor, copilot, opencode };
