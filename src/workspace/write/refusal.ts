import type { WriteProblem } from "../../model/checkpoint";

/** A path is left alone on purpose. */
export class Refusal extends Error {
  constructor(
    readonly reason: Exclude<WriteProblem, "unwritable">,
    detail = "",
  ) {
    super(detail);
  }
}
