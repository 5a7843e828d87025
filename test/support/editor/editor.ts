// A real VS Code with the .vsix installed, on a scratch folder's HOME and CHECKPOINT_HOME.
import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Browser, BrowserContext } from "playwright-core";
import { launchBrowser, pageOptions } from "../../../scripts/setup/browser.mjs";
import type { CodeServer } from "../../../scripts/setup/code-server.mjs";
import { leanCodeServer } from "../../../scripts/testing/lean-editor.mjs";
import type { Scratch } from "../scratch";
import { installation } from "./installation";
import { changeRemoteSettings, ownSettings, withoutTimedCheckpoints } from "./settings";
import { Workbench } from "./workbench";

export interface EditorOptions {
  /** A folder or a .code-workspace file, or null for an empty window. The default is the scratch folder. */
  open?: string | null;
  /** User settings, such as `{ "workbench.colorTheme": "Default Dark Modern" }`. */
  settings?: Record<string, unknown>;
  /** Turns workspace trust on and leaves the folder untrusted. */
  restricted?: boolean;
  viewport?: { width: number; height: number };
}

/** Runs the command line that ships in the .vsix on the scratch folder, and returns its JSON. */
export async function runCli(scratch: Scratch, ...args: string[]) {
  const command = [(await installation()).cli, "--json", ...args];
  const { stdout } = await promisify(execFile)(process.execPath, command, {
    cwd: scratch.folder,
    env: scratch.env,
  });
  return JSON.parse(stdout);
}

export class Editor extends Workbench {
  /** Holds VS Code's user data, and so its workspace storage and logs. */
  readonly profile: string;
  #server?: CodeServer;
  #browser?: Browser;
  #context!: BrowserContext;

  constructor(
    readonly scratch: Scratch,
    readonly options: EditorOptions = {},
  ) {
    super();
    this.profile = mkdtempSync(join(scratch.root, "vscode-"));
  }

  /** Resolves once the extension's icon is in the activity bar. */
  async start() {
    const { settings, restricted, viewport = { width: 1400, height: 900 } } = this.options;
    const { program, extensions } = await installation();
    const env = { ...this.scratch.env, TMPDIR: process.env.TMPDIR };
    this.#server = leanCodeServer({
      program,
      extensions,
      env,
      profile: this.profile,
      workspaceTrust: restricted,
      settings: { "security.workspace.trust.startupPrompt": "never", ...settings },
    });
    changeRemoteSettings(this.profile, ownSettings({ ...withoutTimedCheckpoints, ...settings }));
    this.#browser = await launchBrowser(env);
    this.#context = await this.#browser.newContext({ ...pageOptions, viewport });
    // Well under the minute after which the extension redraws anyway, which would hide a lost update.
    this.#context.setDefaultTimeout(30_000);
    await this.#openWindow();
    return this;
  }

  /** Ends the window and the server, runs `whileClosed`, and starts them on the same port and data. */
  async restart(whileClosed?: () => unknown) {
    await this.page.close();
    await this.#server.stop();
    await whileClosed?.();
    await this.#openWindow();
  }

  async stop() {
    try {
      await this.#browser?.close();
    } finally {
      await this.#server?.stop();
    }
  }

  async #openWindow() {
    const { open = this.scratch.folder } = this.options;
    await this.#server.start();
    this.page = await this.#context.newPage();
    const loading = { timeout: 120_000 };
    await this.page.goto(this.#server.urlOf(open ?? undefined).href, loading);
    await this.page.locator(".activitybar").getByRole("tab", { name: "Checkpoint" }).waitFor(loading);
  }
}
