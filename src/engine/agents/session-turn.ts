// The turn that a session is in, for the other work trees that its tools write in.
import type { Activity } from "../../model/activity";
import type { SessionTurn } from "../../model/agent-event";
import { isOn } from "../../model/config";
import type { ParsedInputOf } from "../../model/operations";
import { readConfig } from "../../store/directory/config-file";
import { isSameSession } from "../../store/journal/agent-ledger";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import type { Engine } from "../engine";

export async function sessionTurn(
  engine: Engine,
  asked: ParsedInputOf<"sessionTurn">,
  activity: Activity,
): Promise<SessionTurn> {
  const { store } = engine;
  const config = readConfig(store);
  const settings = { isOn: isOn(config, "auto.agents"), keepsWords: config["agents.prompts"] };
  const record = store.history.agents.sessions.find((each) => isSameSession(each, asked));
  // A subagent in the background goes on working for the turn that started it.
  const id = record?.subagents?.find((each) => each.id === asked.subagent)?.turn ?? record?.turn;
  if (!record || !id) return settings;
  const isLatest = id === record.turn;
  const state = isLatest
    ? (record.stateBeforeWrite ?? store.history.thread().state)
    : (await engine.catalog.current(activity)).turns.firstOf(id)?.state;
  const context = unlessDamaged(() => readState(store.objects, state ?? null))?.agents.find(
    ({ name, session }) => name === record.agent && session === record.session,
  );
  const words = settings.keepsWords
    ? { prompt: context?.prompt ?? undefined, followUps: context?.followUps }
    : {};
  return {
    ...settings,
    turn: {
      id,
      isOpen: isLatest && record.isTurnOpen,
      agentTurn: record.agentTurn,
      model: context?.model ?? undefined,
      ...words,
    },
  };
}
