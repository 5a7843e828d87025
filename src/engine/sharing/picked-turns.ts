// Which of a worktree's checkpoints led to its work. Its history may also hold other branches' work, and turns whose
// edits both folders have had since before they parted.
import { marksOf } from "../../history/edit-marks";
import type { PlacedFile } from "../../history/renames";
import type { Activity } from "../../model/activity";
import { turnsOfActor } from "../../model/agents";
import type { Change, GitPosition } from "../../model/checkpoint";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { isContent, type Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import type { Engine } from "../engine";
import { lineageWithMerges } from "../lookup/ancestry";
import { isOnLine, isSwitchApart, presentLine } from "../lookup/branch-line";
import { actorsIn } from "../lookup/own-changes";

export interface WorkDone {
  /** Where the worktree is now, which its last checkpoint may not have seen. */
  git: GitPosition;
  changes: readonly Change[];
  read: (file: PlacedFile) => Buffer;
  /** Git's merge base, and the worktree's commits on top of it. */
  commits: ReadonlySet<string>;
}

type Numbered = Pick<CatalogEntry, "number">;

/** The checkpoints of one worktree, up to the one that is picked. */
export class WorktreeLine {
  private readonly lineage: Lineage;
  /** Oldest first, with tombstones. */
  private readonly entries: CatalogEntry[];
  /** Whether a checkpoint is of the branch that the worktree is on, or of what that was started from. */
  private readonly includes: (entry: Numbered) => boolean;

  constructor(
    private readonly engine: Engine,
    private readonly catalog: CatalogQueries,
    last: CheckpointRecord | null,
    private readonly work: WorkDone,
  ) {
    this.lineage = lineageWithMerges(catalog, last);
    this.entries = catalog.all().filter(({ thread, number }) => number <= (this.lineage.get(thread) ?? 0));
    const stays = catalog.stays(catalog.lineageOf(last?.id));
    const isApart = last !== null && isSwitchApart(engine, last, work.git);
    const line = presentLine(stays, last?.git, work.git, isApart);
    this.includes = (entry) => isOnLine(line, entry);
  }

  /** Whether the worktree is still on the work that it was on at a checkpoint: the same thread, and the same branch. */
  goesOnFrom(entry: CatalogEntry): boolean {
    return entry.number <= (this.lineage.get(entry.thread) ?? 0) && this.includes(entry);
  }

  /**
   * Oldest first. A turn is taken whole or not at all. It is taken if it wrote a part of the work, on whichever branch,
   * or if it ran on this branch after the parting.
   */
  async checkpointsOfWork(activity: Activity): Promise<CatalogEntry[]> {
    const { entries, catalog, work, includes } = this;
    const { writers, turns } = await this.findWriters(activity);
    const isAfterParting = ({ git: { head } }: CatalogEntry): boolean =>
      head === null || work.commits.has(head);
    const start = entries.find(
      (each) => includes(each) && (writers.has(each.number) || isAfterParting(each)),
    );
    const paths = new Set(work.changes.flatMap(({ path, from = path }) => [path, from]));
    const [seen, credited] = [new Set<string>(), new Set<number>()];
    for (const first of entries) {
      const { turn } = first;
      if (!turn || seen.has(turn.id)) continue;
      seen.add(turn.id);
      if (activity.isDue()) await activity.pause({ stage: "reading", done: seen.size });
      if (!turns.has(turn.id) && first.number < (start?.number ?? Infinity)) continue;
      const edits = catalog.authoredBy(turn.session, turn.id);
      // After a rebase, a turn's HEAD is no longer among the worktree's commits. It then counts if it changed a file of the work.
      const mayCount = (): boolean =>
        isAfterParting(first) ||
        edits.length === 0 ||
        catalog.pathsChangedIn(edits.map(({ number }) => number)).some((path) => paths.has(path));
      if ((edits.length > 0 ? edits : [first]).some(includes) && mayCount()) turns.add(turn.id);
      // An interrupted turn's last edits are in a checkpoint of the next.
      if (turns.has(turn.id)) for (const { number } of edits) credited.add(number);
    }
    return entries.flatMap((entry) => {
      if (entry.turn && turns.has(entry.turn.id)) return entry;
      if (writers.has(entry.number) || credited.has(entry.number)) return { ...entry, turn: undefined };
      return !entry.turn && includes(entry) && entry.number >= (start?.number ?? Infinity) ? entry : [];
    });
  }

  /** The checkpoints, by number, and the turns that last wrote each part of the work. This branch's come first. */
  private async findWriters(activity: Activity): Promise<{ writers: Set<number>; turns: Set<string> }> {
    const { catalog, work, includes, engine } = this;
    const { objects } = engine.store;
    const stored = (hash: Hash): Buffer | undefined =>
      objects.holds(hash) ? objects.range(hash, 0, MAX_DIFF_BYTES + 1) : undefined;
    const [writers, turns] = [new Set<number>(), new Set<string>()];
    for (const change of work.changes) {
      const { path } = change;
      const unexplained = marksOfChange(change, work.read);
      if (change.from !== undefined && change.hash) unexplained.add(`=${change.hash}`);
      const steps = catalog.turns.versionsOf(path, this.lineage).reverse();
      for (const step of [...steps.filter(includes), ...steps.filter((each) => !includes(each))]) {
        if (unexplained.size === 0) break;
        if (activity.isDue()) await activity.pause({ stage: "reading", done: writers.size });
        const entry = step.isWrite ? undefined : catalog.byNumber(step.number);
        const actor = entry && actorsIn(engine.store, entry).find(({ paths }) => paths.includes(path))?.actor;
        // The first checkpoint adds every file, and git only moves what someone wrote.
        if (!entry?.parent || actor?.kind === "git") continue;
        const own = [...marksOf(step.oldHash, step.hash, stored)].filter((mark) => unexplained.delete(mark));
        if (own.length === 0) continue;
        writers.add(step.number);
        for (const { id } of turnsOfActor(actor)) turns.add(id);
      }
    }
    return { writers, turns };
  }
}

function marksOfChange({ path, before, after }: Change, read: WorkDone["read"]): Set<string> {
  const [older = null, newer = null] = [before, after].map((state) => (isContent(state) ? state : null));
  return marksOf(older?.hash ?? null, newer?.hash ?? null, (hash) => {
    const entry = hash === older?.hash ? older : newer;
    return entry && entry.size <= MAX_DIFF_BYTES ? read({ path, entry }) : undefined;
  });
}
