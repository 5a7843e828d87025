// People see one task list. It is made of three: the followed file's, the active agent's own, and the thread's.
import { OPTIONAL_SUFFIX, type Task, type TaskNote, type ThreadState } from "../model/session-state";
import { editedByPerson, removalsIn, takerOf } from "./notes";

function isOpen({ status }: Task): boolean {
  return status === "pending" || status === "in_progress";
}

export function hasWorkLeft(tasks: readonly Task[]): boolean {
  return tasks.some((task) => isOpen(task) && !task.title.endsWith(OPTIONAL_SUFFIX));
}

/** An agent's list mostly repeats the file's, and is not kept true by a write, so it shows only once the file's is done. */
function agentsShown({ followed, agents }: ThreadState): Task[] {
  const [listed, own] = [followed?.tasks ?? [], agents.at(-1)?.tasks ?? []];
  if (listed.length === 0) return own;
  const titles = new Set(listed.map(({ title }) => title));
  return hasWorkLeft(listed) ? [] : own.filter((task) => isOpen(task) && !titles.has(task.title));
}

export function shownTasks(state: ThreadState): Task[] {
  const take = takerOf(state.notes.tasks, ({ text }) => text);
  const repeated = new Set<TaskNote | undefined>();
  const listed = state.followed?.tasks ?? [];
  for (const { title } of listed) repeated.add(take(title));
  const own = agentsShown(state).map((task) => {
    const note = take(task.title);
    repeated.add(note);
    return note && note.status !== "pending" ? { ...task, status: note.status } : task;
  });
  const added = state.notes.tasks.filter((note) => !repeated.has(note));
  return [...listed, ...own, ...added.map(({ text, status }) => ({ title: text, status }))];
}

/** `given` is the whole list as a person has changed it. What is new in it is theirs. */
export function withTasksOfPerson(state: ThreadState, given: readonly Task[], now: string): ThreadState {
  const shown = agentsShown(state);
  const takeListed = takerOf(state.followed?.tasks ?? [], ({ title }) => title);
  const takeOwn = takerOf(shown, ({ title }) => title);
  const takeNote = takerOf(state.notes.tasks, ({ text }) => text);
  const takeOld = takerOf(shownTasks(state), ({ title }) => title);
  const edited = new Map<Task, Task | undefined>(shown.map((task) => [task, undefined]));
  const tasks = given.flatMap(({ title, status }): TaskNote[] => {
    const [listed, own, note] = [takeListed(title), takeOwn(title), takeNote(title)];
    const isTicked = !listed && takeOld(title)?.status !== status;
    if (own) edited.set(own, isTicked ? { ...own, status } : own);
    if (note) return [isTicked ? { ...note, status, ticks: oneMore(note.ticks) } : note];
    return listed || own ? [] : [{ text: title, at: now, status, ticks: 0 }];
  });
  const active = state.agents.at(-1);
  const own = active?.tasks.flatMap((task) => (edited.has(task) ? (edited.get(task) ?? []) : task)) ?? [];
  return {
    ...state,
    notes: editedByPerson(state.notes, { tasks }),
    agents: state.agents.map((agent) => (agent === active ? { ...agent, tasks: own } : agent)),
  };
}

/** A state from another machine can claim any count, and one that is too large could not be read back. */
function oneMore(count: number): number {
  return Math.min(count + 1, Number.MAX_SAFE_INTEGER);
}

/** Replaces the thread's tasks that no person added. */
export function withTasksOfContext(state: ThreadState, given: readonly Task[], now: string): ThreadState {
  const persons = state.notes.tasks.filter(({ byAgent }) => !byAgent);
  const takeOld = takerOf(state.notes.tasks, ({ text }) => text);
  const tasks = given.flatMap(({ title, status }): TaskNote[] => {
    const { at = now, byAgent } = takeOld(title) ?? { byAgent: true };
    return byAgent ? [{ text: title, at, status, ticks: 0, byAgent }] : [];
  });
  return { ...state, notes: { ...state.notes, tasks: [...tasks, ...persons] } };
}

/** An agent may have copied a person's task into its own list. The copy goes when the person removes the task. */
export function withoutRemovedTasks(state: ThreadState, earlier: readonly TaskNote[]): ThreadState {
  const removed = earlier.filter(({ byAgent }) => !byAgent).filter(removalsIn(state.notes));
  const titles = new Set(removed.map(({ text }) => text));
  for (const { text } of state.notes.tasks) titles.delete(text);
  return withoutCopies(state, titles);
}

/** Format 1 copied a followed file's tasks into the agent's list, and a task that was added by hand went there too. */
export function withListsApart(state: ThreadState, listed: readonly Task[]): ThreadState {
  const titles = new Set(listed.map(({ title }) => title));
  const own = state.agents.at(-1)?.tasks ?? [];
  const ownTitles = new Set(own.map(({ title }) => title));
  const isCopy = titles.size > 0 && [...titles].every((title) => ownTitles.has(title));
  const added = isCopy ? own.filter(({ id, title }) => id === undefined && !titles.has(title)) : [];
  // The time is part of a note's identity, so every reading must give the same one.
  const notes = added.map(({ title, status }, n) => ({
    text: title,
    at: new Date(n).toISOString(),
    status,
    ticks: 0,
  }));
  for (const { title } of added) titles.add(title);
  return {
    ...withoutCopies(state, titles),
    notes: { ...state.notes, tasks: [...state.notes.tasks, ...notes] },
  };
}

function withoutCopies(state: ThreadState, titles: ReadonlySet<string>): ThreadState {
  const agents = state.agents.map((agent) => ({
    ...agent,
    tasks: agent.tasks.filter(({ title }) => !titles.has(title)),
  }));
  return { ...state, agents };
}

/** For undoing a turn: the tasks that its agent session finished between two states are open again, also after a handoff. */
export function withTasksReopened(
  state: ThreadState,
  session: string,
  before: ThreadState,
  after: ThreadState,
): ThreadState {
  const doneIn = ({ agents }: ThreadState, id: string | null): Set<string> => {
    const tasks = agents.find((agent) => agent.session === id)?.tasks ?? [];
    return new Set(tasks.filter(({ status }) => status === "completed").map(({ title }) => title));
  };
  const finished = doneIn(after, session);
  for (const title of doneIn(before, session)) finished.delete(title);
  const agents = state.agents.map((agent) => {
    // What another session had done by then is its own work, whatever it is called.
    const own = agent.session === session ? undefined : doneIn(after, agent.session);
    const reopen = (task: Task): Task =>
      task.status === "completed" && finished.has(task.title) && !own?.has(task.title)
        ? { ...task, status: "pending" }
        : task;
    return { ...agent, tasks: agent.tasks.map(reopen) };
  });
  return { ...state, agents };
}
