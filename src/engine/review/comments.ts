// Adds, changes and deletes the user's comments.
import { randomBytes } from "node:crypto";
import { anchorAt } from "../../history/line-anchor";
import { splitLines } from "../../history/line-diff";
import type { Activity } from "../../model/activity";
import type { LineEdit } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { MAX_COMMENT_CHARACTERS, MAX_COMMENTS, type ReviewComment } from "../../model/review";
import { formatCount, plural } from "../../model/wording";
import type { StoredComment } from "../../store/objects/comments";
import type { Engine } from "../engine";
import {
  commentPresenter,
  editorLines,
  followRenames,
  isPrivateNow,
  waitingComments,
} from "../lookup/comments";
import { PrivateFiles } from "../lookup/private-files";
import { changeComments } from "../record/comment-list";
import { blame, liveText } from "../view/blame";
import { markedText } from "./review";

export async function addComment(
  engine: Engine,
  { path, line, text, unsaved }: ParsedInputOf<"addComment">,
  activity: Activity,
): Promise<ReviewComment> {
  checkText(text);
  if (!engine.store.exists)
    throw new CheckpointError(
      "NOTHING_TO_DO",
      "This folder has no history, so no agent would get the comment.",
      advise`Connect an agent with ${{ kind: "connect" }}.`,
    );
  const shown = unsaved ?? liveText(engine, path);
  const lines = editorLines(shown);
  if (line > lines.length)
    throw new CheckpointError(
      "INVALID_INPUT",
      `${path} has no line ${formatCount(line)}.`,
      `It has ${plural(splitLines(shown).length, "line")}.`,
    );
  const comment: StoredComment = {
    id: randomBytes(4).toString("hex"),
    path,
    text,
    at: Date.now(),
    anchor: anchorAt(lines, line - 1),
    author: await authorOf(engine, { path, text: shown }, line - 1, activity),
    isPrivate: isPrivateNow(engine, await PrivateFiles.open(engine, engine.store.objects, activity), path),
  };
  await changeComments(engine, activity, (waiting) => {
    if (waiting.length < MAX_COMMENTS) return [...waiting, comment];
    throw new CheckpointError(
      "INVALID_INPUT",
      `${formatCount(MAX_COMMENTS)} comments are waiting already, and no more can.`,
      "Send the agent a prompt, or delete some of them.",
    );
  });
  return commentPresenter(engine, [{ path, text: shown }])(comment);
}

export async function editComment(
  engine: Engine,
  { id, text }: ParsedInputOf<"editComment">,
  activity: Activity,
): Promise<ReviewComment> {
  checkText(text);
  const edited = { ...commentWith(id, waitingComments(engine.store)), text };
  await changeComments(engine, activity, (waiting) =>
    waiting.with(waiting.indexOf(commentWith(id, waiting)), edited),
  );
  const [placed = edited] = await followRenames(engine, [edited], activity);
  return commentPresenter(engine)(placed);
}

export async function deleteComment(
  engine: Engine,
  { id }: ParsedInputOf<"deleteComment">,
  activity: Activity,
): Promise<{ id: string }> {
  // Checked before taking the lock too, since a folder without a store has no lock to take.
  commentWith(id, waitingComments(engine.store));
  await changeComments(engine, activity, (waiting) =>
    waiting.toSpliced(waiting.indexOf(commentWith(id, waiting)), 1),
  );
  return { id };
}

function checkText(text: string): void {
  if (text === "")
    throw new CheckpointError("INVALID_INPUT", "The comment is empty.", "Write what the agent should know.");
  if (text.length > MAX_COMMENT_CHARACTERS)
    throw new CheckpointError(
      "INVALID_INPUT",
      `A comment can have at most ${formatCount(MAX_COMMENT_CHARACTERS)} characters, and this one has ${formatCount(text.length)}.`,
      "Shorten it, or put the rest in your prompt.",
    );
}

function commentWith(id: string, waiting: readonly StoredComment[]): StoredComment {
  const found = waiting.find((each) => each.id === id);
  if (found) return found;
  throw new CheckpointError(
    "UNKNOWN_REF",
    `No comment "${id}" is waiting.`,
    "An agent may have had it already. To say more, add another.",
  );
}

/** Blame comes first. The pending hunks cover what it misses: removed lines, and those that no checkpoint has yet. */
async function authorOf(
  engine: Engine,
  file: { path: string; text: string },
  index: number,
  activity: Activity,
): Promise<StoredComment["author"]> {
  const actor = (await blame(engine, file, activity))[index]?.actor;
  if (actor?.kind === "agent") return { agent: actor.agent, session: actor.session };
  const covers = ({ afterStart, afterCount }: LineEdit): boolean =>
    afterCount === 0
      ? index === afterStart || index === afterStart - 1
      : index >= afterStart && index < afterStart + afterCount;
  const { hunks } = await markedText(engine, file, activity);
  const id = hunks.find(({ edits }) => edits.some(covers))?.turns.at(-1);
  const turn =
    id === undefined ? undefined : (await engine.catalog.current(activity)).turns.firstOf(id)?.turn;
  return turn ? { agent: turn.agent, session: turn.session } : null;
}
