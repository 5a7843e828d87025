// Chooses the task to work on next, and numbers it.
import { OPTIONAL_SUFFIX } from "../../model/session-state";
import type { ProjectPlan } from "../../model/workflow";
import type { ListedTask } from "./task-list";

/** The position of the current step in `tasks`, or of the last task when no required work is left. */
export function currentPosition(tasks: readonly ListedTask[]): number {
  const current = currentTask(tasks);
  return current ? tasks.indexOf(current) : tasks.length - 1;
}

/** When no required work is left, the step is the last and has no title, so that nothing offers it as work. */
export function progressOf(tasks: readonly ListedTask[]): Pick<ProjectPlan, "tasks" | "step"> {
  const counted = tasks.filter(({ isCounted }) => isCounted);
  const total = counted.length;
  const current = currentTask(tasks);
  const index = current ? counted.indexOf(countedFor(current, tasks)) + 1 : total;
  return {
    tasks: counted.map((task) => ({ title: shownTitle(task), status: task.status })),
    step: total > 0 ? { index, total, title: current?.title ?? null } : null,
  };
}

function currentTask(tasks: readonly ListedTask[]): ListedTask | undefined {
  const hasOpenSubtask = ancestorsOf(tasks.filter(isOpen));
  const hasRequiredSubtask = ancestorsOf(tasks.filter(({ isOptional }) => !isOptional));
  // A task whose subtasks are all optional is no heading: Kiro puts the work in it, and its tests under it.
  const isLeaf = (task: ListedTask): boolean => !hasRequiredSubtask.has(task);
  const ready = tasks.filter(
    (task) => isOpen(task) && !task.isOptional && (isLeaf(task) || !hasOpenSubtask.has(task)),
  );
  // Kiro often leaves a parent marked in progress after the work has moved on, so only a leaf jumps the queue.
  return ready.find((task) => task.status === "in_progress" && isLeaf(task)) ?? ready[0];
}

function isOpen({ status }: ListedTask): boolean {
  return status === "pending" || status === "in_progress";
}

function ancestorsOf(tasks: readonly ListedTask[]): Set<ListedTask> {
  const ancestors = new Set<ListedTask>();
  for (const task of tasks)
    for (let above = task.parent; above && !ancestors.has(above); above = above.parent) ancestors.add(above);
  return ancestors;
}

/** A parent that is not counted takes the number of its first open subtask, or else of its last. */
function countedFor(current: ListedTask, tasks: readonly ListedTask[]): ListedTask {
  if (current.isCounted) return current;
  const family = new Set([current]);
  for (const task of tasks) if (task.parent && family.has(task.parent)) family.add(task);
  const subtasks = [...family].filter(({ isCounted }) => isCounted);
  return subtasks.find(isOpen) ?? subtasks.at(-1) ?? current;
}

/** A done task keeps its bare title: ticks are found by title, and its star may go when it is ticked. */
function shownTitle(task: ListedTask): string {
  const { title, isOptional } = task;
  return isOptional && isOpen(task) && !title.endsWith(OPTIONAL_SUFFIX) ? title + OPTIONAL_SUFFIX : title;
}
