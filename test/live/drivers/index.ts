import { claude } from "./claude";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { gemini } from "./gemini";
import { opencode } from "./opencode";

export const DRIVERS = [claude, codex, gemini, copilot, opencode];
