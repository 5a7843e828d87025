// How every front end describes what a search found.
import { titleOfAgent } from "../agents";
import { DEFAULT_THREAD } from "../checkpoint";
import { advise, type Advice } from "../remedy";
import { MAX_SEARCHED_BYTES, type SearchHit, type Unsearched } from "../search";
import { clip, formatAge, formatBytes, nameSome, plural } from "./index";

const ROLE_WORDS = { prompt: "Prompt", reply: "Reply", tool: "Tool call" };

/** "src/retry.ts:12", or "Prompt". */
export function placeOfHit(hit: SearchHit): string {
  return hit.kind === "file" ? `${hit.path}:${hit.line}` : ROLE_WORDS[hit.role];
}

/** "until 2 days ago", "on feat", "2 more lines" */
export function factsOfHit(hit: SearchHit): string[] {
  const age = formatAge(hit.at);
  const facts = [
    hit.kind === "conversation" ? age : hit.isCurrent ? "current" : `until ${age}`,
    hit.kind === "file" && (hit.unsaved ? "unsaved" : hit.ignored && "ignored"),
    hit.worktree !== undefined && `in the worktree ${hit.worktree.split(/[\\/]/).at(-1)}`,
    hit.branch !== null && `on ${hit.branch}`,
    hit.thread !== DEFAULT_THREAD && `thread ${hit.thread}`,
    hit.matches > 1 && plural(hit.matches - 1, "more line"),
  ];
  return facts.filter((fact) => typeof fact === "string");
}

/** A prompt is not repeated where it is itself the hit. */
export function turnOfHit({ turn, text }: SearchHit): string | undefined {
  if (!turn) return undefined;
  const agent = titleOfAgent(turn.agent);
  return turn.prompt && turn.prompt.trim() !== text ? `${agent}: ${clip(turn.prompt, 120)}` : agent;
}

export function describeUnsearched(unsearched: readonly Unsearched[]): Advice[] {
  const [damaged, large] = (["damaged", "too-large"] as const).map((wanted) => {
    const names = unsearched
      .filter(({ reason }) => reason === wanted)
      .map(({ path }) => (path === null ? "a conversation or unsaved text" : path || "the whole folder"));
    return nameSome([...new Set(names)]);
  });
  return [
    ...(damaged
      ? [advise`Some versions are damaged, and were not searched: ${damaged}. Run ${{ kind: "repair" }}.`]
      : []),
    ...(large ? [advise`Versions over ${formatBytes(MAX_SEARCHED_BYTES)} were not searched: ${large}.`] : []),
  ];
}
