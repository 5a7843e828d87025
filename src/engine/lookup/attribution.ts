// Who made each change. Unknown is an honest answer, and the one given in any doubt.
import type { Actor, TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { CheckpointError, messageOf, systemCode } from "../../model/errors";
import { ancestorsOf } from "../../model/paths";
import type { Touch } from "../../store/journal/agent-ledger";
import type { CheckpointRecord } from "../../store/journal/records";
import { markGit, pathsBroughtByGit } from "../../workspace/git/activity";
import { statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { turnsOpenAt, workingLateAt } from "./turns";

/** Paths by actor. Those of an unknown actor are left out. */
export type Actors = { actor: Actor; paths: string[] }[];

export interface Attribution {
  actors: Actors;
  gitMark: string | null;
  isRebase: boolean;
}

const UNKNOWN: Actor = { kind: "unknown" };

export function stampOf({ fs, folder }: Engine, path: string): string {
  try {
    const stats = statInFolder(fs, folder, path);
    return stats ? `${stats.size} ${stats.ctimeMs}` : "gone";
  } catch (error) {
    // It matches no other stamp, so the change goes to unknown.
    return `${systemCode(error) ?? messageOf(error)} ${performance.now()}`;
  }
}

/** `speaking` is the turn whose own event this is, and which is therefore open however long it was silent. */
export function attribute(
  engine: Engine,
  head: CheckpointRecord | null,
  changes: readonly Change[],
  speaking?: TurnRef,
): Attribution {
  const git = askGit(engine, head, changes);
  // The first checkpoint adds every file, and no one changed any.
  if (!head) return { actors: [], gitMark: git.mark, isRebase: false };
  const suspect = soleTurn(engine, Date.parse(head.createdAt), speaking);
  const touchesOf = touchFinder(engine, Date.parse(head.createdAt));

  const actorOf = ({ path, from }: Change): Actor => {
    const paths = from === undefined ? [path] : [path, from];
    const touches = paths.flatMap(touchesOf);
    const isGit = paths.some((each) => git.paths.has(each));
    const last = touches.at(-1);
    if (!last) return isGit ? { kind: "git" } : suspect ? inferred(suspect) : UNKNOWN;
    if (isGit || touches.some(({ actor }) => !isSameActor(actor, last.actor))) return UNKNOWN;
    const isAsLeft = paths.every(
      (each) => touches.findLast((touch) => touch.path === each)?.stamp === stampOf(engine, each),
    );
    // A folder that the user moved or deleted is named, and the files in it are not.
    if (isAsLeft || !paths.includes(last.path)) return last.actor;
    // Something wrote after the tool did. With only that session at work, it was its shell.
    return suspect && isSameActor(inferred(suspect), last.actor) ? inferred(suspect) : UNKNOWN;
  };

  const groups = new Map<string, Actors[number]>();
  for (const change of changes) {
    const actor = actorOf(change);
    const key = JSON.stringify(actor);
    if (actor.kind !== "unknown" && !groups.get(key)?.paths.push(change.path))
      groups.set(key, { actor, paths: [change.path] });
  }
  return { actors: [...groups.values()], gitMark: git.mark, isRebase: git.isRebase };
}

/** A write is the work of whoever asked for it. A tool call names no session, so that is inferred. */
export function actorsOfWrite(engine: Engine, changes: readonly Change[], byAgent = false): Actors {
  const paths = changes.map(({ path }) => path);
  if (!byAgent) return [{ actor: { kind: "user" }, paths }];
  const turn = soleTurn(engine, Date.now(), undefined);
  return turn ? [{ actor: inferred(turn), paths }] : [];
}

export function withActors(changes: readonly Change[], actors: Actors): Change[] {
  const byPath = new Map(actors.flatMap(({ actor, paths }) => paths.map((path) => [path, actor] as const)));
  return changes.map((change) => ({ ...change, actor: byPath.get(change.path) ?? UNKNOWN }));
}

/** Each turn begins and ends with a checkpoint, so between two the open turns differ only by those that expired. */
function soleTurn({ store }: Engine, since: number, speaking: TurnRef | undefined): TurnRef | undefined {
  const own = store.history.agents.sessions.some(
    ({ turn, isTurnOpen }) => isTurnOpen && turn === speaking?.id,
  )
    ? speaking
    : undefined;
  const [candidate] = own ? [own] : turnsOpenAt(store);
  const writers = [...turnsOpenAt(store, since), ...workingLateAt(store, since)];
  const isAlone = writers.every(
    ({ agent, session }) => agent === candidate?.agent && session === candidate.session,
  );
  return isAlone ? candidate : undefined;
}

function touchFinder(engine: Engine, since: number): (path: string) => Touch[] {
  const byPath = new Map<string, Touch[]>();
  const add = (touch: Touch): void => void byPath.set(touch.path, [...(byPath.get(touch.path) ?? []), touch]);
  engine.store.history.agents.touches.forEach(add);
  const saves = (path: string): Touch[] => {
    const save = engine.userEdits.get(path);
    // One from before the last checkpoint still counts if that checkpoint's scan just missed it.
    const counts = save && (save.at >= since || save.stamp === stampOf(engine, path));
    return counts ? [{ path, actor: { kind: "user" }, stamp: save.stamp }] : [];
  };
  const isFolderMove = (touch: Touch): boolean =>
    touch.actor.kind === "user" && touch.stamp === stampOf(engine, touch.path);
  const at = (path: string): Touch[] => [...(byPath.get(path) ?? []), ...saves(path)];
  return (path) => [...ancestorsOf(path).flatMap(at).filter(isFolderMove), ...at(path)];
}

function inferred({ id, agent, session }: TurnRef): Actor {
  return { kind: "agent", agent, session, turn: id, inferred: true };
}

function isSameActor(a: Actor, b: Actor): boolean {
  return a.kind === "agent" && b.kind === "agent"
    ? a.agent === b.agent && a.session === b.session
    : a.kind === b.kind;
}

/** A repository that cannot be read must not stop a save. */
function askGit(
  engine: Engine,
  head: CheckpointRecord | null,
  changes: readonly Change[],
): { mark: string | null; paths: Set<string>; isRebase: boolean } {
  const { git, folder } = engine;
  try {
    const mark = markGit(git, folder);
    const paths = head ? changes.flatMap(({ path, from }) => (from === undefined ? path : [path, from])) : [];
    return { mark, ...pathsBroughtByGit(git, folder, head?.gitActivity.mark ?? mark, paths) };
  } catch (error) {
    if (!(error instanceof CheckpointError) && !systemCode(error)) throw error;
    engine.options.onNotice(`Could not tell which changes are git's: ${messageOf(error)}`);
    return { mark: null, paths: new Set(), isRebase: false };
  }
}
