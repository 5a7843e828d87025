// Each save in the editor is a boundary, as is a file that is made, renamed or deleted there.
import type { Activity } from "../../model/activity";
import { actorOfTurn } from "../../model/agents";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { nameSome } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import type { Claim } from "../lookup/attribution";
import { announcesCommands, suspectsIn } from "../lookup/suspects";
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
  { action, paths, startedAt, byProgram }: ParsedInputOf<"editorWrite">,
  activity: Activity,
): Promise<OutputOf<"editorWrite">> {
  const { store } = engine;
  // The first checkpoint can take minutes, and is taken in the background.
  if (!store.history.head || !readConfig(store)["auto.enabled"]) return { created: false };
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    if (recorder.isPaused) return { created: false };
    const actor = byProgram ? agentInEditor(store) : ({ kind: "user" } as const);
    const claim = startedAt === undefined ? undefined : actor && { actor, paths };
    const [doing, done] = VERBS[action];
    const label = `${startedAt === undefined ? `Before ${doing}` : done} ${action === "rename" && paths.length === 2 ? paths.join(" to ") : nameSome(paths, 1)}`;
    const upTo = recorder.thread.head;
    if (await recorder.haveFilesChanged())
      await recorder.checkpoint({ type: "auto", isBoundary: true, label, claim });
    if (claim && startedAt !== undefined) await claimCaught(recorder, claim, { since: startedAt, upTo });
    return { created: recorder.thread.head?.id !== upTo?.id };
  });
}

/** An agent that lives in the editor saves what it has edited, before or after its hook reports the edit. */
function agentInEditor(store: Store): Claim["actor"] | undefined {
  const [sole, other] = suspectsIn(store).filter(({ turn }) => !announcesCommands(turn));
  return sole && !other ? actorOfTurn(sole.turn, true) : undefined;
}
