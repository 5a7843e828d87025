import type { ErrorJson } from "../../model/errors";
import type { Overview } from "../../model/results";

/** The most urgent first. */
export const PROTECTION = {
  interrupted: { words: "Restore interrupted", icon: "warning", isProblem: true },
  unavailable: { words: "History unavailable", icon: "error", isProblem: true },
  saveFailed: { words: "Save failed", icon: "error", isProblem: true },
  refused: { words: "Folder refused", icon: "circle-slash", isProblem: true },
  damaged: { words: "Store damaged", icon: "warning", isProblem: true },
  notProtected: { words: "Not protected yet", icon: "warning", isProblem: true },
  savingBaseline: { words: "Saving baseline", icon: "sync~spin", isProblem: false },
  opening: { words: "Starting", icon: "sync~spin", isProblem: false },
  protected: { words: "Protected", icon: "shield", isProblem: false },
} as const;

export type ProtectionState = keyof typeof PROTECTION;

export interface Protection {
  state: ProtectionState;
  /** The cause and the way out, where there is one. */
  detail?: string;
}

export interface Known {
  overview: Pick<Overview, "head" | "interrupted" | "saveFailure" | "warnings"> | null;
  /** Why the overview could not be read. */
  readFailure: ErrorJson | null;
  baseline: "saving" | ErrorJson | null;
}

export function protectionOf({ overview, readFailure, baseline }: Known): Protection {
  if (readFailure) return failed("unavailable", readFailure);
  if (!overview) return { state: "opening" };
  if (overview.interrupted) {
    const { kind, label } = overview.interrupted;
    const detail = `The last ${kind} (${label}) did not finish, so only some files were written. Finish it or undo it.`;
    return { state: "interrupted", detail };
  }
  const isEmpty = overview.head === null;
  if (isEmpty && baseline === "saving") return { state: "savingBaseline" };
  const failure = overview.saveFailure ?? (isEmpty && baseline !== "saving" ? baseline : null);
  if (failure && failure.code !== "CANCELLED") return failed("saveFailed", failure);
  const damage = overview.warnings.filter(({ code }) => code === "STORE_DAMAGED");
  if (damage.length > 0) return { state: "damaged", detail: damage.map(({ message }) => message).join(" ") };
  return { state: isEmpty ? "notProtected" : "protected" };
}

export function mostUrgent(states: readonly ProtectionState[]): ProtectionState | undefined {
  return (Object.keys(PROTECTION) as ProtectionState[]).find((state) => states.includes(state));
}

function failed(state: ProtectionState, { code, message, hint }: ErrorJson): Protection {
  return { state: code === "FOLDER_REFUSED" ? "refused" : state, detail: `${message} ${hint}` };
}
