// What waits for review, as front ends show it.
import { waitingIn } from "../../history/review/hunks";
import { fileOf, isReviewed } from "../../history/review/weave";
import type { Activity } from "../../model/activity";
import { decodeText } from "../../model/decode-text";
import type { ParsedInputOf } from "../../model/operations";
import { comparePaths } from "../../model/paths";
import type { MarkedText, PendingFile, Review, ReviewedTurn } from "../../model/review";
import type { CatalogQueries } from "../../store/catalog/queries";
import { findRepository } from "../../workspace/git/repository";
import type { Engine } from "../engine";
import { turnsOpenAt } from "../lookup/turns";
import { pendingFor, pendingNow, shown, shownHunk, type Pending } from "../view/pending/pending";
import { promptOfTurn } from "../view/turns";

interface Described {
  /** Of its first checkpoint. */
  number: number;
  turn: Omit<ReviewedTurn, "isWorking">;
}

/** The editor asks again after each checkpoint. */
const described = new WeakMap<Engine, { key: string; turns: Map<string, Described> }>();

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
  // A file that was renamed and then deleted is listed under its old name.
  files.sort((a, b) => comparePaths(a.path, b.path));
  const kept = pending.files.flatMap(({ weaver, keptTurns: turns }) =>
    turns.length > 0 ? { path: weaver.track.path, turns } : [],
  );
  if (kept.length > 0 && !findRepository(engine.fs, engine.folder)) kept.length = 0;
  const ids = [...files.flatMap(({ hunks }) => hunks), ...kept].flatMap(({ turns }) => turns);
  const turns = ids.length > 0 ? turnsNamed(engine, await engine.catalog.current(activity), ids) : [];
  return { files, turns: turns.reverse(), kept };
}

/** Oldest first. */
export function turnsNamed(engine: Engine, catalog: CatalogQueries, ids: readonly string[]): ReviewedTurn[] {
  const { store } = engine;
  const key = [store.history.purgedAt, store.history.removals].join();
  const before = described.get(engine);
  const known = before?.key === key ? before.turns : new Map<string, Described>();
  described.set(engine, { key, turns: known });
  const open = new Set(turnsOpenAt(store).map(({ id }) => id));
  return [...new Set(ids)]
    .flatMap((id) => {
      const turn = known.get(id) ?? describe(engine, catalog, id);
      if (turn) known.set(id, turn);
      return turn ?? [];
    })
    .sort((a, b) => a.number - b.number)
    .map(({ turn }) => ({ ...turn, isWorking: open.has(turn.id) }));
}

function describe(engine: Engine, catalog: CatalogQueries, id: string): Described | undefined {
  const first = catalog.turns.firstOf(id);
  if (!first?.turn) return undefined;
  const { agent, session } = first.turn;
  const [last] = first.deleted ? catalog.find({ turn: id, limit: 1 }) : [first];
  const prompt = last ? promptOfTurn(engine, catalog, last) : null;
  return { number: first.number, turn: { id, prompt, agent, session, startedAt: first.createdAt } };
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
