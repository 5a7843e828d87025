// Pairs a deleted file with an added one that has most of its text. A save does not, because it means reading both.
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import { baseName } from "../../model/paths";
import { couldBeAlike, Lookalikes, MIN_LIKENESS, type PlacedFile } from "./lookalikes";

/** Past either, the files that are left stay deleted and added. */
const MAX_PAIRS = 10_000;
const MAX_COMPARED_BYTES = 32 * 1024 * 1024;

interface End extends PlacedFile {
  change: Change;
}

export async function pairEditedRenames(
  changes: readonly Change[],
  read: (side: "from" | "to", file: PlacedFile) => Buffer,
  activity: Activity,
): Promise<Change[]> {
  const [deleted, added] = [endsOf(changes, "deleted"), endsOf(changes, "added")];
  const departed = new Set<PlacedFile>(deleted);
  const lookalikes = new Lookalikes((file) => read(departed.has(file) ? "from" : "to", file));
  const paired = new Map<Change, Change | null>();
  const isFree = ({ change }: End): boolean => !paired.has(change);
  let comparedBytes = 0;

  // Equal names first: a folder that was moved then costs one comparison for each file.
  for (const nameOf of [baseName, (): string => ""]) {
    const matches: { from: End; to: End; likeness: number }[] = [];
    for (const [from, to] of pairsOf(deleted.filter(isFree), added.filter(isFree), nameOf)) {
      const bytes = from.entry.size + to.entry.size;
      if (!couldBeAlike(from, to) || comparedBytes + bytes > MAX_COMPARED_BYTES) continue;
      comparedBytes += bytes;
      if (activity.isDue())
        await activity.pause({ stage: "reading", done: paired.size, total: changes.length });
      const likeness = lookalikes.likeness(from, to);
      if (likeness >= MIN_LIKENESS) matches.push({ from, to, likeness });
    }
    for (const { from, to } of matches.sort((a, b) => b.likeness - a.likeness)) {
      if (!isFree(from) || !isFree(to)) continue;
      paired.set(from.change, null);
      paired.set(to.change, { ...to.change, kind: "renamed", from: from.path, before: from.entry });
    }
  }
  return changes.flatMap((change) => (paired.has(change) ? (paired.get(change) ?? []) : change));
}

function endsOf(changes: readonly Change[], kind: "deleted" | "added"): End[] {
  return changes.flatMap((change) => {
    const entry = change.before ?? change.after;
    return change.kind === kind && entry?.kind === "file" && entry.size > 0
      ? [{ path: change.path, entry, change }]
      : [];
  });
}

function* pairsOf(deleted: End[], added: End[], nameOf: (path: string) => string): Generator<[End, End]> {
  const byName = new Map<string, End[]>();
  for (const end of added) {
    const name = nameOf(end.path);
    if (!byName.get(name)?.push(end)) byName.set(name, [end]);
  }
  let count = 0;
  for (const from of deleted) {
    for (const to of byName.get(nameOf(from.path)) ?? []) {
      if (count++ >= MAX_PAIRS) return;
      yield [from, to];
    }
  }
}
