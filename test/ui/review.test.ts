import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, runCli, useEditor, type Editor } from "../support/editor";
import type { Scratch } from "../support/scratch";
import { contextAfter, filesBefore, MARKUP, takeTurn } from "./review-project";
import { pricesWith, runTests, takeThreeTurns } from "./three-turns";
import { talkingAgent } from "./talking-agent";
import { changeTimes } from "./project";

describe("The review page", () => {
  const { makeScratch, startEditor } = useEditor("suite");
  let scratch: Scratch;
  let editor: Editor;

  const page = () => editor.webview();
  const button = (name: string | RegExp) => page().getByRole("button", { name });
  const files = () => page().getByRole("listbox", { name: "Changed files" });
  const file = (name: string) => files().getByRole("option", { name });
  const timeline = () => page().getByRole("listbox", { name: "Checkpoints" });
  const point = (name: string | RegExp) => timeline().getByRole("option", { name });
  const sidesAre = (...names: string[]) => textsAre(".side-name", names);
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
    await textsAre(".files .pane-header .counts span", ["+10", "−8"]);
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

  it("shows an SVG's two versions as images, never as part of the page", async () => {
    await file("icon.svg").click();
    await textsAre("figcaption", ["Before 40 × 30 · 65 B", "After 80 × 30 · 65 B"]);
    assert.equal(await page().locator(".file-pane :is(svg, object, iframe)").count(), 0);
  });

  it("filters the files", async () => {
    const filter = page().getByRole("textbox", { name: "Filter files" });
    await filter.fill("SRC/ !name");
    await textsAre(".file-row .file-name", ["cart.ts src", "unused.py src"]);
    await filter.fill("no such file");
    await shows("No changed file matches the filter.");
    await filter.press("Escape");
    await file("windows.txt").waitFor();
  });

  it("reverts one hunk around a later edit, offers Undo, and restores the whole file", async () => {
    const saved = scratch.read("src/cart.ts");
    const edited = saved.replace("return 7;", "return 77;");
    scratch.write({ "src/cart.ts": edited });
    await file("src/cart.ts").click();
    await button("Revert Hunk at Line 5").press("Enter");
    assert.match(await editor.answerDialog(/^Revert$/), /Revert the hunk at line 5 of src\/cart\.ts\?/);
    await editor
      .notifications(/Reverted the hunk.*: 1 changed\.(?! Phase)/)
      .getByRole("button", { name: "Undo" })
      .waitFor();
    assert.equal(scratch.read("src/cart.ts"), edited.replace("in whole euros", "in cents"));

    await button("Restore This Version of the File").click();
    await editor.answerDialog(/^Restore$/);
    await editor.notifications("Restored src/cart.ts").waitFor();
    assert.equal(scratch.read("src/cart.ts"), saved);
    await point(/^Reverted a hunk of src\/cart\.ts, 1 change/).waitFor();
    await editor.runCommand("Notifications: Clear All Notifications");
  });

  it("opens the native diff editor from the keyboard", async () => {
    for (const key of ["Home", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) await files().press(key);
    await editor.page.locator(".monaco-diff-editor").getByText("onerror").first().waitFor();
  });

  it("finds the turn that broke a test and takes back only that one", async () => {
    takeThreeTurns(scratch, `Add a coupon ${MARKUP}`);
    scratch.write({ "prices.js": pricesWith("shipping", "tax", "coupon", "byHand") });
    assert.notEqual(runTests(scratch), 0);

    await editor.runCommand("Checkpoint: Bisect");
    await editor.pick(/Edited prices\.js.*last passing/);
    await editor.answer("node --test");
    await editor.answerDialog(/^Bisect$/);
    const verdict = editor.notifications(
      /The first bad checkpoint is chk_\w+, in Claude Code's turn "Simplify the tax"/,
    );
    await verdict.getByRole("button", { name: "Review" }).click();
    await editor.runCommand("View: Toggle Panel Visibility");
    await sidesAre("Before: Simplify the tax", "Edited prices.js");
    await button("Show the whole turn").click();
    await textsAre(".said p", ["Simplify the tax", "Done: tax."]);
    await shows("Only the prompt and any closing message are known: no copy of the agent's log");
    await button("Undo This Turn").click();
    await editor.answerDialog("Undo Turn");
    await editor.notifications('Undid the turn "Simplify the tax"').waitFor();

    assert.equal(scratch.read("prices.js"), pricesWith("shipping", "coupon", "byHand"));
    assert.deepEqual(readdirSync(scratch.path("notes")), ["coupon.md", "shipping.md"]);
    assert.equal(runTests(scratch), 0);
    await editor.runCommand("Notifications: Clear All Notifications");
  });

  it("replays with the arrow keys and compares two points, without touching the folder", async () => {
    const untouched = changeTimes(scratch);
    const coupon = `Add a coupon ${MARKUP}`;
    await point(/^Simplify the tax, Claude Code, undone, 2 files \+2 −1/).click();
    await sidesAre("Before: Simplify the tax", "Simplify the tax");
    await timeline().press("ArrowRight");
    await sidesAre(`Before: ${coupon}`, coupon);
    await file("notes/coupon.md, added").waitFor();
    await eventually(async () => {
      const story = await page().getByRole("region", { name: "This turn" }).innerText();
      for (const text of ["The turn took", "Test failed"]) assert.ok(story.includes(text), story);
    });
    await textsAre(".said p", [coupon, "Done: coupon."]);
    await button(/\d steps/).click();
    await button(/^Edited prices\.js/).click();
    await sidesAre(`Before: ${coupon}`, "Edited prices.js");
    await shows("into the turn");
    assert.equal(await page().locator("img").count(), 0);
    await button(/^Add a coupon/).click();
    await shows("This step changed no files, but other steps of its turn did.");
    await button("Show the whole turn").click();
    await sidesAre(`Before: ${coupon}`, coupon);
    await files().press("ArrowLeft");
    await sidesAre("Before: Simplify the tax", "Simplify the tax");

    await point(/^Add shipping/).click({ modifiers: ["Shift"] });
    await sidesAre("Add shipping", "Simplify the tax");
    await textsAre(".file-row .file-name", ["tax.md notes", "prices.js "]);
    await timeline().press("Shift+End");
    await sidesAre("Simplify the tax", "Workspace");
    assert.deepEqual(changeTimes(scratch), untouched);
  });

  it("hides whitespace, and refuses a hunk of a file that has changed since it was read", async () => {
    const saved = scratch.read("prices.js");
    scratch.write({ "prices.js": saved.replace("exports.tax", "  exports.tax") });
    await point(/^Workspace/).click();
    await textsAre(".file-row .file-name", ["prices.js "]);
    await button("Ignore Whitespace").click();
    await shows("The text is the same, apart from whitespace.");
    await button("Ignore Whitespace").click();
    await button("Revert Hunk").waitFor();

    const moved = `// A new first line.\n${scratch.read("prices.js")}`;
    scratch.write({ "prices.js": moved });
    await button("Revert Hunk").click();
    await editor.notifications("prices.js has changed since it was compared").waitFor();
    assert.equal(scratch.read("prices.js"), moved);
    await shows("A new first line.");
    await editor.runCommand("Notifications: Clear All Notifications");
  });

  it("adds a lane when a thread is forked", async () => {
    assert.equal(await page().locator(".lane-names").count(), 0);
    await runCli(scratch, "fork", "<b>other</b>", "--yes");
    await textsAre(".lane-names > div", ["main", "<b>other</b>"]);
    await point("forked from main").waitFor();
    await runCli(scratch, "save", "The <b>end</b>");
    await point(/^The <b>end/).waitFor();
    await editor.runCommand("Checkpoint: Compare Threads");
    await editor.answer("main");
    await textsAre(".side-thread", [" <b>other</b>", " main"]);
  });

  it("compares with the workspace in the same tab, and draws a large change lazily", async () => {
    await editor.runCommand("Checkpoint: Compare with Workspace");
    await editor.pick("The <b>end</b>");
    await shows("No files differ.");
    const tabs = editor.page.getByRole("tab", { name: /end<\/b> ↔ Workspace|Changes:/ });
    // The tab's title and the page reach the window apart, in either order.
    await eventually(async () => assert.equal(await tabs.count(), 1));

    const numbers = (count: number) => Array.from({ length: count }, (_, index) => 1000 + index);
    scratch.write(Object.fromEntries(numbers(1000).map((number) => [`many/${number}.txt`, `${number}\n`])));
    scratch.write({ "very-long.txt": numbers(50_000).join("\n") });
    await button("Refresh").click();
    await files().press("End");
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

  describe("a turn's conversation", () => {
    const conversation = () => page().getByRole("region", { name: "Conversation" });
    const call = (name: RegExp) => conversation().getByRole("button", { name });
    const focused = () => page().locator(":focus");
    let agent: ReturnType<typeof talkingAgent>;

    it("follows a running turn, and shows it beside the diff as text", async () => {
      agent = talkingAgent(scratch);
      const reply = `See ${MARKUP} and ![this](https://example.com/x.png)\nIt is \u202eevas.`;
      agent.prompt("Round the prices");
      scratch.write({ "round.js": "exports.round = Math.round;\n" });
      agent.edited("round.js");
      await point(/^Round the prices/).click();
      await shows("The turn is still running.");
      agent.call("Read", { file_path: "prices.js" }, `1\t// shipping\n2\t${MARKUP}`);
      agent.call("Bash", { command: "node --test" }, "1 failing", { hasFailed: true });
      agent.stop(reply);
      await textsAre(".said p", ["Round the prices", reply.replace("\u202e", "[U+202E]")]);
      assert.equal(await page().locator(".conversation-note, .call dl").count(), 0);

      await button("Open Raw Transcript").focus();
      for (const key of ["Tab", "Tab", "Enter", "ArrowDown"]) await editor.page.keyboard.press(key);
      await textsAre(".call dd", ["file_path: prices.js", `1\t// shipping\n2\t${MARKUP}`]);
      assert.match(await focused().innerText(), /^Bash\s+node --test\s+failed$/);
      assert.equal(await conversation().locator("img, a").count(), 0);
      const [left, right] = [await conversation().boundingBox(), await files().boundingBox()];
      assert.ok(left.x + left.width <= right.x && right.y < left.y + left.height);
    });

    it("stays folded in a new page, until Show Transcript, and leads to the raw copy", async () => {
      await call(/^Conversation/).click();
      await textsAre(".said", []);
      await editor.runCommand("View: Close Editor");
      await editor.runCommand("Checkpoint: Compare with Previous");
      await editor.pick("Round the prices");
      await conversation().getByRole("button", { expanded: false }).waitFor();
      await page().locator(".speech", { hasText: "Round the prices" }).waitFor();

      agent.prompt("Only look");
      for (let index = 0; index < 500; index++) agent.call("Grep", { pattern: `word${index}` }, "None");
      agent.stop("Nothing to change.");
      await editor.runCommand("Checkpoint: Show Transcript");
      await editor.pick("Only look");
      await shows("2 messages, 500 tool calls");
      await shows("No files differ.");
      await call(/word0$/).press("End");
      assert.match(await focused().innerText(), /word499$/);

      await button("Open Raw Transcript").click();
      await editor.page.locator(".view-line", { hasText: '"type":"user"' }).first().waitFor();
      await editor.runCommand("View: Close Editor");
    });
  });
});
