// A delta channel is rebuilt from its writes, so one that the journal has lost would change a graph's state.
import type { Activity } from "../../model/activity";
import { graphKey } from "../../model/graph";
import type { JournalEvent } from "../../store/journal/records";
import type { Engine } from "../engine";
import type { RecordedHistory } from "./recorded-history";

/** The writes that a catalog still knows and the journal does not, by the task that made them. */
export async function recoverGraphWrites(
  engine: Engine,
  history: RecordedHistory,
  activity: Activity,
): Promise<JournalEvent[][]> {
  const known = await engine.catalog.recall(activity, ({ graph }) => graph.writesOfSteps());
  const tasks = new Map<string, Map<number, JournalEvent>>();
  for (const { step, checkpoint, write } of known) {
    const { task, taskPath, ...stored } = write;
    const isRecorded = history.graphWrites
      .get(graphKey(step))
      ?.some(
        (event) =>
          event.task === task &&
          (typeof event.writes === "string" || event.writes.some(({ index }) => index === write.index)),
      );
    if (isRecorded || history.deleted.has(checkpoint)) continue;
    const key = graphKey(step) + task;
    const events = tasks.get(key) ?? new Map<number, JournalEvent>();
    tasks.set(key, events.set(write.index, { kind: "graph-writes", step, task, taskPath, writes: [stored] }));
  }
  return [...tasks.values()].map((events) => [...events.values()]);
}
