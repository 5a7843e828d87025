// How each of the session's lists is read and written.
import type { InputOf } from "../../model/operations";
import type { Overview } from "../../model/results";
import type { Decision, SessionState, Task } from "../../model/session-state";
import { taskFileOf } from "./task-file";

export interface List<Item> {
  noun: string;
  example: string;
  read(state: SessionState): Item[];
  write(items: Item[]): InputOf<"editSession">;
  textOf(item: Item): string;
  /** A new item, or `old` reworded. */
  withText(text: string, old?: Item): Item;
  /** A file of the project that holds the item instead. Without an item, any that holds part of the list. */
  fileOf?(overview: Overview, item?: string): string | undefined;
}

export const TASKS: List<Task> = {
  noun: "Task",
  example: "Add the login form",
  read: ({ agent }) => agent.tasks,
  write: (tasks) => ({ agent: { tasks } }),
  textOf: ({ title }) => title,
  withText: (title, old) => ({ title, status: old?.status ?? "pending" }),
  fileOf: taskFileOf,
};

export const DECISIONS: List<Decision> = {
  noun: "Decision",
  example: "Use SQLite, because there is one server",
  read: ({ workflow }) => workflow.decisions,
  write: (decisions) => ({ decisions }),
  textOf: ({ text }) => text,
  withText: (text, old) => ({ text, at: old?.at ?? new Date().toISOString() }),
};

export const MEMORY: List<string> = {
  noun: "Memory Reference",
  example: "docs/conventions.md",
  read: ({ agent }) => agent.memory,
  write: (memory) => ({ agent: { memory } }),
  textOf: (item) => item,
  withText: (text) => text,
};
