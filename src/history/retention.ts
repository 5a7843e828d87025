// Which checkpoints the limits on age and count remove, and in which order the rest would go.
import type { CheckpointType } from "../model/checkpoint";
import type { Config } from "../model/config";
import type { RemovalReason, RetentionOverride } from "../model/storage";
import { Ages, DAY, type Dated } from "./age";
import { threadPattern } from "./thread-pattern";

export interface Aging extends Dated {
  id: string;
  type: CheckpointType;
  /** It has gone already. */
  deleted: boolean;
  deletesFiles: boolean;
  /** A turn's record needs it: for its prompt, or for a version on either side of its edits. */
  holdsTurn?: boolean;
}

export interface Thinning<T> {
  removed: Map<string, RemovalReason>;
  /** What is left and may go to make room, the most important first. */
  expendable: T[];
}

const HOUR = 3_600_000;
const IMPORTANCE: Partial<Record<CheckpointType, number>> = { auto: 0, step: 1, restore: 1, phase: 2 };

/** `checkpoints` are oldest first, with deleted ones. Those in `kept` count toward the limits, and never go. */
export function thin<T extends Aging>(
  checkpoints: readonly T[],
  kept: ReadonlySet<string>,
  config: Config,
  now: number,
): Thinning<T> {
  const removed = new Map<string, RemovalReason>();
  const overrides = config["retention.overrides"].map((override) => ({
    ...override,
    pattern: threadPattern(override.thread),
  }));
  const overrideOf = (
    { thread, type }: Aging,
    limit: "maxAge" | "maxPerThread",
  ): RetentionOverride | undefined =>
    overrides.findLast(
      (each) => each[limit] !== undefined && (each.type ?? type) === type && each.pattern.test(thread),
    );

  const ages = new Ages(now);
  for (const each of checkpoints.toReversed()) {
    const mayGo = !each.deleted && each.type !== "user" && !kept.has(each.id);
    const maxAge = mayGo ? (overrideOf(each, "maxAge")?.maxAge ?? config["retention.maxAge"]) : 0;
    if (maxAge > 0 && ages.isOlderThan(each, maxAge)) removed.set(each.id, "age");
    ages.pass(each, !each.deleted && !removed.has(each.id));
  }
  const stays = ({ id, deleted }: Aging): boolean => !deleted && !removed.has(id);
  const living = checkpoints.filter(stays);
  const expendable = byImportance(living, lastToHoldAFile(checkpoints, stays), now).filter(
    ({ id, type }) => IMPORTANCE[type] !== undefined && !kept.has(id),
  );

  // A type with a limit of its own is counted apart from the rest of its thread.
  const groupOf = (each: Aging): { key: string; limit: number } => {
    const override = overrideOf(each, "maxPerThread");
    return {
      key: `${override?.type}:${each.thread}`,
      limit: override?.maxPerThread ?? config["retention.maxPerThread"],
    };
  };
  const counts = new Map<string, number>();
  for (const { key } of living.map(groupOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  for (const each of expendable.toReversed()) {
    const { key, limit } = groupOf(each);
    const count = counts.get(key) ?? 0;
    if (limit === 0 || count <= limit || each.holdsTurn) continue;
    counts.set(key, count - 1);
    removed.set(each.id, "count");
  }
  return { removed, expendable: expendable.filter(({ id }) => !removed.has(id)) };
}

/** Those that stay and after which a file was deleted. */
function lastToHoldAFile(checkpoints: readonly Aging[], stays: (each: Aging) => boolean): Set<string> {
  const holders = new Set<string>();
  const previous = new Map<string, string>();
  for (const each of checkpoints) {
    const holder = previous.get(each.thread);
    if (each.deletesFiles && holder) holders.add(holder);
    if (stays(each) && each.hasFiles) previous.set(each.thread, each.id);
  }
  return holders;
}

/**
 * `holders` outlast all others, and what a turn needs ranks with a phase's checkpoint. Within a type, the last hour and each day's last outlast each hour's last, which
 * outlasts the rest.
 */
function byImportance<T extends Aging>(
  checkpoints: readonly T[],
  holders: ReadonlySet<string>,
  now: number,
): T[] {
  const seen = new Set<string>();
  const isLastOf = ({ thread, type, since }: Aging, span: number): boolean =>
    seen.size < seen.add(`${span} ${Math.floor(since / span)} ${type} ${thread}`).size;
  return checkpoints
    .toReversed()
    .map((checkpoint) => {
      const [ofHour, ofDay] = [isLastOf(checkpoint, HOUR), isLastOf(checkpoint, DAY)];
      const tier = ofDay || now - checkpoint.since < HOUR ? 2 : Number(ofHour);
      const importance = holders.has(checkpoint.id)
        ? 3
        : (IMPORTANCE[checkpoint.holdsTurn ? "phase" : checkpoint.type] ?? 3);
      return { checkpoint, rank: 3 * importance + tier };
    })
    .sort((a, b) => b.rank - a.rank)
    .map(({ checkpoint }) => checkpoint);
}
