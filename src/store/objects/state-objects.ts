// The session state is stored in parts, so that a part which did not change costs nothing.
import * as z from "zod";
import { INCOMING_LIMITS } from "../../model/incoming";
import {
  emptyThreadState,
  type AgentContext,
  TASK_STATUSES,
  type FollowedPlan,
  type Json,
  type ThreadState,
} from "../../model/session-state";
import type { Hash } from "../../model/tree";
import { unlessDamaged, type ObjectReader } from "./object-reader";
import { putJson, type ObjectSink } from "./object-writer";
import {
  countShape,
  gateSnapshotShape,
  parseStored,
  shapeOf,
  stepShape,
  tasksShape,
  textOrNull,
} from "../encoding/stored-json";
import { mapReferences, referencesOf, refersTo } from "../encoding/references";

export const stateShape = z.object({
  workflow: refersTo("workflow"),
  agents: z.array(refersTo("agent")),
  channels: z.array(z.tuple([z.string(), refersTo("channel")])),
  /** Left out when it is 1, or there is no channel for it to describe. */
  version: countShape.optional(),
});
type StateRoot = z.infer<typeof stateShape>;

const flag = z.literal(true).optional();
const noteShape = z.object({ text: z.string(), at: z.string(), byAgent: flag });

/** The optional fields are left out when they are empty. */
export const workflowShape = z.object({
  phase: textOrNull,
  step: stepShape,
  decisions: z.array(noteShape),
  gate: gateSnapshotShape.nullable(),
  /** Left out when it is as `isNeverGuessed` says, as it always is in format 1. */
  isPhaseByPerson: z.boolean().optional(),
  tasks: z.array(noteShape.extend({ status: z.enum(TASK_STATUSES), ticks: countShape })).optional(),
  memory: z.array(noteShape).optional(),
  removed: z.array(z.string()).optional(),
  followed: shapeOf<FollowedPlan>({
    path: z.string(),
    phase: z.string(),
    tasks: tasksShape,
    isWaiting: flag,
    isGone: flag,
  }).optional(),
});

export const agentShape = z.object({
  name: textOrNull,
  session: textOrNull,
  model: textOrNull,
  prompt: refersTo("words").nullable(),
  /** One that was dropped is null. */
  followUps: z.array(refersTo("words").nullable()).optional(),
  tasks: tasksShape,
  memory: z.array(z.string()),
  plan: refersTo("words").optional(),
  message: refersTo("words").optional(),
  rewoundTo: z.object({ turn: z.string(), session: z.string(), at: z.string() }).optional(),
} satisfies Record<keyof AgentContext, z.ZodType>);
type StoredAgent = z.infer<typeof agentShape>;

export const wordsShape = z.string();
export const channelShape = z.custom<unknown>();

export function writeState(sink: ObjectSink, state: ThreadState, base: Hash | null): Hash {
  const old = base ? unlessDamaged(() => sink.reader.getJson(base, stateShape)) : undefined;
  const oldChannels = new Map(old?.channels);
  const root: StateRoot = {
    workflow: putJson(sink, storedWorkflow(state), old?.workflow),
    agents: state.agents.map((agent) => {
      const { name, session, model, prompt, followUps, tasks, memory, plan, message, rewoundTo } = agent;
      const stored: StoredAgent = {
        name,
        session,
        model,
        tasks,
        memory,
        prompt: prompt === null ? null : putJson(sink, prompt),
        plan: plan === undefined ? undefined : putJson(sink, plan),
        message: message === undefined ? undefined : putJson(sink, message),
        rewoundTo,
        followUps: followUps?.length ? followUps.map((text) => putJson(sink, text)) : undefined,
      };
      return putJson(sink, stored, old?.agents.at(-1));
    }),
    channels: Object.keys(state.channels)
      .sort()
      .map((name) => [name, putJson(sink, state.channels[name], oldChannels.get(name))]),
  };
  if (state.version > 1 && root.channels.length > 0) root.version = state.version;
  return putJson(sink, root, base);
}

function isNeverGuessed(phase: string | null): boolean {
  return phase !== null && !["Planning", "Architecture", "Implementation"].includes(phase);
}

