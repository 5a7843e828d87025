// Drafts a commit's message.
import type { CommitPlan } from "../../model/review";
import type { DraftedFile } from "../../model/commit";
import { clip, plural } from "../../model/wording";

type Turn = Pick<CommitPlan["turns"][number], "prompt" | "reply" | "isInPart">;

const WIDTH = 72;
/** Of one prompt or one closing message. */
const MAX_LINES = 20;
const COURTESY =
  /^(?:(?:ok(?:ay)?|yes|thanks|great|good|now|next|also|then|and|so|hi|hey|please|done|let's|(?:can|could|would|will) you|i(?:'d like| would like| want| need) you to|i(?:'ve| have)?(?= \w+ed\b))[\s,.:!]+)+/i;
const NAMES_NO_WORK =
  /^(?:\/|(?:go (?:ahead|on)|continue|proceed|carry on|try again|(?:do|fix) (?:it|that|this)|why|what|how)\b)/i;
const VERBS = { added: "Add", modified: "Update", deleted: "Remove", renamed: "Rename" };

/** It holds nothing that anyone said, so it may be committed unseen. */
export function messageOfFiles(files: readonly DraftedFile[]): string {
  const [kind = "modified", ...others] = new Set(files.map((file) => file.kind));
  const verb = VERBS[others.length > 0 ? "modified" : kind];
  const names = files.map(({ path, from }) =>
    from === undefined || files.length > 1 ? path : `${from} to ${path}`,
  );
  const named = `${verb} ${names.join(", ")}`;
  return named.length <= WIDTH && !/\p{Cc}/u.test(named) ? named : `${verb} ${plural(files.length, "file")}`;
}

/** The subject is the first request that says what to do. The body has each turn's prompt and closing message. */
export function messageOfTurns(all: readonly Turn[], files: readonly DraftedFile[]): string {
  // A closing message tells of all of its turn's work, also of what is not in the commit.
  const turns = all.map((turn) => (turn.isInPart ? { ...turn, reply: null } : turn));
  const said = [...turns.map(({ prompt }) => prompt), ...turns.map(({ reply }) => reply)];
  const subject = said.map((text) => subjectIn(text ?? "")).find(Boolean) ?? messageOfFiles(files);
  const isNews = (text: string | null): text is string =>
    text !== null && !["", subject].includes(tidied(clip(text, 10 * WIDTH)));
  const body = turns.flatMap(({ prompt, reply, isInPart }) => [
    ...(prompt !== null && (turns.length > 1 || isInPart || isNews(prompt))
      ? [wrapped(`${isInPart ? "Part of the work on" : "Prompt"}: ${prompt.trim()}`)]
      : []),
    ...(isNews(reply) ? [wrapped(reply.trim())] : []),
  ]);
  return [subject, ...body].join("\n\n");
}

function subjectIn(text: string): string | undefined {
  const line = clip(text.trimStart().split("\n", 1)[0] ?? "", 10 * WIDTH).replace(/^#+ |\*\*/g, "");
  const sentence = tidied(line.replace(COURTESY, "").split(/(?<=\w\w[.?!]) (?=\p{Lu})/u, 1)[0] ?? "");
  // One word, such as "Yes", names no work. Some scripts have no spaces.
  if (NAMES_NO_WORK.test(sentence) || !/\p{L}/u.test(sentence) || /^[!-~]*$/.test(sentence)) return undefined;
  if (sentence.length <= WIDTH) return sentence;
  const start = sentence.slice(0, WIDTH);
  return (
    /^(.{25,}?)(?:[,;:] | (?:so that|because|but) )/.exec(start)?.[1] ??
    clip(sentence, WIDTH).replace(/ \S{0,20}…$/, "…")
  );
}

function tidied(sentence: string): string {
  return sentence
    .replace(COURTESY, "")
    .replace(/(?:,? please)?[.?!:\s]*$/i, "")
    .replace(/^\p{Ll}+(?= |$)/u, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

function wrapped(text: string): string {
  const lines = text
    .slice(0, 2 * MAX_LINES * WIDTH)
    .split(/\r?\n/)
    .map((line) => line.replace(/[^\P{Cc}\t]/gu, " ").trimEnd())
    .flatMap(
      (line) =>
        line
          .match(new RegExp(`\\s*\\S.{0,${WIDTH - 1}}(?= |$)|\\S+`, "g"))
          ?.map((part, at) => (at > 0 ? part.trimStart() : part)) ?? [""],
    );
  const isCut = lines.length > MAX_LINES || text.length > 2 * MAX_LINES * WIDTH;
  return [...lines.slice(0, MAX_LINES), ...(isCut ? ["…"] : [])].join("\n");
}
