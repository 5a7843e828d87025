import { randomBytes } from "node:crypto";
import { changesWithIgnored } from "../../history/ignored-files";
import { diffTrees } from "../../history/tree-diff";
import { editTree } from "../../history/tree-edit";
import { countChanges, type Change, type CheckpointType } from "../../model/checkpoint";
import type { BothTrees, Hash, Trees, TreeSummary } from "../../model/tree";
import { isSettled } from "../lookup/folder-state";
import type { ThreadLedger } from "../../store/journal/ledger";
import { treesOf, type CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectWriter } from "../../store/objects/object-writer";
import { writeState } from "../../store/objects/state-objects";
import type { Engine } from "../engine";
import { treesIn, type Snapshot } from "../capture/snapshot";
import { isNewGitState } from "../capture/git-state";
import { isSwitchApart } from "../lookup/branch-line";
import { actorOfGitChange } from "../lookup/git-actor";
import { gitEventBetween } from "../lookup/git-event";
import type { Actor, CheckpointTurn, Transcript } from "../../model/agents";
import {
  actorsOfWrite,
  attribute,
  byActor,
  type Actors,
  type Attribution,
  type Claim,
} from "../lookup/attribution";
import { turnsOpenAt } from "../lookup/turns";

/** Past this, listing them would slow the first save and weigh on the catalog ever after, to say what the tree says. */
export const MAX_FILES_LISTED_FIRST = 5000;

export interface Naming {
  type: CheckpointType;
  label?: string;
  group?: string;
  source?: string;
  /** Given by an agent's own event. Otherwise an automatic checkpoint joins the one turn that is open. */
  turn?: CheckpointTurn;
  transcript?: Transcript;
  claim?: Claim;
  /** It is on one side of a write by the editor, which is waiting for it. */
  isBoundary?: true;
  /** For a write's result: an agent asked for it. */
  byAgent?: boolean;
  /** A write's result says these itself. Any other takes them from the head and the ledger. */
  ancestry?: Pick<CheckpointRecord["lineage"], "merges" | "merged" | "rewinds" | "isPartial">;
}

/** A checkpoint on top of the current thread's head, whose objects are put but not yet committed. */
export interface Draft {
  /** False when the head already holds all of it. */
  isNews: boolean;
  changes: Change[];
  finish(naming: Naming): CheckpointRecord;
  /** Where two actors changed one file, `firstPart` holds the version between them, and is the other's parent. */
  finishInParts(naming: Naming): [record: CheckpointRecord, firstPart?: CheckpointRecord];
}

function newCheckpointId(): string {
  return `chk_${randomBytes(16).toString("hex")}`;
}

/** One with no files, on top of a thread's head. */
export function blankCheckpoint(
  { name, head }: ThreadLedger,
  { type, label, group, source }: Naming,
  state: Hash,
): CheckpointRecord {
  return {
    id: newCheckpointId(),
    type,
    label: label ?? null,
    createdAt: new Date().toISOString(),
    thread: name,
    parent: head?.id ?? null,
    lineage: { source: source ?? null, ownStart: head?.lineage.ownStart },
    pinned: false,
    git: { branch: null, head: null },
    stats: { fileCount: 0, skippedCount: 0, sizeBytes: 0, counts: countChanges([]) },
    gitActivity: {},
    group: group ?? null,
    tree: null,
    state,
    changes: null,
    unsaved: null,
    folderId: null,
  };
}

