// What front ends need to know before they offer to include a path.
import type { Skipped } from "./checkpoint";
import { nameSome } from "./wording";

export const INCLUSION_NOTE = "Included files are stored unencrypted in your private checkpoint store.";

/** Said once for each folder. */
export function keptNotice(paths: readonly string[]): string {
  return `Checkpoint keeps copies of ignored files that git cannot bring back: ${nameSome(paths)}. They are stored unencrypted on this machine, and are not exported, pushed or shown to agents.`;
}

export function isIncludable({ reason, notKept }: Skipped): boolean {
  // A server's data needs a dump. Including it would only copy it while the server is stopped.
  if (notKept === "server-data") return false;
  return ["ignored", "dependency", "too-large", "held-back", "withheld"].includes(reason);
}

/** Of what a write left alone, the paths that the user would expect it to have covered. */
export function worthIncluding(skipped: readonly Skipped[]): string[] {
  return skipped
    .filter((each) => !each.kept && (each.reason === "held-back" || (each.notRestored && isIncludable(each))))
    .map(({ path }) => path);
}
