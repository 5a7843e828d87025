// Saves a graph's steps and writes. They have threads of their own, and never move the user's.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { threadOfGraph, type Serialized } from "../../model/graph";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { emptyAgent, emptyThreadState, type ThreadState } from "../../model/session-state";
import { clip } from "../../model/wording";
import { readStoredStep, type StoredStep, type StoredValue } from "../../store/objects/graph-objects";
import { hashOf } from "../../store/encoding/hashing";
import { isSettled } from "../lookup/folder-state";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { blankCheckpoint, draftCheckpoint } from "../record/draft";
import type { Engine } from "../engine";
import { takeSnapshot } from "../capture/snapshot";

type StepInput = ParsedInputOf<"putGraphStep">;

/** A record has a size limit. */
const MAX_WRITES_IN_RECORD = 50;

export function putGraphStep(
  engine: Engine,
  input: StepInput,
  activity: Activity,
): Promise<OutputOf<"putGraphStep">> {
  const { store } = engine;
  const { thread, namespace, id, parent, needsParent } = input;
  return engine.inTurn(activity, () =>
    store.transact(activity, async ({ objects, commit }) => {
      const before = await stepBefore(engine, input, activity);
      const old = before && unlessDamaged(() => readStoredStep(objects.reader, before.step));
      const step = storeStep(objects, input, old);
      const graph = {
        thread,
        namespace,
        id,
        parent,
        needsParent,
        step: putJson(objects, step, before?.step),
      };

      // A new graph thread branches off the user's, so that its first step does not seem to add every file.
      const own = store.history.thread(threadOfGraph(thread));
      const onto = own.head ? own : { ...own, head: store.history.head };
      const naming = { type: "step", label: labelOf(input, old) } as const;
      const state = stateOf(thread);
      let record: CheckpointRecord;
      if (input.files && isSettled(store)) {
        const trees = new StoredTrees(objects.redundant);
        const snapshot = await takeSnapshot(engine, [], { trees, contents: objects, activity });
        record = draftCheckpoint(engine, objects, trees, { ...snapshot, state }, onto).finish(naming);
      } else {
        const hash = own.state ?? writeState(objects.redundant, state, null);
        record = blankCheckpoint(onto, naming, hash);
        record.stats.sizeBytes = objects.flushAndMeasure();
      }
      commit([{ kind: "graph-step", checkpoint: { ...record, graph } }]);
      return { checkpoint: record.id };
    }),
  );
}

export function putGraphWrites(
  engine: Engine,
  input: ParsedInputOf<"putGraphWrites">,
  activity: Activity,
): Promise<OutputOf<"putGraphWrites">> {
  const { thread, namespace, id, task, taskPath } = input;
  return engine.inTurn(activity, () =>
    engine.store.transact(activity, ({ objects, commit }) => {
      const writes = input.writes.map(({ index, channel, value }) => ({
        index,
        channel,
        value: storeValue(objects, value),
      }));
      const event = { kind: "graph-writes", step: { thread, namespace, id }, task, taskPath } as const;
      // A task's writes count only together, so a long list is an object that one record names.
      commit([
        { ...event, writes: writes.length > MAX_WRITES_IN_RECORD ? putJson(objects, writes) : writes },
      ]);
      return { count: writes.length };
    }),
  );
}

/** Nearly always the thread's head, and then the catalog is not needed. */
async function stepBefore(
  engine: Engine,
  { thread, namespace, parent, needsParent }: StepInput,
  activity: Activity,
): Promise<CheckpointRecord["graph"]> {
  if (parent === null) return undefined;
  const newest = engine.store.history.thread(threadOfGraph(thread)).head?.graph;
  if (newest?.id === parent && newest.namespace === namespace) return newest;
  const catalog = await engine.catalog.current(activity);
  const [row] = catalog.graph.steps({ thread, namespace, id: parent });
  if (!row && needsParent && catalog.graph.wasRemoved({ thread, namespace, id: parent }))
    throw new CheckpointError(
      "UNKNOWN_REF",
      `The step that this run of "${thread}" went on from has been pruned, and a delta channel is rebuilt from it.`,
      "Run again from a step that remains. Pinning a step keeps it.",
    );
  return row && catalog.byNumber(row.number)?.graph;
}

function storeStep(
  objects: ObjectWriter,
  { body, metadata, values, nodes }: StepInput,
  old: StoredStep | undefined,
): StoredStep {
  const oldValues = new Map(old?.values);
  return {
    body: storeValue(objects, body, old?.body),
    metadata: storeValue(objects, metadata, old?.metadata),
    values: values.map(([channel, value]) => [channel, storeValue(objects, value, oldValues.get(channel))]),
    nodes: nodes.map(([node, mark]) => [node, hashOf(mark).slice(0, 8)]),
  };
}

/** As a delta on the channel's last value, so a list that grew costs what was added. */
function storeValue(objects: ObjectWriter, { type, bytes }: Serialized, old?: StoredValue): StoredValue {
  return { type, hash: objects.put(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), old?.hash) };
}

function labelOf({ nodes, label, namespace }: StepInput, old: StoredStep | undefined): string {
  const before = new Map(old?.nodes);
  const ran = nodes
    .filter(([node, mark]) => old && before.get(node) !== hashOf(mark).slice(0, 8))
    .map(([node]) => node);
  const subgraphs = namespace === "" ? [] : namespace.split("|").map((part) => part.replace(/:.*/s, ""));
  return clip([...subgraphs, ran.join(", ") || label].join(" › "), 200);
}

function stateOf(graphThread: string): ThreadState {
  return { ...emptyThreadState(), agents: [{ ...emptyAgent(), name: "LangGraph", session: graphThread }] };
}
