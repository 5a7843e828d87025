import { hasCode } from "../../model/errors";
import type { Engine } from "../engine";

const MAX_RESTARTS = 20;

/** What was found in the store may be compacted away before it is relied on. Then the work starts again. */
export async function despiteCleanUps<T>({ store }: Engine, work: () => Promise<T>): Promise<T> {
  for (let restarts = 0; ; restarts++) {
    const { droppedPacks } = store.ledger;
    try {
      return await store.reading(work);
    } catch (error) {
      if (!hasCode(error, "CONTENT_REMOVED", "INCOMING_REFUSED") || restarts === MAX_RESTARTS) throw error;
      store.refresh();
      if (error.code === "INCOMING_REFUSED" && store.ledger.droppedPacks === droppedPacks) throw error;
    }
  }
}
