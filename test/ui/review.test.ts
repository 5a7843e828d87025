import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { contextAfter, filesBefore, MARKUP, takeTurn } from "./review-project";

describe("The review page", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  const page = () => editor.webview();
  const button = (name: string | RegExp) => page().getByRole("button", { name });
  const file = (name: string) => page().getByRole("option", { name });
  const shows = (text: string) => page().getByText(text).first().waitFor();
  const textsAre = (selector: string, expected: string[]) =>
    eventually(
      async () => assert.deepEqual(await page().locator(selector).allTextContents(), expected),
      15_000,
    );

  before(async () => {
    scratch = makeScratch(filesBefore);
    await runCli(scratch, "phase", "Planning");
    takeTurn(scratch);
    const context = join(scratch.root, "context.json");
    writeFileSync(context, JSON.stringify(contextAfter));
    await runCli(scratch, "save", "The <b>discount</b>", "--context", context);
    editor = await startEditor(scratch);
    await editor.runCommand("Checkpoint: Compare with Previous");
    await editor.pick("The <b>discount</b>");
  });

  it("lists the changed files with their counts", async () => {
    await file("src/cart.ts, modified, 5 lines added, 3 lines removed").waitFor();
    await file("src/unused.py, deleted, 2 lines removed").waitFor();
    await textsAre(".files .pane-header .counts span", ["+9", "−7"]);
    await button(/Not compared/i).click();
    await shows("secret.txt (ignored)");
  });

  it("marks changed words and colours syntax, side by side and inline", async () => {
    await file("src/cart.ts").click();
    await textsAre(".removed mark", ["cents", "sum", "sum"]);
    await textsAre(".added mark", ["whole euros", "due", "due", "shopping "]);
    const colour = (selector: string) =>
      page()
        .locator(selector)
        .first()
        .evaluate((element) => getComputedStyle(element).color);
    assert.notEqual(await colour(".hljs-keyword"), await colour(".code"));
    const prices = page().getByRole("row").filter({ hasText: "Prices are in" });
    assert.equal(await prices.count(), 1);
    await button("Inline").click();
    await eventually(async () => assert.equal(await prices.count(), 2));
  });

  it("unfolds unchanged lines", async () => {
    assert.equal(await page().getByText("rule9").count(), 0);
    await button("Show 57 unchanged lines").press("Enter");
    await page().getByText("rule9").waitFor();
  });

  it("shows what changed in the session state, and all text as text", async () => {
    const context = await page().locator("dl").textContent();
    for (const text of [
      "PhasePlanningImplementation",
      "3 of 8",
      "Round once",
      "large-1",
      MARKUP,
      '"lines": 91',
    ]) {
      assert.ok(context?.includes(text), `${text} is not in ${context}`);
    }
    await file("page.html").click();
    await textsAre(".code", [MARKUP]);
    await shows("The <b>discount</b>");
    assert.equal(await page().locator("img, b").count(), 0);
  });

  it("says in words what lines cannot show", async () => {
    const notes = {
      "logo.png": "A binary file changed from 4 B to 5 B.",
      "run.sh": "Permissions changed from 644 to 755",
      "new-name.ts": "Renamed from src/old-name.ts.",
      uploads: "An empty folder was added.",
      "windows.txt": "Line endings changed from LF to CRLF.",
    };
    for (const [name, note] of Object.entries(notes)) {
      await file(name).click();
      await shows(note);
    }
  });

  it("opens the native diff editor from the keyboard", async () => {
    for (const key of ["Home", "ArrowDown", "ArrowDown", "Enter"])
      await page().getByRole("listbox").press(key);
    await editor.page.locator(".monaco-diff-editor").getByText("onerror").first().waitFor();
  });

  it("compares with the workspace in the same tab, and draws a large change lazily", async () => {
    await editor.runCommand("Checkpoint: Compare with Workspace");
    await editor.pick("The <b>discount</b>");
    await shows("No files differ.");
    const tabs = editor.page.getByRole("tab", { name: /discount<\/b> ↔ Workspace|Changes:/ });
    assert.equal(await tabs.count(), 1);

    const numbers = (count: number) => Array.from({ length: count }, (_, index) => 1000 + index);
    scratch.write(Object.fromEntries(numbers(1000).map((number) => [`many/${number}.txt`, `${number}\n`])));
    scratch.write({ "very-long.txt": numbers(50_000).join("\n") });
    await button("Refresh").click();
    await page().getByRole("listbox").press("End");
    await file("very-long.txt, added, 50,000 lines added").waitFor();
    await page().getByRole("table").press("End");
    await shows("No newline at end of file");
    await eventually(async () =>
      assert.ok((await page().locator("[role=option], [role=row]").count()) < 600),
    );
  });

  it("shows a file that cannot be read as an error, and can try again", async () => {
    scratch.remove("many/1999.txt");
    await file("many/1999.txt").click();
    await page().getByRole("alert").filter({ hasText: "many/1999.txt" }).waitFor();
    scratch.write({ "many/1999.txt": "back again\n" });
    await button("Try Again").click();
    await textsAre(".code", ["back again"]);
  });
});
