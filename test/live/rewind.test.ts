// The proof of a rewind is the model's next request: it holds the earlier turns, and none of the later ones.
// It all happens in a worktree, and only the main folder is connected.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AGENT_TITLES } from "../../src/model/agents";
import { Scratch } from "../support/scratch";
import { DRIVERS } from "./drivers";
import { LiveAgent } from "./live-agent";
import type { Request, Step } from "./model/scripted-model";

/** Each word is in one turn alone: in its prompt, its file, and its reply. */
const WORDS = ["alpha", "bravo", "charlie", "delta", "echo5", "foxtrot"];

for (const driver of DRIVERS)
  describe(`rewinding ${driver.name}`, () => {
    let scratch: Scratch;
    let agent: LiveAgent;
    let original: string;
    let main: string;

    async function turn(word: string, opening: string[], ...first: (Step | Step[])[]) {
      const steps = [
        ...first,
        driver.write(scratch.path(`${word}.txt`), `${word} text\n`),
        { text: `Wrote ${word}.` },
      ];
      return (await agent.ask(`Add ${word}`, steps, opening)).request;
    }

    const turns = () => agent.cli.json(["turns"]);
    const files = () => WORDS.filter((word) => scratch.exists(`${word}.txt`));
    /** The brief has prompts and replies too, but only the conversation has what a tool was given. */
    const remembered = ({ text }: Request) => WORDS.filter((word) => text.includes(`${word} text`));
    const mentioned = ({ text }: Request) => WORDS.filter((word) => text.includes(word));
    const listedIn = (brief: string) => brief.match(/(?<=- \d+: Add )\w+/g);

    function rewind(word: string, ...flags: string[]) {
      const { id } = turns().findLast(({ prompt }) => prompt.includes(`Add ${word}`));
      const outcome = agent.cli.json(["rewind", id, "--yes", ...flags], { env: agent.env });
      const [program, ...opening] = outcome.resume.argv;
      assert.deepEqual([program, outcome.resume.cwd], [driver.name, scratch.folder]);
      return { ...outcome, opening };
    }

    /** opencode's is a database, which it is asked for. */
    function originalLog() {
      const run = (program: string, ...args: string[]) =>
        execFileSync(program, args, { cwd: scratch.folder, env: agent.env, encoding: "utf8", stdio: "pipe" });
      if (driver.name === "opencode")
        return {
          text: run("opencode", "export", original),
          remove: () => run("opencode", "session", "delete", original),
        };
      const paths = run("grep", "-rl", "--include=*.jsonl", "Wrote charlie", scratch.env.HOME)
        .trim()
        .split("\n");
      assert.equal(paths.length, 1, paths.join());
      return { text: readFileSync(paths[0], "utf8"), remove: () => rmSync(paths[0]) };
    }

    before(async () => {
      scratch = new Scratch({});
      agent = await LiveAgent.prepare(driver, scratch);
      main = join(scratch.root, "main");
      const setUp = `mkdir ${main}; mv .git ${main}; cd ${main}
        echo one > app.js; git add .; git commit -qm first; git worktree add -q ${scratch.folder}`;
      execFileSync("sh", ["-ec", setUp], { cwd: scratch.folder, env: scratch.env });
      agent.cli.text(["-C", main, "connect", driver.name, "--yes"], { env: agent.env });
      await turn("alpha", [], driver.callTool("checkpoint_save", { label: "By a tool" }));
      original = turns()[0].session;
      await turn("bravo", driver.resume(original));
      await turn("charlie", driver.resume(original));
    });

    after(async () => {
      await agent.end([main]);
      scratch.dispose();
    });

    it("has hooks and tools in a worktree of the folder that was connected", () => {
      assert.deepEqual([turns().length, agent.cli.json(["-C", main, "turns"])], [3, []]);
      assert.match(agent.cli.text(["list", "--all"]), /By a tool/);
      const { checks } = JSON.parse(agent.cli.run(["doctor", "--json"]).stdout);
      const { message } = checks.find(({ name }) => name === AGENT_TITLES[driver.name]);
      // Codex runs here with the flag that stands for the user's trust.
      if (driver.name !== "codex") assert.match(message, /^Connected; last heard/);
    });

    it("gives a copy that ends before the turn, and leaves the original as it is", async () => {
      const before = originalLog().text;
      const { opening, conversation, prompt } = rewind("bravo");
      assert.deepEqual(conversation, { agent: driver.name, original, laterTurns: 1, noCopy: null });
      assert.match(prompt, /Add bravo/);
      assert.deepEqual(files(), ["alpha"]);

      const request = await turn("delta", opening);
      assert.deepEqual(remembered(request), ["alpha"]);
      assert.ok(request.text.includes("Wrote alpha."));
      assert.deepEqual(mentioned(request), ["alpha", "delta"]);
      assert.equal(originalLog().text, before);
      assert.notEqual(turns()[0].session, original);
      assert.deepEqual(listedIn(agent.cli.text(["brief"])), ["alpha", "delta"]);
    });

    it("needs no log of the agent's own, and can leave the files", async () => {
      originalLog().remove();
      const { opening, changes } = rewind("charlie", "--only", "conversation");
      assert.deepEqual([changes, files()], [[], ["alpha", "delta"]]);

      const request = await turn("echo5", opening);
      assert.deepEqual(remembered(request), ["alpha", "bravo"]);
      assert.ok(!/charlie|Add delta/.test(request.text));
      const [, unseen] = request.text.replaceAll("\\n", " ").split("since this conversation last saw them");
      assert.deepEqual(unseen.split("##")[0].match(/\w+\.txt/g), ["bravo.txt", "delta.txt"]);
    });

    it("starts a new conversation with the brief when there is no transcript", async () => {
      agent.cli.text(["config", "agents.transcripts", "off"]);
      await turn("foxtrot", driver.resume(turns()[0].session));
      const { opening, conversation } = rewind("foxtrot");
      assert.deepEqual([opening, conversation.noCopy], [[], "off"]);

      const { request } = await agent.ask("Carry on from there", [{ text: "Yes." }]);
      assert.deepEqual(remembered(request), []);
      assert.deepEqual(listedIn(request.text), ["alpha", "echo5"]);
      assert.match(request.text, /Undone approaches[^#]*Add bravo/);
      assert.ok(!/foxtrot|charlie/.test(request.text));
    });
  });
