// The Spec Kit files that the sessions write, and what they say, read without the product's help.
import fs from "node:fs";
import { join } from "node:path";
import type { Task } from "../../../src/model/session-state";

export type Files = Record<string, string>;

export const POINTER = ".specify/feature.json";
export const FEATURES = ["specs/001-a", "specs/002-b"] as const;
const DOCUMENTS = ["spec.md", "plan.md", "tasks.md"];
export const CODE = ["one.txt", "two.txt"] as const;
const PATHS = [POINTER, ...CODE, ...FEATURES.flatMap((at) => DOCUMENTS.map((name) => `${at}/${name}`))];

export interface Reading {
  feature: string;
  phase: "Planning" | "Architecture" | "Implementation";
  tasks: Task[];
}

export function filesIn(folder: string): Files {
  const present = PATHS.filter((path) => fs.existsSync(join(folder, path)));
  return Object.fromEntries(present.map((path) => [path, fs.readFileSync(join(folder, path), "utf8")]));
}

export const pointerTo = (feature: string) => JSON.stringify({ feature_directory: feature });

export function readingOf(files: Files): Reading | null {
  const started = FEATURES.filter((at) => DOCUMENTS.some((name) => `${at}/${name}` in files));
  const feature = started.find((at) => files[POINTER] === pointerTo(at)) ?? started[0];
  if (!feature) return null;
  const list = files[`${feature}/tasks.md`];
  const tasks = [...(list ?? "").matchAll(/^- \[(.)\] (.*)$/gm)].map(([, box, title]): Task => ({
    title: title!,
    status: box === "x" ? "completed" : "pending",
  }));
  const isDesigned = list !== undefined || `${feature}/plan.md` in files;
  const isStarted = tasks.some(({ status }) => status === "completed");
  return { feature, phase: isStarted ? "Implementation" : isDesigned ? "Architecture" : "Planning", tasks };
}

/** Blank lines keep the tasks apart, so that ticks of two of them can be merged. */
export function taskList(tasks: Task[]) {
  return tasks.map(({ title, status }) => `- [${status === "completed" ? "x" : " "}] ${title}\n\n`).join("");
}

export function stepOf(tasks: Task[]) {
  const open = tasks.findIndex(({ status }) => status === "pending");
  return { index: open + 1 || tasks.length, total: tasks.length, title: tasks[open]?.title ?? null };
}

export function changedPaths(a: Files, b: Files, { ticksApart = false } = {}) {
  const textOf = (text?: string) => (ticksApart ? text?.replaceAll("[x]", "[ ]") : text);
  return PATHS.filter((path) => textOf(a[path]) !== textOf(b[path]));
}

export const FILE_EDITS = ["advance", "tick", "untick", "reword", "code", "drop", "feature"] as const;
export type FileEdit = (typeof FILE_EDITS)[number];

/** The one file that an edit changes, and its new text or null. `fresh` is a text that no file has had. */
export function editOf(files: Files, edit: FileEdit, which: number, fresh: string): [string, string | null] {
  const { feature, tasks } = readingOf(files) ?? { feature: FEATURES[0], tasks: [] };
  const paths = DOCUMENTS.map((name) => `${feature}/${name}`);
  const [present, list] = [paths.filter((path) => path in files), `${feature}/tasks.md`];
  const written = (path: string): [string, string] => {
    if (path !== list) return [path, `# ${fresh}\n`];
    const added = tasks.length > 0 ? ["more"] : ["first", "second", "third"];
    return [
      path,
      taskList([...tasks, ...added.map((word): Task => ({ title: `${fresh} ${word}`, status: "pending" }))]),
    ];
  };
  const flipped = (from: Task["status"], to: Task["status"]): [string, string] | undefined => {
    const candidates = tasks.filter(({ status }) => status === from);
    const chosen = candidates[which % candidates.length];
    return (
      chosen && [list, taskList(tasks.map((task) => (task === chosen ? { ...task, status: to } : task)))]
    );
  };
  const code: [string, string] = [CODE[which % CODE.length]!, `${fresh}\n`];
  const missing = paths.find((path) => !(path in files));
  const other = FEATURES.find((each) => each !== feature)!;
  switch (edit) {
    case "advance":
      return missing ? written(missing) : (flipped("pending", "completed") ?? code);
    case "tick":
      return flipped("pending", "completed") ?? written(list);
    case "untick":
      return flipped("completed", "pending") ?? code;
    case "reword":
      return written(present[which % present.length] ?? paths[0]!);
    case "drop":
      return present.length > 0 ? [present.at(-1)!, null] : code;
    case "feature":
      return `${other}/spec.md` in files ? [POINTER, pointerTo(other)] : written(`${other}/spec.md`);
    case "code":
      return code;
  }
}
