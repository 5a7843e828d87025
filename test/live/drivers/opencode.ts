import { writeInHome, type Driver } from "./driver";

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
};
