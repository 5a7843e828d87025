// The headings that the History view puts its rows under.
import { titleOfAgent } from "../../model/agents";
import type { HistoryRow } from "../../model/history-rows";

export type GroupBy = "phase" | "day" | "session";

/** A session's id is most often a UUID, whose start is enough for a title. */
const UUID_TAIL = /(?<= [0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export interface Section {
  /** Stays the same as the section grows at either end, so that the tree keeps it expanded or collapsed. */
  id: string;
  title: string;
  /** Set when the section is one agent session. */
  session?: string;
  rows: HistoryRow[];
}

export function dayTitle(time: string, now: Date): string {
  const date = new Date(time);
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1);
  if (date.toDateString() === now.toDateString()) return "Today";
  if (date.toDateString() === yesterday.toDateString()) return "Yesterday";
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString("en-US", { weekday: "long", month: "long", day: "numeric", year });
}

/** Divides one folder's rows again and again, remembering the ids that it gave last time. */
export class Sections {
  /** Saving adds at a section's new end and paging at its old end, so neither end can name it. */
  private idByRow = new Map<string, string>();
  private count = 0;

  of(rows: readonly HistoryRow[], by: GroupBy, now = new Date()): Section[] {
    const hasPhases = rows.some(({ last }) => last.workflow.phase !== null);
    const titleOf = ({ first, last, turn }: HistoryRow): string => {
      if (by === "session") return turn ? `${titleOfAgent(turn.agent)} ${turn.session}` : "Outside any turn";
      return by === "day" || !hasPhases
        ? dayTitle(first.createdAt, now)
        : (last.workflow.phase ?? "No phase");
    };
    const sections: Omit<Section, "id">[] = [];
    for (const row of rows) {
      const title = titleOf(row);
      // A session is one section, however it interleaves with others.
      const open = sections.slice(by === "session" ? 0 : -1).find((each) => each.title === title);
      if (open) open.rows.push(row);
      else sections.push({ title, rows: [row], ...(by === "session" && { session: row.turn?.session }) });
    }

    const earlier = this.idByRow;
    const taken = new Set<string>();
    this.idByRow = new Map();
    return sections.map((section) => {
      const inherited = section.rows.map(({ id }) => earlier.get(id)).find((id) => id && !taken.has(id));
      const id = inherited ?? String(++this.count);
      taken.add(id);
      for (const row of section.rows) this.idByRow.set(row.id, id);
      return { ...section, id, title: section.title.replace(UUID_TAIL, "") };
    });
  }
}
