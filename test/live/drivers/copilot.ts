import type { Driver } from "./driver";

export const copilot: Driver = {
  name: "copilot",
  prepare: (_scratch, modelUrl) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "scripted",
  }),
  resume: (session) => ["--resume", session],
  headless: (prompt, opening) => [...opening, "-p", prompt, "--allow-all-tools"],
  write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
  shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
};
