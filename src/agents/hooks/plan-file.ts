import { readFileSync, statSync } from "node:fs";

const MAX_PLAN_BYTES = 200_000;

/** For the agents that keep a proposed plan in a file, and leave it out of the payload. */
export function readPlan(path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_PLAN_BYTES ? readFileSync(path, "utf8") : undefined;
}
