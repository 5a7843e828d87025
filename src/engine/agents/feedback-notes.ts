// The user's comments and undone changes in words, within a number of bytes. Like all context, they state facts.
import { clip, formatCount, plural } from "../../model/wording";
import { markdownBlock, markdownCode } from "../../model/wording/markdown";
import type { StoredComment } from "../../store/objects/comments";
import type { Engine } from "../engine";
import { commentPresenter, isPrivateNow } from "../lookup/comments";
import type { PrivateFiles } from "../lookup/private-files";
import type { UndoneChange } from "./undone-changes";

const COMMENTS_HEADING = "The user has reviewed the work in this folder, and left these comments for you:\n";
const UNDONE_HEADING =
  "The user has reviewed these changes and undone them on purpose. They are no longer in the files, so earlier reads of the files are out of date. A patch shows a change as it had been made:\n";
/** For the last line of a note, which counts what is left out. */
const CLOSING_BYTES = 80;
/** With less room than this, undone changes that do not fit wait for a reply that has more. */
const MIN_SHORTENED_BYTES = 2500;
/** One file's patch takes no more than this, and is left out rather than cut to less. */
const PATCH_BYTES = { most: 3000, least: 300 };
const MAX_PATCH_LINE = 200;

const sizeOf = (text: string): number => Buffer.byteLength(text);
const nameOf = (path: string): string => markdownCode(clip(path, 200));

/** Words as many of the comments as fit, from the first. A comment is never shortened. */
export function commentsNote(
  engine: Engine,
  files: PrivateFiles,
  comments: readonly StoredComment[],
  room: number,
): { text: string; count: number } {
  const present = commentPresenter(engine);
  let [text, count] = [COMMENTS_HEADING, 0];
  for (const comment of comments) {
    const { path, line, isOutdated } = present(comment);
    const isQuoted =
      comment.anchor.text !== "" &&
      !comment.isPrivate &&
      !isPrivateNow(engine, files, path) &&
      !files.quotesSecret(comment.anchor.text);
    const quote = isQuoted ? markdownCode(comment.anchor.text.replace(/\p{Cc}/gu, " ")) : undefined;
    const place = isOutdated
      ? `near line ${line}, on a line that has changed since${quote ? ` and then read ${quote}` : ""}`
      : `line ${line}${quote ? `, which reads ${quote}` : ""}`;
    const entry = `\nOn ${nameOf(path)}, ${place}:\n${markdownBlock(comment.text)}`;
    if (sizeOf(text + entry) + CLOSING_BYTES > room) break;
    text += entry;
    count++;
  }
  if (count === 0) return { text: "", count };
  const left = comments.length - count;
  return {
    text:
      left > 0
        ? `${text}\nThere is no room here for ${plural(left, "more comment")}, which will follow.\n`
        : text,
    count,
  };
}

/** Names the files first, and shares the room that is left among their patches. `undefined` if there is too little. */
export function undoneNote(
  files: PrivateFiles,
  changes: readonly UndoneChange[],
  room: number,
): { text: string; named: Set<string> } | undefined {
  if (changes.length === 0) return { text: "", named: new Set() };
  let left = room - sizeOf(UNDONE_HEADING) - CLOSING_BYTES;
  const shown: { change: UndoneChange; title: string }[] = [];
  for (const change of changes) {
    const title = `- ${titleOf(change)}\n`;
    // However many files there are, the first few have their patches.
    if (left - sizeOf(title) < (shown.length > 0 ? room / 2 : 0)) break;
    left -= sizeOf(title);
    shown.push({ change, title });
  }

  let isWhole = shown.length === changes.length;
  let text = UNDONE_HEADING;
  for (const [at, { change, title }] of shown.entries()) {
    const share = Math.max(PATCH_BYTES.least, Math.min(PATCH_BYTES.most, left / (shown.length - at)));
    const whole = share <= left ? change.patch() : "";
    const patch =
      share <= left
        ? shortPatch(files.quotesSecret(whole) ? "" : whole, share)
        : { text: "", isWhole: false };
    isWhole &&= patch.isWhole;
    left -= sizeOf(patch.text);
    text += title + patch.text;
  }
  if (!isWhole && room < MIN_SHORTENED_BYTES) return undefined;
  if (shown.length < changes.length) text += `- and ${formatCount(changes.length - shown.length)} more\n`;
  return { text, named: new Set(changes.flatMap(({ path, from }) => [path, from ?? path])) };
}

function titleOf({ path, kind, from = "" }: UndoneChange): string {
  switch (kind) {
    case "added":
      return `The new file ${nameOf(path)}, which is gone again`;
    case "deleted":
      return `The deletion of ${nameOf(path)}, which is back`;
    case "renamed":
      return `The renaming of ${nameOf(from)} to ${nameOf(path)}`;
    case "mode":
      return `The change to the mode of ${nameOf(path)}`;
    case "modified":
      return `A change to ${nameOf(path)}`;
  }
}

function shortPatch(patch: string, room: number): { text: string; isWhole: boolean } {
  if (patch === "") return { text: "", isWhole: true };
  const lines = patch.split(/\r?\n/).slice(0, -1);
  const cut = (line: string): string =>
    line.length > MAX_PATCH_LINE ? `${line.slice(0, MAX_PATCH_LINE).replace(/[\ud800-\udbff]$/, "")}…` : line;
  let text = "";
  for (let count = 1; count <= lines.length; count++) {
    const more = count < lines.length ? `(and ${plural(lines.length - count, "more line")})\n` : "";
    const longer = markdownBlock(lines.slice(0, count).map(cut).join("\n"), "diff") + more;
    if (sizeOf(longer) > room) return { text, isWhole: false };
    text = longer;
  }
  return { text, isWhole: true };
}
