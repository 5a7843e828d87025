// Claude Code can go back in its own conversation, and runs no hook for that.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { Session } from "../support/engine";
import { claude } from "./drivers/claude";
import { LiveAgent } from "./live-agent";

describe("Claude Code's own /rewind", () => {
  let scratch: Session;
  let agent: LiveAgent;

  after(async () => {
    await agent?.end();
    await scratch.end();
  });

  it("takes the prompts that it went back over out of the brief", async () => {
    scratch = new Session({ "app.js": "one\n" });
    agent = await LiveAgent.prepare(claude, scratch);
    agent.cli.text(["connect", "claude", "--yes"]);
    const terminal = await agent.open();
    const turn = async (word: string) => {
      agent.model.answer(`Tell me about ${word}`, { text: `That was ${word}.` });
      await terminal.enter(`Tell me about ${word}`);
      await terminal.shows(new RegExp(`That was ${word}`));
      await terminal.until("the turn to end", async () => !(await scratch.call("turns"))[0].isWorking);
      await agent.idle(terminal);
    };
    await turn("alpha");
    await turn("bravo");
    await terminal.enter("/rewind", /Restore earlier code/);
    await terminal.shows(/\(current\)/);
    const chosen = /❯ Tell me about bravo\s+No code changes/;
    // A dialog ignores keys for a moment after it opens.
    await terminal.until("the prompt to be chosen", async () => {
      if (chosen.test(terminal.screen)) return true;
      terminal.press(terminal.screen.includes("❯ (current)") ? "Up" : "Down");
      await pause(2000);
      return false;
    });
    await terminal.choose(chosen);
    await terminal.choose(/Restore conversation/);
    await terminal.until(
      "the turn to go",
      () => !/That was bravo|Restore conversation/.test(terminal.screen),
    );
    // Claude Code puts the old prompt back into its input box.
    await terminal.shows(/Tell me about bravo/);
    terminal.press("C-u");
    await turn("charlie");

    assert.doesNotMatch(agent.model.requestsFor("Tell me about charlie")[0].text, /bravo/);
    const { text } = await scratch.call("brief");
    assert.deepEqual(text.match(/(?<=^- \d.*: Tell me about )\w+/gm), ["alpha", "charlie"]);
  });
});
