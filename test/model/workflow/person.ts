// What a person does to the session: phases, lists, and answers to requests.
import assert from "node:assert/strict";
import { hasCode } from "../../../src/model/errors";
import type { Task } from "../../../src/model/session-state";
import type { Observer, Request } from "./observer";
import { rankOf } from "./phases";
import { nameIn, textsOf, type Entry, type ListName } from "./said";
import { changedPaths, editOf, readingOf, type FileEdit, type Files } from "./spec-files";

export class Person {
  constructor(private readonly observer: Observer) {}

  edit(edit: FileEdit, which: number) {
    const { observer } = this;
    const [path, text] = editOf(observer.files, edit, which, observer.fresh("text"));
    const { session } = observer;
    return observer.passive(() => (text === null ? session.remove(path) : session.write({ [path]: text })));
  }

  /** Takes the files to the next gated phase, or to just before it. */
  async workUpToGate({ stopsShort = false } = {}) {
    const { observer } = this;
    const rankIn = (files: Files) => rankOf(readingOf(files)?.phase ?? null);
    const next = observer.gated.find((phase) => rankOf(phase) > rankOf(observer.shown.workflow.phase));
    const goal = Math.min(rankOf(next ?? "Implementation"), rankOf("Implementation"));
    while (rankIn(observer.files) < goal) {
      const [path, text] = editOf(observer.files, "advance", 0, "text");
      if (stopsShort && rankIn({ ...observer.files, [path]: text! }) >= goal) return;
      await this.edit("advance", 0);
      if (rankIn(observer.files) < goal) await observer.followPlan();
    }
  }

  async removeSpecs() {
    const { observer } = this;
    if (observer.session.exists("specs")) await observer.passive(() => observer.session.remove("specs"));
  }

  save() {
    return this.observer.active(() => this.observer.session.call("save"));
  }

  setPhase(phase: string, byAgent = false) {
    const { observer } = this;
    const { thread } = observer;
    return observer.active(async () => {
      const isThere = phase === thread.position.phase;
      const opens = isThere || !observer.gated.includes(phase) || observer.opens(phase);
      try {
        await observer.session.call("setPhase", { phase, byAgent });
      } catch (error) {
        if (opens || !hasCode(error, "GATE_PENDING")) throw error;
        return observer.meet(thread.permits.delete(phase) ? "an approval lapses" : "a gate stays shut");
      }
      if (!isThere) observer.enter(phase, byAgent ? "other" : "person");
      if (!byAgent) thread.position = { ...thread.position, by: "person" };
      if (!isThere) thread.position = { ...thread.position, isWaiting: false };
    });
  }

  add(list: ListName) {
    const { observer } = this;
    const name = observer.fresh("said");
    return observer.active(async () => {
      if (list === "decisions") await observer.session.call("decide", { text: name });
      else await this.change(list, textsOf(observer.shown, list).length, name);
      this.say(name, list === "tasks" ? { list, statuses: ["pending"], ticks: [] } : { list });
    });
  }

  /** With `rewords`, another takes its place. */
  async remove(list: ListName, which: number, rewords: boolean) {
    const { observer } = this;
    const chosen = this.choose(list, which);
    if (!chosen) return this.add(list);
    observer.disturbances++;
    const name = rewords ? observer.fresh("said") : undefined;
    const status = observer.shown.agent.tasks[chosen.at]?.status;
    await observer.active(async () => {
      await this.change(list, chosen.at, name);
      this.say(chosen.name, { list, isRemoved: true });
      // An agent's own list belongs to a checkpoint, so what is taken from it may come back.
      if (list !== "decisions" && !chosen.isOwn) observer.copied.add(chosen.name);
      if (name) this.say(name, list === "tasks" ? { list, statuses: [status!], ticks: [] } : { list });
    });
  }

  async tick(which: number) {
    const { observer } = this;
    const chosen = this.choose("tasks", which);
    if (!chosen) return this.add("tasks");
    observer.disturbances++;
    const { tasks } = observer.shown.agent;
    const status: Task["status"] = tasks[chosen.at]!.status === "completed" ? "pending" : "completed";
    await observer.active(async () => {
      await this.sendTasks(tasks.with(chosen.at, { title: chosen.name, status }));
      if (!chosen.isOwn) return;
      const ticks = [...observer.thread.said.get(chosen.name)!.ticks!, observer.fresh("tick")];
      this.say(chosen.name, { list: "tasks", statuses: [status], ticks });
    });
  }

