// What a person has said on one thread. Every entry has a name that is used once, such as "said 7".
import assert from "node:assert/strict";
import { isDeepStrictEqual as same } from "node:util";
import type { SessionState, Task } from "../../../src/model/session-state";

export type ListName = "decisions" | "tasks" | "memory";

export interface Entry {
  list: ListName;
  isRemoved?: true;
  /** For a task. Two threads that ticked it unknown to each other leave two to choose from. */
  statuses?: Task["status"][];
  /** A name for each time that a person changed its status. */
  ticks?: string[];
}

export type Said = ReadonlyMap<string, Entry>;

export const nameIn = (text: string) => /\b(said|agent) \d+/.exec(text)?.[0];

export function textsOf({ workflow, agent }: SessionState, list: ListName) {
  if (list === "decisions") return workflow.decisions.map(({ text }) => text);
  return list === "tasks" ? agent.tasks.map(({ title }) => title) : agent.memory;
}

/** All that was said in either. */
export function joined(ours: Said, theirs: Said): Said {
  const all = new Map(ours);
  for (const [name, other] of theirs) {
    const own = ours.get(name) ?? other;
    const knows = (a: Entry, b: Entry) => (b.ticks ?? []).every((tick) => a.ticks?.includes(tick));
    if (own.isRemoved || other.isRemoved) all.set(name, { list: own.list, isRemoved: true });
    else if (knows(own, other)) all.set(name, own);
    else if (knows(other, own)) all.set(name, other);
    else {
      const ticks = [...new Set([...own.ticks!, ...other.ticks!])];
      all.set(name, { list: "tasks", ticks, statuses: [...own.statuses!, ...other.statuses!] });
    }
  }
  return all;
}

/** Without what a write brought when it turned `before` into `after`, unless a person has touched that since. */
export function takenBack(now: Said, before: Said, after: Said): Said {
  const left = new Map(now);
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    if (!same(now.get(name), after.get(name))) continue;
    const old = before.get(name);
    if (old) left.set(name, old);
    else left.delete(name);
  }
  return left;
}

/** An agent's own list is the agent's, even where it repeats a person's entry. `copied` names those. */
export function assertSaid(state: SessionState, said: Said, copied: ReadonlySet<string>) {
  for (const list of ["decisions", "tasks", "memory"] as const) {
    const names = textsOf(state, list).flatMap((text) => nameIn(text) ?? []);
    const isPersons = (name: string) => name.startsWith("said") || said.has(name);
    const standing = [...said]
      .filter(([, entry]) => entry.list === list && !entry.isRemoved)
      .map(([name]) => name);
    const shown = names.filter((name) => isPersons(name) && (standing.includes(name) || !copied.has(name)));
    assert.deepEqual(
      shown.sort(),
      standing.sort(),
      `a person's ${list}: ${shown.join()}, not ${standing.join()}`,
    );
  }
  for (const { title, status } of state.agent.tasks) {
    const statuses = said.get(title)?.statuses;
    if (!statuses || (copied.has(title) && statuses.includes("pending"))) continue;
    assert.ok(statuses.includes(status), `${title} is ${status}`);
  }
}
