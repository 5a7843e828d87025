// Follows references to all the objects that they lead to. Pruning, verifying, purging and sharing all use it.
import * as z from "zod";
import { joinPath } from "../../model/paths";
import type { Tree } from "../../model/tree";
import {
  mentions,
  needsObjects,
  referencesOf,
  type Declared,
  type ObjectKind,
  type Reference,
} from "../encoding/references";
import {
  actorsShape,
  changesShape,
  editsShape,
  pathsShape,
  plannedEditsShape,
  planShape,
  unsavedShape,
} from "../encoding/stored-json";
import { decodeTree } from "../encoding/tree-codec";
import { commentsShape } from "./comments";
import { gitObjectsShape, gitStateShape } from "./git-objects";
import { storedStepShape, storedWritesShape } from "./graph-objects";
import { unlessDamaged, type ObjectReader } from "./object-reader";
import { reviewedFilesShape } from "./reviewed-files";
import { agentShape, channelShape, stateShape, wordsShape, workflowShape } from "./state-objects";
import { withheldShape } from "./withheld";
import { outsideEditsShape } from "./outside-edits";

interface KindRules {
  /** How a message about a checkpoint names it. */
  title: string;
  /** How many copies the store keeps. */
  copies: 1 | 2;
  /** For JSON. */
  shape?: z.ZodType;
  /** It may refer to other objects, so a walk must read it. */
  hasChildren?: boolean;
  /** Its readers can do without it, so a sender may leave it out, and the user may forget it. */
  mayBeWithheld?: true;
  /** It stays when its checkpoint is removed, so that the history still says what changed. */
  outlivesCheckpoint?: true;
}

function json<T>(shape: Declared<T>): Pick<KindRules, "shape" | "hasChildren"> {
  return { shape, hasChildren: needsObjects(shape) };
}

const STATE = { title: "its session state", copies: 2 } as const;
const GRAPH = { title: "its graph's state", copies: 1 } as const;
const GIT = { title: "git's state", copies: 1 } as const;

export const OBJECT_KINDS: Record<ObjectKind, KindRules> = {
  tree: { title: "its list of files", copies: 2, hasChildren: true },
  file: { title: "a file", copies: 1, mayBeWithheld: true },
  state: { ...STATE, ...json(stateShape) },
  workflow: { ...STATE, ...json(workflowShape) },
  agent: { ...STATE, ...json(agentShape) },
  channel: { ...STATE, ...json(channelShape) },
  // An agent's prompt, plan or closing message.
  words: { title: "a prompt", copies: 2, ...json(wordsShape), mayBeWithheld: true },
  transcript: { title: "its transcript", copies: 1, mayBeWithheld: true },
  unsaved: { title: "its unsaved text", copies: 2, ...json(unsavedShape), mayBeWithheld: true },
  changes: { title: "its list of changes", copies: 1, ...json(changesShape), outlivesCheckpoint: true },
  actors: { title: "who made its changes", copies: 2, ...json(actorsShape), outlivesCheckpoint: true },
  edits: { title: "its list of edits", copies: 1, ...json(editsShape) },
  plannedEdits: { title: "its list of edits", copies: 1, ...json(plannedEditsShape) },
  paths: { title: "a list of paths", copies: 2, ...json(pathsShape) },
  plan: { title: "the project's plan", copies: 1, ...json(planShape) },
  outside: { title: "the list of files outside the folder", copies: 2, ...json(outsideEditsShape) },
  reviewed: { title: "the list of what has been kept", copies: 2, ...json(reviewedFilesShape) },
  comments: { title: "the list of comments", copies: 2, ...json(commentsShape) },
  graphStep: { ...GRAPH, ...json(storedStepShape) },
  graphWrites: { ...GRAPH, ...json(storedWritesShape) },
  graphValue: GRAPH,
  gitState: { ...GIT, ...json(gitStateShape) },
  gitObjects: { ...GIT, ...json(gitObjectsShape) },
  gitObject: { ...GIT, mayBeWithheld: true },
  withheld: { title: "the list of what is withheld", copies: 2, ...json(withheldShape) },
  // In store format 1, a list that is read in place of a forgotten one.
  standIn: { title: "a list", copies: 2 },
  // In bundle 1 and remote layout 1, the hashes that a checkpoint names without their bytes.
  senderWithheld: { title: "the list of what is withheld", copies: 2, ...json(z.array(mentions("file"))) },
};

