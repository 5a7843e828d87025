import type { Folders } from "../folders/folders";
import type { Arguments } from "./arguments";
import { chooseCheckpoint, type Chosen } from "./choose-checkpoint";
import { NO_TURNS } from "./choose-session";

/** A turn's row gives the state before it as `ref`, and one of its own checkpoints as `until`. */
export function chooseTurn(folders: Folders, given: Arguments, placeHolder: string): Promise<Chosen> {
  return chooseCheckpoint(
    folders,
    { ...given, ref: given.until ?? given.ref },
    { placeHolder, onlyTurns: true, takesRows: true, none: NO_TURNS },
  );
}
