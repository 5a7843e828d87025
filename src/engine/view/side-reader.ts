import { fileOf, isReviewed } from "../../history/review/weave";
import { editTree, type Replacement } from "../../history/tree-edit";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { UnsavedKind, UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf, Side } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Content } from "../../model/results";
import { isContent, type Edit, type Hash, type PathState, type Trees } from "../../model/tree";
import { SKIP_WORDS } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { unsavedShape } from "../../store/encoding/stored-json";
import { treesOf } from "../../store/journal/records";
import { StoredTrees } from "../../store/objects/stored-trees";
import { openLiveFile, type OpenFile } from "../../workspace/live-file";
import { askForUnsaved, capturedUnsaved } from "../capture/snapshot";
import type { Engine } from "../engine";
import { findCheckpoint, resolveRef } from "../lookup/refs";
import { beforeTurn, recordOfTurn, resolveTurn } from "../lookup/turn-record";
import { readingFrom } from "../lookup/known-damage";
import { movesSince } from "./former-paths";
import { pendingFor, pendingNow, type Pending } from "./pending/pending";
import { findUnsaved } from "./unsaved-changes";

export interface SideReader {
  /** `undefined` when no file or link is there. A skipped path throws, since it is unknown and not absent. */
  open(path: string, unsaved?: UnsavedKind): OpenFile | undefined;
}

export interface StoredSide {
  /** `undefined` is the nothing before the first checkpoint. For a turn, the checkpoint that stands for that side. */
  record: CatalogEntry | undefined;
  tree: Hash | undefined;
  /** The same with its ignored files. */
  full: Hash | undefined;
  /** Contents that are in no store. */
  remade?: ReadonlyMap<Hash, Buffer>;
}

/** A turn's trees are made in `trees`. */
export function storedSide(
  engine: Engine,
  catalog: CatalogQueries,
  side: Extract<Side, { ref: string }>,
  trees: Trees,
): StoredSide {
  if (side.kind === "checkpoint" || side.kind === "parent") {
    const named = resolveRef(engine, catalog, side.ref);
    const record = side.kind === "parent" ? catalog.previous(named) : named;
    return { record, tree: record?.tree ?? undefined, full: treesOf(record).full };
  }
  const { turn } = resolveTurn(engine, catalog, side.ref);
  const { edits, remade } = recordOfTurn(engine, catalog, turn);
  const [before, [last]] = [beforeTurn(catalog, turn), catalog.find({ turn: turn.id, limit: 1 })];
  const end = side.kind === "beforeTurn" ? "before" : "after";
  const isGone = (state: PathState | null): boolean =>
    isContent(state) && !remade.has(state.hash) && !engine.store.objects.holds(state.hash);
  const withEdits = (root: Hash | undefined, chosen: readonly Edit[]): Hash => {
    const states = chosen.map((edit): [string, Replacement] => [
      edit.path,
      isGone(edit[end]) ? { kind: "skipped", reason: "pruned" } : edit[end],
    ]);
    return editTree(trees, root, states).root.hash;
  };
  const { project, full } = treesOf(before);
  return {
    record: end === "before" ? before : last,
    tree: withEdits(
      project,
      edits.filter(({ ignored }) => !ignored),
    ),
    full: withEdits(full, edits),
    remade,
  };
}

/** None for a turn's side, since what the user had typed is no part of the turn. */
export function storedUnsaved(
  { store }: Engine,
  { kind }: Side,
  record: CatalogEntry | undefined,
): UnsavedText[] {
  if (kind !== "checkpoint" && kind !== "parent") return [];
  return readingFrom(store, record?.id, () => store.objects.getList(record?.unsaved ?? null, unsavedShape));
}

