import { changesOf, withEditedRenames } from "../../history/changes";
import { ignoredIn, onlyIgnored } from "../../history/ignored-files";
import { gitPatchOf } from "../../history/patch/git-patch";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Change, Skipped, UnsavedKind, UnsavedText } from "../../model/checkpoint";
import type { Patch } from "../../model/diff-results";
import type { ParsedInputOf, Side } from "../../model/operations";
import { Scope } from "../../model/paths";
import type { ComparedSide, Comparison } from "../../model/results";
import { emptySessionState } from "../../model/session-state";
import { isContent, type ContentEntry, type Edit, type Hash, type Trees } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { StoredTrees } from "../../store/objects/stored-trees";
import { shownState } from "../../workflow/state-shape";
import { captureFolder } from "../capture/capture";
import { askForUnsaved, capturedUnsaved } from "../capture/snapshot";
import { stateNow } from "../lookup/session-state";
import type { Engine } from "../engine";
import { namesChange } from "../lookup/attribution";
import { presenter } from "../lookup/present";
import { PrivateFiles } from "../lookup/private-files";
import { resolveRef } from "../lookup/refs";
import { readUnchanged } from "../lookup/unchanged-file";
import { pendingNow } from "./pending/pending";
import { reversalsOfAll, treeWith } from "./pending/reviewed-side";
import { graphParentOf, shownChannels } from "./graph-steps";
import { storedSide, storedUnsaved } from "./side-reader";
import { findUnsaved, unsavedChanges, type UnsavedSide } from "./unsaved-changes";

export interface OpenComparison extends Comparison {
  read(side: "from" | "to", path: string, entry: ContentEntry, unsaved?: UnsavedKind): Buffer;
}

interface LoadedSide {
  side: ComparedSide;
  tree: Hash | undefined;
  full: Hash | undefined;
  remade?: ReadonlyMap<Hash, Buffer>;
  hasArrived: boolean;
  /** Empty unless it was asked for. */
  unsaved: UnsavedText[];
}

export async function compare(
  engine: Engine,
  input: ParsedInputOf<"compare">,
  activity: Activity,
): Promise<Comparison> {
  const { from, to, changes, skipped } = await openComparison(engine, input, activity);
  return { from, to, changes, skipped };
}

async function openComparison(
  engine: Engine,
  input: ParsedInputOf<"compare">,
  activity: Activity,
): Promise<OpenComparison> {
  const trees = new StoredTrees(engine.store.scratch());
  // An agent is given no unsaved text at all.
  const withUnsaved = input.withUnsaved !== undefined && !input.byAgent;
  const from = await loadSide(engine, input.from, withUnsaved, trees, activity);
  const to = await loadSide(engine, input.to, withUnsaved, trees, activity);
  const scope = new Scope(input.paths);
  // A checkpoint that was saved without files says nothing of them.
  const hasFiles = [from, to].every(({ side, tree }) => tree !== undefined || side.checkpoint === null);
  const { edits, ignored, skipped } = differencesOf(trees, from, hasFiles ? to : from, input);
  const isPrivate = input.byAgent
    ? privacyTest(await PrivateFiles.open(engine, engine.store.objects, activity), trees, [from, to])
    : (): boolean => false;
  const withheld = new Set(edits.filter(isPrivate));
  const read: OpenComparison["read"] = (side, path, { hash, size }, unsaved) => {
    const typed = unsaved && findUnsaved({ from, to }[side].unsaved, path, unsaved);
    if (typed) return Buffer.from(typed.text);
    return input[side].kind === "folder"
      ? readUnchanged(engine, path, hash)
      : ({ from, to }[side].remade?.get(hash) ?? engine.store.objects.get(hash, size));
  };
  const inEditor = ({ unsaved, tree }: LoadedSide): UnsavedSide => ({
    unsaved: unsaved.filter(({ path }) => hasFiles && scope.contains(path)),
    entryAt: (path) => lookUp(trees, tree, path),
  });
  const typed = unsavedChanges(inEditor(from), inEditor(to));
  const hidden =
    input.withUnsaved === "public" && typed.length > 0
      ? privateTyping(
          await PrivateFiles.open(engine, engine.store.objects, activity),
          trees,
          [from, to],
          typed,
        )
      : [];
  const changes = await withEditedRenames(
    // Before renames are paired, or a file that is like a private one would be shown as a change to it.
    changesOf(edits.filter((edit) => !withheld.has(edit))),
    ({ path, entry }, side) => read(side, path, entry),
    activity,
  );
  return {
    from: from.side,
    to: to.side,
    // Last, so that a page which opens on the first file does not open on a secret.
    changes: [...changes, ...typed.filter((change) => !hidden.includes(change)), ...ignored],
    skipped: [
      ...skipped,
      ...[...withheld].map(asWithheld),
      ...hidden.map(({ path }): Skipped => ({
        path,
        reason: "withheld",
        detail: "its unsaved text differs, and only the editor shows that",
      })),
    ],
    read,
  };
}

type Roots = Pick<LoadedSide, "tree" | "full">;

