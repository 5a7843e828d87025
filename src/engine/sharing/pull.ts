import { threadFilter } from "../../history/thread-pattern";
import type { Activity } from "../../model/activity";
import { INCOMING_LIMITS, pastLimit } from "../../model/incoming";
import type { ParsedInputOf } from "../../model/operations";
import type { Pulled, RemoteSettings } from "../../model/sharing";
import { formatCount } from "../../model/wording";
import type { Remote } from "../../remotes/remote";
import type { Engine } from "../engine";
import { admit } from "./admit";
import { withRemote } from "./connection";
import { despiteCleanUps } from "./despite-clean-ups";
import { withDownload } from "./download";
import { bringsObjects, examine, relate } from "./examine";
import { findRemote } from "./remotes";
import type { SentCheckpoint } from "./sent-checkpoint";
import { SentList } from "./sent-list";
import { blamingSender, namingRefusals } from "./source";

export function pull(engine: Engine, input: ParsedInputOf<"pull">, activity: Activity): Promise<Pulled> {
  const { store } = engine;
  const settings = findRemote(store, input.name);
  return namingRefusals(`What "${settings.name}" holds`, () =>
    withRemote(engine, settings, input, activity, async (remote) => {
      const { news, listed } = await listNews(engine, settings, remote, activity);
      return withDownload(store, remote, activity, (download) =>
        despiteCleanUps(engine, async () => {
          const { droppedPacks } = store.ledger;
          const incoming = await relate(engine, news, { revives: false }, activity);
          const wanted = incoming.filter((each) => bringsObjects(engine, each)).map(({ sent }) => sent);
          await blamingSender(() => download.fetchAll(wanted));
          const delivery = await examine(engine, download.source, incoming, { droppedPacks }, activity);
          const arrived = await admit(engine, delivery, settings.name, activity);
          const known = listed - news.length + arrived.known;
          return { ...arrived, known, remote: settings.name, ...download.received };
        }),
      );
    }),
  );
}

/** The checkpoints that are not here, or were amended since they came. `listed` counts the others too. */
async function listNews(
  engine: Engine,
  { threads }: RemoteSettings,
  remote: Remote,
  activity: Activity,
): Promise<{ news: SentCheckpoint[]; listed: number }> {
  const revisions = new Map<string, string>();
  for await (const { id, revision } of remote.list()) {
    if (revisions.set(id, revision).size > INCOMING_LIMITS.listed)
      throw pastLimit(`it lists more than ${formatCount(INCOMING_LIMITS.listed)} checkpoints`);
  }
  const catalog = await engine.catalog.current(activity);
  const ids = [...revisions].flatMap(([id, revision]) => {
    const known = catalog.byId(id);
    return !known || (!known.deleted && known.sentAs && known.sentAs.revision !== revision) ? [id] : [];
  });
  const list = new SentList();
  const isWanted = threadFilter(threads);
  let done = 0;
  for await (const { document } of remote.getEntries(ids)) {
    list.add(document, isWanted);
    if (activity.isDue()) await activity.pause({ stage: "receiving", done, total: ids.length });
    done++;
  }
  const news = list.inOrder();
  return { news, listed: revisions.size - ids.length + news.length };
}