/** Keys are listed, so that equal states always get equal hashes. */
function storedWorkflow(state: ThreadState): z.infer<typeof workflowShape> {
  const { phase, step, gate, notes } = state;
  const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  return {
    phase,
    step,
    decisions: notes.decisions,
    gate,
    isPhaseByPerson: state.isPhaseByPerson === isNeverGuessed(phase) ? undefined : state.isPhaseByPerson,
    tasks: unlessEmpty(notes.tasks),
    memory: unlessEmpty(notes.memory),
    removed: unlessEmpty(notes.removed),
    followed: state.followed ?? undefined,
  };
}

/** For each agent session, the objects of its prompt, follow-ups, plan and closing message. */
export function wordsOfState(
  objects: ObjectReader,
  hash: Hash,
): { session: string | null; hashes: Hash[] }[] {
  return objects.getJson(hash, stateShape).agents.map((agent) => {
    const stored = objects.getJson(agent, agentShape);
    const words = referencesOf(agentShape, stored).filter(({ kind }) => kind === "words");
    return { session: stored.session, hashes: words.map((each) => each.hash) };
  });
}

/** `undefined` if the state has no agent. */
export function activeSessionOf(objects: ObjectReader, hash: Hash): string | null | undefined {
  const agent = objects.getJson(hash, stateShape).agents.at(-1);
  return agent === undefined ? undefined : objects.getJson(agent, agentShape).session;
}

/** The same state without some of its agents' words, and with no trace of their hashes. */
export function withoutWords(sink: ObjectSink, hash: Hash, isDropped: (words: Hash) => boolean): Hash {
  const root = sink.reader.getJson(hash, stateShape);
  const agents = root.agents.map((agent) => {
    const stored = sink.reader.getJson(agent, agentShape);
    const fresh = mapReferences(agentShape, stored, {
      replace: (part) => (part.kind === "words" && isDropped(part.hash) ? null : part.hash),
    });
    return fresh === stored ? agent : putJson(sink, fresh);
  });
  return agents.join() === root.agents.join() ? hash : putJson(sink, { ...root, agents });
}

/** A sender that left words out gave only their hash, and what is here under that hash may be something else. */
export function lacksWords(objects: ObjectReader, hash: Hash): boolean {
  if (objects.isWithheld(hash)) return true;
  if (!objects.withheld().bySender.has(hash)) return false;
  const isHuge = (objects.pieceList(hash)?.size ?? 0) > INCOMING_LIMITS.metadataBytes;
  return isHuge || parseStored(objects.get(hash), wordsShape) === undefined;
}

/** With `activeOnly`, the other agent sessions are not read. */
export function readState(
  objects: ObjectReader,
  hash: Hash | null,
  { activeOnly = false } = {},
): ThreadState {
  if (hash === null) return emptyThreadState();
  const root = objects.getJson(hash, stateShape);
  const workflow = objects.getJson(root.workflow, workflowShape);
  const { phase, step, gate, decisions, tasks = [], memory = [], removed = [], followed = null } = workflow;
  return {
    version: root.version ?? 1,
    ...{ phase, isPhaseByPerson: workflow.isPhaseByPerson ?? isNeverGuessed(phase), step, gate, followed },
    notes: { decisions, tasks, memory, removed },
    agents: root.agents.slice(activeOnly ? -1 : 0).map((agent) => {
      const {
        name,
        session,
        model,
        prompt,
        tasks,
        memory,
        plan,
        message,
        rewoundTo,
        followUps = [],
      } = objects.getJson(agent, agentShape);
      const read = (text: Hash | null | undefined): string | undefined =>
        text && !lacksWords(objects, text) ? objects.getJson(text, wordsShape) : undefined;
      const [promptText = null, planText, messageText] = [prompt, plan, message].map(read);
      const followUpTexts = followUps.flatMap((text) => read(text) ?? []);
      const words = {
        ...(followUpTexts.length > 0 && { followUps: followUpTexts }),
        ...(planText !== undefined && { plan: planText }),
        ...(messageText !== undefined && { message: messageText }),
      };
      return {
        name,
        session,
        model,
        prompt: promptText,
        tasks,
        memory,
        ...words,
        ...(rewoundTo && { rewoundTo }),
      };
    }),
    channels: Object.fromEntries(
      root.channels.map(([name, value]) => [name, objects.getJson(value, channelShape) as Json]),
    ),
  };
}
