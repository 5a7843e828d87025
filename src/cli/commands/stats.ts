import {
  describeBudget,
  describeCleanUp,
  describeDeduplication,
  describeFailures,
  describeStores,
  describeTimes,
  describeTranscripts,
  formatRatio,
  formatShare,
  totalOf,
} from "../../model/wording/storage";
import { formatAge, formatBytes, formatCount, plural } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { fields, section } from "../text/layout";
import { styled } from "../text/line";
import { warningLines } from "../text/session";
import { describeRemote, remoteWarnings } from "../text/sharing";

const MAX_LISTED = 10;

export const stats: CommandDefinition<[]> = {
  name: "stats",
  summary: "show the store's size, what uses most, and how saves have gone",
  json: "stats",
  async run(invocation) {
    const result = await invocation.call("stats", {});
    const stores = await invocation.call("stores", {});
    const { sizeBytes, neededBytes, deduplication, lastCleanUp, files, threads, transcripts } = result;
    const text = [
      ...warningLines(result.warnings),
      ...remoteWarnings(result.remotes),
      `Store ${result.store}`,
      ...fields({
        Size: describeBudget(result),
        Prunable:
          neededBytes < sizeBytes
            ? `about ${formatBytes(sizeBytes - neededBytes)}: ${invocation.spell("prune", "--dry-run")}`
            : null,
        Checkpoints: formatCount(result.checkpoints),
        Deduplication: `${formatRatio(deduplication.ratio)}: ${describeDeduplication(deduplication)}`,
        Transcripts:
          transcripts.copies > 0
            ? `${formatBytes(transcripts.bytes)}: ${describeTranscripts(transcripts)}`
            : null,
        Saves: describeTimes(result.saves),
        Restores: describeTimes(result.restores),
        "Error rate": `${formatShare(result.errorRate)}: ${describeFailures(result)}`,
        "Last clean-up": lastCleanUp
          ? `${formatAge(lastCleanUp.at)}: ${describeCleanUp(lastCleanUp)}`
          : "none yet",
        "All stores": `${describeStores(stores)}: checkpoint stores`,
      }),
      ...section("Remotes:", result.remotes, describeRemote),
      ...section("Largest files:", files.slice(0, MAX_LISTED), ({ path, bytes, versions }) => [
        formatBytes(bytes),
        styled("dim", plural(versions, "version")),
        path,
      ]),
      ...section(
        "Threads:",
        threads,
        ({ name, bytes, checkpoints }) => [
          formatBytes(bytes),
          styled("dim", plural(checkpoints, "checkpoint")),
          name,
        ],
        MAX_LISTED,
      ),
    ];
    return { json: { ...result, allStores: { count: stores.length, sizeBytes: totalOf(stores) } }, text };
  },
};
