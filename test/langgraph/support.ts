// Real graphs on a saver over a scratch folder, and the user's own engine on the same store.
import assert from "node:assert/strict";
import type { RunnableConfig } from "@langchain/core/runnables";
import { Annotation, START, StateGraph, type StateSnapshot } from "@langchain/langgraph";
import { WorkspaceSaver, type WorkspaceSaverOptions } from "../../src/langgraph/saver";
import { Session } from "../support/engine";
import type { Declared } from "../support/scratch";

export const Log = Annotation.Root({
  log: Annotation<string[]>({ reducer: (a, b) => a.concat(b), default: () => [] }),
});

export class GraphSession extends Session {
  private readonly savers: WorkspaceSaver[] = [];
  /** The nodes of `line` graphs, as they ran. */
  readonly ran: string[] = [];

  saver(options: WorkspaceSaverOptions = {}) {
    const home = process.env.CHECKPOINT_HOME;
    process.env.CHECKPOINT_HOME = this.env.CHECKPOINT_HOME;
    try {
      const onNotice = (message: string) => void this.notices.push(message);
      this.savers.push(new WorkspaceSaver({ folder: this.folder, onNotice, ...options }));
      return this.savers.at(-1)!;
    } finally {
      if (home === undefined) delete process.env.CHECKPOINT_HOME;
      else process.env.CHECKPOINT_HOME = home;
    }
  }

  /** Nodes that run one after another. Each logs its name, and writes it to `last.txt` and a file of its own. */
  line(checkpointer: WorkspaceSaver | undefined, ...names: string[]) {
    const node = (name: string) => () => {
      this.ran.push(name);
      this.write({ "last.txt": name, [`${name}.txt`]: name });
      return { log: [name] };
    };
    return new StateGraph(Log)
      .addSequence(names.map((name): [string, ReturnType<typeof node>] => [name, node(name)]))
      .addEdge(START, names[0]!)
      .compile({ checkpointer });
  }

  /** Oldest first. */
  async steps(thread = "t") {
    const all = await this.call("list", { all: true, limit: 1000 });
    return all.filter(({ graph }) => graph?.thread === thread).reverse();
  }

  async assertSound() {
    assert.deepEqual((await this.connect().call("verify", {})).problems, []);
    assert.deepEqual(this.notices, []);
  }

  override async end() {
    for (const saver of this.savers) await saver.close();
    await super.end();
  }
}

export function useGraphs() {
  const made: GraphSession[] = [];
  afterEach(async () => {
    for (const session of made.splice(0)) await session.end();
  });
  return (files: Record<string, Declared> = {}) => (made.push(new GraphSession(files)), made.at(-1)!);
}

export const on = (thread_id = "t") => ({ configurable: { thread_id }, durability: "sync" as const });

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export async function stepBefore(
  graph: { getStateHistory(config: RunnableConfig): AsyncIterable<StateSnapshot> },
  node: string,
) {
  return (await collect(graph.getStateHistory(on()))).findLast(({ next }) => next.includes(node))!.config;
}
