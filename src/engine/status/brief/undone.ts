// The approaches that were tried and taken back, with the user's reasons.
import type { TurnRef } from "../../../model/agents";
import { totalChanges } from "../../../model/checkpoint";
import type { Gate } from "../../../model/workflow";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import type { Undone } from "../../../workflow/brief/facts";
import { shortIdOf } from "../../lookup/present";
import { recordOfTurn } from "../../lookup/turn-record";
import { promptOfTurn } from "../../view/turns";
import { isUndone } from "../../view/undone";
import type { Part } from "./conversations";
import type { Said } from "./prompts";
import type { StandingWork } from "./standing-work";

const MAX_RESTORES = 10;
const MAX_CHECKPOINTS_OF_A_RESTORE = 200;
const MAX_REVERTS = 10;
const MAX_OTHER_TURNS = 10;
/** Without a prompt, the work is taken to have begun this many checkpoints ago. */
export const RECENT_CHECKPOINTS = 200;

/** Work from one checkpoint's number to another. */
export interface Attempt extends Undone {
  from: number;
  to: number;
  turn?: TurnRef;
}

/** Newest first. A conversation that was rewound is not told of what it was rewound over. */
export function undoneWork(work: StandingWork, said: Said, parts: readonly Part[]): Attempt[] {
  const asked = said.prompts.flatMap((prompt): Attempt[] => {
    const { fate, last, paths, from } = prompt;
    if (fate !== "undone" || !last) return [];
    const thread = work.isInLine(last) ? undefined : last.thread;
    return [
      { prompt, paths, thread, from, to: last.number, turn: prompt.turn === null ? undefined : last.turn },
    ];
  });
  const answers = answeredGates(work).map((gate) => ({ ...gate, covers: wasShownBy(work, gate) }));
  // Work that was approved in the end was not undone for the reason that it was once rejected.
  const reasonFor = (attempt: Attempt): string | undefined => {
    const own = answers.filter(({ covers }) => covers(attempt));
    return (
      own.slice(own.findLastIndex(({ status }) => status === "approved") + 1).find(({ note }) => note)
        ?.note ?? undefined
    );
  };
  const isUnseen = ({ from }: Attempt): boolean =>
    parts.some(({ cut }) => cut && cut.from <= from && from <= cut.to);
  return [...asked, ...otherAttempts(work, said).filter((attempt) => !isUnseen(attempt))]
    .sort((a, b) => b.to - a.to)
    .map((attempt) => ({ ...attempt, reason: reasonFor(attempt) }));
}

/** What was taken back, besides the conversation's own prompts. */
function otherAttempts(work: StandingWork, { prompts, start }: Said): Attempt[] {
  const { engine, catalog, line } = work;
  const since = start ?? work.own[RECENT_CHECKPOINTS]?.number ?? 0;
  const restores = catalog.turns.writesAfter(since, line).filter(({ lineage }) => lineage.rewinds);
  const sessions = new Set(prompts.map(({ conversation }) => conversation.session));
  const listed = new Set(prompts.flatMap(({ from, turn }) => (turn === null ? from : [])));
  const otherTurns = new Map<string, CatalogEntry>();
  const attempts: Attempt[] = [];
  for (const restore of restores.slice(-MAX_RESTORES)) {
    const source = work.sourceOf(restore);
    if (!source) continue;
    const range = { lineage: line, afterNumber: source.number, beforeNumber: restore.number };
    const abandoned = catalog
      .find({ ...range, limit: MAX_CHECKPOINTS_OF_A_RESTORE })
      .filter((entry) => entry.type !== "restore" && !work.stands(entry));
    // The changes of a turn's first checkpoint came before its prompt.
    const numbers = abandoned
      .filter(({ turn, number }) => (!turn || turn.role === "start") && !listed.has(number))
      .filter(({ stats }) => totalChanges(stats.counts) > 0)
      .map(({ number }) => number);
    for (const entry of abandoned) {
      const { turn, number } = entry;
      listed.add(number);
      if (turn && !sessions.has(turn.session) && !otherTurns.has(turn.id)) otherTurns.set(turn.id, entry);
    }
    const paths = catalog.pathsChangedIn(numbers);
    const restoredTo = shortIdOf(engine, source.id, catalog);
    if (paths.length > 0)
      attempts.push({ restoredTo, paths, from: Math.min(...numbers), to: Math.max(...numbers) });
  }
  const reverts = work.partialWrites.filter(({ entry }) => entry.number > since).slice(-MAX_REVERTS);
  for (const { source } of reverts) {
    if (!source || listed.has(source.number) || !work.stands(source)) continue;
    const { id, turn, number, label } = source;
    listed.add(number);
    if (turn) {
      if (!sessions.has(turn.session)) otherTurns.set(turn.id, source);
      continue;
    }
    const { fate, paths } = work.fateOfSave(source);
    if (fate !== "undone") continue;
    attempts.push({
      reverted: { shortId: shortIdOf(engine, id, catalog), label },
      paths,
      from: number,
      to: number,
    });
  }
  for (const last of [...otherTurns.values()].sort((a, b) => b.number - a.number).slice(0, MAX_OTHER_TURNS)) {
    const { turn, number: to, arrival } = last;
    const { fate, paths = [] } = (turn && work.fateOf(turn, last)) ?? {};
    if (!turn || fate !== "undone") continue;
    const prompt = { text: promptOfTurn(engine, catalog, last), hasArrived: arrival?.sentAs !== undefined };
    attempts.push({ prompt, paths, turn, from: catalog.turns.firstOf(turn.id)?.number ?? to, to });
  }
  return attempts;
}

/** Oldest first. The brief of an older checkpoint has only those that had been answered by then. */
function answeredGates({ engine, tip, isNow }: StandingWork): Gate[] {
  return engine.store.history.threads
    .flatMap(({ gates }) => gates)
    .filter(({ status, note }) => status === "approved" || (status === "rejected" && note))
    .filter(({ answeredAt }) => isNow || (answeredAt ?? "") <= (tip?.createdAt ?? ""))
    .sort((a, b) => Date.parse(a.requestedAt) - Date.parse(b.requestedAt));
}

/** Tests whether a request showed some work. It did not if the work had been taken back before it. */
export function wasShownBy({ engine, catalog }: StandingWork, gate: Gate): (attempt: Attempt) => boolean {
  const [since, request] = [catalog.byId(gate.since), catalog.byId(gate.checkpoint)];
  return ({ from, to, turn }) => {
    if (!since || !request || to <= since.number || from > request.number) return false;
    const line = catalog.lineageOf(request.id);
    if (from > (line.get(catalog.byNumber(from)?.thread ?? "") ?? 0)) return false;
    const writes = catalog.turns.writesAfter(to, line);
    if (writes.length === 0) return true;
    if (turn)
      return !unlessDamaged(() => isUndone(engine, catalog, line, recordOfTurn(engine, catalog, turn)));
    const { source } = writes.findLast(({ lineage }) => lineage.rewinds)?.lineage ?? {};
    return !source || (catalog.byId(source)?.number ?? 0) >= to;
  };
}
