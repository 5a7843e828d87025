// Whether reverts and restores of some paths took a turn back. Merging files to find out is slow, so it has a budget.
import { isContent, type Edit } from "../../../model/tree";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../../store/catalog/queries";
import type { VersionStep } from "../../../store/catalog/turn-queries";
import type { Fate } from "../../../workflow/brief/facts";
import type { Engine } from "../../engine";
import type { TurnRecord } from "../../lookup/turn-record";
import { isTakenBack } from "../../view/undone";

const MAX_FILES_ASKED = 20;
/** The budget counts a file's size once for each later write to it. It is not a time, so that a brief is repeatable. */
const MAX_MERGED_BYTES = 1_000_000;
const LEAST_BYTES_OF_A_MERGE = 10_000;
const TURNS_ALWAYS_MERGED = 5;

/** A write that changed some files and kept the rest, such as a revert or a restore of some paths. */
export interface PartialWrite {
  entry: CatalogEntry;
  source: CatalogEntry | undefined;
  paths: ReadonlySet<string>;
}

export function touchedBy(writes: readonly PartialWrite[], edits: readonly Edit[]): Edit[] {
  return edits.filter(({ path }) => writes.some(({ paths }) => paths.has(path)));
}

export class Comparer {
  private mergedTurns = 0;
  private mergedBytes = 0;
  private readonly versions = new Map<string, VersionStep[]>();

  constructor(
    private readonly engine: Engine,
    private readonly catalog: CatalogQueries,
    private readonly line: Lineage,
  ) {}

  /** `undefined` if none of the `later` writes touched its files. The record must have only the edits of files. */
  fateOf(record: TurnRecord, later: readonly PartialWrite[]): Fate | undefined {
    const asked = touchedBy(later, record.edits).slice(0, MAX_FILES_ASKED);
    const [first] = asked;
    if (!first) return undefined;
    const mayMerge = this.mayMerge(asked, later);
    const isBack = (edit: Edit): boolean =>
      mayMerge
        ? isTakenBack(this.engine, this.catalog, this.line, record, edit)
        : this.wentBack(record, edit);
    if (!isBack(first)) return asked.slice(1).some(isBack) ? "partly" : "stands";
    return record.edits.every((edit) => edit === first || isBack(edit)) ? "undone" : "partly";
  }

  private mayMerge(edits: readonly Edit[], later: readonly PartialWrite[]): boolean {
    for (const { path, after } of edits) {
      const writes = later.filter(({ paths }) => paths.has(path));
      this.mergedBytes += writes.length * Math.max(isContent(after) ? after.size : 0, LEAST_BYTES_OF_A_MERGE);
    }
    return ++this.mergedTurns <= TURNS_ALWAYS_MERGED || this.mergedBytes <= MAX_MERGED_BYTES;
  }

  /** Needs no merge: the last write to the file left exactly a version from before the edit. */
  private wentBack({ spans }: TurnRecord, { path }: Edit): boolean {
    const steps = this.versions.get(path) ?? this.catalog.turns.versionsOf(path, this.line);
    this.versions.set(path, steps);
    const { first = 0, last = 0 } = spans.get(path) ?? {};
    const written = steps.findLast(({ isWrite, number }) => isWrite && number > last);
    return steps.some(({ number, oldHash }) => number <= first && oldHash === written?.hash);
  }
}