/** An ignored file that differs is a change only if it was asked for. Otherwise it is named among the skipped. */
export function differencesOf(
  trees: Trees,
  from: Roots,
  to: Roots,
  input: Pick<ParsedInputOf<"compare">, "paths" | "ignored" | "byAgent">,
): { edits: Edit[]; ignored: Change[]; skipped: Skipped[] } {
  const scope = new Scope(input.paths);
  const { edits, unknown } = diffTrees(trees, from.tree, to.tree, scope);
  const hasIgnored = [from, to].some(({ tree, full }) => tree !== full);
  const whole = hasIgnored ? diffTrees(trees, from.full, to.full, scope) : { edits, unknown };
  const isAsked = namesChange(
    input.ignored ? [""] : input.paths.filter(ignoredIn(trees, from.tree, to.tree)),
  );
  const ignored = changesOf(onlyIgnored(whole.edits, edits));
  const isShown = (change: Change): boolean => !input.byAgent && isAsked(change);
  return {
    edits,
    ignored: ignored.filter(isShown),
    skipped: [...whole.unknown, ...ignored.filter((change) => !isShown(change)).map(asIgnored)],
  };
}

/** An edit is private if its file is, by the rules of either side. */
function privacyTest(
  files: PrivateFiles,
  trees: Trees,
  [from, to]: [LoadedSide, LoadedSide],
): (edit: Edit) => boolean {
  const testOf = ({
    side,
    tree,
    hasArrived,
  }: LoadedSide): ((path: string, state: Edit["after"]) => boolean) => {
    // The folder's own `.gitignore` files are today's rules, and may not be stored yet.
    const isPrivate = files.testFor((hash) => trees.read(hash), side.isFolder ? undefined : tree);
    return (path, state) => isPrivate(path, isContent(state) ? { hash: state.hash, hasArrived } : undefined);
  };
  const [wasPrivate, isPrivate] = [testOf(from), testOf(to)];
  return ({ path, before, after }) =>
    (isContent(before) || isContent(after)) && (wasPrivate(path, before) || isPrivate(path, after));
}

/** Text typed into a private file is as private as the file. An untitled document is no file of the project. */
function privateTyping(files: PrivateFiles, trees: Trees, sides: LoadedSide[], typed: Change[]): Change[] {
  const tests = sides.map(({ side, tree }) =>
    files.testFor((hash) => trees.read(hash), side.isFolder ? undefined : tree),
  );
  return typed.filter(
    ({ path, unsaved }) => unsaved === "untitled" || tests.some((isPrivate) => isPrivate(path, "typed")),
  );
}

function asWithheld({ path, before, after }: Edit): Skipped {
  const change = !isContent(before) ? "added" : isContent(after) ? "modified" : "deleted";
  return {
    path,
    reason: "withheld",
    detail: `${change}; it is ignored or named like a secret, so its text is withheld`,
  };
}

function asIgnored({ path, kind, from }: Change): Skipped {
  return { path, reason: "ignored", kept: true, detail: from === undefined ? kind : `renamed from ${from}` };
}

async function loadSide(
  engine: Engine,
  side: Side,
  withUnsaved: boolean,
  trees: Trees,
  activity: Activity,
): Promise<LoadedSide> {
  if (side.kind === "reviewed") {
    const reversals = reversalsOfAll(await pendingNow(engine, activity));
    const folder = await loadSide(engine, { kind: "folder" }, withUnsaved, trees, activity);
    const catalog = await engine.catalog.current(activity);
    const remade = new Map<Hash, Buffer>();
    const put = (bytes: Buffer): Hash => {
      const hash = hashOf(bytes);
      remade.set(hash, bytes);
      return hash;
    };
    const [tree, full] = [folder.tree, folder.full].map(
      (root) => root && treeWith({ trees, tree: root, catalog }, reversals, put).tree,
    );
    return { ...folder, side: { ...folder.side, isFolder: false }, tree, full, remade };
  }
  if (side.kind === "folder") {
    const { hash, full } = await engine.inTurn(activity, () =>
      captureFolder(engine, { trees, withIgnored: true, activity }),
    );
    const definition = engine.readDefinition();
    return {
      side: {
        checkpoint: null,
        isFolder: true,
        state: shownState(stateNow(engine, definition), definition),
      },
      tree: hash,
      full,
      hasArrived: false,
      unsaved: capturedUnsaved(withUnsaved ? await askForUnsaved(engine) : [], trees, hash).unsaved,
    };
  }
  const catalog = await engine.catalog.current(activity);
  const { record, tree, full, remade } = storedSide(engine, catalog, side, trees);
  const checkpoint = record ? presenter(engine, catalog)(record) : null;
  const named = resolveRef(engine, catalog, side.ref);
  const { workflow, agent, channels: saved } = checkpoint ?? emptySessionState();
  const channels = named.graph
    ? shownChannels(engine, catalog, side.kind === "parent" ? graphParentOf(catalog, named) : named)
    : saved;
  return {
    side: { checkpoint, isFolder: false, state: { workflow, agent, channels } },
    tree,
    full,
    remade,
    hasArrived: record?.arrival?.sentAs !== undefined,
    unsaved: withUnsaved ? storedUnsaved(engine, side, record) : [],
  };
}

export async function patch(
  engine: Engine,
  input: ParsedInputOf<"patch">,
  activity: Activity,
): Promise<Patch> {
  const comparison = await openComparison(engine, input, activity);
  const { changes, skipped } = comparison;
  const [sections, unsavedSections]: [Buffer[][], Buffer[][]] = [[], []];
  for (const [done, change] of changes.entries()) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done, total: changes.length });
    const section = gitPatchOf(change, (side, path, entry) =>
      comparison.read(side, path, entry, change.unsaved),
    );
    (change.unsaved ? unsavedSections : sections).push(section);
  }
  return {
    changes,
    skipped,
    bytes: Buffer.concat(sections.flat()),
    unsavedPatch: Buffer.concat(unsavedSections.flat()).toString(),
  };
}
