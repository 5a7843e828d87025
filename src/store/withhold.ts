import type { Hash } from "../model/tree";
import type { JournalEvent } from "./journal/records";
import { putJson, type ObjectWriter } from "./object-writer";

/** Adds to what is withheld. It drops no bytes: a compaction does that. */
export function withholdEvent(
  objects: ObjectWriter,
  more: ReadonlyMap<Hash, Hash | null>,
  morePaths: readonly string[],
): JournalEvent {
  const { replacements, paths } = objects.reader.withheld();
  const withheld = putJson(objects.twice, {
    objects: [...new Map([...replacements, ...more])],
    paths: [...new Set([...paths, ...morePaths])],
  });
  objects.flushAndMeasure();
  return { kind: "withhold", withheld };
}
