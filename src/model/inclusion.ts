// What front ends need to know before they offer to include a path.
import type { Skipped } from "./checkpoint";

export const INCLUSION_NOTE = "Included files are stored unencrypted in your private checkpoint store.";

export function isIncludable({ reason }: Skipped): boolean {
  return ["ignored", "dependency", "too-large", "held-back", "withheld"].includes(reason);
}

/** Of what a write left alone, the paths that the user would expect it to have covered. */
export function worthIncluding(skipped: readonly Skipped[]): string[] {
  return skipped
    .filter((each) => each.reason === "held-back" || (each.notRestored && !each.kept && isIncludable(each)))
    .map(({ path }) => path);
}
