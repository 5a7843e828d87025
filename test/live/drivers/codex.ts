import { writeInHome, type Driver } from "./driver";

/** Its model has one tool, which runs JavaScript that calls the others. */
const calling = (tool: string, input: unknown) => ({
  tool: "exec",
  input: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

export const codex: Driver = {
  name: "codex",
  prepare(scratch, modelUrl) {
    const settings = `model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
approval_policy = "never"

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

# Each would retry the network for seconds before Codex exits.
[features]
plugins = false
daemon_auto_start = false

[analytics]
enabled = false

[tools.update_plan]
enabled = true

[projects.${JSON.stringify(scratch.folder)}]
trust_level = "trusted"
`;
    writeInHome(scratch, ".codex/config.toml", settings);
    return { SCRIPTED_KEY: "dummy" };
  },
  resume: (session) => ["resume", session],
  // The flag stands in for the user's trust in the hooks.
  headless: (prompt, opening) => ["exec", "--dangerously-bypass-hook-trust", ...opening, prompt],
  write(path, text) {
    const lines = text.replace(/\n$/, "").replace(/^/gm, "+");
    return calling("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`);
  },
  shell: (cmd) => calling("exec_command", { cmd }),

  model: "gpt-6.3-astra",
  lacks: ["end of a stopped command"],
  recordedLog: {
    start: /"type":"task_started"/,
    command: /"type":"CommandExecution"/,
    plan: /"type":"Plan"/,
  },
  tasks: (done, next) =>
    calling("update_plan", {
      plan: [
        { step: done, status: "completed" },
        { step: next, status: "in_progress" },
      ],
    }),
  callTool: (name, input) => calling(`mcp__checkpoint__${name}`, input),
  subagent: {
    name: "default",
    start: (message) => [
      {
        namespace: "collaboration",
        tool: "spawn_agent",
        input: { task_name: "helper", message, fork_turns: "none" },
      },
      { namespace: "collaboration", tool: "wait_agent", input: { timeout_ms: 120_000 } },
    ],
    report: (text) => ({ text }),
  },
  plan: {
    async enter(terminal) {
      await terminal.enter("/plan");
      await terminal.shows(/Plan mode \(/);
    },
    propose: (plan) => ({ text: `Here is the plan.\n<proposed_plan>\n${plan}\n</proposed_plan>` }),
    accept: (terminal) => terminal.choose(/Implement this plan\?/),
    acceptingPrompt: "Implement the plan.",
  },

  interactive: (opening) => [...opening, "--dangerously-bypass-hook-trust"],
  screens: { ready: /GPT-\S+ \w+ · \//, busy: /esc to interrupt/ },
  async interrupt(terminal) {
    terminal.press("Escape");
    await terminal.shows(/Conversation interrupted/);
  },
  async compact(terminal) {
    await terminal.enter("/compact");
    await terminal.shows(/Context compacted/);
  },
  quit: (terminal) => terminal.enter("/exit"),
};
