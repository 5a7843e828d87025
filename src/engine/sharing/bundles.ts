// Export to a bundle file, and import from one.
import { basename, isAbsolute } from "node:path";
import * as z from "zod";
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { meansVersionControl } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Arrived, Exported, Outgoing } from "../../model/sharing";
import { describeDamage } from "../../model/wording/sharing";
import type { Hash } from "../../model/tree";
import { readBundle, writeBundle } from "../../store/objects/bundle-file";
import { noteExport } from "../../store/directory/exports-note";
import { noteExposedHashes } from "../../store/directory/exposed-hashes";
import { copyObject } from "../../store/objects/object-copy";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { pathInFolder } from "../../workspace/folder-path";
import type { Engine } from "../engine";
import { ActiveSessions } from "./active-sessions";
import { Packer } from "./packer";
import { chooseForExport, type Chosen } from "./selection";
import { requireFewEnough, SentList } from "./sent-list";
import { summarize, WholeOnly } from "./whole-only";
import { despiteCleanUps } from "./admit";
import { examine, relate } from "./examine";
import { receive } from "./receive";
import { blamingSender, namingRefusals, Source } from "./source";
import { hashShape } from "../../store/encoding/references";

export function previewExport(
  engine: Engine,
  input: ParsedInputOf<"previewExport">,
  activity: Activity,
): Promise<Outgoing> {
  return engine.store.rereading(async () =>
    summarize(engine, await chooseForExport(engine, input, activity), input, activity),
  );
}

export async function exportBundle(
  engine: Engine,
  input: ParsedInputOf<"exportBundle">,
  activity: Activity,
): Promise<Exported> {
  const { file } = input;
  requireAbsolute(file);
  const reserved = pathInFolder(engine.fs, engine.folder, file)?.split("/").find(meansVersionControl);
  if (reserved !== undefined)
    throw new CheckpointError(
      "INVALID_INPUT",
      `Checkpoint never writes inside ${reserved}.`,
      "Choose another place.",
    );
  try {
    return await engine.store.rereading(async () => {
      const chosen = await chooseForExport(engine, input, activity);
      const sessions = new ActiveSessions(engine, chosen, activity);
      const wholeOnly = new WholeOnly(engine, input, sessions, activity);
      const { damaged } = wholeOnly;
      return wholeOnly.send(chosen, async (whole) => {
        if (whole.length === 0)
          throw new CheckpointError(
            "STORE_DAMAGED",
            `There is nothing whole to export, only ${describeDamage(damaged)}.`,
            advise`Run ${{ kind: "repair" }}, or export another checkpoint.`,
          );
        const packer = new Packer(engine, input, sessions, activity);
        const sizeBytes = await writeBundle(engine.fs, file, (bundle) =>
          fill(bundle, packer, whole, activity),
        );
        await noteExposedHashes(engine.store, packer.withheld, activity);
        await noteExport(engine.store, file, activity);
        return { file, sizeBytes, holds: packer.summary, damaged };
      });
    });
  } catch (error) {
    if (!hasCode(error, "INCOMING_REFUSED")) throw error;
    throw new CheckpointError(
      "INVALID_INPUT",
      `That is too much for one bundle: ${error.message}.`,
      "Export one thread or one checkpoint at a time.",
    );
  }
}

function requireAbsolute(file: string): void {
  if (!isAbsolute(file))
    throw new CheckpointError("INVALID_INPUT", `"${file}" is not an absolute path.`, "Give the whole path.");
}

async function fill(
  bundle: ObjectWriter,
  packer: Packer,
  chosen: Chosen[],
  activity: Activity,
): Promise<Hash> {
  requireFewEnough(chosen.length);
  const documents: Hash[] = [];
  for (const record of chosen) documents.push(bundle.put(Buffer.from(await packer.pack(record))));

  let done = 0;
  const keepUp = async (): Promise<void> => {
    if (bundle.blocks.isBehind) await bundle.blocks.keepUp();
    if (activity.isDue()) await activity.pause({ stage: "sending", done, total: packer.needs.size });
  };
  bundle.blocks.mayRunAhead = true;
  for (const object of packer.needs.values()) {
    await copyObject(packer.objects.reader, bundle, object, keepUp);
    done++;
  }
  return putJson(bundle, documents);
}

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
        const { droppedPacks } = engine.store.history;
        const incoming = await relate(engine, ordered, { revives: true }, activity);
        const examined = await examine(engine, source, incoming, { droppedPacks }, activity);
        const home = await withStore();
        return home.run(() => receive(home, examined, ORIGIN, activity), activity);
      });
    }),
  );
}
