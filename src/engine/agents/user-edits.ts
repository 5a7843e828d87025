import type { Activity } from "../../model/activity";
import { isOn } from "../../model/config";
import type { ParsedInputOf } from "../../model/operations";
import { readConfig } from "../../store/directory/config-file";
import type { Engine } from "../engine";
import { stampOf } from "../lookup/attribution";
import { turnsOpenAt } from "../lookup/turns";

/**
 * Auto save can fire every second, so saves are kept in memory. They are journalled only while a turn is open,
 * when forgetting one would credit the user's work to an agent.
 */
export async function noteUserEdits(
  engine: Engine,
  { paths }: ParsedInputOf<"noteUserEdits">,
  activity: Activity,
): Promise<{ isJournalled: boolean }> {
  const { store, userEdits } = engine;
  const touches = paths
    .filter(Boolean)
    .map((path) => ({ path, actor: { kind: "user" } as const, stamp: stampOf(engine, path) }));
  for (const { path, stamp } of touches) userEdits.set(path, { stamp, at: Date.now() });
  const isJournalled =
    touches.length > 0 && turnsOpenAt(store).length > 0 && isOn(readConfig(store), "auto.agents");
  if (isJournalled)
    await engine.inTurn(activity, () =>
      store.transact(activity, ({ commit }) => commit([{ kind: "touch", touches }])),
    );
  return { isJournalled };
}
