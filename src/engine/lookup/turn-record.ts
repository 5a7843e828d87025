// A turn's own edits. They are read from the checkpoints that credit it, whose lists outlive them.
import { LRUCache } from "lru-cache";
import { netEdits, type Remake } from "../../history/merge/net-edits";
import { mergeFile, mergeLimitOf } from "../../history/merge/file-merge";
import { turnsOfActor, type Actor, type TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { Edit, Hash } from "../../model/tree";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { hashOf } from "../../store/encoding/hashing";
import { unlessDamaged } from "../../store/objects/object-reader";
import { readState } from "../../store/objects/state-objects";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { goesBackUnasked } from "./ignored-edits";
import { changesIn } from "./own-changes";
import { shortIdOf } from "./present";
import { resolveRef } from "./refs";

const MAX_REMEMBERED_BYTES = 32 * 1024 * 1024;
const BYTES_PER_EDIT = 400;

export interface TurnRecord {
  edits: Edit[];
  /** Where someone else wrote between two of its edits, the file with or without its edits alone. No store has these. */
  remade: Map<Hash, Buffer>;
  /** The paths that it may have changed too. */
  unsure: string[];
  inferred: Set<string>;
  /** The ignored files that an undo only offers to take back. */
  offered: Set<string>;
  /** For each path, the numbers of the checkpoints with its first and last edits. */
  spans: Map<string, { first: number; last: number }>;
}

/** A record, and what it was made from. A turn that goes on then reads only its new steps. */
interface Remembered {
  record: TurnRecord;
  changes: (Change & { number: number })[];
  /** The number of the last checkpoint that was read, and the turn's credits up to there. */
  upTo: number;
  credits: string;
}

const remembered = new WeakMap<Engine, LRUCache<string, Remembered>>();

export function isSureOf(actor: Actor | undefined, turn: string): boolean {
  return actor?.kind === "agent" && actor.turn === turn;
}

/** The turn that a REF belongs to, and the checkpoint that it names. */
export function resolveTurn(
  engine: Engine,
  catalog: CatalogQueries,
  ref: string,
): { turn: TurnRef; named: CatalogEntry } {
  const meant = resolveRef(engine, catalog, ref);
  // A save or an undo since then does not make it any less the latest turn.
  const [last] =
    ref === "latest" && !meant.turn
      ? catalog.turns.lastOfEach(catalog.lineageOf(meant.id), undefined, 1)
      : [];
  const named = last ?? meant;
  if (named.turn) return { turn: named.turn, named };
  throw new CheckpointError(
    "UNKNOWN_REF",
    `${shortIdOf(engine, named.id, catalog)} is not part of an agent's turn.`,
    "Name one that is. To act on this checkpoint alone, restore or revert it.",
  );
}

/** The same object for as long as the turn's edits stay the same. */
export function recordOfTurn(engine: Engine, catalog: CatalogQueries, turn: TurnRef): TurnRecord {
  const cache =
    remembered.get(engine) ??
    new LRUCache<string, Remembered>({
      maxSize: MAX_REMEMBERED_BYTES,
      sizeCalculation: ({ changes, record: { remade } }) =>
        [...remade.values()].reduce((sum, { length }) => sum + length, (changes.length + 1) * BYTES_PER_EDIT),
    });
  remembered.set(engine, cache);
  const { purgedAt, droppedPacks } = engine.store.history;
  const key = `${turn.id} ${purgedAt} ${droppedPacks}`;
  const cached = cache.get(key);
  const known = cached && cached.credits === catalog.turns.creditsOf(turn, cached.upTo) ? cached : undefined;
  const entries = catalog.authoredBy(turn.session, turn.id, known?.upTo).reverse();
  if (known && entries.length === 0) return known.record;
  const changes = [
    ...(known?.changes ?? []),
    ...entries.flatMap((entry) =>
      changesIn(engine.store, entry).map((change) => ({ ...change, number: entry.number })),
    ),
  ];
  const record = read(engine, changes, turn.id);
  cache.set(key, {
    record,
    changes,
    upTo: entries.at(-1)?.number ?? 0,
    credits: catalog.turns.creditsOf(turn),
  });
  return record;
}

function read({ store }: Engine, changes: Remembered["changes"], turn: string): TurnRecord {
  const own = changes.filter(({ actor }) => isSureOf(actor, turn));
  const remade = new Map<Hash, Buffer>();
  const remake: Remake = (path, files, forced) => {
    const [, ours, theirs] = files;
    const mode = files[0].mode === theirs.mode ? ours.mode : theirs.mode;
    const [base, mine, other] = files.map(({ hash, size }) =>
      size > mergeLimitOf(path) || !(remade.has(hash) || store.objects.holds(hash))
        ? undefined
        : (remade.get(hash) ?? unlessDamaged(() => store.objects.get(hash, size))),
    );
    const merged =
      base && mine && other && mergeFile(path, base, mine, other, { mayTouch: true, prefersTheirs: true });
    if (!merged || (merged.conflicts > 0 && !forced)) return undefined;
    const { bytes } = merged;
    const hash = hashOf(bytes);
    remade.set(hash, bytes);
    return { kind: "file", mode, size: bytes.length, hash };
  };
  const spans: TurnRecord["spans"] = new Map();
  for (const { path, from = path, number } of own)
    for (const each of [path, from])
      spans.set(each, { first: spans.get(each)?.first ?? number, last: number });
  const isUnsure = (actor: Actor | undefined): boolean =>
    actor?.kind === "unknown" && turnsOfActor(actor).some(({ id }) => id === turn);
  const edits = netEdits(own, remake, ({ hash }) => !remade.has(hash) && !store.objects.holds(hash));
  const ignored = new Set(own.flatMap(({ path, from = path, ignored }) => (ignored ? [path, from] : [])));
  const goesBack = goesBackUnasked(own);
  return {
    edits: edits.map((edit) => (ignored.has(edit.path) ? { ...edit, ignored: true } : edit)),
    offered: new Set(own.flatMap((change) => (goesBack(change) ? [] : change.path))),
    remade,
    unsure: [
      ...new Set(changes.filter(({ actor, ignored }) => !ignored && isUnsure(actor)).map(({ path }) => path)),
    ].sort(),
    inferred: new Set(
      own.flatMap(({ path, actor }) => (actor?.kind === "agent" && actor.inferred ? path : [])),
    ),
    spans,
  };
}

/** The checkpoint that holds the folder as it was at the prompt, or the nearest before that. */
export function beforeTurn(catalog: CatalogQueries, turn: Pick<TurnRef, "id">): CatalogEntry | undefined {
  const first = catalog.turns.firstOf(turn.id);
  return first && (first.turn?.role === "start" && !first.deleted ? first : catalog.previous(first));
}

/** An agent without hooks gives its prompt with a save. One that was only carried forward says nothing. */
export function newPromptOf(store: Store, catalog: CatalogQueries, entry: CatalogEntry): string | null {
  const promptAt = (record: CatalogEntry | undefined): string | null =>
    readState(store.objects, record?.state ?? null, { activeOnly: true }).agents[0]?.prompt ?? null;
  const prompt = promptAt(entry);
  return prompt === promptAt(catalog.previous(entry)) ? null : prompt;
}
