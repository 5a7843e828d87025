// Which turn first put a line into a file, on any thread or branch. Unlike blame it goes by the line's text alone, so it
// also answers for a line that is long gone.
import type { TurnRef } from "../../../model/agents";
import type { MatchedLine } from "../../../model/search";
import type { Hash } from "../../../model/tree";
import type { ListedVersion } from "../../../store/catalog/turn-queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { actorsIn } from "../../lookup/own-changes";
import type { Findings } from "./findings";

/** How far one file's changes have been read. */
interface Trace {
  /** Oldest last. */
  unread: ListedVersion[];
  /** The change that brought each matching line. Null if the line may be older than any that is known. */
  firsts: Map<string, ListedVersion | null>;
  /** The last version that was read. */
  last?: Hash;
}

export class FirstWriters {
  private readonly traces = new Map<string, Trace>();

  constructor(
    private readonly findings: Findings,
    /** The matching lines of a version. `undefined` if it cannot be read. */
    private readonly linesOf: (hash: Hash, path: string) => MatchedLine[] | undefined,
  ) {}

  async of(path: string, line: string): Promise<TurnRef | undefined> {
    const { findings } = this;
    let trace = this.traces.get(path);
    trace ??= { unread: (await findings.catalog()).turns.listedVersionsOf(path), firsts: new Map() };
    this.traces.set(path, trace);
    for (let change; !trace.firsts.has(line) && (change = trace.unread.pop());) {
      this.read(trace, change);
      if (findings.activity.isDue()) await findings.pause();
    }
    const first = trace.firsts.get(line);
    const entry = first && (await findings.catalog()).byNumber(first.number);
    const actors = entry && unlessDamaged(() => actorsIn(findings.engine.store, entry));
    const actor = first && actors?.find(({ paths }) => paths.includes(first.path))?.actor;
    return actor?.kind === "agent" ? { ...actor, id: actor.turn } : undefined;
  }

  private read(trace: Trace, change: ListedVersion): void {
    const add = (hash: Hash, first: ListedVersion | null): boolean => {
      const lines = this.linesOf(hash, change.path);
      for (const { text } of lines ?? []) if (!trace.firsts.has(text)) trace.firsts.set(text, first);
      if (lines) trace.last = hash;
      return lines !== undefined;
    };
    const { hash, oldHash } = change;
    if (oldHash === null) trace.last ??= hash;
    else if (oldHash !== trace.last) add(oldHash, null);
    // Thinning keeps the versions at which a file changed hands, so a gap after a known version hides no other writer.
    add(hash, trace.last === undefined ? null : change);
  }
}
