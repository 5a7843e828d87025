// What waits for review, as front ends show it.
import { waitingIn } from "../../history/review/hunks";
import { fileOf, isReviewed } from "../../history/review/weave";
import type { Activity } from "../../model/activity";
import { decodeText } from "../../model/decode-text";
import type { ParsedInputOf } from "../../model/operations";
import type { MarkedText, PendingFile, Review, ReviewedTurn } from "../../model/review";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { findRepository } from "../../workspace/git/repository";
import type { Engine } from "../engine";
import { turnsOpenAt } from "../lookup/turns";
import { pendingFor, pendingNow, shown, shownHunk, type Pending } from "../view/pending/pending";
import { promptOfTurn } from "../view/turns";

export async function review(
  engine: Engine,
  { withPatches }: ParsedInputOf<"review">,
  activity: Activity,
): Promise<Review> {
  return present(engine, await pendingNow(engine, activity), withPatches, activity);
}

export async function present(
  engine: Engine,
  pending: Pending,
  withPatches: boolean,
  activity: Activity,
): Promise<Review> {
  const files: PendingFile[] = [];
  for (const [done, { waiting, weaver }] of pending.files.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: pending.files.length });
    const file = waiting && withPatches ? shown(waitingIn(weaver.weave(), true)) : waiting;
    if (file) files.push(file);
  }
  const kept = pending.files.flatMap(({ weaver, keptTurns: turns }) =>
    turns.length > 0 ? { path: weaver.track.path, turns } : [],
  );
  if (kept.length > 0 && !findRepository(engine.fs, engine.folder)) kept.length = 0;
  const ids = [...files.flatMap(({ hunks }) => hunks), ...kept].flatMap(({ turns }) => turns);
  const turns = ids.length > 0 ? turnsNamed(engine, await engine.catalog.current(activity), ids) : [];
  return { files, turns: turns.map(({ turn }) => turn).reverse(), kept };
}

/** Oldest first, each with its last checkpoint. */
export function turnsNamed(
  engine: Engine,
  catalog: CatalogQueries,
  ids: readonly string[],
): { turn: ReviewedTurn; last: CatalogEntry }[] {
  const open = new Set(turnsOpenAt(engine.store).map(({ id }) => id));
  return [...new Set(ids)]
    .flatMap((id) => catalog.turns.firstOf(id) ?? [])
    .sort((a, b) => a.number - b.number)
    .flatMap((first) => {
      if (!first.turn) return [];
      const { id, agent, session } = first.turn;
      const [last = first] = catalog.find({ turn: id, limit: 1 });
      const prompt = last.deleted ? null : promptOfTurn(engine, catalog, last);
      return {
        turn: { id, prompt, agent, session, startedAt: first.createdAt, isWorking: open.has(id) },
        last,
      };
    });
}

export async function markedText(
  engine: Engine,
  { path, text }: ParsedInputOf<"markedText">,
  activity: Activity,
): Promise<MarkedText> {
  const { files } = await pendingFor(engine, path, activity);
  const weaver = files.find(({ waiting }) => waiting?.path === path)?.weaver;
  if (!weaver) return { reviewed: null, hunks: [] };
  const saved = waitingIn(weaver.weave(), false)?.hunks ?? [];
  const weave = text === undefined ? weaver.weave() : weaver.withText(text);
  const typed = waitingIn(weave, false);
  // A hunk is acted on as it is on disk, wherever typing has moved its lines, and even if that has split it.
  const hunkOf = new Map(saved.flatMap((hunk) => hunk.lines.map(({ id }) => [id, hunk] as const)));
  const parts = new Map(saved.map((hunk) => [hunk, [] as typeof saved]));
  for (const part of typed?.hunks ?? []) {
    const hunk = hunkOf.get(part.lines.find(({ id }) => hunkOf.has(id))?.id ?? -1);
    if (hunk) parts.get(hunk)?.push(part);
  }
  const content = fileOf(weave, isReviewed)?.content ?? Buffer.alloc(0);
  return {
    reviewed: typed && typed.added !== null && Buffer.isBuffer(content) ? decodeText(content).text : null,
    hunks: [...parts].flatMap(([hunk, found]) =>
      found.length > 0 ? shownHunk({ ...hunk, edits: found.flatMap(({ edits }) => edits) }) : [],
    ),
  };
}
