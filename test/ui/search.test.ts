import assert from "node:assert/strict";
import { eventually, useEditor } from "../support/editor";
import { Session } from "../support/engine";
import { LoggedAgent } from "../turns/logged-agent";
import { numbered } from "../turns/rig";
import { seeProtected } from "./steps";

const CAPPED = `${numbered(80)}  return Math.min(cap, delay); // $(bug)\n`;

describe("searching versions and conversations", () => {
  let scratch: Session;
  const { startEditor } = useEditor();
  after(() => scratch.end());

  it("fills as the user types, opens a version at its line, restores it, and opens a conversation", async () => {
    const many = Array.from({ length: 110 }, (_, at) => [`many/${at}.txt`, `filler ${at}\n`]);
    scratch = new Session({
      ...Object.fromEntries(many),
      ".gitignore": "notes\n",
      notes: "Math.min notes\n",
    });
    const agent = new LoggedAgent(scratch);
    await agent.answers("Limit the retries", "I used Math.min there", { "src/retry.js": CAPPED });
    await agent.answers("Simplify", "Done", { "src/retry.js": "simple\n" });
    const editor = await startEditor(scratch);
    const rows = () => editor.quickPickRows();
    const search = async (text: string, first: RegExp) => {
      await editor.runCommand("Checkpoint: Search Versions and Conversations");
      await editor.page.getByPlaceholder("Text from any past version").fill(text);
      await eventually(async () => assert.match(await rows().first().innerText(), first));
    };
    const restores = async () => {
      assert.match(await editor.answerDialog(/^Restore$/), /src\/retry\.js/);
      await eventually(() => assert.equal(scratch.read("src/retry.js"), CAPPED));
    };
    await seeProtected(editor);

    await search("Math.min", /\$.\(bug\)\s+src\/retry\.js:81 · until .* · Claude Code: Limit the retries/);
    await eventually(async () => assert.equal(await rows().count(), 3));
    await editor.page.mouse.move(0, 0);
    await editor.page.getByRole("button", { name: "Search Ignored Files Too" }).click();
    await rows().filter({ hasText: "notes:1 · current · ignored" }).waitFor();
    await editor.screenshot("search");
    await editor.pick("retry.js:81");
    await editor.statusBarItems("Ln 81, Col 18 (8 selected)").waitFor();
    await editor.screenshot("search-opened");
    await editor.page.locator(".editor-actions").getByRole("button", { name: "Restore File" }).click();
    await restores();

    scratch.remove("src/retry.js");
    await scratch.save();
    await search("min(cap", /retry\.js:81/);
    await rows().first().getByRole("button", { name: "Restore This Version" }).click();
    await restores();

    await search("filler", /filler/);
    await eventually(async () => {
      await editor.page.keyboard.press("Control+End");
      assert.match(await rows().last().innerText(), /Load more/);
    });
    await editor.pick("Load more");
    await editor.page.locator('.quick-input-list [aria-setsize="110"]').first().waitFor();
    await editor.quickInput().fill("nowhere at all");
    await rows().filter({ hasText: "Nothing was found" }).waitFor();

    await search("retries", /Limit the retries\s+Prompt/);
    await editor.page.keyboard.press("Enter");
    await editor.webview().getByText("I used Math.min there").first().waitFor();
    await editor.screenshot("search-conversation");
  });
});
