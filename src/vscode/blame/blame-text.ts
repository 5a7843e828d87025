// What the annotation and its hover say about a line.
import { basename } from "node:path";
import type { BlameLine } from "../../model/travel";
import { markdownText } from "../../model/wording/markdown";
import { nameOfActor } from "../../model/agents";
import { clip, formatAge } from "../../model/wording";
import { actorName } from "../history/actor-text";
import { capitalized } from "../ui/plain-text";

export const ANNOTATION_LENGTH = 44;
export const HOVER_COMMANDS = {
  review: "checkpoint.compareWithPrevious",
  undoTurn: "checkpoint.undoTurn",
  revert: "checkpoint.revert",
  history: "checkpoint.showSelectionHistory",
  worktree: "checkpoint.openWorktreeChanges",
};

/** "3f9a2c Claude · Add a login" */
export function annotationOf({ isNew, shortId, actor, prompt, title }: BlameLine): string {
  if (shortId === null) return isNew ? "Not in a checkpoint yet" : "Unknown";
  const words = [actorName(actor), prompt ?? title].filter(Boolean).join(" · ");
  return clip(`${shortId.replace("chk_", "")} ${words}`, ANNOTATION_LENGTH);
}

/** Markdown. `turn` is the id of the turn that the line's checkpoint was taken in. */
export function hoverOf(
  line: BlameLine,
  file: { folder: string; path: string },
  turn: string | undefined,
): string {
  const { checkpoint, shortId, title, createdAt, actor, prompt, isNew, worktree } = line;
  if (checkpoint === null)
    return isNew ? "No checkpoint holds this line yet." : "The checkpoint that wrote this line was removed.";
  const name = actor.kind === "unknown" ? "unknown author" : nameOfActor(actor);
  const who = actor.kind === "agent" ? name : capitalized(name);
  const target = { folder: file.folder, ref: checkpoint };
  const { folder, path } = file;
  const isOfTurn = actor.kind === "agent";
  const links = [
    isOfTurn
      ? link("Open Turn", HOVER_COMMANDS.review, { folder, turn: actor.turn, path })
      : link("Review", HOVER_COMMANDS.review, { ...target, path }),
    isOfTurn && actor.turn === turn
      ? link("Undo This Turn", HOVER_COMMANDS.undoTurn, target)
      : link("Revert Checkpoint", HOVER_COMMANDS.revert, target),
    link("Line History", HOVER_COMMANDS.history, { ...file, line: line.line }),
  ];
  const where = worktree === undefined ? "" : `, in the worktree ${text(basename(worktree), 100)}`;
  return [
    `**${text(who, 100)}**${createdAt ? `, ${formatAge(createdAt)}` : ""}${where}`,
    text(prompt ?? title ?? "", 1000),
    worktree === undefined
      ? [text(shortId ?? "", 40), ...links].join(" · ")
      : link("Open Worktree's Changes", HOVER_COMMANDS.worktree, { folder, worktree }),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** VS Code would also make a link of a bare address. */
function text(typed: string, length: number): string {
  return markdownText(clip(typed, length)).replace(/:(?=\/\/)|@|(?<=www)\./gi, "\\$&");
}

function link(title: string, command: string, given: object): string {
  // VS Code decodes the query twice, so a % in a path has to survive as a JSON escape.
  const json = JSON.stringify([given]).replaceAll("%", "\\u0025");
  return `[${title}](command:${command}?${encodeURIComponent(json).replaceAll("(", "%28").replaceAll(")", "%29")})`;
}
