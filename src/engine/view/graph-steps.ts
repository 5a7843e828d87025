import * as z from "zod";
import type { Activity } from "../../model/activity";
import { deltaChannel, snapshotIn } from "../../model/wording/channel-changes";
import { isGraphThread, type GraphAddress, type Serialized } from "../../model/graph";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import type { Json } from "../../model/session-state";
import { formatBytes } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { readStoredStep, type StoredValue } from "../../store/objects/graph-objects";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";

const MAX_SHOWN_BYTES = 2 * 1024 * 1024;
/** The graph's own bookkeeping. */
const INTERNAL_CHANNEL = /^(branch:|join:|start:|__pregel|__interrupt__|__resume__)/;

export async function graphStep(
  engine: Engine,
  { headOnly, ...address }: ParsedInputOf<"graphStep">,
  activity: Activity,
): Promise<OutputOf<"graphStep">> {
  const catalog = await engine.catalog.current(activity);
  const { objects } = engine.store;
  const [row] = catalog.graph.steps(address, 1);
  const entry = row && catalog.byNumber(row.number);
  if (!row || !entry?.graph) return { step: null };
  const { thread, namespace, id, parent, checkpoint } = row;
  const { body, metadata, values } = readStoredStep(objects, entry.graph.step);
  // Copied, since the caller may change what the store has in its cache.
  const read = ({ type, hash }: StoredValue): Serialized => ({
    type,
    bytes: new Uint8Array(objects.get(hash)),
  });
  return {
    step: {
      ...{ thread, namespace, id, parent, checkpoint, hasFiles: entry.tree !== null },
      body: read(body),
      metadata: read(metadata),
      values: headOnly ? [] : values.map(([channel, value]) => [channel, read(value)]),
      writes: headOnly
        ? []
        : catalog.graph.writesTo(row).map((write) => ({ ...write, value: read(write.value) })),
    },
  };
}

export async function graphSteps(
  engine: Engine,
  filter: ParsedInputOf<"graphSteps">,
  activity: Activity,
): Promise<GraphAddress[]> {
  return (await engine.catalog.current(activity)).graph
    .steps(filter)
    .map(({ thread, namespace, id }) => ({ thread, namespace, id }));
}

/** A step's channels for people. A list leaves them out, since each may be a whole conversation. */
export function shownChannels(
  { store }: Engine,
  catalog: CatalogQueries,
  record: CheckpointRecord | undefined,
): Record<string, Json> {
  if (!record?.graph) return {};
  const { graph } = record;
  const { values, metadata } = readStoredStep(store.objects, graph.step);
  const shown = ({ type, hash }: StoredValue): Json => {
    const bytes = store.objects.range(hash, 0, MAX_SHOWN_BYTES + 1);
    if (bytes.length > MAX_SHOWN_BYTES) return `(over ${formatBytes(MAX_SHOWN_BYTES)}, ${hash.slice(0, 8)})`;
    return (
      (type === "json" ? parseJson(bytes) : undefined)?.value ??
      (bytes.toString() === "null" ? null : `(${formatBytes(bytes.length)} of ${type}, ${hash.slice(0, 8)})`)
    );
  };
  const channels = new Map(
    values
      .filter(([channel]) => !INTERNAL_CHANNEL.test(channel))
      .map(([channel, value]) => [channel, shown(value)]),
  );
  const snapshots = [...channels.keys()].filter((name) => snapshotIn(channels.get(name)) !== undefined);
  const deltas = new Set([...snapshots, ...deltaChannelsIn(shown(metadata))]);
  const writes =
    deltas.size > 0 && graph.parent !== null ? catalog.graph.writesTo({ ...graph, id: graph.parent }) : [];
  for (const name of deltas) {
    const updates = writes.filter(({ channel }) => channel === name).map(({ value }) => shown(value));
    channels.set(name, deltaChannel(updates, snapshotIn(channels.get(name)) ?? channels.get(name)));
  }
  return Object.fromEntries(channels);
}

/** Between its snapshots, a delta channel has no value in a step, and only the metadata names it. */
function deltaChannelsIn(metadata: Json): string[] {
  const shape = z.object({ counters_since_delta_snapshot: z.record(z.string(), z.unknown()) });
  return Object.keys(shape.safeParse(metadata).data?.counters_since_delta_snapshot ?? {});
}

/** After a fork or in a subgraph, that is not the checkpoint before it. */
export function graphParentOf(
  catalog: CatalogQueries,
  { graph }: CheckpointRecord,
): CheckpointRecord | undefined {
  const [row] = graph?.parent ? catalog.graph.steps({ ...graph, id: graph.parent }) : [];
  return row && catalog.byNumber(row.number);
}

function parseJson(bytes: Buffer): { value: Json } | undefined {
  try {
    return { value: JSON.parse(bytes.toString()) as Json };
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export async function graphRuns(
  engine: Engine,
  { limit }: ParsedInputOf<"graphRuns">,
  activity: Activity,
): Promise<OutputOf<"graphRuns">> {
  const catalog = await engine.catalog.current(activity);
  const present = presenter(engine, catalog);
  return engine.store.history.threads
    .flatMap(({ name, head }) => (isGraphThread(name) && head?.graph ? { head, ...head.graph } : []))
    .sort((a, b) => b.head.createdAt.localeCompare(a.head.createdAt))
    .slice(0, limit)
    .map(({ head, thread }) => {
      // The newest step may be that of a subgraph which finished while another was interrupted.
      const [outer] = catalog.graph.steps({ thread, namespace: "" }, 1);
      return {
        latest: present(catalog.byId(head.id) ?? head),
        isWaiting: outer !== undefined && catalog.graph.isWaiting(outer),
      };
    });
}
