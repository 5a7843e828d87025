// What a person can see and do in a VS Code window. Names match by substring unless they are RegExps.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Page } from "playwright-core";
import { root } from "../../../scripts/setup/places.mjs";

type Name = string | RegExp;

export class Workbench {
  page!: Page;

  /** Runs a command from the palette by its whole title, such as "Checkpoint: Save". */
  async runCommand(title: string) {
    const exact = new RegExp(`^${title.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}(\\.\\.\\.|…)?$`);
    const label = this.page.locator(".label-name").filter({ hasText: exact });
    const row = this.quickPickRows().filter({ has: label }).first();
    // A pointer that rests where the palette opens brings up a hover, which can cover the row.
    await this.page.mouse.move(0, 0);
    // An open palette does not list commands that become available later, so open it afresh.
    await eventually(async () => {
      if (await this.quickInput().isVisible()) await this.page.keyboard.press("Escape");
      await this.#leaveWebview();
      await this.page.keyboard.press("F1");
      await this.quickInput().fill(`>${title}`, { timeout: 3000 });
      await row.waitFor({ timeout: 3000 });
    });
    await row.click();
  }

  /** A closing palette gives the focus back to a webview late, which can dismiss the next quick pick. */
  async #leaveWebview() {
    if ((await this.page.evaluate(() => document.activeElement?.tagName)) !== "IFRAME") return;
    await this.page.locator(".part.statusbar").focus();
  }

  quickInput() {
    return this.page.locator(".quick-input-box input");
  }

  quickPickRows() {
    return this.page.locator(".quick-input-list .monaco-list-row:visible");
  }

  /** Clicks a row of the open quick pick. */
  async pick(name: Name) {
    await this.#paletteClosed();
    await this.quickPickRows().filter({ hasText: name }).first().click();
  }

  /** Types into the open input box or quick pick, and presses Enter. */
  async answer(text: string) {
    await this.#paletteClosed();
    await this.quickInput().fill(text);
    await this.quickInput().press("Enter");
  }

  async #paletteClosed() {
    await this.page.waitForFunction(() => {
      const input = document.querySelector<HTMLInputElement>(".quick-input-box input");
      return input?.checkVisibility() && !input.value.startsWith(">");
    });
  }

  dialog() {
    return this.page.locator(".monaco-dialog-box");
  }

  /** Clicks a button of the modal dialog, and returns what the dialog said. */
  async answerDialog(button: Name) {
    const text = await this.dialog().innerText();
    await this.dialog().locator(".dialog-buttons").getByRole("button", { name: button }).first().click();
    return text;
  }

  /** A browser stores its open tabs only every few seconds. This reloads once the stored ones match. */
  async reloadWithTab(stored: RegExp) {
    const storedTabs = `(async () => {
      const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const tabs = [];
      for (const { name } of await indexedDB.databases()) {
        if (!name.startsWith("vscode-web-state-db")) continue;
        const database = await done(indexedDB.open(name));
        const table = database.transaction("ItemTable").objectStore("ItemTable");
        tabs.push(await done(table.get("memento/workbench.parts.editor")));
        database.close();
      }
      return tabs.join();
    })()`;
    await eventually(async () => assert.match(await this.page.evaluate<string>(storedTabs), stored));
    await this.page.reload();
  }

  /** Toasts: all of them, or those with this text. */
  notifications(text?: Name) {
    return this.page.locator(".notification-toast").filter({ hasText: text });
  }

  /** Shows a view container by its activity bar icon. */
  async openSidebar(name: Name = "Checkpoint") {
    const tab = this.page.locator(".activitybar").getByRole("tab", { name });
    if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
  }

  sidebar() {
    return this.page.locator(".part.sidebar");
  }

  /** The sidebar's rows: all of them, or those with this text. Changes to Review repeats others', so it is apart. */
  treeRows(text?: Name) {
    const panes = this.sidebar().locator(".pane").filter({ hasNot: this.#pendingHeader() });
    return panes.getByRole("treeitem").filter({ hasText: text });
  }

  pendingRows(text?: Name) {
    const pane = this.sidebar().locator(".pane").filter({ has: this.#pendingHeader() });
    return pane.getByRole("treeitem").filter({ hasText: text });
  }

  #pendingHeader() {
    return this.page.getByRole("button", { name: "Changes to Review Section" });
  }

  /** The texts of one view's rows, from the top. */
  viewRows(view: "Session" | "History") {
    const header = this.page.getByRole("button", { name: `${view} Section` });
    return this.sidebar().locator(".pane").filter({ has: header }).getByRole("treeitem").allTextContents();
  }

  async expand(text: Name) {
    const row = this.treeRows(text).first();
    if ((await row.getAttribute("aria-expanded")) === "false")
      await row.locator(".monaco-tl-twistie").click();
  }

  /** Chooses from a row's context menu. */
  async contextMenu(text: Name, item: Name) {
    const entry = this.page.getByRole("menuitem", { name: item }).first();
    // A row that VS Code is redrawing opens no menu.
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.treeRows(text).first().click({ button: "right" });
      await entry.waitFor({ timeout: 3000 });
    });
    // A menu ignores the mouse button for its first 100 ms.
    await entry.click({ delay: 200 });
  }

  statusBarItems(text?: Name) {
    return this.page.locator(".statusbar-item").filter({ hasText: text });
  }

  /** The page inside the visible webview. */
  webview() {
    const outer = this.page.locator("iframe.webview.ready:visible").contentFrame();
    return outer.locator("#active-frame").contentFrame();
  }

  /** Saves NAME.png in .cache/screenshots, or at an absolute path, and returns the file. */
  async screenshot(name: string) {
    const file = resolve(join(root, ".cache/screenshots"), `${name.replace(/\.png$/, "")}.png`);
    mkdirSync(dirname(file), { recursive: true });
    await this.page.screenshot({ path: file });
    return file;
  }
}

/** Repeats `check` until it stops throwing, and throws its last error if it never does. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  }
}
