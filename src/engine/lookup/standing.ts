// The history that a checkpoint's files stand on: its ancestors, less those that a restore or an undo went back over.
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";

const PAGE = 100;

export type StandingEntry = CatalogEntry & { phase: string | null };

/**
 * Newest first, from `id` itself, with deleted ones. It reads no further than it is asked.
 * A revert or a restore of some paths is one more step, and an undo passes over all that came after the write that it undoes.
 */
export function* standingHistory(catalog: CatalogQueries, id: string | undefined): Generator<StandingEntry> {
  let lineage = catalog.lineageOf(id);
  let before = Number.MAX_SAFE_INTEGER;
  for (let page = catalog.before(lineage, before, PAGE); page.length > 0;) {
    for (const entry of page) {
      yield entry;
      before = entry.number;
      const { rewinds, source } = entry.lineage;
      const earlier = rewinds && source !== null ? catalog.byId(source) : undefined;
      if (!earlier || earlier.number >= entry.number) continue;
      lineage = catalog.lineageOf(earlier.id);
      break;
    }
    page = catalog.before(lineage, before, PAGE);
  }
}
