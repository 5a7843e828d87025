// `import { WorkspaceSaver } from "session-checkpoints/langgraph"`. See docs/reference/library.md.
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  WRITES_IDX_MAP,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  type PendingWrite,
  type SerializerProtocol,
} from "@langchain/langgraph-checkpoint";
import { isDeepStrictEqual } from "node:util";
import { CheckpointError } from "../model/errors";
import type { GraphStep } from "../model/graph";
import type { OpenOptions, WriteOptions } from "../model/library";
import type { Outcome } from "../model/results";
import {
  checkOpenOptions,
  checkOptionNames,
  EmbeddedClient,
  workspaceOver,
} from "../service/library/embedded";
import { addressIn, configOf, requireThread } from "./address";
import { StepCodec } from "./step-codec";

export interface WorkspaceSaverOptions extends OpenOptions {
  /** It may be left out only with a store in memory, which then saves no files. */
  folder?: string;
  /** Whether each step also saves the folder's files. By default it does. */
  files?: boolean;
  /** Keep about this many steps of each thread, and whatever they are rebuilt from. */
  keepLatest?: number;
  serde?: SerializerProtocol;
}

/** Freeing space reads the whole store, so `keepLatest` is applied once in at least this many steps. */
const FEWEST_STEPS_PER_TRIM = 50;

/** A LangGraph checkpointer whose steps are checkpoints of a folder, so that its files can be rewound too. */
export class WorkspaceSaver extends BaseCheckpointSaver {
  readonly #client: EmbeddedClient;
  readonly #codec: StepCodec;
  readonly #files: boolean;
  readonly #keepLatest: number | undefined;
  #stepsSinceTrim = 0;

  constructor(options: WorkspaceSaverOptions = {}) {
    checkOpenOptions(options, ["folder", "files", "keepLatest", "serde"]);
    const { folder, files = folder !== undefined, store, keepLatest, serde, onNotice } = options;
    super(serde);
    if (keepLatest !== undefined && !(Number.isInteger(keepLatest) && keepLatest > 0))
      throw new CheckpointError(
        "INVALID_INPUT",
        `keepLatest is ${keepLatest}.`,
        "Give a whole number from 1, or leave it out.",
      );
    this.#client = new EmbeddedClient({ folder, store, onNotice });
    this.#codec = new StepCodec(this.serde);
    this.#files = files;
    this.#keepLatest = keepLatest;
  }

  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const step = await this.#find(config);
    return step && this.#tupleOf(step);
  }

  async *list(
    config: RunnableConfig,
    { limit = Infinity, before, filter = {} }: CheckpointListOptions = {},
  ): AsyncGenerator<CheckpointTuple> {
    const addresses = await this.#client.call("graphSteps", {
      ...addressIn(config),
      before: before && addressIn(before).id,
    });
    const wanted = Object.entries(filter).filter(([, value]) => value !== undefined);
    for (const address of addresses) {
      if (limit <= 0) return;
      if (wanted.length > 0) {
        const { step: head } = await this.#client.call("graphStep", { ...address, headOnly: true });
        const metadata = Object(head && (await this.#codec.load(head.metadata))) as Record<string, unknown>;
        if (!wanted.every(([key, value]) => isDeepStrictEqual(metadata[key], value))) continue;
      }
      // It may have been removed since it was listed.
      const { step } = await this.#client.call("graphStep", address);
      if (!step) continue;
      limit--;
      yield this.#tupleOf(step);
    }
  }

  async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const { thread, namespace, id: parent = null } = requireThread(config, "save a checkpoint");
    const address = { thread, namespace, id: checkpoint.id };
    const contents = await this.#codec.dumpStep(
      checkpoint,
      metadata,
      parent === null ? newVersions : undefined,
    );
    await this.#client.call("putGraphStep", { ...address, parent, ...contents, files: this.#files });
    if (
      this.#keepLatest !== undefined &&
      ++this.#stepsSinceTrim >= Math.max(this.#keepLatest, FEWEST_STEPS_PER_TRIM)
    )
      await this.prune();
    return configOf(address);
  }

  async putWrites(
    config: RunnableConfig,
    writes: PendingWrite[],
    taskId: string,
    taskPath = "",
  ): Promise<void> {
    const { id, ...place } = requireThread(config, "save writes");
    if (id === undefined)
      throw new CheckpointError(
        "INVALID_INPUT",
        "Cannot save writes without a checkpoint_id.",
        "Put one in the config's `configurable`.",
      );
    const dumped = writes.map(async ([channel, value], position) => ({
      index: Object.hasOwn(WRITES_IDX_MAP, channel) ? (WRITES_IDX_MAP[channel] ?? position) : position,
      channel,
      value: await this.#codec.dump(value),
    }));
    await this.#client.call("putGraphWrites", {
      ...place,
      id,
      task: taskId,
      taskPath,
      writes: await Promise.all(dumped),
    });
  }

  /** Also frees its space. */
  async deleteThread(threadId: string): Promise<void> {
    const { thread } = requireThread({ configurable: { thread_id: threadId } }, "delete a thread");
    await this.#client.call("deleteGraphThread", { thread });
  }

  /**
   * Puts the folder back as it was at a step, or at the thread's latest, after a safety checkpoint. It happens on the
   * user's current thread, where it can be undone, and changes no graph's state.
   */
  async restoreFiles(
    config: RunnableConfig,
    options?: WriteOptions & { paths?: string[] },
  ): Promise<Outcome> {
    requireThread(config, "restore files");
    const step = await this.#find(config, { headOnly: true });
    if (!step)
      throw new CheckpointError(
        "UNKNOWN_REF",
        "The config names no saved step.",
        "Take one from `getStateHistory`.",
      );
    if (!step.hasFiles)
      throw new CheckpointError(
        "NOTHING_TO_DO",
        "That step was saved without files.",
        "Steps have them unless `files` is false, or a restore or a bisect was under way.",
      );
    return workspaceOver(this.#client).restore(step.checkpoint, { ...options, only: "files" });
  }

  /** Removes all but the latest steps of one thread or of each, and frees their space. */
  async prune(
    options: { keepLatest?: number; threadId?: string } = {},
  ): Promise<{ removed: number; freedBytes: number }> {
    checkOptionNames(options, ["keepLatest", "threadId"]);
    const { keepLatest = this.#keepLatest, threadId } = options;
    if (keepLatest === undefined)
      throw new CheckpointError(
        "INVALID_INPUT",
        "It was not said how many steps to keep.",
        "Give `keepLatest`.",
      );
    if (threadId === undefined) this.#stepsSinceTrim = 0;
    return this.#client.call("trimGraph", {
      thread: typeof threadId === "number" ? String(threadId) : threadId,
      keepLatest,
    });
  }

  /** Not needed for durability. It applies `keepLatest`, and writes the caches that let the next process start sooner. */
  async close(): Promise<void> {
    try {
      if (this.#keepLatest !== undefined && this.#stepsSinceTrim > 0) await this.prune();
    } finally {
      await this.#client.close();
    }
  }

  async #find(config: RunnableConfig, { headOnly = false } = {}): Promise<GraphStep | undefined> {
    const { thread, namespace = "", id } = addressIn(config);
    if (thread === undefined) return undefined;
    return (await this.#client.call("graphStep", { thread, namespace, id, headOnly })).step ?? undefined;
  }

  #tupleOf(step: GraphStep): Promise<CheckpointTuple> {
    return this.#codec.loadTuple(
      step,
      async (id) => (await this.#find(configOf({ ...step, id })))?.writes ?? [],
    );
  }
}
