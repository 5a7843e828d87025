import type { Hash } from "./tree";

export const AGENTS = ["claude", "codex", "gemini", "cursor", "copilot", "opencode"] as const;
export type AgentName = (typeof AGENTS)[number];

export const AGENT_TITLES: Record<AgentName, string> = {
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  cursor: "Cursor",
  copilot: "Copilot",
  opencode: "opencode",
};

/** The one file in a folder that holds an agent's hooks. Those of the others are in the user's home. */
export const CLAUDE_HOOK_FILE = ".claude/settings.local.json";

export function titleOfAgent(agent: string): string {
  return Object.hasOwn(AGENT_TITLES, agent) ? AGENT_TITLES[agent as AgentName] : agent;
}

/** Of the messages that the user sends during one turn, only the latest are kept. */
export const MAX_FOLLOW_UPS = 50;

/** One prompt and the work that answers it. */
export interface TurnRef {
  id: string;
  agent: string;
  session: string;
}

/** Who made a change. `inferred` means that no tool call was known to span it: that turn was the only one open. */
export type Actor =
  | { kind: "git" }
  /** `maybe` are the turns that could have made it. Undoing one of them asks. */
  | { kind: "unknown"; maybe?: readonly TurnRef[] }
  /** `elsewhere` is never stored: it marks the user of the history that a checkpoint was imported or pulled from. */
  | { kind: "user"; elsewhere?: true }
  /** `byEditTool` is set only for an ignored file, whose change by a command is not undone unasked. */
  | { kind: "agent"; agent: string; session: string; turn: string; inferred: boolean; byEditTool?: true };

export function actorOfTurn({ id, agent, session }: TurnRef, inferred: boolean): Actor & { kind: "agent" } {
  return { kind: "agent", agent, session, turn: id, inferred };
}

/** The turns that made a change, or may have. */
export function turnsOfActor(actor: Actor | undefined): readonly TurnRef[] {
  if (actor?.kind === "agent") return [{ id: actor.turn, agent: actor.agent, session: actor.session }];
  return (actor?.kind === "unknown" && actor.maybe) || [];
}

/** "you", "git", "Claude Code (inferred)" */
export function nameOfActor(actor: Actor): string {
  if (actor.kind === "agent") return `${titleOfAgent(actor.agent)}${actor.inferred ? " (inferred)" : ""}`;
  if (actor.kind === "user") return actor.elsewhere ? "the sender" : "you";
  return actor.kind;
}

/** One text that an edit tool put in the place of another. */
export interface Replacement {
  /** Given by a tool that edits several files. */
  path?: string;
  old: string;
  new: string;
  all?: boolean;
}

export interface CheckpointTurn extends TurnRef {
  /** The changes of a `start` checkpoint came before the prompt, and are not the turn's. */
  role: "start" | "during" | "end";
}

/** A copy of an agent's transcript file, as opaque bytes. */
export interface Transcript {
  hash: Hash;
  size: number;
}

/** An agent session that hooks have reported on. */
export interface AgentPresence {
  agent: string;
  session: string;
  /** ISO time. */
  lastHeard: string;
  /** A turn is open, and has not expired. */
  isWorking: boolean;
}

/** The agent's own command. It continues from the end of the conversation, which no restore rewinds. */
export function resumeCommand(agent: string | null, session: string | null): string | null {
  // The id goes into a terminal, so anything but a plain one is left out.
  if (session === null || !/^\w[\w.-]{0,127}$/.test(session)) return null;
  const commands = new Map([
    ["claude", `claude --resume ${session}`],
    ["codex", `codex resume ${session}`],
    ["gemini", `gemini --resume ${session}`],
    ["cursor", `agent --resume=${session}`],
    ["copilot", `copilot --resume ${session}`],
    ["opencode", `opencode --session ${session}`],
  ]);
  return commands.get(agent ?? "") ?? null;
}
