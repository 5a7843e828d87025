// What agents do to the session, through hooks, through tools and through saved contexts.
import type { Decision, Task } from "../../../src/model/session-state";
import { Agent } from "../../turns/rig";
import type { Observer } from "./observer";
import { nameIn } from "./said";
import { editOf, readingOf, type FileEdit } from "./spec-files";

export interface Turn {
  id: string;
  /** The tasks of the agent's own list that it completed. */
  completed: string[];
  /** It has ended, and nothing else changed that list while it ran. */
  isClean: boolean;
}

export class Agents {
  readonly turns: Turn[] = [];
  private agent: Agent;
  private open: { turn: Turn; disturbances: number } | undefined;
  private conversations = 0;

  constructor(private readonly observer: Observer) {
    this.agent = new Agent(observer.session);
  }

  async stop() {
    const { observer, open } = this;
    if (!open) return;
    await observer.active(() => this.agent.stop());
    open.turn.isClean = open.disturbances === observer.disturbances;
    this.open = undefined;
  }

  async newConversation() {
    await this.stop();
    this.agent = new Agent(this.observer.session, `conversation-${++this.conversations}`);
    await this.turn();
    if (
      [...this.observer.thread.said.values()].some(
        ({ list, isRemoved }) => list !== "decisions" && !isRemoved,
      )
    )
      this.observer.meet("a person's list outlasts a conversation");
  }

  async handoff() {
    const { observer } = this;
    await this.stop();
    const note = observer.fresh("said");
    await observer.active(async () => {
      await observer.session.call("handoff", { agent: "claude", note });
      observer.thread.said = new Map([...observer.thread.said, [note, { list: "decisions" }]]);
    });
  }

  async edit(edit: FileEdit, which: number) {
    const { observer } = this;
    const { session } = observer;
    await this.turn();
    const [path, content] = editOf(observer.files, edit, which, observer.fresh("text"));
    if (content === null) return;
    let end: () => Promise<void>;
    await observer.passive(async () => (end = await this.agent.start("Write", { file_path: path, content })));
    await observer.passive(() => {
      session.write({ [path]: content });
      return end();
    });
  }

  /** Keeps its list, and adds one task that is done and one that is not. With `repeats`, a person's tasks too. */
  async writeTodos(repeats: boolean) {
    const { observer } = this;
    const turn = await this.turn();
    const { session, tasks } = observer.shown.agent;
    const kept =
      session === this.agent.id ? tasks.filter(({ title }) => title.startsWith("todo")).slice(-2) : [];
    const [done, open] = [observer.fresh("todo"), observer.fresh("todo")];
    const todos = [
      ...kept,
      ...(repeats ? this.copyTasks() : []),
      { title: done, status: "completed" },
      { title: open, status: "pending" },
    ];
    turn.completed.push(done);
    await observer.passive(() =>
      this.agent.send("PostToolUse", {
        tool_name: "TodoWrite",
        tool_use_id: done,
        tool_input: { todos: todos.map(({ title, status }) => ({ content: title, status })) },
      }),
    );
  }

  async planMode(isOn: boolean) {
    const { observer } = this;
    await this.turn();
    await observer.followPlan();
    const isSet = observer.thread.position.by === "person";
    const guess = isOn ? "Planning" : "Implementation";
    const tool = { tool_name: isOn ? "EnterPlanMode" : "ExitPlanMode", tool_use_id: observer.fresh("agent") };
    await observer.active(
      () => this.agent.send("PostToolUse", { ...tool, tool_input: isOn ? {} : { plan: "A plan" } }),
      isSet ? undefined : guess,
    );
    // With a feature under way, its files alone would hold the phase.
    if (isSet && !observer.thread.position.read && observer.thread.position.phase !== guess)
      observer.meet("plan mode leaves a person's phase");
  }

  decide() {
    const { observer } = this;
    return observer.active(() =>
      observer.session.call("decide", { text: observer.fresh("agent"), byAgent: true }),
    );
  }

  /** Replaces every list: with its own entries alone, or also with those that it saw at a checkpoint. */
  report(way: "tool" | "context", seenAt: number | null, phase: string | undefined) {
    const { observer } = this;
    const { session, thread } = observer;
    const name = observer.fresh("agent");
    const seen: Decision[] = seenAt === null ? [] : observer.pick(seenAt).checkpoint.workflow.decisions;
    const decisions = [...seen.filter(({ text }) => thread.said.has(nameIn(text) ?? "")), name];
    const tasks: Task[] = [
      ...(seenAt === null ? [] : this.copyTasks()),
      { title: observer.fresh("agent"), status: "pending" },
    ];
    const agent = { tasks, memory: [observer.fresh("agent")] };
    const listed = readingOf(observer.files)?.tasks ?? [];
    const isFinished = listed.length > 0 && listed.every(({ status }) => status === "completed");
    const step = isFinished ? undefined : { index: 1, total: 2, title: name };
    const context = { agent, workflow: { decisions, phase, step }, channels: { last: name } };
    observer.disturbances++;
    return observer.active(
      () =>
        way === "tool"
          ? session.call("editSession", { agent, decisions, byAgent: true })
          : session.call("save", { context }),
      way === "context" ? phase : undefined,
    );
  }

  private copyTasks(): Task[] {
    const { shown, copied } = this.observer;
    const titles = shown.agent.tasks.map(({ title }) => title).filter((title) => title.startsWith("said"));
    for (const title of titles) copied.add(title);
    return titles.map((title) => ({ title, status: "pending" }));
  }

  /** The open turn, or a new one. */
  private async turn() {
    const { observer } = this;
    if (this.open) return this.open.turn;
    const turn: Turn = { id: "", completed: [], isClean: false };
    await observer.active(async () => (turn.id = await this.agent.prompt(observer.fresh("ask"))));
    this.turns.push(turn);
    this.open = { turn, disturbances: observer.disturbances };
    return turn;
  }
}
