import { writeInHome, type Driver } from "./driver";

const KEY = "dummy";
const PERMISSIONS = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__checkpoint"];

/** Most of its tools must be looked up before they can be called. */
const load = (...tools: string[]) => ({ tool: "ToolSearch", input: { query: `select:${tools.join()}` } });

export const claude: Driver = {
  name: "claude",
  prepare(scratch, modelUrl) {
    writeInHome(scratch, ".claude.json", {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY] },
      projects: { [scratch.folder]: { hasTrustDialogAccepted: true } },
    });
    return {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
      DISABLE_AUTOUPDATER: "1",
    };
  },
  resume: (session) => ["--resume", session],
  headless: (prompt, opening) => [...opening, "-p", prompt, ...PERMISSIONS],
  write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
  shell: (command) => ({ tool: "Bash", input: { command } }),

  model: "claude-opus-5-6",
  lacks: ["end of a stopped command"],
  recordedLog: {},
  tasks: (done, next) => [
    load("TaskCreate", "TaskUpdate"),
    ...[done, next].map((subject) => ({ tool: "TaskCreate", input: { subject, description: subject } })),
    { tool: "TaskUpdate", input: { taskId: "1", status: "completed" } },
    { tool: "TaskUpdate", input: { taskId: "2", status: "in_progress" } },
  ],
  callTool: (name, input) => [load(`mcp__checkpoint__${name}`), { tool: `mcp__checkpoint__${name}`, input }],
  subagent: {
    name: "general-purpose",
    start: (prompt) => [
      { tool: "Agent", input: { description: "Help", prompt, subagent_type: "general-purpose" } },
      { text: "The subagent is at work." },
    ],
    report: (text) => ({ text }),
    isInBackground: true,
  },
  plan: {
    async enter(terminal) {
      await terminal.enter("/plan");
      await terminal.shows(/plan mode on/);
    },
    propose: (content) => [
      ({ text }) => ({
        tool: "Write",
        input: { file_path: /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(text)[0], content },
      }),
      load("ExitPlanMode"),
      { tool: "ExitPlanMode", input: {} },
    ],
    accept: (terminal) => terminal.choose(/Would you like to proceed/),
  },

  interactive: (opening) => [...opening, ...PERMISSIONS],
  screens: { ready: /shift\+tab to cycle/, busy: /esc to interrupt/ },
  async interrupt(terminal) {
    terminal.press("Escape");
    await terminal.shows(/Interrupted/);
  },
  async compact(terminal) {
    await terminal.enter("/compact");
    await terminal.shows(/Compacted/);
  },
  quit: (terminal) => terminal.enter("/exit"),
};
