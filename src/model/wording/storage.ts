// What the editor, its page and the command line say about disk use.
import type { Warning } from "../results";
import type { CleanUp, Forgotten, Pruned, Stats, StoreUse, TimingSummary } from "../storage";
import { formatAge, formatBytes, formatCount, formatDuration, plural } from ".";
import { absolutePath } from "../operations/declaration";

/** The most urgent first. */
const STORAGE_CODES = [
  "REPEATED_FAILURES",
  "LIMIT_LOWERED",
  "OVER_BUDGET",
  "CLEAN_UP_FAILED",
  "SLOW_SAVES",
] as const;

export type StorageCode = (typeof STORAGE_CODES)[number];

/** The most urgent first. */
export function storageProblems(warnings: readonly Warning[]): (Warning & { code: StorageCode })[] {
  return STORAGE_CODES.flatMap((code) =>
    warnings.filter((each) => each.code === code).map((each) => ({ ...each, code })),
  );
}

export const FORGETTING_IS_FINAL = "This cannot be undone. No file in the folder changes.";
export const GONE_MAY_RETURN =
  "A folder also counts as gone if it was moved, or is on a disk that is not mounted. Its history cannot be brought back.";

export function formatShare(share: number): string {
  return share > 0 && share < 0.01 ? "under 1%" : `${formatCount(Math.round(share * 100))}%`;
}

export function describeBudget({ sizeBytes, budgetBytes }: Stats): string {
  const size = formatBytes(sizeBytes);
  if (budgetBytes === 0) return `${size}, with no budget`;
  return `${size} of ${formatBytes(budgetBytes)} (${formatShare(sizeBytes / budgetBytes)})`;
}

export function describeDeduplication({ logicalBytes, storedBytes }: Stats["deduplication"]): string {
  return `${formatBytes(logicalBytes)} of files stored in ${formatBytes(storedBytes)}`;
}

export function describeTranscripts({ copies }: Stats["transcripts"]): string {
  if (copies === 0) return "none kept";
  return `${copies === 1 ? "1 copy" : `${formatCount(copies)} copies`} of agents' logs, the first to go for room`;
}

export function formatRatio(ratio: number): string {
  return `${formatCount(Number(ratio.toFixed(1)))}×`;
}

export function describeTimes({ count, failures, medianMs, slowestMs }: TimingSummary): string {
  if (count === 0) return "none yet";
  if (medianMs === null || slowestMs === null) return `${formatCount(failures)} failed, and none worked`;
  return `median ${formatDuration(medianMs)}, slowest ${formatDuration(slowestMs)}, of ${formatCount(count - failures)}`;
}

export function describeFailures({ saves, restores, recent }: Stats): string {
  if (recent.length === 0) return "nothing has run yet";
  return `${formatCount(saves.failures + restores.failures)} failed, of the last ${formatCount(recent.length)}`;
}

export function describeCleanUp({ removed, versions, transcripts, freedBytes }: CleanUp): string {
  const going = [
    ...(removed > 0 || versions + transcripts === 0 ? [plural(removed, "checkpoint")] : []),
    ...(versions > 0 ? [plural(versions, "old version")] : []),
    ...(transcripts > 0 ? [plural(transcripts, "transcript")] : []),
  ];
  return `removed ${going.join(", ")} and freed ${formatBytes(freedBytes)}`;
}

export function isNothingToPrune({ removed, versions, transcripts, freedBytes }: Pruned): boolean {
  return removed.length === 0 && versions.length + transcripts === 0 && freedBytes === 0;
}

export function describePrune(pruned: Pruned): string {
  const { applied, removed, versions, transcripts, freedBytes, sizeBytes } = pruned;
  const [freed, size] = [freedBytes, sizeBytes].map(formatBytes);
  const versionCount = versions.reduce((sum, { count }) => sum + count, 0);
  const going = [
    ...(removed.length > 0 ? [plural(removed.length, "checkpoint")] : []),
    ...(versionCount > 0
      ? [`${plural(versionCount, "old version")} of ${plural(versions.length, "file")}`]
      : []),
    ...(transcripts > 0 ? [plural(transcripts, "transcript")] : []),
  ].join(" and ");
  if (isNothingToPrune(pruned)) return `Nothing to prune. The store takes ${size}.`;
  if (!going)
    return `${applied ? "Freed" : "Would free about"} ${freed} that no checkpoint needs, leaving ${size}.`;
  return applied
    ? `Removed ${going} and freed ${freed}, leaving ${size}.`
    : `Would remove ${going} and free about ${freed}, leaving ${size}.`;
}

export const PRUNED_VERSIONS = "Old versions, whose checkpoints stay:";

/** A line for each of the largest few files. */
export function describeVersions({ versions }: Pruned, most: number): string[] {
  const lines = versions
    .slice(0, most)
    .map(({ path, count, bytes }) => `${path} (${plural(count, "version")}, ${formatBytes(bytes)})`);
  return versions.length > most ? [...lines, `and ${plural(versions.length - most, "more file")}`] : lines;
}

/** "3 past the age limit", for each limit that removes any. */
export function describeReasons({ reasons: { age, count, size } }: Pruned): string[] {
  const counts = { "past the age limit": age, "over a thread's count": count, "to fit the budget": size };
  return Object.entries(counts).flatMap(([why, some]) => (some > 0 ? `${formatCount(some)} ${why}` : []));
}

export type Secret = { kind: "path"; path: string } | { kind: "session"; session: string };

/** Follows "purge". */
export function describeSecret(what: Secret, forgotten: Forgotten): string {
  const { objects, transcripts } = forgotten;
  if (what.kind === "session" || transcripts === 0) return describeStored(what, forgotten);
  const quoting = plural(transcripts, "transcript");
  if (objects === transcripts) return `${quoting} that may hold ${what.path}`;
  return `${describeStored(what, { ...forgotten, objects: objects - transcripts })}, and ${quoting}`;
}

function describeStored(what: Secret, { objects, checkpoints }: Forgotten): string {
  if (what.kind === "path" && absolutePath.safeParse(what.path).success)
    return `${plural(objects, "stored version")} of ${what.path}`;
  // Its checkpoints were deleted or are damaged, and there may be no more of it than a hash.
  if (what.kind === "path" && checkpoints === 0)
    return `whatever is left of ${what.path}, which no readable checkpoint holds`;
  const held = `held by ${plural(checkpoints, "checkpoint")}`;
  return what.kind === "path"
    ? `${plural(objects, "stored version")} of ${what.path}, ${held}`
    : `the prompts, plans, closing messages and transcript of session ${what.session}, ${held}`;
}

export function nothingHeld(what: Secret): string {
  return what.kind === "path"
    ? `The history holds nothing more of ${what.path}.`
    : "The history holds no prompt or transcript of that session alone.";
}

export function whatStays({ kind }: Secret): string {
  return kind === "path"
    ? "The checkpoints stay, with the file's name."
    : "The checkpoints stay, with their files and task titles.";
}

export function totalOf(stores: readonly StoreUse[]): number {
  return stores.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}

export function describeStores(stores: readonly StoreUse[]): string {
  return `${formatBytes(totalOf(stores))} in ${plural(stores.length, "store")}`;
}

export function describeLastSave({ lastSavedAt }: StoreUse): string {
  return lastSavedAt === null ? "store missing" : formatAge(lastSavedAt);
}
