import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import type { Config } from "../../model/config";

const TYPING_PAUSE_MS = 2000;

/** Editor settings that are copied to the store's config, where the command line sees them too. */
export const MIRRORED_SETTINGS = [
  // First, so that nothing automatic starts while the others are being copied.
  "auto.enabled",
  "auto.prune",
  "retention.maxAge",
  "retention.maxPerThread",
  "retention.maxSize",
  "retention.overrides",
  "auto.phase",
  "auto.tasks",
  "auto.commands",
  "auto.checks",
  "auto.burst",
  "auto.agents",
  "auto.settle",
  "auto.interval",
  "riskyCommands",
  "checkCommands",
  "maxFileSize",
  "maxFiles",
  "keepIgnored",
  "agents.prompts",
  "agents.transcripts",
  "agents.writeTools",
] as const satisfies (keyof Config)[];
export type MirroredSetting = (typeof MIRRORED_SETTINGS)[number];

/** Null unless the user set it: neither a default nor a workspace's settings may override the store's config. */
export function userSetting(key: MirroredSetting | "storeLocation"): string | null {
  const value = vscode.workspace.getConfiguration("checkpoint").inspect<unknown>(key)?.globalValue ?? "";
  return (typeof value === "string" ? value : JSON.stringify(value)).trim() || null;
}

/** The editor applies a setting at each pause in typing. True if this one then stays as it is for a while. */
export async function isDoneTyping(key: MirroredSetting | "storeLocation"): Promise<boolean> {
  const typed = userSetting(key);
  await setTimeout(TYPING_PAUSE_MS);
  return userSetting(key) === typed;
}
