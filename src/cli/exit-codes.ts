import { isFailure, type Skipped } from "../model/checkpoint";

export const EXIT = { done: 0, failed: 1, usage: 2, partial: 3, decision: 4 } as const;

/** Paths skipped by rule or size do not make the work partial. */
export function exitCodeAfterSkipping(skipped: readonly Skipped[]): number {
  return skipped.some(isFailure) ? EXIT.partial : EXIT.done;
}
