import { writeInHome, type Driver } from "./driver";

/** The command is the first of the suggestions under the input line. */
const suggesting = (command: string) => new RegExp(`/${command} *\\n\\W*${command} `);

export const gemini: Driver = {
  name: "gemini",
  prepare(scratch, modelUrl) {
    writeInHome(scratch, ".gemini/settings.json", {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      model: { name: "gemini-2.5-pro" },
    });
    writeInHome(scratch, ".gemini/trustedFolders.json", { [scratch.folder]: "TRUST_FOLDER" });
    return { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_CLI_NO_RELAUNCH: "true" };
  },
  resume: (session) => ["--resume", session],
  headless: (prompt, opening) => [...opening, "-p", prompt, "--approval-mode", "yolo"],
  write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),

  model: "gemini-2.5-pro",
  lacks: ["interruption"],
  recordedLog: { reply: /"type":"gemini","content":"Done/ },
  tasks: (done, next) => ({
    tool: "write_todos",
    input: {
      todos: [
        { description: done, status: "completed" },
        { description: next, status: "in_progress" },
      ],
    },
  }),
  callTool: (name, input) => ({ tool: `mcp_checkpoint_${name}`, input }),
  subagent: {
    name: "generalist",
    start: (prompt) => ({ tool: "invoke_agent", input: { agent_name: "generalist", prompt } }),
    report: (response) => ({ tool: "complete_task", input: { result: { response } } }),
  },
  plan: {
    async enter(terminal) {
      await terminal.enter("/plan", suggesting("plan"));
      await terminal.shows(/Switched to Plan Mode/);
    },
    propose: (content) => [
      { tool: "write_file", input: { file_path: "plan.md", content } },
      { tool: "exit_plan_mode", input: { plan_filename: "plan.md" } },
    ],
    accept: (terminal) => terminal.choose(/Yes, automatically accept edits/),
  },

  interactive: (opening) => [...opening, "--approval-mode", "yolo"],
  screens: { ready: /1 MCP server[^]*Type your message/, busy: /esc to cancel|Executing Hook/ },
  async interrupt(terminal) {
    terminal.press("Escape");
    await terminal.shows(/Request cancelled/);
  },
  async compact(terminal) {
    await terminal.enter("/compress", suggesting("compress"));
    await terminal.shows(/history compressed/);
  },
  quit: (terminal) => terminal.enter("/quit", suggesting("quit")),
};
