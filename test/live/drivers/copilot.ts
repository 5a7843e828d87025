import { writeInHome, type Driver } from "./driver";

export const copilot: Driver = {
  name: "copilot",
  prepare(scratch, modelUrl) {
    writeInHome(scratch, ".copilot/config.json", { trustedFolders: [scratch.folder] });
    return {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: "scripted",
    };
  },
  resume: (session) => ["--resume", session],
  headless: (prompt, opening) => [...opening, "-p", prompt, "--allow-all-tools"],
  write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
  shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),

  model: "scripted",
  lacks: ["tool start", "end of a stopped command", "tasks", "interruption"],
  recordedLog: {
    prompt: /^{"type":"user.message"/,
    reply: /^{"type":"assistant.message".*"content":"Done/,
    "subagent's reply": /^{"type":"assistant.message".*"content":"The notes/,
    stop: /^{"type":"hook.start".*"hookType":"agentStop"/,
  },
  // Its tasks are rows of a database.
  tasks: (done, next) => ({
    tool: "sql",
    input: {
      description: "Add tasks",
      query: `INSERT INTO todos (id, title, status) VALUES ('1', '${done}', 'done'), ('2', '${next}', 'in_progress')`,
    },
  }),
  callTool: (name, input) => ({ tool: `checkpoint-${name}`, input }),
  subagent: {
    name: "general-purpose",
    start: (prompt) => ({
      tool: "task",
      input: { name: "helper", description: "Help", prompt, agent_type: "general-purpose", mode: "sync" },
    }),
    report: (text) => ({ text }),
  },
  plan: {
    async enter(terminal) {
      await terminal.enter("/plan");
      await terminal.shows(/Execution mode: Plan/);
    },
    propose: (file_text) => [
      ({ text }) => ({
        tool: "create",
        input: { path: `${/\/[\w./-]+\/session-state\/[\w-]+/.exec(text)[0]}/plan.md`, file_text },
      }),
      { tool: "exit_plan_mode", input: { summary: "A short plan", recommendedAction: "interactive" } },
    ],
    accept: (terminal) => terminal.choose(/Accept plan/),
  },

  interactive: (opening) => [...opening, "--allow-all"],
  screens: { ready: /\/ commands/, busy: /esc interrupt/ },
  async interrupt(terminal) {
    terminal.press("Escape");
    await terminal.shows(/again/);
    terminal.press("Escape");
    await terminal.shows(/Operation cancelled/);
  },
  async compact(terminal) {
    await terminal.enter("/compact");
    await terminal.shows(/Compaction completed/);
  },
  quit: (terminal) => terminal.enter("/exit"),
};
