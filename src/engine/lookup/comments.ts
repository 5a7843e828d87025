// The user's comments that wait for an agent: where each one's line is now, and which session it waits for.
import { join } from "node:path";
import { decodeUnlessBinary } from "../../history/file-diff";
import { findAnchor } from "../../history/line-anchor";
import { splitLines } from "../../history/line-diff";
import type { Activity } from "../../model/activity";
import type { ParsedInputOf } from "../../model/operations";
import { comparePaths } from "../../model/paths";
import { MAX_PENDING_DAYS, type ReviewComment } from "../../model/review";
import { hashOf } from "../../store/encoding/hashing";
import { isSameSession } from "../../store/journal/agent-ledger";
import { liveSessions, type LiveSession } from "../../store/journal/heartbeats";
import { commentsShape, type StoredComment } from "../../store/objects/comments";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { liveFile } from "./live-content";
import { editedRenamesIn } from "./own-changes";
import type { PrivateFiles } from "./private-files";

const DAY_MS = 86_400_000;

export async function comments(
  engine: Engine,
  { unsaved }: ParsedInputOf<"comments">,
  activity: Activity,
): Promise<ReviewComment[]> {
  return (await followRenames(engine, waitingComments(engine.store), activity))
    .map(commentPresenter(engine, unsaved))
    .sort((a, b) => comparePaths(a.path, b.path) || a.line - b.line);
}

/** Gives a comment whose file has gone the name that the history says it has now. */
export async function followRenames(
  engine: Engine,
  stored: readonly StoredComment[],
  activity: Activity,
): Promise<StoredComment[]> {
  const { fs, folder, store } = engine;
  const isGone = (path: string): boolean => fs.lstat(join(folder, path)) === undefined;
  if (!stored.some(({ path }) => isGone(path))) return [...stored];
  const catalog = await engine.catalog.current(activity);
  const lineage = catalog.lineageOf(store.history.head?.id);
  const nextName = (path: string, since: number): string | undefined => {
    const change = catalog.lastChangeOf(path, lineage, Number.MAX_SAFE_INTEGER);
    if (!change || Date.parse(change.entry.createdAt) < since) return undefined;
    if (change.kind !== "deleted") return change.path;
    const renames = unlessDamaged(() => editedRenamesIn(store, change.entry)) ?? [];
    return [...renames].find(([, from]) => from.path === path)?.[0];
  };
  return stored.map((comment) => {
    const names = new Set([comment.path]);
    // A set's loop also visits what is added to it, and ends when a name comes round again.
    for (const path of names) {
      if (!isGone(path)) return { ...comment, path };
      names.add(nextName(path, comment.at) ?? path);
    }
    return comment;
  });
}

/** Oldest first, with those that have expired. `undefined` if the list is damaged. */
export function storedComments(store: Store): StoredComment[] | undefined {
  const { comments: hash = null } = store.history.agents;
  return unlessDamaged(() => store.objects.getList(hash, commentsShape));
}

export function waitingComments(store: Store): StoredComment[] {
  return (storedComments(store) ?? []).filter(({ at }) => Date.now() - at <= MAX_PENDING_DAYS * DAY_MS);
}

/**
 * The session that wrote the line, unless that has ended. An agent that was killed reports no end, so a day's silence
 * after the comment counts as one.
 */
export function addresseeOf(
  { author, at }: StoredComment,
  sessions: readonly LiveSession[],
): LiveSession | undefined {
  const session = author && sessions.find((each) => isSameSession(each, author));
  return session && !session.hasEnded && Date.now() - Math.max(at, session.heardAt) < DAY_MS
    ? session
    : undefined;
}

/** It reads each file once. */
export function commentPresenter(
  engine: Engine,
  unsaved: readonly { path: string; text: string }[] = [],
): (comment: StoredComment) => ReviewComment {
  const sessions = liveSessions(engine.store);
  const files = new Map(unsaved.map(({ path, text }) => [path, editorLines(text)]));
  return (comment) => {
    const { id, path, text, at, anchor } = comment;
    const lines = files.get(path) ?? liveLines(engine, path);
    if (lines) files.set(path, lines);
    const { index, isSame } = lines ? findAnchor(lines, anchor) : { index: anchor.index, isSame: false };
    const agent = addresseeOf(comment, sessions)?.agent ?? null;
    return { id, path, line: index + 1, text, at: new Date(at).toISOString(), isOutdated: !isSame, agent };
  };
}

/** As an editor counts them: after the last line feed comes an empty line. */
export function editorLines(text: string): string[] {
  return text === "" || text.endsWith("\n") ? [...splitLines(text), ""] : splitLines(text);
}

/** Whether the folder's version of a file, or text typed into it, must be kept from agents. */
export function isPrivateNow(engine: Engine, files: PrivateFiles, path: string): boolean {
  const isPrivate = files.testFor(() => new Map(), undefined);
  const bytes = liveBytes(engine, path);
  return (
    isPrivate(path, "typed") ||
    (bytes !== undefined && isPrivate(path, { hash: hashOf(bytes), hasArrived: false }))
  );
}

function liveLines(engine: Engine, path: string): string[] | undefined {
  const bytes = liveBytes(engine, path);
  const decoded = bytes && decodeUnlessBinary(bytes);
  return decoded && editorLines(decoded.text);
}

/** A comment still waits, and is still delivered, when its file has gone or cannot be read. */
function liveBytes(engine: Engine, path: string): Buffer | undefined {
  const file = liveFile(engine, path, `The comments on ${path} cannot follow their lines`);
  return file === "gone" ? undefined : file?.bytes;
}
