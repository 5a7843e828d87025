import { hasCode } from "../../model/errors";
import type { FolderClient } from "../../service/client";

/**
 * The editor may close in the middle of a hook's call, which is then made again without it. An event that arrives
 * twice counts once.
 */
export function outlasting(warm: FolderClient, connectAgain: () => Promise<FolderClient>): FolderClient {
  let current = warm;
  return {
    folder: warm.folder,
    close: () => current.close(),
    async call(name, input, options) {
      try {
        return await current.call(name, input, options);
      } catch (error) {
        if (current !== warm || !hasCode(error, "ENGINE_STOPPED")) throw error;
        await warm.close();
        current = await connectAgain();
        return current.call(name, input, options);
      }
    },
  };
}
