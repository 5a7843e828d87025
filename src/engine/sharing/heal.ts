// Fetches from remotes what damaged checkpoints have lost. An object is named by its bytes, so any remote's copy will do.
// A remote is asked only for what its own records name: ours also name what is withheld, and a question would give it away.
import type { Activity } from "../../model/activity";
import { hasCode, withoutRemedies } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { nameSome, plural } from "../../model/wording";
import { copyObject } from "../../store/objects/object-copy";
import { readRemotes } from "../../store/directory/remote-files";
import { forgottenEvents } from "../../store/objects/withhold";
import type { Engine } from "../engine";
import { shortIdOf } from "../lookup/present";
import { withRemote, type Calling } from "./connection";
import { withDownload, type Download } from "./download";
import { listRemote, readEntries } from "./remote-format";
import type { SentCheckpoint } from "./sent-checkpoint";
import { blamingSender, namingRefusals } from "./source";
import { referencesOf, type Reference } from "../../store/encoding/references";
import { walk, type Verdict } from "../../store/objects/walk";
import { checkpointShape, type CheckpointRecord } from "../../store/journal/records";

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
    store.damage.markSuspect();
    try {
      const { count, unmended } = await namingRefusals("What it holds", () =>
        withRemote(engine, settings, calling, activity, (remote) =>
          withDownload(store, remote, activity, async (download) => {
            const listed = await listRemote(remote);
            const copies = new Map<string, SentCheckpoint>();
            const ids = damaged.map(({ id }) => id).filter((id) => listed.has(id));
            await readEntries(
              remote,
              listed,
              { ids, take: (sent) => void copies.set(sent.id, sent) },
              activity,
            );
            await blamingSender(() => download.fetchAll([...copies.values()]));
            const count = await storeFetched(engine, damaged, download, activity);
            return {
              count,
              unmended: damaged.filter((record) => differsWhereLost(engine, record, copies.get(record.id))),
            };
          }),
        ),
      );
      if (count > 0) said.push(`Fetched ${plural(count, "object")} from "${settings.name}".`);
      if (unmended.length > 0)
        said.push(
          `"${settings.name}" has ${nameSome(unmended.map(({ id }) => shortIdOf(engine, id)))} without what was withheld, and such a copy cannot mend a list of files or a session state. To get it, pull into an empty folder.`,
        );
    } catch (error) {
      if (!hasCode(error, "REMOTE_UNAVAILABLE", "REMOTE_DENIED", "REMOTE_TOO_NEW", "INCOMING_REFUSED"))
        throw error;
      said.push(`Nothing could be fetched from "${settings.name}". ${withoutRemedies(error)}`);
    }
  }
  return said;
}

/** Stores only what the damaged checkpoints name. The remote's copies may name more, such as what was forgotten here. */
function storeFetched(
  engine: Engine,
  damaged: readonly CheckpointRecord[],
  download: Download,
  activity: Activity,
): Promise<number> {
  const { source } = download;
  const fetched = new Set(download.fetched);
  return engine.inTurn(activity, () =>
    engine.store.transact(activity, async ({ objects, commit }) => {
      const { reader } = objects;
      /** A healed tree may name a copy that the damage hid from a purge. */
      const forgotten = new Set<Hash>();
      let done = 0;
      const pauseIfDue = async (): Promise<void> => {
        if (activity.isDue()) await activity.pause({ stage: "reading", done });
      };
      const visit = async ({ hash }: Reference): Promise<Verdict> => {
        if (engine.store.isForgotten(hash)) forgotten.add(hash);
        if (forgotten.has(hash) || !fetched.delete(hash)) return "follow";
        if (reader.isWithheld(hash) || objects.has(hash) || !source.isIntact(hash)) return "follow";
        await copyObject(source, objects, { hash }, pauseIfDue);
        done++;
        return "follow";
      };
      const references = damaged.flatMap((record) => referencesOf(checkpointShape, record));
      await walk(reader, references, { seen: new Map(), visit, pauseIfDue });
      if (done > 0) commit(forgottenEvents(objects, [...forgotten]));
      return done;
    }),
  );
}

function differsWhereLost(
  { store }: Engine,
  record: CheckpointRecord,
  copy: SentCheckpoint | undefined,
): boolean {
  const isLost = (ours: Hash | null, theirs: Hash | null): boolean =>
    ours !== null && ours !== theirs && !store.objects.isIntact(ours);
  return !!copy && (isLost(record.tree, copy.tree) || isLost(record.state, copy.state));
}
