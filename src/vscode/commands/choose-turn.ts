import type { Checkpoint } from "../../model/checkpoint";
import { clip, promptOf, titleOf } from "../../model/wording";
import type { Folders } from "../folders/folders";
import { shortAge } from "../history/checkpoint-text";
import { cluster } from "../history/clusters";
import type { Arguments } from "./arguments";
import { chooseCheckpoint, type Chosen } from "./choose-checkpoint";
import { NO_TURNS } from "./choose-session";

/** A turn's row gives the state before it as `ref`, and one of its own checkpoints as `until`. */
export function chooseTurn(folders: Folders, given: Arguments, placeHolder: string): Promise<Chosen> {
  let newest: Set<Checkpoint> | undefined;
  return chooseCheckpoint(
    folders,
    { ...given, ref: given.until ?? given.ref },
    {
      placeHolder,
      offers: (checkpoint, listed) => {
        if (checkpoint === listed[0]) newest = new Set(cluster(listed).map((each) => each.checkpoints[0]));
        return checkpoint.turn !== null && newest?.has(checkpoint) === true;
      },
      titleOf: (checkpoint) => clip(promptOf(checkpoint) ?? titleOf(checkpoint), 80),
      // The count of its last checkpoint would pass for the whole turn's.
      summaryOf: ({ createdAt }) => shortAge(createdAt),
      none: NO_TURNS,
    },
  );
}
