import { writeInHome, type Driver } from "./driver";

const KEY = "dummy";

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
  headless: (prompt, opening) => [
    ...[...opening, "-p", prompt],
    ...["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__checkpoint"],
  ],
  write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
  shell: (command) => ({ tool: "Bash", input: { command } }),
};
