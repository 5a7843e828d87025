import { toCheckpointError } from "../../model/errors";
import type { Reply } from "../../model/pages/review-messages";

/** For a page, which shows a failure in place of the result. */
export function replyOf<Result>(work: Promise<Result>): Promise<Reply<Result>> {
  return work.then(
    (result) => ({ result }),
    (error: unknown) => ({ error: toCheckpointError(error).toJSON() }),
  );
}
