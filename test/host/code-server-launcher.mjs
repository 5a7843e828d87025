#!/usr/bin/env node
// Takes the arguments that @vscode/test-electron gives desktop VS Code, and does the same in code-server.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchBrowser, pageOptions } from "../../scripts/setup/browser.mjs";
import { ensureCodeServer } from "../../scripts/setup/code-server-install.mjs";
import { leanCodeServer } from "../../scripts/testing/lean-editor.mjs";

const { values, positionals } = parseArgs({
  strict: false,
  options: { "user-data-dir": { type: "string" } },
});

// What the workbench logs on every start.
const chatter =
  /^(Resolv\w+ connection token|Creating a socket|\[reconnection-grace-time|\[Service Worker|\w+ (fetching )?additional builtin)/;

const server = leanCodeServer({
  program: await ensureCodeServer(),
  profile: dirname(values["user-data-dir"]),
  settings: JSON.parse(readFileSync(join(values["user-data-dir"], "User/settings.json"), "utf8")),
  env: process.env,
});
const [browser] = await Promise.all([launchBrowser(process.env), server.start()]);

const url = server.urlOf(positionals[0]);
const remote = (name) => [name, `vscode-remote://${url.host}${pathToFileURL(values[name]).pathname}`];
const payload = [remote("extensionDevelopmentPath"), remote("extensionTestsPath"), ["skipWelcome", "true"]];
url.search += `&payload=${encodeURIComponent(JSON.stringify(payload))}`;

// The workbench takes its platform, and so its default keybindings, from the browser's name.
const keyboard = process.env.CHECKPOINT_TEST_KEYBOARD;
const system = { darwin: "Macintosh", win32: "Windows", linux: "Linux" }[keyboard];
if (keyboard && !system)
  throw new Error(`CHECKPOINT_TEST_KEYBOARD is "${keyboard}". Use darwin, win32 or linux.`);
const userAgent = system && `Mozilla/5.0 (${system}) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36`;

let finish;
const finished = new Promise((resolve) => (finish = resolve));
const page = await browser.newPage({ ...pageOptions, userAgent });
// Nobody looks at this window, and laying it out and drawing it would take longer than the tests.
page.on("domcontentloaded", () => {
  const content = "body > * { display: none !important }";
  page.addStyleTag({ content }).catch((error) => console.log(error.message));
});
await page.exposeFunction("codeAutomationLog", (_level, args) => {
  if (!chatter.test(String(args[0]))) console.log(...args);
});
await page.exposeFunction("codeAutomationExit", finish);
for (const event of ["crash", "close"]) page.on(event, () => finish(1));
void server.group.ended.then(() => finish(1));
await page.goto(url.href, { timeout: 120_000 });

process.exitCode = await finished;
await browser.close();
await server.stop();
