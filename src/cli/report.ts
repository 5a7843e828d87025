import type { Line } from "./text/line";

/** What a command has to say. Commands return it instead of printing, so `--json` and escaping hold for all. */
export interface Report {
  /** `undefined` when the command has printed its value already. */
  json: unknown;
  text: Line[];
  /** 0 unless given. */
  exitCode?: number;
}