export function draftCheckpoint(
  engine: Engine,
  objects: ObjectWriter,
  trees: Trees,
  snapshot: Snapshot,
  thread = engine.store.history.thread(),
): Draft {
  const { head } = thread;
  // Agents and the user work on the current thread alone.
  const isCurrent = thread.name === engine.store.history.currentThread;
  const { tree, git, gitState } = snapshot;
  const addsAll = !head && tree.fileCount > MAX_FILES_LISTED_FIRST;
  const base = addsAll ? tree.hash : ((head && (head.tree ?? engine.store.history.recentTree)) ?? undefined);
  const diff = unlessDamaged(() => diffTrees(trees, base, tree.hash));
  if (!diff)
    engine.options.onNotice("The previous checkpoint is damaged, so this one's changes cannot be listed.");
  const state = writeState(objects.redundant, snapshot.state, thread.state);
  const unsaved =
    snapshot.unsaved.length > 0 ? putJson(objects.redundant, snapshot.unsaved, head?.unsaved) : null;

  // The first checkpoint's ignored files are no one's change.
  const from = head?.tree ? treesOf(head) : undefined;
  const to = treesIn(snapshot);
  const fullDiff =
    from && (from.full !== from.project || to.full !== to.project)
      ? unlessDamaged(() => diffTrees(trees, from.full, to.full))
      : diff;
  const filesDiffer = [diff, fullDiff].some((each) => !each || each.edits.length + each.unknown.length > 0);
  const isNews =
    !head ||
    filesDiffer ||
    isNewGitState(gitState, head.gitState) ||
    state !== head.state ||
    (unsaved !== null && unsaved !== head.unsaved);

  const changes = changesWithIgnored(diff?.edits ?? [], (diff && fullDiff?.edits) ?? []);

  const credit = ({ type, turn, claim, byAgent, ancestry }: Naming, mayPart: boolean): Credit => {
    const isPartial = ancestry ? ancestry.isPartial : !isSettled(engine.store);
    // What a write left half made is nobody's work.
    const isWork = type !== "restore" && !isPartial && isCurrent;
    const evidence = { speaking: turn, claim, objects: mayPart ? objects : undefined };
    const made = attribute(engine, head, isWork ? changes : [], evidence);
    if (type === "restore") return { ...made, actors: actorsOfWrite(engine, changes, byAgent) };
    const states = { before: head?.gitState, after: gitState };
    return {
      ...made,
      gitActor: isWork ? actorOfGitChange(engine.store, objects.reader, states, evidence) : undefined,
    };
  };

  const build = (naming: Naming, made: Credit, part: Part): CheckpointRecord => {
    const { type, turn, transcript, claim, ancestry } = naming;
    const { parent, tree, full, changes, actors } = part;
    // Only a write brings the files of a checkpoint that arrived.
    const startsOwn =
      parent?.arrival?.sentAs !== undefined && parent.tree !== tree.hash && type !== "restore";
    const { merges, merged, rewinds, isPartial } = ancestry ?? {
      merges: startsOwn ? undefined : parent?.lineage.merges,
      isPartial: part.isFirst || !isSettled(engine.store) || undefined,
    };
    const isApart = parent && isSwitchApart(engine, parent, git);
    const isEditorSave = claim?.actor.kind === "user" || undefined;
    const joinsTurn = isCurrent && !isEditorSave && ["step", "auto", "phase"].includes(type);
    const [open, rival] = joinsTurn ? turnsOpenAt(engine.store) : [];
    const blank = blankCheckpoint({ ...thread, head: parent }, naming, state);
    return {
      ...blank,
      git: { branch: git.branch, head: git.head },
      tree: tree.hash,
      fullTree: full === tree.hash ? undefined : full,
      changes: changes.length > 0 ? putJson(objects, changes) : null,
      actors: changes.length > 0 && actors.length > 0 ? putJson(objects.redundant, actors) : undefined,
      // After the two lists, which count toward its size.
      stats: {
        fileCount: tree.fileCount,
        skippedCount: tree.skippedCount,
        sizeBytes: objects.flushAndMeasure(),
        counts: { ...countChanges(changes), ...(addsAll && { added: tree.fileCount }) },
        ...(addsAll && { addsAll }),
      },
      unsaved,
      folderId: snapshot.folderId,
      turn: turn ?? (open && !rival ? { ...open, role: "during" } : undefined),
      isEditorSave,
      isBoundary: naming.isBoundary,
      transcript,
      gitActivity: {
        mark: made.gitMark ?? undefined,
        isRebase: made.isRebase || undefined,
        isApart: isApart || undefined,
        event: part.isFirst
          ? undefined
          : gitEventBetween(engine, objects.reader, [head?.gitState, gitState], changes),
        ranGit: claim?.ranGit || undefined,
        actor: made.gitActor,
      },
      gitState: part.isFirst ? parent?.gitState : gitState,
      lineage: {
        ...blank.lineage,
        ...(startsOwn && { ownStart: blank.id }),
        merges: merges?.length ? merges : undefined,
        merged,
        rewinds,
        isPartial,
      },
    };
  };

  const whole = (naming: Naming, made: Credit): CheckpointRecord =>
    build(naming, made, { parent: head, tree, full: snapshot.full, changes, actors: made.actors });

  const finishInParts: Draft["finishInParts"] = (naming) => {
    const made = credit(naming, true);
    const { firstParts, actors } = made;
    if (firstParts.length === 0) return [whole(naming, made)];
    const withParts = (root: Hash | undefined, parts: typeof firstParts): TreeSummary =>
      editTree(
        trees,
        root,
        parts.map(({ path, entry }) => [path, entry]),
      ).root;
    const ignored = new Set(changes.flatMap((change) => (change.ignored ? change.path : [])));
    const between = withParts(
      base,
      firstParts.filter(({ path }) => !ignored.has(path)),
    );
    const middle = { project: between.hash, full: withParts(from?.full ?? base, firstParts).hash };
    const changesFrom = (a: BothTrees, b: BothTrees): Change[] =>
      changesWithIgnored(
        diffTrees(trees, a.project, b.project).edits,
        diffTrees(trees, a.full, b.full).edits,
      );
    const isGits = firstParts.every(({ actor }) => actor.kind === "git");
    const label = isGits ? "Changes that git brought" : "Changes that were made meanwhile";
    const turn = naming.turn?.role === "start" ? undefined : naming.turn;
    const first = build({ type: "step", label, turn: turn && { ...turn, role: "during" } }, made, {
      parent: head,
      tree: between,
      full: middle.full,
      changes: changesFrom(from ?? { project: base, full: base }, middle),
      actors: byActor(firstParts),
      isFirst: true,
    });
    return [
      build(naming, made, {
        parent: first,
        tree,
        full: snapshot.full,
        changes: changesFrom(middle, to),
        actors,
      }),
      first,
    ];
  };
  return { isNews, changes, finish: (naming) => whole(naming, credit(naming, false)), finishInParts };
}

interface Credit extends Attribution {
  /** Who changed git's own state, if that was an agent. */
  gitActor?: Actor;
}

interface Part {
  parent: CheckpointRecord | null;
  tree: TreeSummary;
  full: Hash;
  changes: Change[];
  actors: Actors;
  /** The folder may never have been just so. */
  isFirst?: true;
}
