import { isFailure, type Skipped } from "../model/checkpoint";
import type { Line } from "./text/line";

/** What a command has to say. Commands return it instead of printing, so `--json` and escaping hold for all. */
export interface Report {
  /** `undefined` when the command has printed its value already. */
  json: unknown;
  text: Line[];
  /** 0 unless given. */
  exitCode?: number;
}

export const EXIT = { done: 0, failed: 1, usage: 2, partial: 3, decision: 4 } as const;

/** Paths skipped by rule or size do not make the work partial. */
export function exitCodeAfterSkipping(skipped: readonly Skipped[]): number {
  return skipped.some(isFailure) ? EXIT.partial : EXIT.done;
}
