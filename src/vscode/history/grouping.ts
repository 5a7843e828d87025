// How a flat list of checkpoints, newest first, becomes a tree that can be read.
import type { Checkpoint } from "../../model/checkpoint";

export interface Run {
  /** Stays the same as the run grows at either end, so that the tree keeps it expanded or collapsed. */
  id: string;
  checkpoints: [Checkpoint, ...Checkpoint[]];
}

export interface Section extends Run {
  title: string;
  /** A run of several is a fold. */
  runs: Run[];
}

/** Timer and safety checkpoints. A pin, a check, or a name on a timer checkpoint keeps one in sight. */
export function isRoutine({ type, label, pinned, check }: Checkpoint): boolean {
  return !pinned && !check && (type === "safety" || (type === "auto" && label === null));
}

export function dayTitle(time: string, now: Date): string {
  const date = new Date(time);
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1);
  if (date.toDateString() === now.toDateString()) return "Today";
  if (date.toDateString() === yesterday.toDateString()) return "Yesterday";
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString("en-US", { weekday: "long", month: "long", day: "numeric", year });
}

/** Groups one folder's history again and again, remembering the ids that it gave last time. */
export class Grouping {
  private readonly sectionIds = new RunIds();
  private readonly foldIds = new RunIds();

  sections(checkpoints: readonly Checkpoint[], byDay: boolean, now = new Date()): Section[] {
    const titleOf = ({ createdAt, workflow }: Checkpoint): string =>
      byDay ? dayTitle(createdAt, now) : (workflow.phase ?? "No phase");
    const together = (a: Checkpoint, b: Checkpoint): boolean => titleOf(a) === titleOf(b);
    const runs = this.foldIds.assign(
      splitRuns(checkpoints, (a, b) => isRoutine(a) && isRoutine(b) && together(a, b)),
    );
    return this.sectionIds.assign(splitRuns(checkpoints, together)).map((section) => {
      const members = new Set(section.checkpoints);
      return {
        ...section,
        title: titleOf(section.checkpoints[0]),
        runs: runs.filter((run) => members.has(run.checkpoints[0])),
      };
    });
  }
}

function splitRuns(
  checkpoints: readonly Checkpoint[],
  together: (a: Checkpoint, b: Checkpoint) => boolean,
): Run["checkpoints"][] {
  const runs: Run["checkpoints"][] = [];
  for (const checkpoint of checkpoints) {
    const run = runs.at(-1);
    if (run && together(run[0], checkpoint)) run.push(checkpoint);
    else runs.push([checkpoint]);
  }
  return runs;
}

/** Saving adds at a run's new end and paging at its old end, so neither end can name it. */
class RunIds {
  private byCheckpoint = new Map<string, string>();
  private count = 0;

  assign(runs: Run["checkpoints"][]): Run[] {
    const before = this.byCheckpoint;
    const taken = new Set<string>();
    this.byCheckpoint = new Map();
    return runs.map((checkpoints) => {
      const inherited = checkpoints.map(({ id }) => before.get(id)).find((id) => id && !taken.has(id));
      const id = inherited ?? String(++this.count);
      taken.add(id);
      for (const checkpoint of checkpoints) this.byCheckpoint.set(checkpoint.id, id);
      return { id, checkpoints };
    });
  }
}
