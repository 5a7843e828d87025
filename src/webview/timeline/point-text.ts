import { checkHeadline, plural } from "../../model/wording";
import type { Chart, Spot } from "./chart";

/** A clock time, since an age would go stale while the page stays open. */
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function formatTime(time: string): string {
  return TIME.format(new Date(time));
}

export const CHECK_ICONS = { passed: "pass-filled", failed: "error", unknown: "question" };

/** In words, all that the chart draws for one point. The first is its name. */
export function factsOf({ lanes, byId }: Chart, { point, lane, parent }: Spot): string[] {
  const threadOf = (id: string | null | undefined): string | undefined => {
    const other = byId.get(id ?? "");
    return other && other.lane !== lane ? lanes[other.lane]?.thread : undefined;
  };
  const [forked, merged] = [threadOf(parent), threadOf(point?.merged)];
  return [
    ...(point
      ? [
          point.title,
          point.isWaiting && "waiting",
          ...(point.facts.length > 0 || point.type === "switch"
            ? point.facts
            : [plural(point.size, "change")]),
          point.check && checkHeadline(point.check),
          point.phase,
          point.branch && `on ${point.branch}`,
        ]
      : ["Workspace", "the files on disk now"]),
    lanes.length > 1 && `thread ${lanes[lane]?.thread}`,
    forked && `forked from ${forked}`,
    merged && `merges ${merged}`,
    point && formatTime(point.createdAt),
  ].filter((fact) => typeof fact === "string");
}
