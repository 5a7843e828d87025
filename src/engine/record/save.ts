import type { Activity } from "../../model/activity";
import type { ContextPatch } from "../../model/operations/context-schema";
import { hasCode } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { SaveResult } from "../../model/results";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import type { Engine } from "../engine";
import { askToEnter, moveTo, tryPhase } from "./phases";
import { syncPlan } from "./plan-sync";
import { withRecorder, type Recorder } from "./recorder";
import { isOn } from "../../model/config";

export function save(engine: Engine, input: ParsedInputOf<"save">, activity: Activity): Promise<SaveResult> {
  const { type, label, group, context = {} } = input;
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    await syncPlan(recorder);
    const old = recorder.state.phase;
    const gatedPhase = await takeContext(recorder, context);
    const { phase } = recorder.state;
    // The one checkpoint holds the transition. An automatic one is then named for it.
    const isTransition =
      type !== "user" &&
      old !== null &&
      phase !== null &&
      phase !== old &&
      isOn(recorder.config, "auto.phase");
    if (type !== "user" && recorder.isPaused && recorder.thread.head)
      return recorder.result({ paused: true });
    const naming = isTransition
      ? ({ type: "phase", label: label ?? `${old} → ${phase}` } as const)
      : { type, label };
    await recorder.checkpoint({ ...naming, group, always: type === "user" });
    const result = await recorder.result();
    if (gatedPhase) await askToEnter(recorder, gatedPhase);
    return result;
  });
}

/** What the workflow does not allow is left out with a warning, so that the files are saved all the same. */
async function takeContext(
  recorder: Recorder,
  { channels = {}, ...patch }: ContextPatch,
): Promise<string | undefined> {
  const { phase, ...workflow } = patch.workflow ?? {};
  recorder.state = applyContext(recorder.state, { ...patch, workflow }, recorder);
  if (phase === null) moveTo(recorder, null, false);
  for (const [name, value] of Object.entries(channels)) {
    try {
      recorder.state = applyContext(recorder.state, { channels: { [name]: value } }, recorder);
    } catch (error) {
      if (!hasCode(error, "INVALID_INPUT")) throw error;
      recorder.warnings.push({
        code: "VALUE_REFUSED",
        message: `${error.message} The channel keeps its old value.`,
      });
    }
  }
  const name = phase ? canonicalPhase(phase, recorder.definition) : undefined;
  return name === undefined || (await tryPhase(recorder, name, false)) ? undefined : name;
}
