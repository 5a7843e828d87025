// Opens the demo in an editor profile of its own, leaving the user's settings and extensions alone.
import { randomBytes } from "node:crypto";
import { ensureCodeServer } from "../setup/code-server-install.mjs";
import { CodeServer, prepareProfile } from "../setup/code-server.mjs";
import { keepFolder, runOrThrow } from "../setup/processes.mjs";
import { findProgram } from "../setup/programs.mjs";

const tour = 'Click the Checkpoint icon in the activity bar, or press F1 and type "Checkpoint".';

/** The command that starts desktop VS Code, if one can show a window here. */
export function findDesktop() {
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  if (process.platform === "linux" && (WSL_DISTRO_NAME || !(DISPLAY || WAYLAND_DISPLAY))) return undefined;
  const code = findProgram("code", "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code");
  // In a remote window's terminal, `code` only talks to that window and cannot take another profile.
  if (!code || code.includes("remote-cli")) return undefined;
  return process.platform === "win32" ? ["cmd.exe", "/d", "/c", "code"] : [code];
}

/** VS Code takes its terminal's PATH from a login shell, not from whoever started it. */
function terminalSettings(env) {
  return Object.fromEntries(["linux", "osx", "windows"].map((os) => [`terminal.integrated.env.${os}`, env]));
}

export async function openOnDesktop(code, { folder, project, profile, vsix, env }) {
  const command = [...code, ...prepareProfile(profile, terminalSettings(env))];
  const options = { env: { ...process.env, ...env } };
  try {
    await runOrThrow("Installing the .vsix", [...command, "--install-extension", vsix], options);
    await runOrThrow("VS Code", [...command, "--new-window", "--disable-workspace-trust", project], options);
  } catch (error) {
    throw new Error(`${error.message}\nTo use a browser instead: npm start -- --browser`, { cause: error });
  }
  keepFolder(folder);
  console.log(`\nThe demo is open in VS Code. ${tour}\nDelete ${folder} when you are done.`);
}

export async function openInBrowser({ home, project, profile, vsix, env }, port) {
  const password = randomBytes(12).toString("base64url");
  const program = await ensureCodeServer();
  const server = new CodeServer({
    program,
    profile,
    password,
    settings: terminalSettings(env),
    env: { ...process.env, ...env, HOME: home },
  });
  server.port = port;
  await server.install(vsix);
  await server.start();
  console.log(`\n  Open      ${server.urlOf(project)}\n  Password  ${password}\n`);
  console.log(`${tour}\nCtrl-C stops the editor and removes the demo.`);
  const ending = await server.group.ended;
  if (!server.group.stopping) throw new Error(`code-server ended with ${ending}.\n${server.group.output}`);
}
