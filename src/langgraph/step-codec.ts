// Between LangGraph's checkpoints and the engine's steps.
import {
  compareWritesSortKeys,
  maxChannelVersion,
  TASKS,
  writesSortKey,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  type SerializerProtocol,
  type WritesSortKey,
} from "@langchain/langgraph-checkpoint";
import type { GraphStep, GraphWrite, Serialized } from "../model/graph";
import { configOf } from "./address";

const LABELS: Record<string, string> = { input: "Input", update: "State update", fork: "Fork" };

export interface StepContents extends Pick<GraphStep, "body" | "metadata" | "values"> {
  nodes: [string, string][];
  label: string;
  needsParent: boolean;
}

export class StepCodec {
  constructor(private readonly serde: SerializerProtocol) {}

  /** Raw bytes come back from the serializer as they are, and their owner may go on to change them. */
  async dump(value: unknown): Promise<Serialized> {
    const [type, bytes] = await this.serde.dumpsTyped(value);
    return { type, bytes: bytes === value ? new Uint8Array(bytes) : bytes };
  }

  load({ type, bytes }: Serialized): Promise<unknown> {
    return this.serde.loadsTyped(type, bytes);
  }

  /**
   * Values are kept by content and not by version, so two forks cannot collide. A checkpoint with no parent holds only
   * the channels in `onlyThese`, as the savers' contract has it, unless it is a copy of another.
   */
  async dumpStep(
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    onlyThese: ChannelVersions | undefined,
  ): Promise<StepContents> {
    const { channel_values: channelValues = {}, ...body } = checkpoint;
    const isStored = ([channel]: [string, unknown]): boolean =>
      !onlyThese || metadata.source === "fork" || Object.hasOwn(onlyThese, channel);
    const values = Object.entries(channelValues)
      .filter(isStored)
      .map(async ([channel, value]): Promise<[string, Serialized]> => [channel, await this.dump(value)]);
    const [dumpedBody, dumpedMetadata, dumpedValues] = await Promise.all([
      this.dump(body),
      this.dump(metadata),
      Promise.all(values),
    ]);
    return {
      body: dumpedBody,
      metadata: dumpedMetadata,
      values: dumpedValues,
      nodes: Object.entries(metadata.source === "loop" ? (body.versions_seen ?? {}) : {})
        .filter(([node]) => !node.startsWith("__"))
        .map(([node, seen]) => [node, JSON.stringify(seen)]),
      label: LABELS[metadata.source] ?? (metadata.step === 0 ? "Start" : `Step ${metadata.step}`),
      needsParent: Object.keys(metadata.counters_since_delta_snapshot ?? {}).length > 0 || checkpoint.v < 4,
    };
  }

  async loadTuple(
    step: GraphStep,
    writesOf: (id: string) => Promise<GraphWrite[]>,
  ): Promise<CheckpointTuple> {
    const values = step.values.map(async ([channel, value]) => [channel, await this.load(value)] as const);
    const checkpoint = {
      ...((await this.load(step.body)) as Checkpoint),
      channel_values: Object.fromEntries(await Promise.all(values)),
    };
    if (checkpoint.v < 4 && step.parent !== null) {
      // Older formats left the tasks that were sent among the parent's writes.
      const sent = await this.loadWrites(
        (await writesOf(step.parent)).filter(({ channel }) => channel === TASKS),
      );
      const versions = Object.values(checkpoint.channel_versions ?? {});
      checkpoint.channel_values[TASKS] = sent.map(([, , value]) => value);
      checkpoint.channel_versions = {
        ...checkpoint.channel_versions,
        [TASKS]: versions.length > 0 ? maxChannelVersion(...versions) : 1,
      };
    }
    return {
      config: configOf(step),
      checkpoint,
      metadata: (await this.load(step.metadata)) as CheckpointMetadata,
      ...(step.parent !== null && { parentConfig: configOf({ ...step, id: step.parent }) }),
      pendingWrites: await this.loadWrites(step.writes),
    };
  }

  private loadWrites(writes: readonly GraphWrite[]): Promise<CheckpointPendingWrite[]> {
    const keyOf = ({ taskPath, task, index }: GraphWrite): WritesSortKey =>
      writesSortKey(taskPath, task, index);
    const ordered = writes.toSorted((a, b) => compareWritesSortKeys(keyOf(a), keyOf(b)));
    return Promise.all(
      ordered.map(async ({ task, channel, value }): Promise<CheckpointPendingWrite> => [
        task,
        channel,
        await this.load(value),
      ]),
    );
  }
}