/** Throws if a JSON object is damaged, or is not of its kind. Other objects are not read. */
export function readJson(objects: ObjectReader, { kind, hash }: Reference): unknown {
  const { shape } = OBJECT_KINDS[kind];
  return shape instanceof z.ZodArray ? objects.getList(hash, shape) : shape && objects.getJson(hash, shape);
}

/** What an object refers to directly. Throws if it is damaged. */
export function childrenOf(objects: ObjectReader, reference: Reference): Reference[] {
  if (reference.kind === "tree") return referencesOfTree(decodeTree(objects.get(reference.hash)));
  const { shape, hasChildren } = OBJECT_KINDS[reference.kind];
  return shape && hasChildren ? referencesOf(shape, readJson(objects, reference) as object) : [];
}

export function referencesOfTree(tree: Tree): Reference[] {
  const references: Reference[] = [];
  for (const [name, entry] of tree) {
    if (entry.kind === "directory") references.push({ kind: "tree", hash: entry.hash, name });
    else if (entry.kind !== "skipped")
      references.push({ kind: "file", hash: entry.hash, size: entry.size, name });
  }
  return references;
}

/** A small object such as a state, and then each part of it. Throws on reaching a part that it must read and cannot. */
export function* partsOf(objects: ObjectReader, reference: Reference): Generator<Reference> {
  yield reference;
  for (const child of childrenOf(objects, reference)) yield* partsOf(objects, child);
}

export interface Damage extends Reference {
  /** Relative to the tree that the walk began at. Empty for that tree, and for what is in no tree. */
  path: string;
}

/** `skip` neither reads the object nor counts it as damaged. */
export type Verdict = "follow" | "skip" | "damaged";

export interface Visitor {
  /** For each object with children that has been walked, the damage at or beneath it. These are not walked again. */
  seen: { get(key: string): Damage[] | undefined; set(key: string, damage: Damage[]): unknown };
  /** Called before the object is read. `directory` is the path of the tree that names it. */
  visit(reference: Reference, directory: string): Verdict | Promise<Verdict>;
  pauseIfDue(): Promise<void>;
  onUnreadable?(reference: Reference): void;
  /** Chooses the damage to remember for one object. The default is enough to say what is wrong. */
  trim?(damage: Damage[]): Damage[];
}

const DAMAGE_KEPT = 20;

/** Visits parents before their children, and goes on past damage. Gives the damage that it met. */
export async function walk(
  objects: ObjectReader,
  references: Iterable<Reference>,
  visitor: Visitor,
  directory = "",
): Promise<Damage[]> {
  await visitor.pauseIfDue();
  const found: Damage[] = [];
  for (const reference of references) {
    const { kind, hash, name = "" } = reference;
    // A file may have the very bytes of a tree or a state, so the hash alone is no key.
    const key = OBJECT_KINDS[kind].hasChildren ? `${kind} ${hash}` : undefined;
    let damage = key === undefined ? undefined : visitor.seen.get(key);
    if (!damage) {
      // Most are files, and awaiting each would double the time of a walk.
      let verdict = visitor.visit(reference, directory);
      if (typeof verdict !== "string") verdict = await verdict;
      if (verdict === "skip" || (verdict === "follow" && key === undefined)) continue;
      const children = verdict === "follow" ? unlessDamaged(() => childrenOf(objects, reference)) : undefined;
      if (!children) visitor.onUnreadable?.(reference);
      damage = children
        ? await walk(objects, children, visitor, name ? joinPath(directory, name) : directory)
        : [{ kind, hash, path: "" }];
      if (key !== undefined)
        visitor.seen.set(key, (damage = visitor.trim?.(damage) ?? damage.slice(0, DAMAGE_KEPT)));
    }
    for (const each of damage) found.push({ ...each, path: each.path ? joinPath(name, each.path) : name });
  }
  return found;
}
