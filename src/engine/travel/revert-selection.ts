// Which checkpoints a revert looks at, and which of their changes it takes back.
import { titleOfAgent, turnsOfActor, type Actor, type TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { BothTrees } from "../../model/tree";
import { clip } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { treesOf } from "../../store/journal/records";
import { turnsOpenAt } from "../lookup/turns";
import type { Engine } from "../engine";
import { nameInLabel, shortIdOf } from "../lookup/present";
import { resolveRef, resolveSession } from "../lookup/refs";
import { lineageWithMerges } from "../lookup/ancestry";
import { suspectsIn } from "../lookup/suspects";
import { beforeTurn, recordOfTurn, resolveTurn } from "../lookup/turn-record";
import { isTakenBack } from "../view/undone";

export interface Selection {
  /** For labels and messages. It never quotes a prompt, which is stored in one place only. */
  name: string;
  source: CatalogEntry;
  /** Newest first. `before` has the trees of the nearest checkpoint before it that remains. */
  checkpoints: { entry: CatalogEntry; before: BothTrees; isDuring: boolean }[];
  /** For a turn or a session: the folder at its first prompt, or the nearest before that. */
  start?: CatalogEntry;
  /** For the same two: its last checkpoint. */
  last?: CatalogEntry;
  /** It takes back `source` alone, whoever made its changes. */
  isOneCheckpoint?: true;
  /** It may have changes that no checkpoint holds yet. */
  mayBeOpen: boolean;
  owns(actor: Actor | undefined): boolean;
  /** A write has taken that recorded change back already. Doing so again could take back later work that looks like it. */
  isUndone(change: Change): boolean;
  /** It is not known whether that change is one of its own. */
  mayOwn(actor: Actor | undefined): boolean;
}

export function selectForRevert(
  engine: Engine,
  catalog: CatalogQueries,
  what: ParsedInputOf<"revert">["what"],
): Selection {
  if (what.kind === "session") return selectSession(engine, catalog, what.session);
  if (what.kind === "turn") return selectTurn(engine, catalog, what.ref);
  const entry = resolveRef(engine, catalog, what.ref);
  const shortId = shortIdOf(engine, entry.id, catalog);
  if (entry.parent === null) {
    throw new CheckpointError(
      "NOTHING_TO_DO",
      `${shortId} is the first checkpoint, so there is nothing before it to go back to.`,
      "Revert a later one.",
    );
  }
  // Taking back a switch would write the other branch's files onto this one.
  const holdsSwitch = catalog.rows.switchAt(entry.id) !== undefined;
  const checkpoints = [{ entry, before: treeBefore(catalog, entry), isDuring: holdsSwitch }];
  return {
    name: nameInLabel(engine, entry),
    source: entry,
    checkpoints,
    isOneCheckpoint: true,
    mayBeOpen: false,
    owns: (actor) => !holdsSwitch || actor?.kind !== "git",
    mayOwn: () => false,
    isUndone: () => false,
  };
}

function selectTurn(engine: Engine, catalog: CatalogQueries, ref: string): Selection {
  const { turn, named } = resolveTurn(engine, catalog, ref);
  return {
    name: `${titleOfAgent(turn.agent)}'s turn ${shortIdOf(engine, named.id, catalog)}`,
    source: named,
    start: beforeTurn(catalog, turn),
    last: catalog.find({ turn: turn.id, limit: 1 })[0],
    checkpoints: checkpointsOf(catalog, turn.session, [turn.id], turn.id),
    ...ownership(engine, catalog, ({ id }) => id === turn.id),
  };
}

function selectSession(engine: Engine, catalog: CatalogQueries, typed: string): Selection {
  const { history } = engine.store;
  const session = resolveSession(catalog.sessionsLike(typed), typed);
  // With the threads that were merged in, or a parallel agent's session could not be taken back.
  const lineage = lineageWithMerges(catalog, history.head);
  const saved = session === undefined ? [] : catalog.find({ lineage, session });
  const own = saved.filter(({ turn }) => turn?.session === session);
  const [source] = [...own, ...saved];
  if (session === undefined || !source) {
    throw new CheckpointError(
      "UNKNOWN_REF",
      `No agent session "${typed}" worked on this thread.`,
      advise`${{ kind: "show" }} gives a checkpoint's session.`,
    );
  }
  const firstTurn = own.at(-1)?.turn;
  const turns = [...new Set(own.flatMap(({ turn }) => turn?.id ?? []))];
  return {
    name: `${source.turn ? titleOfAgent(source.turn.agent) : "an agent"}'s session ${clip(session, 12)}`,
    source,
    start: firstTurn ? beforeTurn(catalog, firstTurn) : undefined,
    last: own[0],
    checkpoints: checkpointsOf(catalog, session, turns, null).filter(
      ({ entry }) => entry.number <= (lineage.get(entry.thread) ?? 0),
    ),
    ...ownership(engine, catalog, (turn) => turn.session === session),
  };
}

function ownership(
  engine: Engine,
  catalog: CatalogQueries,
  isOwn: (turn: TurnRef) => boolean,
): Pick<Selection, "mayBeOpen" | "owns" | "mayOwn" | "isUndone"> {
  const { store } = engine;
  const line = lineageWithMerges(catalog, store.history.head);
  const undone = new Map<string, Set<string>>();
  const undonePathsOf = (turn: TurnRef): Set<string> => {
    const record = recordOfTurn(engine, catalog, turn);
    const edits = record.edits.filter((edit) => isTakenBack(engine, catalog, line, record, edit));
    return new Set(edits.map(({ path }) => path));
  };
  return {
    isUndone({ path, actor }) {
      const [turn] = actor?.kind === "agent" ? turnsOfActor(actor) : [];
      if (!turn || !isOwn(turn)) return false;
      if (!undone.has(turn.id)) undone.set(turn.id, undonePathsOf(turn));
      return undone.get(turn.id)?.has(path) === true;
    },
    mayBeOpen: [...turnsOpenAt(store), ...suspectsIn(store).map(({ turn }) => turn)].some(isOwn),
    owns: (actor) => actor?.kind === "agent" && turnsOfActor(actor).some(isOwn),
    mayOwn: (actor) => actor?.kind === "unknown" && turnsOfActor(actor).some(isOwn),
  };
}

/** Those that credit it with a change, and all that were taken while one of the turns ran. */
function checkpointsOf(
  catalog: CatalogQueries,
  session: string,
  turns: string[],
  onlyTurn: string | null,
): Selection["checkpoints"] {
  const during = turns.flatMap((turn) => {
    const own = catalog.find({ turn });
    const [first, last] = [own.at(-1), own[0]];
    if (!first || !last) return [];
    // The changes of a turn's first checkpoint came before its prompt.
    const afterNumber = first.number - Number(first.turn?.role !== "start");
    return catalog.find({ thread: last.thread, afterNumber, beforeNumber: last.number + 1 });
  });
  const duringIds = new Set(during.map(({ id }) => id));
  const entries = new Map(
    [...during, ...catalog.authoredBy(session, onlyTurn)].map((entry) => [entry.id, entry]),
  );
  return [...entries.values()]
    .sort((a, b) => b.number - a.number)
    .map((entry) => ({ entry, before: treeBefore(catalog, entry), isDuring: duringIds.has(entry.id) }));
}

function treeBefore(catalog: CatalogQueries, entry: CatalogEntry): BothTrees {
  return treesOf(catalog.previous(entry));
}
