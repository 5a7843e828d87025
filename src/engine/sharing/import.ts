import { basename } from "node:path";
import * as z from "zod";
import type { Activity } from "../../model/activity";
import type { Arrived } from "../../model/sharing";
import { readBundle } from "../../store/objects/bundle-file";
import { hashShape } from "../../store/encoding/stored-json";
import type { Engine } from "../engine";
import { admit } from "./admit";
import { despiteCleanUps } from "./despite-clean-ups";
import { examine, relate } from "./examine";
import { requireAbsolute } from "./export";
import { requireFewEnough, SentList } from "./sent-list";
import { blamingSender, namingRefusals, Source } from "./source";

/** Threads that cannot keep their names are called `NAME@import`. */
const ORIGIN = "import";

/** `withStore` makes the store if there is none. It is called last, so that a refusal leaves none behind. */
export function importBundle(
  engine: Engine,
  file: string,
  withStore: () => Promise<Engine>,
  activity: Activity,
): Promise<Arrived> {
  requireAbsolute(file);
  return namingRefusals(basename(file), () =>
    readBundle(engine.fs, file, activity, async (blocks, listHash) => {
      const source = new Source(blocks.copiesOf, (hash) => blocks.has(hash));
      const list = new SentList();
      await blamingSender(async () => {
        const documents = source.getJson(listHash, z.array(hashShape));
        requireFewEnough(documents.length);
        for (const [done, hash] of documents.entries()) {
          if (activity.isDue()) await activity.pause({ stage: "verifying", done, total: documents.length });
          list.add(source.get(hash).toString());
        }
      });
      const ordered = list.inOrder();
      return despiteCleanUps(engine, async () => {
        const { droppedPacks } = engine.store.ledger;
        const incoming = await relate(engine, ordered, { revives: true }, activity);
        const delivery = await examine(engine, source, incoming, { droppedPacks }, activity);
        const home = await withStore();
        return home.run(() => admit(home, delivery, ORIGIN, activity), activity);
      });
    }),
  );
}
