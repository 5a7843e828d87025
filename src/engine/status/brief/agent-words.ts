// What the agent said that still holds: its closing message, its plan, and the question before a short prompt.
import type { AgentContext } from "../../../model/session-state";
import type { BriefFacts, Closing, Prompt } from "../../../workflow/brief/facts";
import { isShort } from "../../../workflow/brief/goal";
import { isSame, type PlacedPrompt } from "./conversations";
import type { StandingWork } from "./standing-work";

export function withQuestions(work: StandingWork, prompts: readonly PlacedPrompt[]): Prompt[] {
  return prompts.map((prompt, index) => {
    const before = prompts[index - 1];
    if (prompt.text === null || !isShort(prompt.text) || before?.ordinal !== prompt.ordinal - 1)
      return prompt;
    // After an undo, the user is no longer answering what the agent said.
    const isAnswer = before.fate === prompt.fate && isSame(before.conversation, prompt.conversation);
    return isAnswer ? { ...prompt, answers: contextAfter(work, before)?.message } : prompt;
  });
}

export function closingMessages(work: StandingWork, prompts: readonly PlacedPrompt[]): Closing[] {
  const found: Closing[] = [];
  for (const prompt of prompts.filter(isCurrent).toReversed()) {
    const text = contextAfter(work, prompt)?.message;
    const isSmallTalk = prompt.isOnlyTalk === true && isShort(prompt.text ?? "");
    if (!text || (isSmallTalk && found.length > 0)) continue;
    const saidAt = prompt.last?.number ?? 0;
    const isStale = work.partialWrites.some(
      ({ entry, source, paths }) => entry.number > saidAt && (source?.number ?? 0) < saidAt && paths.size > 0,
    );
    found.push({ text, after: prompt, isStale, branch: prompt.last?.git.branch ?? null });
    if (!isSmallTalk) break;
  }
  return found;
}

/** The active agent's, else that of a conversation whose work it carries on. */
export function proposedPlan(
  work: StandingWork,
  prompts: readonly PlacedPrompt[],
  active: AgentContext,
): BriefFacts["plan"] {
  const planAfter = (prompt: PlacedPrompt | undefined): string | undefined =>
    prompt && contextAfter(work, prompt)?.plan;
  const lastOfEach = new Map(
    prompts.filter(isCurrent).map((prompt) => [prompt.conversation.session, prompt]),
  );
  const plan = active.plan ?? planAfter([...lastOfEach.values()].findLast(planAfter));
  if (!plan) return null;
  // A context keeps its plan until the next one, also when the turn that proposed it is undone.
  const proposer = prompts.findLast(
    (prompt, index) => planAfter(prompt) === plan && planAfter(prompts[index - 1]) !== plan,
  );
  const isAbandoned = proposer?.fate === "undone" || proposer?.fate === "rewound";
  return isAbandoned ? null : { text: plan, hasArrived: proposer?.hasArrived };
}

function isCurrent({ fate, isOtherWork }: PlacedPrompt): boolean {
  return fate === "stands" && !isOtherWork;
}

function contextAfter(work: StandingWork, { last, conversation }: PlacedPrompt): AgentContext | undefined {
  return work.stateAt(last).agents.find((agent) => isSame(agent, conversation));
}
