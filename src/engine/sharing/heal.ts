// Fetches from remotes what damaged checkpoints have lost. An object is named by its bytes, so any remote's copy will do.
import type { Activity } from "../../model/activity";
import { hasCode } from "../../model/errors";
import { plural } from "../../model/wording";
import type { CheckpointRecord } from "../../store/journal/records";
import { copyObject } from "../../store/object-copy";
import { readRemotes } from "../../store/remote-files";
import type { Engine } from "../engine";
import { withRemote, type Calling } from "./connection";
import { withDownload, type Download } from "./download";
import { blamingSender, namingRefusals } from "./source";

/** Gives a sentence for each remote that helped or could not be used. */
export async function healFromRemotes(
  engine: Engine,
  damaged: readonly CheckpointRecord[],
  calling: Calling,
  activity: Activity,
): Promise<string[]> {
  const { store } = engine;
  const said: string[] = [];
  for (const settings of damaged.length > 0 ? readRemotes(store) : []) {
    // So that a copy which is here counts only if it is intact.
    store.markSuspect();
    try {
      const count = await namingRefusals("What it holds", () =>
        withRemote(engine, settings, calling, activity, (remote) =>
          withDownload(store, remote, activity, async (download) => {
            await blamingSender(() => download.fetchAll(damaged));
            return storeFetched(engine, download, activity);
          }),
        ),
      );
      if (count > 0) said.push(`Fetched ${plural(count, "object")} from "${settings.name}".`);
    } catch (error) {
      if (!hasCode(error, "REMOTE_UNAVAILABLE", "REMOTE_DENIED", "REMOTE_TOO_NEW", "INCOMING_REFUSED"))
        throw error;
      said.push(`Nothing could be fetched from "${settings.name}". ${error.message} ${error.hint}`);
    }
  }
  return said;
}

function storeFetched(engine: Engine, { source, fetched }: Download, activity: Activity): Promise<number> {
  return engine.inTurn(activity, () =>
    engine.store.transact(activity, async ({ objects, commit }) => {
      let done = 0;
      const pauseIfDue = async (): Promise<void> => {
        if (activity.isDue()) await activity.pause({ stage: "reading", done });
      };
      for (const hash of fetched) {
        if (objects.reader.isWithheld(hash) || objects.has(hash) || !source.isIntact(hash)) continue;
        await copyObject(source, objects, { hash }, pauseIfDue);
        done++;
      }
      if (done > 0) commit([]);
      return done;
    }),
  );
}
