// How a flat list of checkpoints, newest first, becomes a tree that can be read.
import { titleOfAgent } from "../../model/agents";
import type { Checkpoint } from "../../model/checkpoint";
import { cluster, type Cluster } from "./clusters";

export type GroupBy = "phase" | "day" | "session";

/** A session's id is most often a UUID, whose start is enough for a title. */
const UUID_TAIL = /(?<= [0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export interface Entry extends Cluster {
  /** Stays the same as the entry grows at either end, so that the tree keeps it expanded or collapsed. */
  id: string;
}

export interface Section extends Omit<Entry, "kind"> {
  title: string;
  /** Set when the section is one agent session. */
  session?: string;
  /** A plain entry of several is a fold. */
  entries: Entry[];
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
  private readonly sectionIds = new EntryIds();
  private readonly entryIds = new EntryIds();

  /** Checkpoints past `length` only complete the turns and rebases that reach into it. */
  sections(
    history: readonly Checkpoint[],
    { by, length, now = new Date() }: { by: GroupBy; length?: number; now?: Date },
  ): Section[] {
    const shown = new Set(history.slice(0, length));
    const hasPhases = history.some(({ workflow }) => workflow.phase !== null);
    const titleOf = ({ checkpoints: [{ createdAt, workflow, turn }] }: Cluster): string => {
      if (by === "session") return turn ? `${titleOfAgent(turn.agent)} ${turn.session}` : "Outside any turn";
      return by === "day" || !hasPhases ? dayTitle(createdAt, now) : (workflow.phase ?? "No phase");
    };
    const together = (a: Cluster, b: Cluster): boolean => titleOf(a) === titleOf(b);
    const folds = ({ kind, checkpoints }: Cluster): boolean => kind === "plain" && isRoutine(checkpoints[0]);

    const clusters = cluster(history).filter(({ checkpoints }) => shown.has(checkpoints[0]));
    if (by === "session") {
      // A session is one section, however it interleaves with others.
      const titles = [...new Set(clusters.map(titleOf))];
      clusters.sort((a, b) => titles.indexOf(titleOf(a)) - titles.indexOf(titleOf(b)));
    }
    const entries = this.entryIds.assign(
      stretches(clusters, (a, b) => folds(a) && folds(b) && together(a, b)).map(joined),
    );
    return this.sectionIds.assign(
      stretches(entries, together).map((members) => ({
        checkpoints: joined(members).checkpoints,
        title: titleOf(members[0]).replace(UUID_TAIL, ""),
        ...(by === "session" && { session: members[0].checkpoints[0].turn?.session }),
        entries: members,
      })),
    );
  }
}

function stretches<Item>(
  items: readonly Item[],
  together: (a: Item, b: Item) => boolean,
): [Item, ...Item[]][] {
  const found: [Item, ...Item[]][] = [];
  for (const item of items) {
    const stretch = found.at(-1);
    if (stretch && together(stretch[0], item)) stretch.push(item);
    else found.push([item]);
  }
  return found;
}

function joined([{ kind, checkpoints }, ...rest]: [Cluster, ...Cluster[]]): Cluster {
  return { kind, checkpoints: [...checkpoints, ...rest.flatMap((each) => each.checkpoints)] };
}

/** Saving adds at an entry's new end and paging at its old end, so neither end can name it. */
class EntryIds {
  private byCheckpoint = new Map<string, string>();
  private count = 0;

  assign<Item extends Pick<Entry, "checkpoints">>(entries: Item[]): (Item & { id: string })[] {
    const before = this.byCheckpoint;
    const taken = new Set<string>();
    this.byCheckpoint = new Map();
    return entries.map((entry) => {
      const { checkpoints } = entry;
      const inherited = checkpoints.map(({ id }) => before.get(id)).find((id) => id && !taken.has(id));
      const id = inherited ?? String(++this.count);
      taken.add(id);
      for (const checkpoint of checkpoints) this.byCheckpoint.set(checkpoint.id, id);
      return { ...entry, id };
    });
  }
}
