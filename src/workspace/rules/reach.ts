import { PatternList } from "./pattern-list";

/** How the negations of one `.checkpointignore` that spell out a folder reach into excluded ones. */
export interface Reach {
  /** The negations themselves, without their `!`. */
  targets: PatternList;
  /** The folders that they spell out: `build` and `build/docs` for `!build/docs/index.html`. */
  leads: PatternList;
  /** The folders that a `**` stands for. It carries on through an excluded folder, but enters none. */
  passages: PatternList;
}

export function reachOf(list: PatternList, ignoreCase: boolean): Reach {
  const targets: string[] = [];
  const leads: string[] = [];
  const passages: string[] = [];
  for (const negation of list.patterns.filter((pattern) => pattern.startsWith("!"))) {
    const target = `/${negation.replace(/^!\/?/, "")}`;
    const folders = target.replace(/\/$/, "").split("/").slice(1, -1);
    const firstSpelledOut = folders.findIndex((folder) => folder !== "**");
    if (firstSpelledOut === -1) continue;
    targets.push(target);
    for (let last = firstSpelledOut; last < folders.length; last++) {
      (folders[last] === "**" ? passages : leads).push(`/${folders.slice(0, last + 1).join("/")}/`);
    }
  }
  return {
    targets: new PatternList(targets, ignoreCase),
    leads: new PatternList(leads, ignoreCase),
    passages: new PatternList(passages, ignoreCase),
  };
}
