import type { RunnableConfig } from "@langchain/core/runnables";
import { getCheckpointId } from "@langchain/langgraph-checkpoint";
import { CheckpointError } from "../model/errors";
import type { GraphAddress } from "../model/graph";

/** A number is taken as its digits, as the SQL savers take it. */
export function addressIn(config: RunnableConfig): Partial<GraphAddress> {
  const { thread_id: thread, checkpoint_ns: namespace } = (config.configurable ?? {}) as Record<
    string,
    unknown
  >;
  const textOf = (value: unknown): string | undefined =>
    typeof value === "number" ? String(value) : ((value ?? undefined) as string | undefined);
  return { thread: textOf(thread), namespace: textOf(namespace), id: getCheckpointId(config) || undefined };
}

export function requireThread(
  config: RunnableConfig,
  action: string,
): Omit<GraphAddress, "id"> & { id?: string } {
  const { thread, namespace = "", id } = addressIn(config);
  if (thread !== undefined) return { thread, namespace, id };
  throw new CheckpointError(
    "INVALID_INPUT",
    `Cannot ${action} without a thread_id.`,
    'Pass one, as in { configurable: { thread_id: "1" } }.',
  );
}

export function configOf({ thread, namespace, id }: GraphAddress): RunnableConfig {
  return { configurable: { thread_id: thread, checkpoint_ns: namespace, checkpoint_id: id } };
}
