// What the History view reads of one folder, and remembers between redraws.
import { AGENT_TITLES, AGENTS } from "../../model/agents";
import { countChanges, totalChanges, type Change, type Checkpoint } from "../../model/checkpoint";
import type { FolderClient } from "../../service/client";
import { isCutShort } from "./clusters";
import { Grouping } from "./grouping";
import type { Turn } from "./turn";
import { filesOfTurn, type Saved, type TurnFiles } from "./turn-files";

const READ_AHEAD = 200;
/** A turn whose prompt was never heard has no start to find. */
const MAX_READ_AHEAD = 1000;
/** Finding renames reads files, which a row should not wait long for. */
const MAX_RECOUNTED = 50;

export class FolderHistory {
  readonly grouping = new Grouping();
  /** A checkpoint's changes never change. */
  private readonly changes = new Map<string, Change[]>();

  constructor(private readonly folder: FolderClient) {}

  /** More than `length` when there are more: enough for the last turn or rebase to be whole. */
  async list(length: number, branch: string | undefined): Promise<Checkpoint[]> {
    const filter = { branch, inherited: true };
    const listed = await this.folder.call("list", { ...filter, limit: length + 1 });
    let hasMore = listed.length > length;
    while (hasMore && listed.length < length + MAX_READ_AHEAD && isCutShort(listed, length)) {
      const older = await this.folder.call("list", {
        ...filter,
        before: listed.at(-1)?.id,
        limit: READ_AHEAD,
      });
      listed.push(...older);
      hasMore = older.length === READ_AHEAD;
    }
    const ids = new Set(listed.map(({ id }) => id));
    for (const id of this.changes.keys()) if (!ids.has(id)) this.changes.delete(id);
    return listed;
  }

  /** One more than `length` when there are more. */
  search(text: string, length: number, branch: string | undefined): Promise<Checkpoint[]> {
    // The view says "Claude Code" where the history has "claude".
    const search = AGENTS.find((agent) => AGENT_TITLES[agent].toLowerCase() === text.toLowerCase()) ?? text;
    return this.folder.call("list", { search, branch, inherited: true, limit: length + 1 });
  }

  async filesOf({ id, span }: Turn): Promise<TurnFiles> {
    const saved: Saved[] = [];
    for (const checkpoint of span) saved.push({ checkpoint, changes: await this.changesOf(checkpoint) });
    return filesOfTurn(id, saved);
  }

  /** A save counts a moved and edited file as deleted and added. This counts it as its rows show it. */
  async recounted(checkpoint: Checkpoint): Promise<Checkpoint> {
    const { counts } = checkpoint;
    if (counts.added === 0 || counts.deleted === 0 || totalChanges(counts) > MAX_RECOUNTED) return checkpoint;
    // If they cannot be read, expanding the row says why.
    const [read] = await Promise.allSettled([this.changesOf(checkpoint)]);
    return read.status === "fulfilled" ? { ...checkpoint, counts: countChanges(read.value) } : checkpoint;
  }

  private async changesOf({ id, counts }: Checkpoint): Promise<Change[]> {
    if (totalChanges(counts) === 0) return [];
    const changes = this.changes.get(id) ?? (await this.folder.call("show", { ref: id })).changes;
    this.changes.set(id, changes);
    return changes;
  }
}
