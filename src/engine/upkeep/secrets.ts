// Finds every object that holds a path's contents, or an agent session's words.
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { isAtOrUnder, joinPath } from "../../model/paths";
import { isContent, type Entry, type Hash, type Trees } from "../../model/tree";
import { hashOf } from "../../store/hashing";
import type { Ledger } from "../../store/journal/ledger";
import type { WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/object-reader";
import { frameOfState, wordsOfState } from "../../store/state-objects";
import { unsavedShape } from "../../store/stored-json";
import { StoredTrees } from "../../store/stored-trees";
import type { Engine } from "../engine";
import { resolveSession } from "../refs";

export interface Secrets {
  /** For a list of unsaved texts, with what is left of it. */
  objects: Map<Hash, UnsavedText[] | null>;
  paths: string[];
  checkpoints: number;
  /** How many of a session's texts stay, because another session or a channel has them too. */
  shared?: number;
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
  const visit = (
    from: Trees,
    at: string,
    entry: Entry | undefined,
    onContent: (at: string, hash: Hash) => void,
  ): void => {
    if (isContent(entry) && entry.size > 0) onContent(at, entry.hash);
    if (entry?.kind !== "directory" || seen.size === seen.add(`${entry.hash} ${at}`).size) return;
    for (const [name, child] of from.read(entry.hash)) visit(from, joinPath(at, name), child, onContent);
  };
  const roots = [...new Set([...living.map(({ tree }) => tree), store.ledger.recentTree])].filter(
    (root) => root !== null,
  );
  for (const [done, root] of roots.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: roots.length });
    visit(trees, path, lookUp(trees, root, path), (_at, hash) => hashes.add(hash));
  }
  // What a deleted checkpoint held stays on disk until a compaction, and no list of changes need name it.
  const { quietObjects } = store;
  const remains = new StoredTrees({ reader: quietObjects, put: (bytes) => hashOf(bytes) });
  const deleted = entries.filter((entry) => entry.deleted);
  for (const [done, { tree }] of deleted.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: deleted.length });
    if (tree && quietObjects.holds(tree))
      unlessDamaged(() => visit(remains, path, lookUp(remains, tree, path), (_at, hash) => hashes.add(hash)));
  }
  hashes.delete(hashOf(""));
  seen.clear();
  for (const [done, hash] of roots.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: roots.length });
    visit(
      trees,
      "",
      { kind: "directory", hash, mode: 0, fileCount: 0, skippedCount: 0 },
      (at, content) => hashes.has(content) && paths.add(at),
    );
  }

  const objects: Secrets["objects"] = new Map([...hashes].map((hash) => [hash, null]));
  const isElsewhere = (text: UnsavedText): boolean => text.untitled === true || !isAtOrUnder(text.path, path);
  for (const hash of new Set(deleted.map(({ unsaved }) => unsaved))) {
    const texts = unlessDamaged(() => quietObjects.getList(hash, unsavedShape));
    if (hash && texts && !texts.every(isElsewhere)) objects.set(hash, null);
  }
  const withheld = store.withheld();
  const lists = [
    ...living.map(({ unsaved }) => unsaved),
    ...writesOf(store.ledger).flatMap(({ unsaved }) => [unsaved.before, unsaved.after]),
    // What stands in for a list that was forgotten in part outlives its checkpoint.
    ...[...withheld.replacements].flatMap(([hash, standIn]) => (standIn ? [hash, standIn] : [])),
  ];
  for (const hash of new Set(lists.filter((each) => each !== null))) {
    const texts = store.objects.getList(hash, unsavedShape);
    const left = texts.filter(isElsewhere);
    if (left.length < texts.length) objects.set(hash, left.length > 0 ? left : null);
  }
  // A purge that was cut short may have left what no reader finds, and must be able to go on.
  if (objects.size === 0 && withheld.paths.some((each) => isAtOrUnder(each, path))) {
    for (const [hash, standIn] of withheld.replacements)
      if (!standIn && store.objects.isWithheld(hash)) objects.set(hash, null);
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
  const session = resolveSession(catalog, typed);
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
    for (const part of frameOfState(objects, state)) others.add(part);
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
    shared: [...own].filter((hash) => others.has(hash)).length,
    checkpoints: living.filter(({ state }) => holding.has(state)).length,
  };
}

function writesOf({ undo, redo }: Ledger): WriteRecord[] {
  return [...undo, ...redo];
}