  request(phase?: string) {
    const { observer } = this;
    return observer.active(async () => {
      const gate = await observer.session.call("requestGate", { text: observer.fresh("ask"), phase });
      assert.equal(gate.status, "pending");
    });
  }

  /** Counts back from the newest request that has no answer. Gives the request. */
  async answer(which: number, way: "approve" | "reject" | "review") {
    const { observer } = this;
    const { thread } = observer;
    const open = observer.shown.gates.filter(({ answeredAt }) => answeredAt === null);
    const request = thread.requests.get(open.at(-1 - (which % open.length))?.id ?? "");
    if (!request) return undefined;
    await observer.active(() => (way === "reject" ? this.reject(request) : this.approve(request, way)));
    return request;
  }

  private async reject(request: Request) {
    const { session, thread, files } = this.observer;
    const note = this.observer.fresh("said");
    await session.call("answerGate", { id: request.gate.id, approved: false, note });
    this.say(note, { list: "decisions" });
    request.status = "rejected";
    thread.permits.delete(request.gate.phase ?? "");
    thread.rejections.set(request.gate.phase, { files });
  }

  private async approve(request: Request, way: "approve" | "review") {
    const { observer } = this;
    const { session, thread, files } = observer;
    const { id } = request.gate;
    const note = observer.fresh("said");
    const call = () =>
      way === "review"
        ? session.call("reviewGate", { id })
        : session.call("answerGate", { id, approved: true, note });
    if (request.status === "lapsed") {
      observer.meet("a lapsed request is refused");
      return assert.rejects(call(), { code: "GATE_PENDING" });
    }
    const isAsShown = changedPaths(request.files, files).length === 0;
    request.files = files;
    if (way === "review") return void (await call());
    if (!isAsShown) {
      observer.meet("changed files are not approved");
      return assert.rejects(call(), { code: "PLAN_CHANGED" });
    }
    const { phase, enters, checkpoint, since } = await call();
    this.say(note, { list: "decisions" });
    request.status = "approved";
    const approved = observer.saved.get(checkpoint)!;
    assert.deepEqual(approved.files, files);
    approved.isApproved = true;
    if (phase === null) return;
    thread.rejections.delete(phase);
    const feature = rankOf(thread.position.phase) <= rankOf("Architecture") && readingOf(files)?.feature;
    const documents = Object.keys(files).filter((path) => feature && path.startsWith(feature));
    const shown = [...changedPaths(observer.saved.get(since)!.files, files), ...documents];
    thread.permits.set(phase, { files, shown });
    if (enters && phase !== thread.position.phase) observer.enter(phase, "person");
  }

  private say(name: string, entry: Entry) {
    const { thread } = this.observer;
    thread.said = new Map([...thread.said, [name, entry]]);
  }

  /** Any entry but a file's, or an agent's copy of one that is gone. */
  private choose(list: ListName, which: number) {
    const { shown, thread } = this.observer;
    const candidates = textsOf(shown, list).flatMap((text, at) => {
      const name = nameIn(text) ?? text;
      const entry = thread.said.get(name);
      const isOwn = entry !== undefined && !entry.isRemoved;
      return isOwn || /^(agent|todo)/.test(name) ? { name, at, isOwn } : [];
    });
    return candidates.at(-1 - (which % candidates.length));
  }

  private async sendTasks(tasks: Task[]) {
    const { agent } = await this.observer.session.call("editSession", { agent: { tasks } });
    // Beside a task file, an agent's own tasks show only while they are open.
    const lines = (all: Task[]) =>
      all
        .filter(
          ({ title, status }) =>
            !tasks[0]?.title.startsWith("text") || status === "pending" || title.startsWith("said"),
        )
        .map(({ title, status }) => `${title} ${status}`)
        .sort();
    assert.deepEqual(lines(agent.tasks), lines(tasks));
  }

  /** Sends the whole list as it is shown, as the editor does, with one place filled or emptied. */
  private change(list: ListName, at: number, text: string | undefined) {
    const { shown, session } = this.observer;
    const put = <Item>(items: Item[], make: (text: string, old?: Item) => Item) =>
      items.toSpliced(at, 1, ...(text ? [make(text, items[at])] : []));
    if (list === "memory")
      return session.call("editSession", { agent: { memory: put(shown.agent.memory, (each) => each) } });
    if (list === "decisions")
      return session.call("editSession", {
        decisions: put(shown.workflow.decisions, (each, old) => ({ ...old!, text: each })),
      });
    const tasks = put(shown.agent.tasks, (title, old): Task => ({ title, status: old?.status ?? "pending" }));
    return this.sendTasks(tasks);
  }
}
