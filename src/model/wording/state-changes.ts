import { titleOfAgent } from "../agents";
import type { SessionState, Task } from "../session-state";

/** One value that came, went or changed. `name` tells it from its neighbours: a task's title, a channel's key. */
export interface ValueChange {
  name?: string;
  before: string | null;
  after: string | null;
}

export interface StateChange {
  subject: string;
  values: ValueChange[];
}

/** `key` says which values on the two sides are the same thing. */
interface Value {
  key: string;
  name?: string;
  text: string;
}

/** What each request for approval asked, by its id. */
export type GateTitles = Record<string, string>;

const TASK_WORDS: Record<Task["status"], string> = {
  pending: "to do",
  in_progress: "in progress",
  completed: "done",
  cancelled: "cancelled",
};

const single = (text: string | null): Value[] => (text === null ? [] : [{ key: "", text }]);
const listed = (text: string): Value => ({ key: text, text });
const named = (name: string, text: string): Value => ({ key: name, name, text });
const withDetail = (text: string, detail: string | null): string => (detail ? `${text}: ${detail}` : text);

const SUBJECTS: Record<string, (state: SessionState, gateTitles: GateTitles) => Value[]> = {
  Phase: ({ workflow }) => single(workflow.phase),
  Step: ({ workflow: { step } }) => single(step && withDetail(`${step.index} of ${step.total}`, step.title)),
  Decisions: ({ workflow }) => workflow.decisions.map(({ text }) => listed(text)),
  Gate: ({ workflow: { gate } }, titles) =>
    gate ? [{ key: gate.id, name: titles[gate.id], text: withDetail(gate.status, gate.note) }] : [],
  Agent: ({ agent }) => single(agent.name && titleOfAgent(agent.name)),
  Session: ({ agent }) => single(agent.session),
  Model: ({ agent }) => single(agent.model),
  Prompt: ({ agent }) => single(agent.prompt),
  Tasks: ({ agent }) => agent.tasks.map(({ title, status }) => named(title, TASK_WORDS[status])),
  Memory: ({ agent }) => agent.memory.map(listed),
  Channels: ({ channels }) => Object.entries(channels).map(([key, value]) => named(key, sortedJson(value))),
};

/** What differs between two session states, in words. A new order alone is no difference. */
export function stateChanges(
  before: SessionState,
  after: SessionState,
  gateTitles: GateTitles = {},
): StateChange[] {
  return Object.entries(SUBJECTS)
    .map(([subject, valuesOf]) => ({
      subject,
      // A request that a later one follows has not been withdrawn.
      values: valueChanges(valuesOf(before, gateTitles), valuesOf(after, gateTitles)).filter(
        (change) => subject !== "Gate" || change.after !== null,
      ),
    }))
    .filter(({ values }) => values.length > 0);
}

function valueChanges(before: Value[], after: Value[]): ValueChange[] {
  const gone = [...before];
  const take = (matches: (old: Value) => boolean): Value | undefined => {
    const index = gone.findIndex(matches);
    return index === -1 ? undefined : gone.splice(index, 1)[0];
  };
  // Equal values pair off first, so that two tasks with one title are not mistaken for each other.
  const changed = after
    .filter(({ key, text }) => !take((old) => old.key === key && old.text === text))
    .map(({ key, name, text }) => ({
      name,
      before: take((old) => old.key === key)?.text ?? null,
      after: text,
    }));
  return [...gone.map(({ name, text }) => ({ name, before: text, after: null })), ...changed];
}

export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${sortedJson(inner)}`);
  return `{${members.sort().join(", ")}}`;
}
