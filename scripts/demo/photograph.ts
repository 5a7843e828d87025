// Opens the demo project in a real editor, and saves the pictures that the docs show.
import { rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { claude } from "../../test/agents/hook-payloads";
import { withEditor, type Editor } from "../../test/support/editor";
import { installation } from "../../test/support/editor/installation";
import { Scratch } from "../../test/support/scratch";
import { sendHooks } from "../../test/ui/agents";
import { root } from "../setup/places.mjs";
import { applyFiles, generateDemo } from "./generate.mjs";
import { turnsToReview } from "./story.mjs";

const SIDEBAR_WIDTH = 410;
const viewport = { width: 1200, height: 680 };
const settings = {
  "workbench.colorTheme": "Default Dark Modern",
  "window.commandCenter": false,
  "workbench.layoutControl.enabled": false,
  "chat.disableAIFeatures": true,
};

async function photograph({ page }: Editor, name: string, part?: Locator) {
  // A corner with nothing to hover over.
  await page.mouse.move(viewport.width * 0.75, viewport.height - 5);
  for (const frame of page.frames()) {
    const text = await frame.evaluate(() => document.body?.innerText ?? "");
    const leak = [tmpdir(), root].find((path) => text.includes(path));
    if (leak) throw new Error(`${name}.png would show the path ${leak}.`);
  }
  const path = `docs/images/${name}.png`;
  await (part ?? page).screenshot({ path: join(root, path), animations: "disabled" });
  console.log(`Wrote ${path}`);
}

async function widenSidebar(editor: Editor) {
  const { mouse } = editor.page;
  const { x, width } = await editor.sidebar().boundingBox();
  await mouse.move(x + width, viewport.height / 2);
  await mouse.down();
  await mouse.move(x + SIDEBAR_WIDTH, viewport.height / 2);
  await mouse.up();
}

async function tour(editor: Editor) {
  await editor.statusBarItems("Protected").waitFor();
  await editor.openSidebar();
  await widenSidebar(editor);
  await editor.treeRows("Simplify the store").first().click();
  await editor.webview().getByText("link.expires").first().waitFor();
  await photograph(editor, "history");

  await editor.runCommand("Checkpoint: Restore");
  await editor.pick("Tests pass");
  await editor.dialog().waitFor();
  await photograph(editor, "restore", editor.dialog());
  await editor.answerDialog(/^Restore$/);
  await editor.notifications("Restored").waitFor();
  await editor.runCommand("Notifications: Clear All Notifications");
  await editor.runCommand("View: Close All Editors");

  takeTurns(editor);
  await editor.pendingRows("server.js").waitFor();
  await editor.pendingRows("links.js").last().click();
  await editor.page.locator(".codelens-decoration").getByText("Keep").first().waitFor();
  await editor.page.locator(".dirty-diff-glyph").first().waitFor();
  await photograph(editor, "review");
}

/** Through the real hook, as Claude Code reports them. */
function takeTurns({ scratch, options: { open: folder } }: Editor) {
  const agent = claude(folder);
  const send = (...payloads: object[]) => sendHooks({ folder, env: scratch.env }, agent, ...payloads);
  for (const { prompt, files } of turnsToReview) {
    send(agent.prompt(prompt));
    applyFiles(folder, files);
    send(...Object.keys(files).map((path) => agent.edited(path)), ...agent.stop("Done."));
  }
}

async function main() {
  const scratch = new Scratch();
  // The demo makes its own home, where the scratch's is.
  rmdirSync(scratch.env.HOME);
  const { project } = await generateDemo(scratch.root, (await installation()).cli);
  await withEditor(scratch, { open: project, settings, viewport }, tour);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
