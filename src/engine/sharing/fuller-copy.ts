// A checkpoint keeps its id whatever its sender withheld, so two copies of it can differ. A second copy only ever fills
// the gaps of the first: nothing that is here is replaced.
import { isIgnoredEntry } from "../../history/ignored-files";
import { isContent, treeOf, type Hash, type Tree, type TreeSummary } from "../../model/tree";
import type { CheckpointContents, CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import { withoutWords, wordsOfState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { hashOf } from "../../store/encoding/hashing";
import { decodeTree } from "../../store/encoding/tree-codec";
import { isWithheldEntry } from "../lookup/private-files";
import type { SentCheckpoint } from "./sent-checkpoint";

/** What of `known` changes, which is nothing if `sent` has no more. The objects of both must be stored. */
export function gainsFrom(
  objects: ObjectSink,
  known: CheckpointRecord,
  sent: SentCheckpoint,
): Partial<CheckpointContents> {
  const root = known.tree && sent.tree && unlessDamaged(() => filledTree(objects, known.tree, sent.tree));
  return {
    ...(root && {
      tree: root.hash,
      stats: { ...known.stats, fileCount: root.fileCount, skippedCount: root.skippedCount },
    }),
    ...(unlessDamaged(() => hasMoreWords(objects, known.state, sent.state)) && { state: sent.state }),
    ...(!known.transcript && sent.transcript && { transcript: sent.transcript }),
  };
}

function filledTree(
  objects: ObjectSink,
  ours: Hash | null | undefined,
  theirs: Hash | null | undefined,
): TreeSummary | undefined {
  if (!ours || !theirs || ours === theirs) return undefined;
  const [tree, other] = [decodeTree(objects.reader.get(ours)), decodeTree(objects.reader.get(theirs))];
  const gains: Tree = new Map();
  for (const [name, entry] of tree) {
    const offered = other.get(name);
    // A file that was forgotten here is no gap.
    if (isWithheldEntry(entry) && isContent(offered) && !objects.reader.isForgotten(offered.hash))
      gains.set(name, offered);
    if (isIgnoredEntry(entry) && offered && offered.kind !== "skipped") gains.set(name, offered);
    if (entry.kind !== "directory") continue;
    const inner = filledTree(objects, entry.hash, treeOf(offered));
    if (inner) gains.set(name, { ...entry, ...inner });
  }
  return gains.size > 0 ? new StoredTrees(objects).write(new Map([...tree, ...gains]), ours) : undefined;
}

function hasMoreWords({ reader }: ObjectSink, ours: Hash, theirs: Hash): boolean {
  if (ours === theirs) return false;
  const held = new Set(wordsOfState(reader, ours).flatMap(({ hashes }) => hashes));
  return (
    withoutWords({ reader, put: (bytes) => hashOf(bytes) }, theirs, (words) => !held.has(words)) === ours
  );
}
