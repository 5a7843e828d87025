// One day's work with a real agent, in its terminal interface. It checks nothing: scenario.test.ts does that.
import { Rig } from "../agents/hook-rig";
import type { Session } from "../support/engine";
import type { LiveAgent } from "./live-agent";
import type { Step } from "./model/scripted-model";
import type { Terminal } from "./terminal";

export const PROJECT = {
  "package.json": JSON.stringify({ scripts: { test: "test -f fixed.txt || exit 3" } }),
};
export const PROMPTS = {
  work: "Add sign-in to the app",
  delegate: "Have a helper write the notes",
  interrupted: "Run the slow job",
  compacted: "Say where we are",
  plan: "Think about sign-out",
  resumed: "Carry on from yesterday",
  restored: "Look at the folder again",
  headless: "Answer from a script",
  disconnected: "Work with nobody watching",
};
export const TASKS = ["Write the form", "Check the password"] as const;
export const DECISION = "Use cookies";
export const PLAN = "1. Clear the cookie";
export const COMMENT = "Hash the password first";
const SUBTASK = "Put the notes in a file";

export const replyTo = (prompt: string) => `Done with turn ${Object.values(PROMPTS).indexOf(prompt) + 1}.`;

export class Scenario {
  readonly rig: Rig;
  private terminal: Terminal;

  constructor(
    private readonly agent: LiveAgent,
    private readonly scratch: Session,
  ) {
    this.rig = new Rig(scratch);
  }

  /** Gives the history as it was before anything was taken back. */
  async work() {
    const { agent, scratch } = this;
    const { driver } = agent;
    this.terminal = await agent.open();
    await this.turn(PROMPTS.work, [
      this.write("sign-in.js"),
      driver.shell("npm test"),
      driver.shell("touch fixed.txt"),
      driver.shell("npm test"),
      driver.tasks(...TASKS),
      driver.callTool("checkpoint_record_decision", { text: DECISION }),
    ]);
    await this.delegate();
    await this.interrupt();
    await driver.compact(this.terminal);
    await agent.idle(this.terminal);
    await this.turn(PROMPTS.compacted, []);

    await driver.plan.enter(this.terminal);
    await this.send(PROMPTS.plan, [driver.plan.propose(PLAN, scratch), this.write("sign-out.js")]);
    await driver.plan.accept(this.terminal);
    await this.answered(PROMPTS.plan);
    await this.quit();
    return { turns: await this.turns(), timeline: await this.rig.timeline() };
  }

  /**
   * Takes work back three times: before a resume, while the agent is open, and before a run with no terminal.
   * The resumed conversation also gets a comment, and a change that was undone in a review.
   */
  async takeBack() {
    const { agent } = this;
    const turns = await this.turns();
    const opening = agent.driver.resume(turns[0].session);
    agent.cli.text(["revert", "--turn", turns.at(-1).id, "--yes"]);
    this.terminal = await agent.open(opening);
    await this.scratch.call("addComment", { path: "sign-in.js", line: 1, text: COMMENT });
    await this.scratch.call("undoChanges", { paths: ["sign-in.js"] });
    await this.turn(PROMPTS.resumed, []);

    agent.cli.text(["restore", turns[1].after, "--only", "files", "--yes"]);
    await this.turn(PROMPTS.restored, []);
    await this.quit();

    agent.cli.text(["restore", turns[0].after, "--yes"]);
    await agent.ask(PROMPTS.headless, [{ text: replyTo(PROMPTS.headless) }], opening);
  }

  async turns() {
    return (await this.scratch.call("turns")).reverse();
  }

  private async delegate() {
    const { model, driver } = this.agent;
    const { start, report, isInBackground } = driver.subagent;
    const [first, ...rest] = [this.write("notes.txt")].flat();
    const afterParentStops: Step = async (request) => {
      if (isInBackground) await this.terminal.until("the parent to stop", () => this.hasEnded());
      return typeof first === "function" ? first(request) : first;
    };
    model.answer(PROMPTS.delegate, start(SUBTASK), { text: replyTo(PROMPTS.delegate) });
    model.answer(SUBTASK, afterParentStops, rest, report("The notes are written."));
    await this.submit(PROMPTS.delegate);
    await this.answered(PROMPTS.delegate);
  }

  private async interrupt() {
    const { agent, terminal, scratch } = this;
    agent.model.answer(PROMPTS.interrupted, agent.driver.shell("touch half.txt; sleep 600"));
    await this.submit(PROMPTS.interrupted);
    await terminal.until("the command to start", () => scratch.exists("half.txt"));
    await terminal.shows(agent.driver.screens.busy);
    await agent.driver.interrupt(terminal);
    await agent.idle(terminal);
    if (!agent.driver.lacks.includes("interruption"))
      await terminal.until("the turn to end", () => this.hasEnded());
  }

  private async turn(prompt: string, steps: (Step | Step[])[]) {
    await this.send(prompt, steps);
    await this.answered(prompt);
  }

  private send(prompt: string, steps: (Step | Step[])[]) {
    this.agent.model.answer(prompt, ...steps, { text: replyTo(prompt) });
    return this.submit(prompt);
  }

  /** An agent that is still loading a conversation takes letters, and drops Enter. */
  private async submit(prompt: string) {
    const { terminal, agent } = this;
    await terminal.enter(prompt);
    let pressedAt = Date.now();
    await terminal.until(`the model to get "${prompt}"`, () => {
      if (agent.model.requestsFor(prompt).length > 0) return true;
      if (Date.now() - pressedAt < 5000) return false;
      terminal.press("Enter");
      pressedAt = Date.now();
      return false;
    });
  }

  private async answered(prompt: string) {
    const { terminal } = this;
    await terminal.until(`the answer to "${prompt}"`, () => terminal.screen.includes(replyTo(prompt)));
    await terminal.until("the turn to end", () => this.hasEnded());
    await this.agent.idle(terminal);
  }

  private async hasEnded() {
    const { sessions } = await this.scratch.call("overview");
    return !sessions.some(({ isWorking }) => isWorking);
  }

  private async quit() {
    await this.agent.driver.quit(this.terminal);
    await this.terminal.until("the agent to exit", () => this.terminal.hasExited);
  }

  private write(name: string) {
    return this.agent.driver.write(this.scratch.path(name), `${name}\n`);
  }
}
