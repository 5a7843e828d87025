// Finds every object that holds a path's contents, or an agent session's words.
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { isAtOrUnder, joinPath } from "../../model/paths";
import { isContent, type Entry, type Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { hashOf } from "../../store/hashing";
import type { Ledger } from "../../store/journal/ledger";
import type { WriteRecord } from "../../store/journal/records";
import { wordsOfState } from "../../store/state-objects";
import { unsavedShape } from "../../store/stored-json";
import { StoredTrees } from "../../store/stored-trees";
import type { Engine } from "../engine";

export interface Secrets {
  /** For a list of unsaved texts, with what is left of it. */
  objects: Map<Hash, UnsavedText[] | null>;
  paths: string[];
  checkpoints: number;
}

export async function findPath(engine: Engine, path: string, activity: Activity): Promise<Secrets> {
  const { store } = engine;
  const catalog = await engine.catalog.current(activity);
  const entries = catalog.all();
  const living = entries.filter(({ deleted }) => !deleted);
  const trees = new StoredTrees(store.scratch());
  const hashes = new Set(catalog.hashesAt(path));
  const paths = new Set<string>();

  const seen = new Set<string>();
  const visit = (at: string, entry: Entry | undefined, onContent: (at: string, hash: Hash) => void): void => {
    if (isContent(entry) && entry.size > 0) onContent(at, entry.hash);
    if (entry?.kind !== "directory" || seen.size === seen.add(`${entry.hash} ${at}`).size) return;
    for (const [name, child] of trees.read(entry.hash)) visit(joinPath(at, name), child, onContent);
  };
  const roots = [...new Set([...living.map(({ tree }) => tree), store.ledger.recentTree])].filter(
    (root) => root !== null,
  );
  for (const [done, root] of roots.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: roots.length });
    visit(path, lookUp(trees, root, path), (_at, hash) => hashes.add(hash));
  }
  hashes.delete(hashOf(""));
  seen.clear();
  for (const [done, hash] of roots.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: roots.length });
    visit(
      "",
      { kind: "directory", hash, mode: 0, fileCount: 0, skippedCount: 0 },
      (at, content) => hashes.has(content) && paths.add(at),
    );
  }

  const objects: Secrets["objects"] = new Map([...hashes].map((hash) => [hash, null]));
  const lists = [
    ...living.map(({ unsaved }) => unsaved),
    ...writesOf(store.ledger).flatMap(({ unsaved }) => [unsaved.before, unsaved.after]),
  ];
  // A list that was forgotten in part before is read as what stands in for it, which must go in turn.
  const { replacements } = store.withheld();
  for (const hash of new Set(lists.filter((each) => each !== null))) {
    const texts = store.objects.getList(hash, unsavedShape);
    const left = texts.filter((text) => text.untitled || !isAtOrUnder(text.path, path));
    if (left.length === texts.length) continue;
    objects.set(hash, left);
    const standIn = replacements.get(hash);
    if (standIn) objects.set(standIn, left);
  }
  if (objects.size === 0)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `The history holds nothing of "${path}".`,
      "Check the path and its letter case.",
    );
  const holds = ({ tree, unsaved }: (typeof living)[number]): boolean =>
    (unsaved !== null && objects.has(unsaved)) ||
    (lookUp(trees, tree ?? undefined, path)?.kind ?? "skipped") !== "skipped";
  return { objects, paths: [...paths].sort(), checkpoints: living.filter(holds).length };
}

export async function findSession(engine: Engine, typed: string, activity: Activity): Promise<Secrets> {
  const { ledger, objects } = engine.store;
  const catalog = await engine.catalog.current(activity);
  const like = catalog.sessionsLike(typed);
  const [session, rival] = like.includes(typed) ? [typed] : like;
  if (rival)
    throw new CheckpointError(
      "AMBIGUOUS_REF",
      `"${typed}" starts more than one session's id: ${nameSome(like)}.`,
      "Give more of it.",
    );
  if (session === undefined)
    throw new CheckpointError(
      "UNKNOWN_REF",
      `The history has no agent session "${typed}".`,
      "`checkpoint show REF` gives a checkpoint's session.",
    );

  const living = catalog.find({});
  const states = [
    ...living.map(({ state }) => state),
    ...ledger.threads.map(({ state }) => state),
    ...writesOf(ledger).flatMap(({ state }) => [state.before, state.after]),
    ...ledger.agents.sessions.map(({ stateBeforeWrite }) => stateBeforeWrite),
  ];
  const own = new Set<Hash>();
  const holding = new Set<Hash>();
  const others = new Set<Hash>();
  for (const state of new Set(states.filter((each) => each !== null))) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done: holding.size });
    for (const words of wordsOfState(objects, state)) {
      for (const hash of words.hashes) (words.session === session ? own : others).add(hash);
      if (words.session === session) holding.add(state);
    }
  }
  const transcripts = [
    ...living.flatMap(({ turn, transcript }) =>
      transcript && turn?.session === session ? transcript.hash : [],
    ),
    ...catalog
      .find({ session })
      .flatMap(({ turn, transcript }) => (transcript && !turn ? transcript.hash : [])),
    ...ledger.agents.sessions.flatMap((each) =>
      each.session === session && each.transcript ? each.transcript.hash : [],
    ),
  ];
  // Words that another session used too, such as "continue", are not this one's to take.
  const hashes = [...[...own].filter((hash) => !others.has(hash)), ...transcripts];
  return {
    objects: new Map(hashes.map((hash) => [hash, null])),
    paths: [],
    checkpoints: living.filter(({ state }) => holding.has(state)).length,
  };
}

function writesOf({ undo, redo }: Ledger): WriteRecord[] {
  return [...undo, ...redo];
}
