import { createHash } from "node:crypto";
import type { TrackedPaths } from "../git/tracked-paths";
import type { PatternFile } from "./pattern-file";
import { PatternList, type Match } from "./pattern-list";
import * as verdicts from "./verdict";

/** How the negations of one `.checkpointignore` that spell out a folder reach into excluded ones. */
interface Reach {
  /** The negations themselves, without their `!`. */
  targets: PatternList;
  /** The folders that they spell out: `build` and `build/docs` for `!build/docs/index.html`. */
  leads: PatternList;
  /** The folders that a `**` stands for. It carries on through an excluded folder, but enters none. */
  passages: PatternList;
}

function reachOf(list: PatternList, ignoreCase: boolean): Reach {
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

/** Where a rule file or a work tree is, seen from the folder: beneath it, or above it. */
export class Origin {
  private constructor(
    private readonly added: string,
    private readonly dropped: number,
  ) {}

  static inside(directory: string): Origin {
    return new Origin("", directory === "" ? 0 : directory.length + 1);
  }

  /** `steps` lead from there down to the folder. */
  static above(steps: readonly string[]): Origin {
    return new Origin(steps.map((step) => `${step}/`).join(""), 0);
  }

  /** A path of the folder, as seen from there. */
  relative(path: string): string {
    return this.added + path.slice(this.dropped);
  }

  toString(): string {
    return `${this.dropped}:${this.added}`;
  }
}

interface Layer {
  origin: Origin;
  list: PatternList;
}

interface Parts {
  key: string;
  ignoreCase: boolean;
  excludesFile: string | undefined;
  /** Strongest first. */
  git: readonly Layer[];
  own: readonly (Layer & { reach: Reach })[];
  indexes: readonly { origin: Origin; load: () => TrackedPaths }[];
}

/** All the patterns and git indexes in force in one directory. Immutable: going deeper makes another. */
export class RuleStack {
  static readonly EMPTY = new RuleStack({
    key: "",
    ignoreCase: false,
    excludesFile: undefined,
    git: [],
    own: [],
    indexes: [],
  });

  private constructor(private readonly parts: Parts) {}

  /** Stacks with equal keys give equal verdicts. Indexes have no part in either. */
  get key(): string {
    return this.parts.key;
  }

  get ignoreCase(): boolean {
    return this.parts.ignoreCase;
  }

  /** The global file that is already among the patterns. */
  get excludesFile(): string | undefined {
    return this.parts.excludesFile;
  }

  withSettings({ ignoreCase, excludesFile }: Pick<Parts, "ignoreCase" | "excludesFile">): RuleStack {
    return new RuleStack({ ...this.parts, ignoreCase, excludesFile });
  }

  /** `read` is called at most once, and only if something is ignored. */
  withIndex(origin: Origin, read: () => TrackedPaths): RuleStack {
    let tracked: TrackedPaths | undefined;
    const load = (): TrackedPaths => (tracked ??= read());
    return new RuleStack({ ...this.parts, indexes: [{ origin, load }, ...this.parts.indexes] });
  }

  withGitPatterns(origin: Origin, file: PatternFile | undefined): RuleStack {
    if (!file) return this;
    const git = [{ origin, list: file.list }, ...this.parts.git];
    return this.changed(`${origin.toString()} ${file.digest}`, { git });
  }

  withOwnPatterns(origin: Origin, file: PatternFile | undefined): RuleStack {
    if (!file) return this;
    const own = [{ origin, list: file.list, reach: reachOf(file.list, this.ignoreCase) }, ...this.parts.own];
    return this.changed(`${origin.toString()} ${file.digest}`, { own });
  }

  /** For the inside of a directory that is captured against these patterns: a `*` would exclude it all again. */
  sparing(directory: string, which: "git" | "own"): RuleStack {
    const layers = this.parts[which].map((layer) => ({
      ...layer,
      list: layer.list.sparing(layer.origin.relative(directory)),
    }));
    return this.changed(`sparing ${which} ${directory}`, { [which]: layers });
  }

  judge(path: string, isDirectory: boolean): verdicts.Verdict {
    let verdict = isDirectory ? verdicts.JUDGED_AS_DIRECTORY : verdicts.JUDGED_AS_FILE;
    if (strongestMatch(this.parts.git, path, isDirectory) === "excluded") verdict |= verdicts.GIT_EXCLUDES;
    const own = strongestMatch(this.parts.own, path, isDirectory);
    if (own) verdict |= own === "excluded" ? verdicts.OWN_EXCLUDES : verdicts.OWN_INCLUDES;
    for (const { origin, reach } of this.parts.own) {
      const relative = origin.relative(path);
      if (reach.targets.match(relative, isDirectory)) verdict |= verdicts.IS_TARGET;
      if (reach.leads.match(relative, isDirectory)) verdict |= verdicts.IS_LEAD;
      if (reach.passages.match(relative, isDirectory)) verdict |= verdicts.IS_PASSAGE;
    }
    return verdict;
  }

  isTracked(path: string, isDirectory: boolean): boolean {
    return this.parts.indexes.some(({ origin, load }) => load().has(origin.relative(path), isDirectory));
  }

  hasTrackedBeneath(directory: string): boolean {
    return this.parts.indexes.some(({ origin, load }) => load().hasBeneath(origin.relative(directory)));
  }

  private changed(change: string, parts: Partial<Parts>): RuleStack {
    const key = createHash("sha256").update(`${this.key} ${change}`).digest("base64").slice(0, 16);
    return new RuleStack({ ...this.parts, ...parts, key });
  }
}

function strongestMatch(layers: readonly Layer[], path: string, isDirectory: boolean): Match {
  for (const { origin, list } of layers) {
    const match = list.match(origin.relative(path), isDirectory);
    if (match) return match;
  }
  return undefined;
}
