// A checkpoint that is taken while a tool runs, or just after a save, holds changes whose actor is known only later.
import { isDeepStrictEqual } from "node:util";
import { turnsOfActor, type Actor, type TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { contentsOf, type CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson } from "../../store/objects/object-writer";
import { byActor, isExplainedBy, maybe, namesChange, type Claim } from "../lookup/attribution";
import { asEditTools } from "../lookup/ignored-edits";
import { changesIn } from "../lookup/own-changes";
import { announcesCommands } from "../lookup/suspects";
import type { Recorder } from "./recorder";

const PAGE = 50;

/** The checkpoints that were taken while some work went on. */
export interface Meanwhile {
  /** Epoch milliseconds. */
  since: number;
  /** The head before the work's own checkpoint. */
  upTo: CheckpointRecord | null;
  /** The turn that it is part of. Nothing from before that turn's prompt counts. */
  turn?: string;
}

/** Gives the work that has just ended what those checkpoints caught of it. Call it after the work's own checkpoint. */
export async function claimCaught(recorder: Recorder, claim: Claim, meanwhile: Meanwhile): Promise<void> {
  const { actor, paths } = claim;
  const isNamed = paths && namesChange(paths);
  const changedLater = new Set(recorder.changes.map(({ path }) => path));
  const { objects } = recorder.engine.store;
  await recredit(recorder, meanwhile, (change, { lineage }) => {
    const was = change.actor;
    // Another call's end may have parted this one's edit from its own.
    const isCandidate = was?.kind === "unknown" && isNamed?.(change) && lineage.isPartial;
    if (isCandidate && isExplainedBy(change, claim, objects)) return asEditTools(actor, change);
    if (lineage.isPartial) return was;
    if (!isNamed) return actor.kind === "agent" && was?.kind === "unknown" ? claimOfCommand(actor, was) : was;
    // An agent that lives in the editor saves through it. Any other's write comes before a save of that file.
    const savesInEditor = actor.kind === "agent" && !announcesCommands(actor);
    if (was?.kind === "user" && actor.kind === "agent" && !savesInEditor) return was;
    // A tool writes a file once, so an earlier version of it is someone else's.
    const isLatest = changedLater.size < changedLater.add(change.path).size;
    // The editor's word outweighs that of an agent's command that ran meanwhile.
    const isGuess = was?.kind === "unknown" || (was?.kind === "agent" && was.inferred);
    const isOpen = isGuess || was?.kind === (actor.kind === "user" ? "agent" : "user");
    return isLatest && isOpen && isNamed(change) ? asEditTools(actor, change) : was;
  });
}

function claimOfCommand(actor: Actor & { kind: "agent" }, was: Actor & { kind: "unknown" }): Actor {
  if (was.maybe) return was.maybe.every(({ id }) => id === actor.turn) ? actor : was;
  // Its start was never heard, so it may have begun after that change.
  return actor.inferred ? maybe(turnsOfActor(actor)) : actor;
}

/**
 * The turn's agent has turned out to report its tool calls, so what changed before the first is not its work. What
 * was inferred for its other open turns, an interrupted one or another session's, is now in doubt.
 */
export async function withdrawInference(recorder: Recorder, turn: TurnRef): Promise<void> {
  const upTo = recorder.thread.head;
  if (!upTo?.parent) return;
  const catalog = await recorder.engine.catalog.current(recorder.activity);
  const { sessions } = recorder.engine.store.history.agents;
  const own = sessions.flatMap(({ agent, session }) => (agent === turn.agent ? session : []));
  const open = [...new Set([turn.session, ...own])]
    .flatMap((session) => catalog.turns.lastOfEach(catalog.lineageOf(upTo.id), session))
    .flatMap((last) => (last.turn && !catalog.turns.endOf(last.turn.id) ? last.turn.id : []));
  const starts = [turn.id, ...open].flatMap((id) => catalog.turns.firstOf(id)?.createdAt ?? []);
  if (starts.length === 0) return;
  await recredit(recorder, { since: Math.min(...starts.map(Date.parse)) - 1, upTo }, ({ actor }) => {
    const turns = turnsOfActor(actor);
    const isSure = actor?.kind === "agent" && !actor.inferred;
    if (isSure || !turns.some(({ id }) => open.includes(id))) return actor;
    return maybe(announcesCommands(turn) ? turns.filter(({ id }) => id !== turn.id) : turns);
  });
}

/** `actorOf` is asked about the newest change first. */
async function recredit(
  recorder: Recorder,
  { since, upTo, turn }: Meanwhile,
  actorOf: (change: Change, record: CheckpointRecord) => Actor | undefined,
): Promise<void> {
  const isMeanwhile = ({ createdAt, arrival, parent, turn: own }: CheckpointRecord): boolean =>
    Date.parse(createdAt) > since &&
    !arrival &&
    parent !== null &&
    !(own?.role === "start" && own.id === turn);
  // Most calls end here, without the cost of opening the catalog.
  if (!upTo || !isMeanwhile(upTo)) return;
  const { store, catalog } = recorder.engine;
  const queries = await catalog.current(recorder.activity);
  for (let beforeNumber = (queries.byId(upTo.id)?.number ?? 0) + 1; ;) {
    const page = queries.find({ thread: upTo.thread, beforeNumber, limit: PAGE });
    for (const entry of page) {
      if (!isMeanwhile(entry)) return;
      beforeNumber = entry.number;
      const changes = unlessDamaged(() => changesIn(store, entry)) ?? [];
      const credited = byActor(
        changes.map((change) => ({ path: change.path, actor: actorOf(change, entry) })),
      );
      if (entry.type === "restore" || isDeepStrictEqual(credited, byActor(changes))) continue;
      const actors = putJson(recorder.transaction.objects.redundant, credited);
      recorder.record({
        kind: "fill",
        id: entry.id,
        contents: { ...contentsOf(entry), actors, isRecredited: true },
      });
      recorder.commit();
    }
    if (page.length < PAGE) return;
  }
}
