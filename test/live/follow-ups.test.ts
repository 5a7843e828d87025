// The user types while a real agent works. What each agent then does is in the table of docs/reference/agents.md.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { Session } from "../support/engine";
import { DRIVERS } from "./drivers";
import { LiveAgent } from "./live-agent";
import type { Step } from "./model/scripted-model";

const [PROMPT, FOLLOW_UP, LATE] = ["Write the first file", "And write the second too", "Then a third one"];
/** The user leaves one just before each message. */
const COMMENTS = { [FOLLOW_UP]: "Name it better", [LATE]: "Count from zero" };
/** Time for the agent to queue a message, which each shows in its own way. */
const SENDING_MS = 1500;
/** Whether the agent runs a message as a new turn, if it comes while the model writes its last answer. */
const HOLDS_BACK = { claude: true, codex: false, copilot: true, opencode: false };

for (const driver of DRIVERS.filter(({ name }) => name in HOLDS_BACK))
  describe(`typing while ${driver.name} works`, function () {
    this.timeout(200_000);
    let scratch: Session;
    let agent: LiveAgent;

    after(async () => {
      await agent?.end();
      await scratch.end();
    });

    it("adds the message to the turn that took it in, or else starts a turn with it", async () => {
      scratch = new Session({ "app.js": "one\n" });
      agent = await LiveAgent.prepare(driver, scratch);
      agent.cli.text(["connect", driver.name, "--yes"]);
      const terminal = await agent.open();
      const write = (name: string) => driver.write(scratch.path(name), `${name}\n`);
      /** The model answers only once the message has been sent. */
      const typing =
        (message: string, step: Step): Step =>
        async (request) => {
          await scratch.call("addComment", { path: "app.js", line: 1, text: COMMENTS[message] });
          await terminal.enter(message);
          await pause(SENDING_MS);
          return typeof step === "function" ? step(request) : step;
        };
      // Codex may drop the answer during which a message comes, so that one writes nothing.
      const [idle] = [driver.shell("true")].flat();
      agent.model.answer(
        PROMPT,
        write("a.txt"),
        typing(FOLLOW_UP, idle),
        write("b.txt"),
        typing(LATE, { text: "Wrote two." }),
      );
      agent.model.answer(LATE, write("c.txt"), { text: "Wrote three." });
      await terminal.enter(PROMPT);
      await terminal.shows(/Wrote three/);
      const turns = async () => (await scratch.call("turns")).reverse();
      await terminal.until("the turn to end", async () => !(await turns()).at(-1).isWorking);

      const found = [];
      for (const { id, changes } of await turns()) {
        const { messages } = await scratch.call("conversation", { ref: id });
        const prompts = messages.flatMap((each) => (each.kind === "prompt" ? each.text : []));
        found.push([...prompts, ...changes.map(({ path }) => path)]);
      }
      assert.deepEqual(
        found,
        HOLDS_BACK[driver.name]
          ? [
              [PROMPT, FOLLOW_UP, "a.txt", "b.txt"],
              [LATE, "c.txt"],
            ]
          : [[PROMPT, FOLLOW_UP, LATE, "a.txt", "b.txt", "c.txt"]],
      );
      const sent = agent.model.requestsFor(LATE).at(-1).text;
      assert.deepEqual(
        Object.values(COMMENTS).map((comment) => sent.split(comment).length - 1),
        [1, 1],
      );
      const { text } = await scratch.call("brief", {});
      assert.deepEqual(
        [FOLLOW_UP, LATE].map((message) => text.split(message).length - 1),
        [1, 1],
      );
    });
  });