/** Editors are asked for their text only `withUnsaved`. `forPath` is the one file that will be read, if it is only one. */
export async function openSide(
  engine: Engine,
  side: Side,
  activity: Activity,
  withUnsaved = false,
  forPath?: string,
): Promise<SideReader> {
  const { store } = engine;
  const trees = new StoredTrees(store.scratch());
  if (side.kind === "folder") {
    const held = withUnsaved ? await askForUnsaved(engine) : [];
    const { unsaved } = capturedUnsaved(held, trees, undefined);
    return overlaid(unsaved, (path) => openLiveFile(engine.fs, engine.folder, path));
  }
  if (side.kind === "reviewed")
    return reviewedSide(
      engine,
      await (forPath === undefined ? pendingNow(engine, activity) : pendingFor(engine, forPath, activity)),
    );
  const {
    record,
    full: tree,
    remade,
  } = storedSide(engine, await engine.catalog.current(activity), side, trees);
  return overlaid(withUnsaved ? storedUnsaved(engine, side, record) : [], (path) => {
    const entry = readingFrom(store, record?.id, () => lookUp(trees, tree, path));
    if (entry?.kind === "skipped" && entry.reason === "pruned")
      throw new CheckpointError(
        "PATH_SKIPPED",
        `That checkpoint no longer holds ${path}: ${SKIP_WORDS.pruned}.`,
        advise`${{ kind: "fileHistory", path }} lists the versions that are left.`,
      );
    if (entry?.kind === "skipped") {
      throw new CheckpointError(
        "PATH_SKIPPED",
        `That checkpoint did not capture ${path} (${SKIP_WORDS[entry.reason]}).`,
        advise`Use ${{ kind: "listUnprotected" }} to see what is not protected.`,
      );
    }
    if (!isContent(entry)) return undefined;
    const { kind, size, hash } = entry;
    const read = (offset = 0, length = size): Buffer =>
      remade?.get(hash)?.subarray(offset, offset + length) ??
      readingFrom(store, record?.id, () => store.objects.range(hash, offset, length, size));
    return { kind, size, read };
  });
}

function reviewedSide({ fs, folder, store }: Engine, { files }: Pending): SideReader {
  const waiting = files.flatMap(({ waiting, weaver }) => (waiting ? { ...waiting, weaver } : []));
  const byOldPath = new Map(waiting.map((file) => [file.from ?? file.path, file]));
  const moved = new Set(waiting.flatMap(({ from, path }) => (from === undefined ? [] : path)));
  return overlaid([], (path) => {
    const file = byOldPath.get(path);
    if (!file) return moved.has(path) ? undefined : openLiveFile(fs, folder, path);
    const woven = fileOf(file.weaver.weave(), isReviewed);
    if (!woven) return undefined;
    const { kind, content } = woven;
    const size = Buffer.isBuffer(content) ? content.length : content.size;
    const read = (offset = 0, length = size): Buffer =>
      Buffer.isBuffer(content)
        ? content.subarray(offset, offset + length)
        : store.objects.range(content.hash, offset, length, size);
    return { kind, size, read };
  });
}

function overlaid(
  texts: readonly UnsavedText[],
  openFile: (path: string) => OpenFile | undefined,
): SideReader {
  return {
    open(path, unsaved) {
      const found = unsaved && findUnsaved(texts, path, unsaved);
      if (!found) return unsaved === "untitled" ? undefined : openFile(path);
      const bytes = Buffer.from(found.text);
      const read = (offset = 0, length = bytes.length): Buffer => bytes.subarray(offset, offset + length);
      return { kind: "file", size: bytes.length, read };
    },
  };
}

export async function read(
  engine: Engine,
  { side, path, offset, length, followRenames, unsaved }: ParsedInputOf<"read">,
  activity: Activity,
): Promise<Content> {
  const reader = await openSide(engine, side, activity, unsaved !== undefined, path);
  let file = reader.open(path, unsaved);
  if (!file && followRenames && side.kind === "checkpoint") {
    const source = await findCheckpoint(engine, side.ref, activity);
    const moves = await engine.inTurn(activity, () => movesSince(engine, source, [path], activity));
    const move = moves.find(({ to }) => to === path);
    file = move && reader.open(move.from);
  }
  if (!file) {
    const place =
      "ref" in side ? "that checkpoint" : side.kind === "folder" ? "the folder" : "the reviewed tree";
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `There is no file "${path}" in ${place}.`,
      "Check the path and its letter case.",
    );
  }
  return { bytes: file.read(offset, length), size: file.size, kind: file.kind };
}
