// Reading the brief as an agent gets it, from its hooks.
import assert from "node:assert/strict";
import type { Agent } from "../turns/rig";

/** A whole turn, which writes the files and ends with the message. Gives its id. */
export async function says(
  agent: Agent,
  prompt: string,
  message: string,
  files: Record<string, string> = {},
) {
  const id = await agent.prompt(prompt);
  for (const [path, text] of Object.entries(files)) await agent.write(path, text);
  await agent.stop({ last_assistant_message: message });
  return id;
}

export async function briefOnStart(agent: Agent, source: string) {
  const context = await agent.send("SessionStart", { source });
  assert.ok(context, "The agent was told nothing.");
  // What follows the brief is the note of files that a write has changed.
  return context.split("\nCheckpoint has changed files")[0]!;
}

export async function briefAfterCompaction(agent: Agent) {
  await agent.send("PreCompact", { trigger: "auto" });
  return briefOnStart(agent, "compact");
}

/** The section whose heading starts so, or nothing. */
export function sectionOf(brief: string, heading: string) {
  return (brief.split("\n## ").find((section) => section.startsWith(heading)) ?? "").trim();
}

/** The value of a line at the top, such as "Goal". */
export function fieldOf(brief: string, name: string) {
  return new RegExp(`^- \\*\\*${name}:\\*\\* (.*)`, "m").exec(brief)?.[1];
}
