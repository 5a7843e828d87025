// What the user and the agent said, for the brief. It comes from the session state, so what was forgotten stays out.
import type { AgentContext } from "../../../model/session-state";
import type { Conversation, PromptPlace } from "../../../store/catalog/conversation-queries";
import type { CatalogEntry } from "../../../store/catalog/queries";
import type { ConversationFacts, Prompt } from "../../../workflow/brief/facts";
import { isBare, isShort } from "../../../workflow/brief/goal";
import { promptOfTurn } from "../../view/turns";
import { isSame, LONG_PAUSE_MS, partOf, type Part } from "./conversations";
import type { StandingWork } from "./standing-work";

/** More than this from each end of a conversation could not be shown. */
const READ_AT_EACH_END = 80;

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

export interface Said {
  prompts: PlacedPrompt[];
  /** The number of the checkpoint with the work's first prompt. */
  start: number | undefined;
  facts: ConversationFacts;
}

export function readPrompts(work: StandingWork, known: Part[], active: AgentContext): Said {
  let { prompts, total } = promptsOf(work, known);
  const resumed = resumedPart(work, known, prompts);
  if (resumed) ({ prompts, total } = promptsOf(work, [...known, { ...resumed, isGuessed: true }]));
  const start = prompts.find(({ isOtherWork }) => !isOtherWork)?.from;
  judge(work, prompts);

  const contextOf = ({ last, conversation }: PlacedPrompt): AgentContext | undefined =>
    last && work.stateAt(last).agents.find((agent) => isSame(agent, conversation));
  for (const [index, prompt] of prompts.entries()) {
    const before = prompts[index - 1];
    if (prompt.text === null || !isShort(prompt.text) || before?.ordinal !== prompt.ordinal - 1) continue;
    // After an undo, the user is no longer answering what the agent said.
    if (before.fate === prompt.fate && isSame(before.conversation, prompt.conversation))
      prompt.answers = contextOf(before)?.message;
  }

  let closing: ConversationFacts["closing"] = null;
  let { plan } = active;
  const planned = new Set<string | null>();
  for (const prompt of prompts.toReversed()) {
    if (prompt.fate !== "stands" || prompt.isOtherWork) continue;
    if (closing && planned.has(prompt.conversation.session)) continue;
    const context = contextOf(prompt);
    planned.add(prompt.conversation.session);
    plan ??= context?.plan;
    if (context?.message) closing ??= { text: context.message, after: prompt };
  }

  // A prompt that came while checkpoints were paused is in none of them.
  const saved = work.tip && work.stateAt(work.tip).agents.find((agent) => isSame(agent, active));
  const { prompt: text } = active;
  const isUnsaved = text !== null && text !== saved?.prompt && !prompts.some((each) => each.text === text);
  const unsaved: Prompt[] = isUnsaved ? [{ ordinal: ++total, text, fate: "stands" }] : [];
  const givers = known.slice(1).filter(({ places }) => places.some(({ turn }) => turn !== null));
  return {
    prompts,
    start,
    facts: {
      prompts: [...prompts, ...unsaved],
      promptCount: total,
      handedOverBy: [...new Set(givers.toReversed().flatMap(({ conversation }) => conversation.name ?? []))],
      closing,
      plan: plan ?? null,
    },
  };
}

function promptsOf(work: StandingWork, parts: readonly Part[]): { prompts: PlacedPrompt[]; total: number } {
  // A conversation that got its work back is in two parts. The earlier comes later in the list, and wins.
  const byNumber = new Map(
    parts.flatMap((part) => part.places.map((place) => [place.number, { place, part }] as const)),
  );
  const places = [...byNumber.values()].sort((a, b) => a.place.number - b.place.number);
  const prompts: PlacedPrompt[] = [];
  let total = 0;
  for (const [index, { place, part }] of places.entries()) {
    if (index >= READ_AT_EACH_END && index < places.length - READ_AT_EACH_END) {
      total++;
      continue;
    }
    const { text, last, wasHeard } = wordsAt(work, place);
    // A context keeps its prompt until the next, and a handoff copies it. That is not the user saying it again.
    if (!wasHeard && (text === null || prompts.some((each) => each.text === text))) continue;
    prompts.push({
      ordinal: ++total,
      text,
      fate: "stands",
      paths: [],
      conversation: part.conversation,
      from: place.number,
      turn: place.turn,
      last,
      hasArrived: last?.arrival?.sentAs !== undefined,
      isOtherWork: place.number < part.takenAt,
      isGuessed: part.isGuessed,
    });
  }
  return { prompts, total };
}

/** `wasHeard` says that a hook reported the prompt here. Its text is null if it was never stored, or is gone. */
function wordsAt(
  work: StandingWork,
  { number, turn }: PromptPlace,
): { text: string | null; last: CatalogEntry | undefined; wasHeard: boolean } {
  const { engine, catalog, upTo } = work;
  const first = catalog.byNumber(number);
  if (turn === null) {
    const text = first && work.stateAt(first).agents.at(-1)?.prompt;
    return { text: text?.trim() ? text : null, last: first, wasHeard: false };
  }
  const last = catalog.conversations.endOf(turn, upTo);
  const text = last && promptOfTurn(engine, catalog, last);
  return { text: text?.trim() ? text : null, last, wasHeard: first?.turn?.role === "start" };
}

/**
 * An agent may resume or fork a conversation under a new id, and does not say which. A conversation that was heard
 * before its first prompt, or has had only one-word prompts, is taken to carry on that agent's latest one.
 */
function resumedPart(work: StandingWork, parts: Part[], prompts: PlacedPrompt[]): Part | undefined {
  const oldest = parts.at(-1);
  if (!oldest?.conversation.name || oldest.conversation.session === null) return undefined;
  const [first] = oldest.places;
  const wasHeardEarly = !first || (first.turn === null && prompts[0]?.from !== first.number);
  const hasOnlyReplies = prompts.every(({ text }) => text !== null && isBare(text));
  if (!wasHeardEarly && !hasOnlyReplies) return undefined;
  const before = first?.number ?? work.upTo + 1;
  const earlier = work.catalog.conversations.latest(work.line, before, oldest.conversation.name);
  const part = earlier && partOf(work, earlier, before - 1);
  const pause = Date.parse(first?.at ?? "") - Date.parse(part?.places.at(-1)?.at ?? "");
  return wasHeardEarly || pause < LONG_PAUSE_MS ? part : undefined;
}

/** The turns that a write names go first, and then the newest, in case there is no time for all. */
function judge(work: StandingWork, prompts: readonly PlacedPrompt[]): void {
  const named = new Set(work.partialWrites.map(({ source }) => source?.turn?.id));
  const isNamed = ({ turn }: PlacedPrompt): number => Number(turn !== null && named.has(turn));
  for (const prompt of prompts.toReversed().sort((a, b) => isNamed(b) - isNamed(a))) {
    const { last, turn } = prompt;
    if (last?.turn && turn !== null) Object.assign(prompt, work.fateOf(last.turn, last));
    else if (last && !work.stands(last)) {
      prompt.paths = work.catalog.pathsChangedIn([last.number]);
      prompt.fate = prompt.paths.length > 0 ? "undone" : "rewound";
    }
  }
}
