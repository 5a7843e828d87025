// The session state is stored in parts, so that a part which did not change costs nothing.
import {
  emptyThreadState,
  type AgentContext,
  type Json,
  type ThreadState,
  type Workflow,
} from "../model/session-state";
import type { Hash } from "../model/tree";
import { unlessDamaged, type ObjectReader } from "./object-reader";
import { putJson, type ObjectSink } from "./object-writer";

interface StateRoot {
  workflow: Hash;
  agents: Hash[];
  channels: [name: string, value: Hash][];
}

type StoredAgent = Omit<AgentContext, "prompt"> & { prompt: Hash | null };

export function writeState(sink: ObjectSink, state: ThreadState, base: Hash | null): Hash {
  const old = base ? unlessDamaged(() => sink.reader.getJson<StateRoot>(base)) : undefined;
  const oldChannels = new Map(old?.channels);
  // Keys are listed, so that equal states always get equal hashes.
  const { phase, step, decisions, gate } = state.workflow;
  const root: StateRoot = {
    workflow: putJson(sink, { phase, step, decisions, gate }, old?.workflow),
    agents: state.agents.map(({ name, session, model, prompt, tasks, memory }) => {
      const stored: StoredAgent = {
        name,
        session,
        model,
        tasks,
        memory,
        prompt: prompt === null ? null : putJson(sink, prompt),
      };
      return putJson(sink, stored, old?.agents.at(-1));
    }),
    channels: Object.keys(state.channels)
      .sort()
      .map((name) => [name, putJson(sink, state.channels[name], oldChannels.get(name))]),
  };
  return putJson(sink, root, base);
}

/** With `activeOnly`, the other agent sessions are not read. */
export function readState(
  objects: ObjectReader,
  hash: Hash | null,
  { activeOnly = false } = {},
): ThreadState {
  if (hash === null) return emptyThreadState();
  const root = objects.getJson<StateRoot>(hash);
  return {
    workflow: objects.getJson<Workflow>(root.workflow),
    agents: root.agents.slice(activeOnly ? -1 : 0).map((agent) => {
      const { name, session, model, prompt, tasks, memory } = objects.getJson<StoredAgent>(agent);
      return { name, session, model, prompt: prompt && objects.getJson<string>(prompt), tasks, memory };
    }),
    channels: Object.fromEntries(root.channels.map(([name, value]) => [name, objects.getJson<Json>(value)])),
  };
}
