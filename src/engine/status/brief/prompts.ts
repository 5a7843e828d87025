// The prompts of the brief. They come from the session state, so what was forgotten stays out.
import type { AgentContext } from "../../../model/session-state";
import type { Conversation, PromptPlace } from "../../../store/catalog/conversation-queries";
import type { ConversationFacts, Prompt } from "../../../workflow/brief/facts";
import { isBare } from "../../../workflow/brief/goal";
import { turnsOpenAt } from "../../lookup/turns";
import { closingMessages, proposedPlan, withQuestions } from "./agent-words";
import { isSame, LONG_PAUSE_MS, partOf, type Part, type PlacedPrompt } from "./conversations";
import type { StandingWork } from "./standing-work";

/** More than this from each end of a conversation could not be shown. */
const READ_AT_EACH_END = 80;
const MAX_RESUMES = 10;

export interface Said {
  prompts: PlacedPrompt[];
  /** The number of the checkpoint with the work's first prompt. */
  start: number | undefined;
  facts: ConversationFacts;
}

export function readPrompts(work: StandingWork, known: Part[], active: AgentContext): Said {
  const parts = [...known];
  let { prompts, total } = promptsOf(work, parts);
  while (parts.length < known.length + MAX_RESUMES) {
    const resumed = resumedPart(work, parts, prompts);
    if (!resumed) break;
    parts.push({ ...resumed, isGuessed: true });
    ({ prompts, total } = promptsOf(work, parts));
  }
  const start = prompts.find(({ isOtherWork }) => !isOtherWork)?.from;
  judge(work, prompts);

  // A prompt that came while checkpoints were paused is in none of them.
  const saved = work.stateAt(work.tip).agents.find((agent) => isSame(agent, active));
  const { prompt: text } = active;
  const isUnsaved = text !== null && text !== saved?.prompt && !prompts.some((each) => each.text === text);
  const unsaved: Prompt[] = isUnsaved ? [{ ordinal: ++total, text, fate: "stands" }] : [];
  const givers = known.slice(1).filter(({ places, cut }) => !cut && places.some(({ turn }) => turn !== null));
  return {
    prompts,
    start,
    facts: {
      prompts: [...withQuestions(work, prompts), ...unsaved],
      promptCount: total,
      handedOverBy: [...new Set(givers.toReversed().flatMap(({ conversation }) => conversation.name ?? []))],
      closing: closingMessages(work, prompts),
      plan: proposedPlan(work, prompts, active),
    },
  };
}

function promptsOf(work: StandingWork, parts: readonly Part[]): { prompts: PlacedPrompt[]; total: number } {
  // A conversation that got its work back is in two parts. The earlier comes later in the list, and wins.
  const byNumber = new Map(
    parts.flatMap((part) => part.places.map((place) => [place.number, { place, part }] as const)),
  );
  const places = [...byNumber.values()].sort((a, b) => a.place.number - b.place.number);
  const open = new Set(work.isNow ? turnsOpenAt(work.engine.store).map(({ id }) => id) : []);
  const prompts: PlacedPrompt[] = [];
  let total = 0;
  for (const [index, { place, part }] of places.entries()) {
    if (index >= READ_AT_EACH_END && index < places.length - READ_AT_EACH_END) {
      total++;
      continue;
    }
    const { text, last, wasHeard, isOnlyTalk } = wordsAt(work, place, part.conversation);
    // A context keeps its prompt until the next, and a handoff copies it. That is not the user saying it again.
    if (!wasHeard && (text === null || prompts.some((each) => each.text === text))) continue;
    prompts.push({
      ordinal: ++total,
      text,
      followUps: wasHeard
        ? work.stateAt(last).agents.find((agent) => isSame(agent, part.conversation))?.followUps
        : undefined,
      fate: "stands",
      paths: [],
      conversation: part.conversation,
      from: place.number,
      turn: place.turn,
      last,
      isOnlyTalk,
      isOpen: place.turn !== null && open.has(place.turn),
      hasArrived: last?.arrival?.sentAs !== undefined,
      branch: (last && work.isInLine(last) && !work.isOnBranch(last) && last.git.branch) || undefined,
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
  conversation: Conversation,
): Pick<PlacedPrompt, "text" | "last" | "isOnlyTalk"> & { wasHeard: boolean } {
  const { catalog, upTo } = work;
  const first = catalog.byNumber(number);
  const last = turn === null ? first : catalog.conversations.endOf(turn, upTo);
  const { agents } = work.stateAt(first?.deleted ? last : first);
  const text = (turn === null ? agents.at(-1) : agents.find((agent) => isSame(agent, conversation)))?.prompt;
  const wasHeard = turn !== null && first?.turn?.role === "start";
  return {
    text: text?.trim() ? text : null,
    last,
    wasHeard,
    isOnlyTalk: wasHeard && first.tree === last?.tree,
  };
}

/**
 * An agent may resume or fork a conversation under a new id, and does not say which. A conversation that was heard
 * before its first prompt, or has had only one-word prompts, is taken to carry on that agent's latest one.
 */
function resumedPart(work: StandingWork, parts: Part[], prompts: PlacedPrompt[]): Part | undefined {
  const oldest = parts.at(-1);
  if (!oldest?.conversation.name || oldest.conversation.session === null) return undefined;
  const [first] = oldest.places;
  if (oldest.cut && !first) return undefined;
  const wasHeardEarly = !first || (first.turn === null && prompts[0]?.from !== first.number);
  const hasOnlyReplies = prompts.every(({ text }) => text !== null && isBare(text));
  if (!wasHeardEarly && !hasOnlyReplies) return undefined;
  const before = first?.number ?? work.upTo + 1;
  const earlier = work.catalog.conversations.latest(work.line, before, oldest.conversation.name);
  const part = earlier && partOf(work, earlier, before - 1);
  const pause = Date.parse(first?.at ?? "") - Date.parse(part?.places.at(-1)?.at ?? "");
  return wasHeardEarly || pause < LONG_PAUSE_MS ? part : undefined;
}

/** The turns that a write names go first, and then the newest, since only so many are compared. */
function judge(work: StandingWork, prompts: readonly PlacedPrompt[]): void {
  const named = new Set(work.partialWrites.map(({ source }) => source?.turn?.id));
  const isNamed = ({ turn }: PlacedPrompt): number => Number(turn !== null && named.has(turn));
  for (const prompt of prompts.toReversed().sort((a, b) => isNamed(b) - isNamed(a))) {
    const { last, turn } = prompt;
    if (last) Object.assign(prompt, last.turn && turn ? work.fateOf(last.turn, last) : work.fateOfSave(last));
  }
}
