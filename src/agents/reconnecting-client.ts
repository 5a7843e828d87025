import { hasCode } from "../model/errors";
import type { OperationName } from "../model/operations";
import type { FolderClient } from "../service/client";

const MAX_RECONNECTIONS = 3;

/** The warm engine may go in the middle of a call, as when the editor closes. The call is then made without it. */
export function reconnecting(
  first: FolderClient,
  connectAgain: () => Promise<FolderClient>,
  mayRepeat: (name: OperationName) => boolean,
): FolderClient {
  let current = first;
  return {
    folder: first.folder,
    close: () => current.close(),
    async call(name, input, options) {
      for (let left = mayRepeat(name) ? MAX_RECONNECTIONS : 0; ; left--) {
        try {
          return await current.call(name, input, options);
        } catch (error) {
          if (!hasCode(error, "ENGINE_STOPPED") || left === 0) throw error;
          await current.close();
          current = await connectAgain();
        }
      }
    },
  };
}
