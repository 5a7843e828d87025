// The brief's two lists of what the user asked for: the prompts that stand, and the approaches that were undone.
import { titleOfAgent } from "../../model/agents";
import { clip, formatCount, nameSome } from "../../model/wording";
import { markdownCode as code } from "../../model/wording/markdown";
import type { BriefFacts, Prompt, Undone } from "./facts";
import { ends, inBrackets, largest, list, ROOM_FOR_COUNT, start } from "./layout";

export const ARRIVED = "from another machine";
/** A prompt is left out rather than cut shorter than this. */
const SHORTEST = 160;
const LONGEST = 3000;
const QUESTION = 140;
const FOLLOW_UP_LINES = 3;
/** Of the room, the first prompt may take this much whatever else there is, and the latest that much. */
const [FIRST_SHARE, LATEST_SHARE] = [0.35, 0.15];
/** How many of the latest prompts keep the agent's question when there is no room for every question. */
const ALWAYS_WITH_QUESTION = 2;

type Readable = Prompt & { text: string };

/** `first` is the prompt that set the work. It is here even if its turn was undone. */
export function promptsSection(facts: BriefFacts, first: Prompt | undefined, room: number): string {
  const listed = facts.prompts.filter((prompt) => prompt.fate !== "undone" || prompt === first);
  const prompts = listed.filter((prompt): prompt is Readable => prompt.text !== null);
  const latest = prompts.at(-1);
  if (!latest) return "";
  const heading = ["## Prompts, in the user's words, oldest first", ...originsOf(facts)].join("\n\n");
  const free = room - heading.length - ROOM_FOR_COUNT;
  const lineOf = (prompt: Readable, size: number, hasQuestions: boolean): string => {
    const share = prompt === first ? FIRST_SHARE : prompt === latest ? LATEST_SHARE : 0;
    const isAsked = hasQuestions || prompt.ordinal > latest.ordinal - ALWAYS_WITH_QUESTION;
    const notes = [
      prompt.hasArrived && ARRIVED,
      prompt.isOtherWork && "before the handoff",
      prompt.branch && `done on the branch ${code(clip(prompt.branch, 40))}`,
      prompt.fate === "undone" && "undone",
      prompt.isOpen && "still being answered",
      prompt.fate === "partly" && "partly undone",
      isAsked && prompt.answers && `after the agent said “${ends(prompt.answers, QUESTION, 0)}”`,
    ];
    const text = ends(prompt.text, Math.max(size, Math.floor(free * share)));
    return `\n- ${prompt.ordinal}${inBrackets(notes)}: ${text}${followUpLines(prompt, size)}`;
  };

  const chosen = new Set<Prompt>();
  let used = 0;
  for (const { prompt, cost } of byWorth(prompts, first, (each) => lineOf(each, SHORTEST, false).length)) {
    if (used + cost > free) continue;
    chosen.add(prompt);
    used += cost;
  }
  const shown = prompts.filter((prompt) => chosen.has(prompt));
  const linesOf = (size: number, hasQuestions: boolean): string =>
    shown.map((prompt) => lineOf(prompt, size, hasQuestions)).join("");
  const size = largest(SHORTEST, LONGEST, (each) => linesOf(each, false).length <= free);
  // The user's words come first, but one very long prompt does not crowd out every question.
  const hasQuestions = linesOf(Math.min(size, 4 * SHORTEST), true).length <= free;
  const lines = linesOf(
    largest(SHORTEST, size, (each) => linesOf(each, hasQuestions).length <= free),
    hasQuestions,
  );
  const rest = facts.promptCount - (facts.prompts.length - listed.length) - shown.length;
  const count = rest > 0 ? `\n\n${formatCount(rest)} more ${rest === 1 ? "is" : "are"} left out.` : "";
  return `${heading}\n${lines}${count}`;
}

/** Beyond the first few, they share one line, so that one turn cannot take all the room. */
function followUpLines({ followUps = [] }: Prompt, size: number): string {
  const rest = followUps.slice(FOLLOW_UP_LINES - 1).join(" / ");
  return [...followUps.slice(0, FOLLOW_UP_LINES - 1), rest]
    .filter(Boolean)
    .map((text) => `\n  - Added while the agent worked: ${ends(text, size)}`)
    .join("");
}

/** The first and the latest; then the short before the long, those near either end before the middle, and repeats last. */
function byWorth(
  prompts: readonly Readable[],
  first: Prompt | undefined,
  costOf: (prompt: Readable) => number,
): { prompt: Readable; cost: number }[] {
  const seen = new Set<string>();
  return prompts
    .map((prompt, index) => {
      const cost = costOf(prompt);
      const isRepeat = seen.size === seen.add(prompt.text).size;
      const fromEnd = prompts.length - 1 - index;
      const rank = cost * (Math.min(index, fromEnd) + 5) * (isRepeat ? 100 : 1);
      return { prompt, cost, rank: prompt === first ? 0 : fromEnd === 0 ? 1 : rank };
    })
    .sort((a, b) => a.rank - b.rank);
}

function originsOf({ handedOverBy, prompts }: BriefFacts): string[] {
  const names = handedOverBy.map((name) => start(titleOfAgent(name), 20));
  return [
    names.length > 0 && `They include those that ${nameSome(names)} had before handing over.`,
    prompts.some(({ isGuessed }) => isGuessed) &&
      "This conversation seems to continue one with another id. The first prompts are from this agent's latest conversation here, which may be a different one.",
  ].filter((line) => line !== false);
}

export function undoneSection(undone: readonly Undone[], first: Prompt | undefined, room: number): string {
  const heading = "## Undone approaches, newest first";
  const names = undone.map(({ paths }) => paths.map((path) => code(clip(path, 60))));
  const write = (size: number, most: number): string =>
    list(
      heading,
      most,
      [...undone.entries()],
      ([index, { prompt, restoredTo, reverted, thread, reason }]) => {
        const files = nameSome(names[index] ?? [], size > SHORTEST ? 3 : 1);
        const notes = inBrackets([
          prompt?.hasArrived && ARRIVED,
          `changed ${files}`,
          thread !== undefined && `that work is on the thread ${code(clip(thread, 40))}`,
        ]);
        const words =
          prompt === first ? ", which is given above" : prompt?.text && `: ${ends(prompt.text, size)}`;
        const saved = reverted
          ? `The changes of ${reverted.shortId}${reverted.label ? `, “${start(reverted.label, 80)}”` : ""}`
          : `Work that a restore to ${restoredTo} took back`;
        const what = prompt
          ? `${prompt.ordinal ? `Prompt ${prompt.ordinal}` : "A prompt of another conversation"}${notes}${words ?? ""}`
          : saved + notes;
        if (!reason) return what;
        const why = reason === undone[index - 1]?.reason ? "as above" : ends(reason, size);
        return `${what}\n  - The user's reason for rejecting it: ${why}`;
      },
    );
  return write(
    largest(SHORTEST, LONGEST, (size) => write(size, 2 * room).length <= room),
    room,
  );
}
