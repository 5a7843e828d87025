// One code-server on loopback, with its own settings and extensions under `profile`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeServerCommand } from "./code-server-install.mjs";
import { ProcessGroup, runOrThrow } from "./processes.mjs";

const quietSettings = {
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "update.mode": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.settings.enableNaturalLanguageSearch": false,
  "workbench.startupEditor": "none",
  // The browser's default saves by itself; the desktop's leaves text unsaved.
  "files.autoSave": "off",
};

// These would override the port or the password, or hand the command to a running editor.
const overriding = /^(PORT|PASSWORD|HASHED_PASSWORD|CODE_SERVER_.*|VSCODE_.*)$/;

/** Writes a profile's user settings, and returns the flags that select it in any VS Code. */
export function prepareProfile(profile, settings = {}, extensions = join(profile, "extensions")) {
  mkdirSync(join(profile, "data/User"), { recursive: true });
  const text = JSON.stringify({ ...quietSettings, ...settings }, null, 2);
  writeFileSync(join(profile, "data/User/settings.json"), text);
  return ["--user-data-dir", join(profile, "data"), "--extensions-dir", extensions];
}

export class CodeServer {
  port = 0;

  /** Pass `password: false` to let in anyone on this machine, which only tests may do. */
  constructor({
    program,
    profile,
    env,
    password,
    settings,
    extensions,
    builtInExtensions,
    workspaceTrust = false,
  }) {
    const config = join(profile, "config.yaml");
    const profileFlags = prepareProfile(profile, settings, extensions);
    const auth = password === false ? { auth: "none" } : { auth: "password", password };
    writeFileSync(config, JSON.stringify(auth), { mode: 0o600 });
    this.command = [...codeServerCommand(program), "--config", config, ...profileFlags];
    if (builtInExtensions) this.command.push("--builtin-extensions-dir", builtInExtensions);
    this.workspaceTrust = workspaceTrust;
    const inherited = Object.entries(env).filter(([name]) => !overriding.test(name));
    this.options = { cwd: profile, env: { ...Object.fromEntries(inherited), EXTENSIONS_GALLERY: "{}" } };
  }

  async install(vsix) {
    await runOrThrow("Installing the .vsix", [...this.command, "--install-extension", vsix], this.options);
  }

  /** Starting again keeps the port, on which the id of VS Code's workspace storage depends. */
  async start() {
    const flags = [
      ...["--bind-addr", `127.0.0.1:${this.port}`, "--ignore-last-opened", "--disable-proxy"],
      ...["--disable-telemetry", "--disable-update-check", "--disable-getting-started-override"],
      ...(this.workspaceTrust ? [] : ["--disable-workspace-trust"]),
    ];
    this.group = new ProcessGroup([...this.command, ...flags], { ...this.options, graceMs: 2000 });
    const deadline = Date.now() + 120_000;
    while (this.group.running && Date.now() < deadline) {
      const listening = /listening on http:\/\/127\.0\.0\.1:(\d+)\//.exec(this.group.output);
      if (listening) return void (this.port = Number(listening[1]));
      await sleep(50);
    }
    await this.stop();
    throw new Error(`code-server did not start.\n${this.group.output}`);
  }

  /** The address that opens a folder, a .code-workspace file, or an empty window. */
  urlOf(path) {
    const url = new URL(`http://127.0.0.1:${this.port}/`);
    if (path === undefined) url.search = "ew=true";
    else
      url.search = `${path.endsWith(".code-workspace") ? "workspace" : "folder"}=${encodeURIComponent(path)}`;
    return url;
  }

  async stop() {
    await this.group?.stop();
  }
}
