// A graph framework's checkpoints, as the engine keeps them. Values are opaque: the saver serializes them.

/** Graph threads live under this name, which no other thread may take. */
export const GRAPH_PREFIX = "langgraph/";

export function isGraphThread(name: string): boolean {
  return name.startsWith(GRAPH_PREFIX);
}

/** Characters that a REF gives a meaning to are escaped, so that any id makes a name of its own. */
export function threadOfGraph(graphThread: string): string {
  return (
    GRAPH_PREFIX +
    graphThread.replace(
      /[%~:\p{Cc}]/gu,
      (character) => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
    )
  );
}

export interface GraphAddress {
  thread: string;
  /** Empty, or the path of a subgraph. */
  namespace: string;
  id: string;
}

export function graphKey({ thread, namespace, id }: GraphAddress): string {
  return JSON.stringify([thread, namespace, id]);
}

export interface Serialized {
  type: string;
  bytes: Uint8Array;
}

export interface GraphWrite<Value = Serialized> {
  task: string;
  taskPath: string;
  /** Below 0 for an error, an interrupt and the like, of which the latest counts. Otherwise the first does. */
  index: number;
  channel: string;
  value: Value;
}

export interface GraphStep extends GraphAddress {
  parent: string | null;
  /** The id of the checkpoint that holds it. */
  checkpoint: string;
  hasFiles: boolean;
  body: Serialized;
  metadata: Serialized;
  values: [channel: string, value: Serialized][];
  writes: GraphWrite[];
}
