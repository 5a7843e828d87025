import type { Terminal } from "../terminal";
import { writeInHome, type Driver } from "./driver";

const GO_AHEAD = "Carry the plan out";

async function switchTo(terminal: Terminal, agent: string) {
  terminal.press("Tab");
  await terminal.shows(new RegExp(`┃ +${agent} · scripted`));
}

export const opencode: Driver = {
  name: "opencode",
  prepare(scratch, modelUrl) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${modelUrl}/v1`, apiKey: "dummy" },
      models: { scripted: {} },
    };
    writeInHome(scratch, ".config/opencode/opencode.json", {
      model: "scripted/scripted",
      provider: { scripted },
    });
    return {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      // Before it loads any plugin, it tries for over a minute to install a package from npm.
      npm_config_offline: "true",
    };
  },
  resume: (session) => ["--session", session],
  headless: (prompt, opening) => ["run", ...opening, prompt],
  write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
  shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),

  model: "scripted",
  lacks: ["log file"],
  tasks: (done, next) => ({
    tool: "todowrite",
    input: {
      todos: [
        { content: done, status: "completed", priority: "high" },
        { content: next, status: "in_progress", priority: "high" },
      ],
    },
  }),
  callTool: (name, input) => ({ tool: `checkpoint_${name}`, input }),
  subagent: {
    name: "general",
    start: (prompt) => ({ tool: "task", input: { description: "Help", prompt, subagent_type: "general" } }),
    report: (text) => ({ text }),
  },
  // Plan mode is an agent that cannot edit. The user switches to it and back, and its answer is the plan.
  plan: {
    enter: (terminal) => switchTo(terminal, "Plan"),
    propose: (text) => ({ text }),
    async accept(terminal) {
      await terminal.shows(/Plan · scripted · \d/);
      await switchTo(terminal, "Build");
      await terminal.enter(GO_AHEAD);
    },
    acceptingPrompt: GO_AHEAD,
  },

  interactive: (opening) => opening,
  screens: { ready: /ctrl\+p commands/, busy: /esc (again to )?interrupt/ },
  async interrupt(terminal) {
    terminal.press("Escape");
    await terminal.shows(/esc again/);
    terminal.press("Escape");
  },
  async compact(terminal) {
    await terminal.enter("/compact", /Compact session/);
    await terminal.shows(/Compaction · scripted · \d/);
  },
  async quit(terminal) {
    terminal.press("C-d");
  },
};
