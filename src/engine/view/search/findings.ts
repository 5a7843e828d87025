// What one search has found so far, and what its parts share.
import type { TextSearch } from "../../../history/text-search";
import type { Activity } from "../../../model/activity";
import type { TurnRef } from "../../../model/agents";
import type { ParsedInputOf } from "../../../model/operations";
import type { MatchedLine, SearchHit, Unsearched } from "../../../model/search";
import type { CatalogEntry, CatalogQueries } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { removedMeanwhile } from "../../../store/store";
import type { Engine } from "../../engine";
import { shortIdOf, threadOf } from "../../lookup/present";
import type { PrivateFiles } from "../../lookup/private-files";
import { promptOfTurn } from "../turns";

const REPORT_EVERY_MS = 100;

/** The fields that both kinds of hit have. */
type Shared = Omit<SearchHit, "kind" | "path">;

export interface Choice {
  shown: MatchedLine;
  matches: number;
  isRepeat: boolean;
}

/** What lasts from one worktree's history to the next. */
export class Tally {
  readonly hits: SearchHit[] = [];
  readonly unsearched: Unsearched[] = [];
  /** How many checkpoints have been searched. */
  done = 0;
  leftOutIgnored = false;
  /** Contents and lists of unsaved text by their hashes. A directory or a private file has its path too. */
  readonly searched = new Set<string>();
  readonly listedMessages = new Set<string>();
  readonly listedLines = new Map<string, Set<string>>();
  reported = { hits: 0, at: 0 };

  constructor(
    readonly input: ParsedInputOf<"search">,
    readonly text: TextSearch,
    readonly activity: Activity,
  ) {}
}

/** The search of one history. */
export class Findings {
  readonly input: Tally["input"];
  readonly text: TextSearch;
  readonly activity: Activity;
  readonly hits: SearchHit[];
  readonly unsearched: Unsearched[];
  private readonly turns = new Map<string, SearchHit["turn"]>();
  private readonly purgedAt: number;

  constructor(
    readonly engine: Engine,
    readonly tally: Tally,
    /** Set when an agent is asking. */
    readonly privateFiles: PrivateFiles | undefined,
    /** Set when the history is another worktree's. */
    private readonly worktree?: string,
  ) {
    ({ input: this.input, text: this.text, activity: this.activity } = tally);
    ({ hits: this.hits, unsearched: this.unsearched } = tally);
    this.purgedAt = engine.store.history.purgedAt;
  }

  get isFull(): boolean {
    return this.hits.length >= (this.input.limit ?? Infinity);
  }

  catalog(): Promise<CatalogQueries> {
    return this.engine.catalog.current(this.activity);
  }

  /** Sends the new hits, and lets other requests run. */
  async pause(): Promise<void> {
    const hits = this.hits.slice(this.tally.reported.hits);
    const isFirst = hits.length > 0 && this.tally.reported.hits === 0;
    const isReported = isFirst || performance.now() >= this.tally.reported.at + REPORT_EVERY_MS;
    if (isReported) this.tally.reported = { hits: this.hits.length, at: performance.now() };
    await this.activity.pause(isReported ? { stage: "searching", done: this.tally.done, hits } : undefined);
    // What has been read into memory may be what the user has just had forgotten.
    if (this.engine.store.history.purgedAt !== this.purgedAt) throw removedMeanwhile();
  }

  /** Notes what cannot be read, so that the rest is still searched. */
  read<T>({ id }: CatalogEntry, path: string | null, attempt: () => T): T | undefined {
    const read = unlessDamaged(() => ({ value: attempt() }));
    if (!read) this.unsearched.push({ checkpoint: id, path, reason: "damaged" });
    return read?.value;
  }

  /**
   * The first line that no newer hit of the same `group` had. So a line that lives through many versions of a file is
   * listed with the last of them. `undefined` if there is nothing to list.
   */
  choose(group: string, lines: readonly MatchedLine[]): Choice | undefined {
    const [first] = lines;
    if (!first) return undefined;
    const listed = this.tally.listedLines.get(group) ?? new Set();
    this.tally.listedLines.set(group, listed);
    const fresh = lines.find(({ text }) => !listed.has(text));
    for (const { text } of lines) listed.add(text);
    if (!fresh && !this.input.repeats) return undefined;
    return { shown: fresh ?? first, matches: lines.length, isRepeat: !fresh };
  }

  describe(
    catalog: CatalogQueries,
    entry: CatalogEntry,
    { shown, ...choice }: Choice,
    turn: TurnRef | undefined,
  ): Shared {
    const { worktree } = this;
    return {
      ...{ checkpoint: entry.id, shortId: shortIdOf(this.engine, entry.id, catalog), at: entry.createdAt },
      ...{ thread: threadOf(entry).thread, branch: entry.git.branch },
      ...(worktree !== undefined && { worktree }),
      ...shown,
      ...choice,
      turn: turn ? this.turnOf(catalog, turn) : null,
    };
  }

  private turnOf(catalog: CatalogQueries, { id, agent }: TurnRef): SearchHit["turn"] {
    let turn = this.turns.get(id);
    if (turn) return turn;
    const [last] = catalog.find({ turn: id, limit: 1 });
    const prompt = last ? promptOfTurn(this.engine, catalog, last) : null;
    turn = { id, agent, prompt: prompt !== null && this.privateFiles?.quotesSecret(prompt) ? null : prompt };
    this.turns.set(id, turn);
    return turn;
  }
}
