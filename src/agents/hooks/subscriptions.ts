// The events that each agent is asked to report. Those that can block an agent by mistake are left out.
import type { AgentName } from "../../model/agents";

export const HOOK_TIMEOUT_SECONDS: number = 30;
/** The most that Codex allows for the end of a session, which also holds up an agent's exit. */
export const SESSION_END_TIMEOUT_SECONDS = 3;

export interface Subscription {
  event: string;
  matcher?: string;
  /** In place of HOOK_TIMEOUT_SECONDS. */
  timeoutSeconds?: number;
  /** Without it turns are still saved, but a version that a tool writes over may not be, or an interrupted turn ends late. */
  isOptional?: true;
}

const CLAUDE_SHELLS = "Bash|PowerShell";
const CLAUDE_EDITS = "Edit|MultiEdit|Write|NotebookEdit";
const CLAUDE_PLANS = "TodoWrite|TaskCreate|TaskUpdate|TaskList|EnterPlanMode|ExitPlanMode";
const GEMINI_HANDOFFS = "run_shell_command|invoke_agent";
const GEMINI_RESULTS = "write_file|replace|write_todos|enter_plan_mode|exit_plan_mode";

const SERVER_TOOLS = "^mcp_.*";

const optional = (matcher: string, ...events: string[]): Subscription[] =>
  events.map((event) => ({ event, matcher, isOptional: true }));

const SESSION_END = { event: "SessionEnd", timeoutSeconds: SESSION_END_TIMEOUT_SECONDS };

/** The lookout speaks up when the turn that removed the hooks ends, or else at the next prompt. */
export const LOOKOUT_SUBSCRIPTIONS: Subscription[] = [{ event: "UserPromptSubmit" }, { event: "Stop" }];

export const SUBSCRIPTIONS: Record<AgentName, Subscription[]> = {
  // It has no hooks in its settings. Checkpoint's plugin chooses the events.
  opencode: [],
  claude: [
    { event: "SessionStart" },
    { event: "UserPromptSubmit" },
    // Cursor and Copilot run these entries too, under stricter rules, so they are kept to tools that write.
    { event: "PreToolUse", matcher: CLAUDE_SHELLS },
    { event: "PostToolUse", matcher: `${CLAUDE_SHELLS}|${CLAUDE_EDITS}|${CLAUDE_PLANS}` },
    { event: "PostToolUseFailure", matcher: CLAUDE_SHELLS },
    ...optional(CLAUDE_EDITS, "PreToolUse", "PostToolUseFailure"),
    ...optional(SERVER_TOOLS, "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    // It can remove the worktree that the session is in.
    ...optional("ExitWorktree", "PreToolUse", "PostToolUse"),
    { event: "SubagentStart" },
    { event: "SubagentStop" },
    { event: "PreCompact" },
    { event: "Stop" },
    { event: "StopFailure" },
    { event: "Interrupt", isOptional: true },
    SESSION_END,
  ],
  codex: [
    { event: "SessionStart" },
    { event: "UserPromptSubmit" },
    { event: "PreToolUse", matcher: "^Bash$" },
    { event: "PostToolUse", matcher: "^(Bash|apply_patch|update_plan)$" },
    ...optional("^apply_patch$", "PreToolUse"),
    ...optional(SERVER_TOOLS, "PreToolUse", "PostToolUse"),
    { event: "SubagentStart" },
    { event: "SubagentStop" },
    { event: "PreCompact" },
    { event: "Stop" },
    // Codex allows it no longer than the end of a session, and warns the user of a longer time-out.
    { event: "Interrupt", isOptional: true, timeoutSeconds: SESSION_END_TIMEOUT_SECONDS },
    SESSION_END,
  ],
  gemini: [
    { event: "SessionStart" },
    { event: "BeforeAgent" },
    { event: "BeforeTool", matcher: `^(${GEMINI_HANDOFFS})$` },
    { event: "AfterTool", matcher: `^(${GEMINI_HANDOFFS}|${GEMINI_RESULTS})$` },
    ...optional("^(write_file|replace)$", "BeforeTool"),
    ...optional(SERVER_TOOLS, "BeforeTool", "AfterTool"),
    // An exact string, not a pattern. `auto` arrives even when nothing is compressed.
    { event: "PreCompress", matcher: "manual" },
    { event: "AfterAgent" },
    SESSION_END,
  ],
  // No permission events: they block the action when they dislike the reply.
  cursor: [
    { event: "sessionStart" },
    { event: "beforeSubmitPrompt" },
    // Every tool, since this is the only reply within a turn that can carry context.
    { event: "postToolUse" },
    { event: "postToolUseFailure", matcher: "Shell" },
    { event: "afterFileEdit" },
    { event: "afterAgentResponse" },
    { event: "subagentStop" },
    { event: "preCompact" },
    { event: "stop" },
    { ...SESSION_END, event: "sessionEnd" },
  ],
  // No PreToolUse: it denies the tool on any failure. These spellings suit both VS Code and the CLI.
  copilot: [
    { event: "SessionStart" },
    { event: "UserPromptSubmit" },
    { event: "PostToolUse" },
    { event: "SubagentStart" },
    { event: "SubagentStop" },
    { event: "PreCompact" },
    { event: "Stop" },
    SESSION_END,
  ],
};
