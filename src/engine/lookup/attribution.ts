// Who made each change since the last boundary. In any doubt the answer is unknown, with the turns that may have.
import { withoutReplacements } from "../../history/merge/replacements";
import { actorOfTurn, turnsOfActor, type Actor, type Replacement, type TurnRef } from "../../model/agents";
import type { Change } from "../../model/checkpoint";
import { Scope } from "../../model/paths";
import type { FileEntry } from "../../model/tree";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import type { ObjectSink } from "../../store/objects/object-writer";
import { MAX_MERGE_BYTES } from "../../history/merge/text-merge";
import { statInFolder } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { askGit, type Part } from "./git-part";
import { asEditTools } from "./ignored-edits";
import { suspectsIn, type Suspect } from "./suspects";
import { turnsOpenAt } from "./turns";

/** Paths by actor. Those of which nothing is known are left out. */
export type Actors = { actor: Actor; paths: string[] }[];

/** The work that has just ended: a save in the editor, or a tool call. */
export interface Claim {
  actor: Extract<Actor, { kind: "user" | "agent" }>;
  /** All that it wrote. A command does not say. */
  paths?: readonly string[];
  /** What an edit tool did. Any other change in those files is someone else's. */
  replacements?: readonly Replacement[];
  /** Epoch milliseconds. A command cannot be sure of what changed before this. */
  since?: number;
  /** The command had git write files. */
  ranGit?: boolean;
}

export interface Attribution {
  actors: Actors;
  /** For a file that two actors changed: the version between their changes, and the first of them. */
  firstParts: { path: string; entry: FileEntry; actor: Actor }[];
  gitMark: string | null;
  isRebase: boolean;
}

export interface Evidence {
  speaking?: TurnRef;
  claim?: Claim;
  /** Holds the new versions. Without it no change is parted, and one that needs parting is in doubt. */
  objects?: ObjectSink;
}

const UNKNOWN: Actor = { kind: "unknown" };
const GIT: Actor = { kind: "git" };

export function attribute(
  engine: Engine,
  head: CheckpointRecord | null,
  changes: readonly Change[],
  { speaking, claim, objects }: Evidence = {},
): Attribution {
  // The first checkpoint adds every file, and no one changed any.
  const made = head ? changes : [];
  const suspects = made.length > 0 ? rivalsOf(claim, suspectsIn(engine.store, speaking)) : [];
  const isAgentAtWork =
    claim?.actor.kind === "agent" || suspects.some(({ reason }) => reason !== "background");
  const atWork = claim?.actor.kind === "agent" ? claim.actor.turn : suspects[0]?.turn.id;
  const markAtPrompt = engine.store.history.agents.sessions.find(({ turn }) => turn === atWork)?.gitMark;
  const git = askGit(
    engine,
    head,
    made.filter(({ ignored }) => !ignored),
    { isAgentAtWork, markAtPrompt, objects },
  );
  const actorOf = actorFinder(engine, suspects, claim);

  const rivalOf = (change: Change): Actor => maybe(turnsOfActor(withoutClaim(change)));
  const withoutClaim = actorFinder(engine, suspects, undefined);

  const firstParts: Attribution["firstParts"] = [];
  const credited = made.map((change): Change => {
    const actor = actorOf(change);
    const ofGit = change.ignored ? "none" : git.partOf(change);
    const part =
      ofGit === "none" && actor === claim?.actor ? othersPartOf(change, claim, objects?.reader) : ofGit;
    const { path, after } = change;
    const credit = actor === claim?.actor && claim.paths ? asEditTools(actor, change) : actor;
    if (part === "none") return { ...change, actor: credit };
    const first = ofGit === "none" ? rivalOf(change) : GIT;
    if (part === "all") return { ...change, actor: first };
    if (part === "unsure" || !objects) return { ...change, actor: inDoubt(actor) };
    const mode = (change.before?.kind === "file" ? change.before : after)?.mode ?? 0o644;
    const entry = { kind: "file", mode, size: part.length, hash: objects.put(part) } as const;
    firstParts.push({ path, entry, actor: first });
    return { ...change, actor: credit };
  });
  return { actors: byActor(credited), firstParts, gitMark: git.mark, isRebase: git.isRebase };
}

/** An agent's tool calls come one after another, so when one ends, no unannounced one of that turn is running. */
function rivalsOf(claim: Claim | undefined, suspects: Suspect[]): Suspect[] {
  const own = claim?.actor.kind === "agent" ? claim.actor.turn : undefined;
  return suspects.filter(
    ({ turn, reason }) => turn.id !== own || reason === "call" || reason === "background",
  );
}

