import { writeInHome, type Driver } from "./driver";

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
};
