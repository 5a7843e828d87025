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
};