function actorFinder(
  engine: Engine,
  suspects: Suspect[],
  claim: Claim | undefined,
): (change: Change) => Actor {
  const isNamed = claim?.paths && namesChange(claim.paths);
  const command = claim?.actor.kind === "agent" && !claim.paths ? claim.actor : undefined;
  const reaches = suspects.map((suspect) => ({
    ...suspect,
    reaches: suspect.paths && namesChange(suspect.paths),
  }));
  return (change) => {
    if (claim && isNamed?.(change)) return claim.actor;
    const able = reaches.filter((suspect) => suspect.reaches?.(change) ?? true);
    const active = able.filter(({ reason }) => reason !== "background");
    if (command) {
      const turn = { id: command.turn, agent: command.agent, session: command.session };
      const rivals = active.filter((suspect) => suspect.turn.id !== turn.id);
      const isSure = rivals.length === 0 && !changedBefore(engine, change.path, claim?.since);
      return isSure ? command : maybe([turn, ...rivals.map((rival) => rival.turn)]);
    }
    const [sole, other] = active;
    if (sole?.reason === "whole-turn" && !other) return actorOfTurn(sole.turn, true);
    return maybe((sole ? active : able).map(({ turn }) => turn));
  };
}

/** A folder that was moved or deleted is named, and the files in it are not. */
export function namesChange(paths: readonly string[]): (change: Change) => boolean {
  const scope = new Scope(paths);
  return ({ path, from = path }) => paths.length > 0 && (scope.contains(path) || scope.contains(from));
}

function changedBefore({ fs, folder }: Engine, path: string, time: number | undefined): boolean {
  return time !== undefined && (statInFolder(fs, folder, path)?.ctimeMs ?? Infinity) < time;
}

/** It is "none" when the tool's replacements explain the whole change, and when there is no telling. */
function othersPartOf(change: Change, claim: Claim, reader?: ObjectReader): Part {
  const parted = reader && versionsAround(change, claim, reader);
  if (!parted) return "none";
  const { older, newer, rest } = parted;
  return rest === undefined ? "unsure" : rest.equals(older) || rest.equals(newer) ? "none" : rest;
}

export function isExplainedBy(change: Change, claim: Claim, reader: ObjectReader): boolean {
  const parted = versionsAround(change, claim, reader);
  return parted?.rest?.equals(parted.older) === true;
}

function versionsAround(
  { path, before, after }: Change,
  claim: Claim,
  reader: ObjectReader,
): { older: Buffer; newer: Buffer; rest: Buffer | undefined } | undefined {
  const replacements = (claim.replacements ?? []).filter((each) => (each.path ?? path) === path);
  if (replacements.length === 0 || before?.kind !== "file" || after?.kind !== "file") return undefined;
  if (Math.max(before.size, after.size) > MAX_MERGE_BYTES) return undefined;
  const [older, newer] = [before, after].map(({ hash }) => unlessDamaged(() => reader.get(hash)));
  return older && newer && { older, newer, rest: withoutReplacements(older, newer, replacements) };
}

export function maybe(turns: readonly TurnRef[]): Actor {
  const distinct = [...new Map(turns.map(({ id, agent, session }) => [id, { id, agent, session }])).values()];
  return distinct.length > 0 ? { kind: "unknown", maybe: distinct } : UNKNOWN;
}

function inDoubt(actor: Actor): Actor {
  return actor.kind === "agent" ? maybe(turnsOfActor(actor)) : actor;
}

export function byActor(changes: readonly Pick<Change, "path" | "actor">[]): Actors {
  const groups = new Map<string, Actors[number]>();
  for (const { path, actor = UNKNOWN } of changes) {
    const key = JSON.stringify(actor);
    if ((actor.kind !== "unknown" || actor.maybe) && !groups.get(key)?.paths.push(path))
      groups.set(key, { actor, paths: [path] });
  }
  return [...groups.values()];
}

/** A write is the work of whoever asked for it. Our tools are not told the session, so that is inferred. */
export function actorsOfWrite({ store }: Engine, changes: readonly Change[], byAgent = false): Actors {
  const turns = byAgent ? turnsOpenAt(store) : [];
  const [sole, other] = turns;
  const actor: Actor = !byAgent ? { kind: "user" } : sole && !other ? actorOfTurn(sole, true) : maybe(turns);
  return byActor(changes.map(({ path }) => ({ path, actor })));
}

export function withActors(changes: readonly Change[], actors: Actors): Change[] {
  const byPath = new Map(actors.flatMap(({ actor, paths }) => paths.map((path) => [path, actor] as const)));
  return changes.map((change) => ({ ...change, actor: byPath.get(change.path) ?? UNKNOWN }));
}
