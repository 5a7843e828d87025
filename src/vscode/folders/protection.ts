import { adviceOf, type ErrorCode, type ErrorJson } from "../../model/errors";
import { advise, type Advice } from "../../model/remedy";
import { problemText } from "../../model/wording/remedy-buttons";
import { needsBaseline, type Overview } from "../../model/results";
import { storageProblems, type StorageCode } from "../../model/wording/storage";
import { WRITES } from "../../model/writes";

/** The most urgent first. */
export const PROTECTION = {
  interrupted: { words: "Restore interrupted", icon: "warning", isProblem: true },
  bisectAbandoned: { words: "Bisect interrupted", icon: "warning", isProblem: true },
  unavailable: { words: "History unavailable", icon: "error", isProblem: true },
  bisecting: { words: "Bisecting", icon: "sync~spin", isProblem: true },
  saveFailed: { words: "Save failed", icon: "error", isProblem: true },
  refused: { words: "Folder refused", icon: "circle-slash", isProblem: true },
  damaged: { words: "History damaged", icon: "warning", isProblem: true },
  notProtected: { words: "Not protected yet", icon: "warning", isProblem: true },
  hooksMissing: { words: "Agent disconnected", icon: "debug-disconnect", isProblem: true },
  hooksSkipped: { words: "Agent turns not saved", icon: "warning", isProblem: true },
  hookFailed: { words: "Agent hook failed", icon: "warning", isProblem: true },
  savesFailing: { words: "Protected, saves often fail", icon: "warning", isProblem: true },
  limitLowered: { words: "Protected, clean-up waits for you", icon: "warning", isProblem: true },
  overBudget: { words: "Protected, storage full", icon: "warning", isProblem: true },
  cleanUpFailed: { words: "Protected, clean-up failed", icon: "warning", isProblem: true },
  savesSlow: { words: "Protected, saves are slow", icon: "warning", isProblem: true },
  off: { words: "Automatic checkpoints off", icon: "debug-pause", isProblem: false },
  savingBaseline: { words: "Saving baseline", icon: "sync~spin", isProblem: false },
  opening: { words: "Starting", icon: "sync~spin", isProblem: false },
  protected: { words: "Protected", icon: "shield", isProblem: false },
} as const;

export type ProtectionState = keyof typeof PROTECTION;

const STORAGE_STATES: Record<StorageCode, ProtectionState> = {
  REPEATED_FAILURES: "savesFailing",
  LIMIT_LOWERED: "limitLowered",
  OVER_BUDGET: "overBudget",
  CLEAN_UP_FAILED: "cleanUpFailed",
  SLOW_SAVES: "savesSlow",
};

export interface Protection {
  state: ProtectionState;
  /** The cause and the way out, where there is one. */
  detail?: string;
  code?: ErrorCode;
  /** What to offer buttons for. */
  remedies?: Advice;
}

export interface Known {
  overview: Pick<
    Overview,
    "head" | "hasOnlyArrivals" | "interrupted" | "isBisecting" | "saveFailure" | "warnings"
  > | null;
  /** Why the overview could not be read. */
  readFailure: ErrorJson | null;
  baseline: "saving" | ErrorJson | null;
  /** The ids that the last verification found damaged. */
  damaged: ReadonlySet<string>;
  /** The user has turned automatic checkpoints off, and the baseline with them. */
  isOff: boolean;
}

export function protectionOf({ overview, readFailure, baseline, damaged, isOff }: Known): Protection {
  if (readFailure) return failed("unavailable", readFailure);
  if (!overview) return { state: "opening" };
  if (overview.isBisecting) {
    const detail = "The folder may show an old state, and automatic checkpoints are paused.";
    return { state: "bisecting", detail };
  }
  if (overview.interrupted?.operation === "bisect") {
    const detail = "A bisect did not finish, so the folder may show an old state. Undo puts it back.";
    return { state: "bisectAbandoned", detail };
  }
  if (overview.interrupted) {
    const { operation, label } = overview.interrupted;
    const detail = `The last ${WRITES[operation].noun} (${label}) did not finish, so only some files were written. Finish it or undo it.`;
    return { state: "interrupted", detail };
  }
  const isEmpty = needsBaseline(overview);
  if (isEmpty && baseline === "saving" && !isOff) return { state: "savingBaseline" };
  const failure = overview.saveFailure ?? (isEmpty && baseline !== "saving" ? baseline : null);
  if (failure && failure.code !== "CANCELLED") return failed("saveFailed", failure);
  // The engine stops warning once a save is sound, though older checkpoints may not be.
  if (damaged.size > 0 || overview.warnings.some(({ code }) => code === "STORE_DAMAGED")) {
    const detail = "Some of the history cannot be read. Verify it to see which checkpoints, or repair it.";
    return { state: "damaged", detail, code: "STORE_DAMAGED", remedies: [{ kind: "repair" }] };
  }
  if (isOff) return { state: "off" };
  if (isEmpty) return { state: "notProtected" };
  const lost = overview.warnings.filter(({ code }) => code === "HOOKS_MISSING");
  if (lost.length > 0) return { state: "hooksMissing", detail: lost.map(problemText).join(" ") };
  const skipped = overview.warnings.filter(({ code }) => code === "HOOKS_SKIPPED");
  if (skipped.length > 0) return { state: "hooksSkipped", detail: skipped.map(problemText).join(" ") };
  const hooks = overview.warnings.filter(({ code }) => code === "HOOK_FAILED");
  if (hooks.length > 0) return { state: "hookFailed", detail: hooks.map(problemText).join(" ") };
  const problems = storageProblems(overview.warnings);
  const [worst] = problems;
  if (worst) return { state: STORAGE_STATES[worst.code], detail: problems.map(problemText).join(" ") };
  return { state: "protected" };
}

export function mostUrgent(states: readonly ProtectionState[]): ProtectionState | undefined {
  return (Object.keys(PROTECTION) as ProtectionState[]).find((state) => states.includes(state));
}

function failed(state: ProtectionState, error: ErrorJson): Protection {
  const { code } = error;
  // A repair mends only some of what keeps a store from opening.
  const isShut = state === "unavailable" && code === "STORE_DAMAGED";
  const remedies = isShut ? advise`${adviceOf(error)}${{ kind: "newHistory" }}` : adviceOf(error);
  return { state: code === "FOLDER_REFUSED" ? "refused" : state, detail: problemText(error), code, remedies };
}
