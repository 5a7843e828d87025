import type { Activity } from "../../model/activity";
import type { ContextPatch } from "../../model/context-schema";
import { hasCode } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { SaveResult } from "../../model/results";
import { applyContext, canonicalPhase } from "../../workflow/apply-context";
import type { Engine } from "../engine";
import { askToEnter, tryPhase } from "./phases";
import { syncPlan } from "./plan-sync";
import { inSession, type Session } from "./session";
import { isOn } from "../../model/config";

export function save(engine: Engine, input: ParsedInputOf<"save">, activity: Activity): Promise<SaveResult> {
  const { type, label, group, context = {} } = input;
  return inSession(engine, activity, { saves: true }, async (session) => {
    await syncPlan(session);
    const old = session.state.workflow.phase;
    const gatedPhase = takeContext(session, context);
    const { phase } = session.state.workflow;
    // The one checkpoint holds the transition. An automatic one is then named for it.
    const isTransition =
      type !== "user" &&
      old !== null &&
      phase !== null &&
      phase !== old &&
      isOn(session.config, "auto.phase");
    if (type !== "user" && session.isPaused && session.thread.head) return session.result({ paused: true });
    const naming = isTransition
      ? ({ type: "phase", label: label ?? `${old} → ${phase}` } as const)
      : { type, label };
    await session.checkpoint({ ...naming, group, always: type === "user" });
    const result = await session.result();
    if (gatedPhase) await askToEnter(session, gatedPhase);
    return result;
  });
}

/** What the workflow does not allow is left out with a warning, so that the files are saved all the same. */
function takeContext(session: Session, { channels = {}, ...patch }: ContextPatch): string | undefined {
  const { phase, ...workflow } = patch.workflow ?? {};
  session.state = applyContext(
    session.state,
    { ...patch, workflow: phase === null ? patch.workflow : workflow },
    session,
  );
  for (const [name, value] of Object.entries(channels)) {
    try {
      session.state = applyContext(session.state, { channels: { [name]: value } }, session);
    } catch (error) {
      if (!hasCode(error, "INVALID_INPUT")) throw error;
      session.warnings.push({
        code: "VALUE_REFUSED",
        message: `${error.message} The channel keeps its old value.`,
      });
    }
  }
  const name = phase ? canonicalPhase(phase, session.definition) : undefined;
  return name === undefined || tryPhase(session, name) ? undefined : name;
}
