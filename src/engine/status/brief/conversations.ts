// Which conversations a brief is about: the active one, and those whose work it carries on.
import type { TurnRef } from "../../../model/agents";
import type { AgentContext } from "../../../model/session-state";
import type { Conversation, PromptPlace } from "../../../store/catalog/conversation-queries";
import type { CatalogEntry } from "../../../store/catalog/queries";
import type { Prompt } from "../../../workflow/brief/facts";
import type { StandingWork } from "./standing-work";

const MAX_HANDOFFS = 10;
const MAX_PARTS = 100;
const MAX_CHECKPOINTS_UNTIL_TAKEN = 30;
/** Longer than a weekend. Without a session id, only such a pause tells one piece of work from the next. */
export const LONG_PAUSE_MS = 4 * 24 * 3_600_000;

/** A conversation's prompts, up to where it handed over or was rewound to. */
export interface Part {
  conversation: Conversation;
  places: PromptPlace[];
  /** The number of the handoff that gave it this work, or 0. What it was asked before that was about other work. */
  takenAt: number;
  isGuessed?: true;
  /** It was rewound to before this turn. The checkpoints in this range of numbers are of work that the copy never saw. */
  cut?: { turn: TurnRef; from: number; to: number };
}

export interface PlacedPrompt extends Prompt {
  conversation: Conversation;
  /** The number of its first checkpoint. */
  from: number;
  /** Its turn's last checkpoint, or the save that it came with. Undefined if that is gone. */
  last: CatalogEntry | undefined;
  turn: string | null;
  /** Given if it is undone. */
  paths: string[];
}

export function isSame(a: Conversation, b: Conversation): boolean {
  return a.name === b.name && a.session === b.session;
}

/** The active conversation comes first, then the one that it took over or was copied from, and so on. `now` may be unsaved. */
export function conversationsOf(work: StandingWork, active: AgentContext, now: AgentContext[]): Part[] {
  const { conversations } = work.catalog;
  // A restore to before the first prompt leaves no active agent, but the conversation has not been rewound.
  const isNobody = active.name === null && active.session === null && active.prompt === null;
  let conversation = (isNobody && conversations.latest(work.line, work.upTo + 1, null)) || active;
  let upTo = work.upTo;
  let cut: Part["cut"];
  const handoffs = conversations.possibleHandoffs(upTo, MAX_HANDOFFS);
  const parts: Part[] = [];
  while (parts.length < MAX_PARTS) {
    const handoff = handoffTo(
      work,
      conversation,
      handoffs.filter(({ number }) => number <= upTo),
      now,
    );
    parts.push({ ...partOf(work, conversation, upTo, handoff?.number), cut });
    cut = handoff ? undefined : rewindBefore(work, conversation, now);
    if (handoff) [conversation, upTo] = [handoff.giver, handoff.number - 1];
    else if (cut && cut.from <= upTo)
      [conversation, upTo] = [{ name: cut.turn.agent, session: cut.turn.session }, cut.from - 1];
    else break;
  }
  return parts;
}

function handoffTo(
  work: StandingWork,
  conversation: Conversation,
  candidates: CatalogEntry[],
  now: AgentContext[],
): { giver: Conversation; number: number } | undefined {
  for (const entry of candidates) {
    const agents = work.stateAt(entry).agents;
    const [waiting, giver] = [agents.at(-1), agents.at(-2)];
    // A handoff copies the prompt. An agent without hooks that merely starts brings its own.
    if (!waiting || !giver || giver.prompt !== waiting.prompt) continue;
    const taker = isSame(waiting, conversation) ? waiting : takerOf(work, entry, agents, now);
    if (taker && isSame(taker, conversation)) return { giver, number: entry.number };
  }
  return undefined;
}

/** A restore to before the rewind drops the conversation's context, so its first checkpoint is asked. */
function rewindBefore(work: StandingWork, conversation: Conversation, now: AgentContext[]): Part["cut"] {
  const { catalog, upTo, tip } = work;
  const opening =
    conversation.session === null ? undefined : catalog.conversations.firstOf(conversation, upTo);
  const { rewoundTo } =
    [...work.stateAt(opening ?? tip).agents, ...now].find((agent) => isSame(agent, conversation)) ?? {};
  const { name } = conversation;
  if (!rewoundTo || name === null) return undefined;
  const { turn: id, session, at } = rewoundTo;
  const to = opening?.number ?? upTo;
  const first =
    catalog.turns.firstOf(id) ??
    catalog.conversations.prompts({ name, session }, 0, to).find((place) => place.at >= at);
  return { turn: { id, agent: name, session }, from: first?.number ?? to, to };
}

export function partOf(work: StandingWork, conversation: Conversation, upTo: number, takenAt = 0): Part {
  const hasId = conversation.session !== null;
  const { dropped = [] } =
    work.engine.store.history.agents.sessions.find(({ agent: name, session }) =>
      isSame({ name, session }, conversation),
    ) ?? {};
  const places = work.catalog.conversations
    .prompts(conversation, hasId ? 0 : takenAt, upTo)
    .filter(({ at }) => !dropped.some(({ from, to }) => from < Date.parse(at) && Date.parse(at) <= to));
  const start = places.findLastIndex(
    ({ at }, index) => !hasId && Date.parse(at) - Date.parse(places[index - 1]?.at ?? at) > LONG_PAUSE_MS,
  );
  return { conversation, places: places.slice(Math.max(0, start)), takenAt };
}

/** The context that a handoff leaves is removed by the conversation that takes it over. */
function takerOf(
  work: StandingWork,
  handoff: CatalogEntry,
  before: AgentContext[],
  now: AgentContext[],
): Conversation | undefined {
  const waiting = before.at(-1);
  if (!waiting?.name) return undefined;
  const typed = waiting.name.toLowerCase();
  const takerIn = (agents: AgentContext[]): Conversation | undefined => {
    if (agents.some((agent) => isSame(agent, waiting))) return undefined;
    const named = agents.filter(({ name, session }) => name && session && typed.includes(name.toLowerCase()));
    // One that took it over as it started has the copied prompt, and may never have saved a checkpoint.
    const silent = named.find(
      (agent) => agent.prompt === waiting.prompt && !before.some((old) => isSame(old, agent)),
    );
    return silent ?? named.at(-1);
  };
  const { catalog, upTo } = work;
  const later = catalog.conversations.ofAgentsNamed(typed, handoff.number, upTo, MAX_CHECKPOINTS_UNTIL_TAKEN);
  for (const entry of later) {
    const taker = takerIn(work.stateAt(entry).agents);
    if (taker) return taker;
  }
  return takerIn(now);
}
