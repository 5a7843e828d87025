// Each save in the editor is a boundary, as is a file that is made, renamed or deleted there.
import type { Activity } from "../../model/activity";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { nameSome } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import type { Engine } from "../engine";
import { withRecorder } from "./recorder";
import { claimCaught } from "./recredit";

const VERBS = {
  save: ["saving", "Saved"],
  create: ["creating", "Created"],
  rename: ["renaming", "Renamed"],
  delete: ["deleting", "Deleted"],
} as const;

export async function editorWrite(
  engine: Engine,
  { action, paths, startedAt }: ParsedInputOf<"editorWrite">,
  activity: Activity,
): Promise<OutputOf<"editorWrite">> {
  const { store } = engine;
  // The first checkpoint can take minutes, and is taken in the background.
  if (!store.history.head || !readConfig(store)["auto.enabled"]) return { created: false };
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    if (recorder.isPaused) return { created: false };
    const claim = startedAt === undefined ? undefined : ({ actor: { kind: "user" }, paths } as const);
    const [doing, done] = VERBS[action];
    const label = `${claim ? done : `Before ${doing}`} ${nameSome(paths, action === "rename" ? 2 : 1)}`;
    const upTo = recorder.thread.head;
    if (await recorder.haveFilesChanged())
      await recorder.checkpoint({ type: "auto", isBoundary: true, label, claim });
    if (claim && startedAt !== undefined) await claimCaught(recorder, claim, { since: startedAt, upTo });
    return { created: recorder.thread.head?.id !== upTo?.id };
  });
}
