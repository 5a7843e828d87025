// The target of a write that keeps later work: a revert, a merge, a reapply or a hunk.
import { mergeLimitOf } from "../../history/merge/file-merge";
import type { SideNames } from "../../history/merge/text-merge";
import type { PlacedFile } from "../../history/renames";
import { mergeEditSets, type EditSet } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import { mergedUnsaved } from "../../history/unsaved-edits";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { isAtOrUnder, Scope } from "../../model/paths";
import type { Warning } from "../../model/results";
import { isContent, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { ObjectSink } from "../../store/objects/object-writer";
import { readUnchanged } from "../lookup/unchanged-file";
import type { Engine } from "../engine";
import type { Snapshot } from "../capture/snapshot";
import type { Target } from "./request";

export interface Settling {
  markers: boolean;
  keep: string[];
  take: string[];
}

export interface ThreeWay {
  editSets: EditSet[];
  settling: Settling;
  names: SideNames;
  mayTouch?: boolean;
  /** Content that is in neither the store nor the folder. */
  extra?: Pick<ReadonlyMap<Hash, Buffer>, "get">;
}

export interface Ground {
  current: Snapshot;
  trees: Trees;
  objects: ObjectSink;
}

/** For a write that works on the full tree. Its target must say so in `ignored`. */
export function withIgnoredFiles({ current, ...ground }: Ground): Ground {
  return { ...ground, current: { ...current, tree: { ...current.tree, hash: current.full } } };
}

export function threeWayTarget(
  engine: Engine,
  ground: Ground,
  { editSets, settling, names, mayTouch, extra }: ThreeWay,
): Target {
  const { current, trees, objects } = ground;
  const { markers, keep, take } = settling;
  requireOneSide(settling);
  const read = contentReader(engine, ground, extra);
  const put = (bytes: Buffer, base: Hash): Hash => objects.put(bytes, base);
  const { tree, conflicts, marked, skipped } = mergeEditSets(trees, current.tree.hash, editSets, {
    read,
    put,
    names,
    mayTouch,
    markers,
    keep,
    take,
  });

  const warnings: Warning[] = [];
  if (marked.length > 0 && conflicts.length === 0)
    warnings.push({
      code: "MARKERS",
      message: `Conflict markers go into ${nameSome(marked)}. Settle them by hand, or undo.`,
    });
  const stale: string[] = [];
  // Unsaved text gets the same change, or saving it later would silently take the change back.
  const unsaved = current.unsaved.map((text): UnsavedText => {
    const { path } = text;
    const [was, becomes] = text.untitled
      ? []
      : [current.tree.hash, tree].map((root) => lookUp(trees, root, path));
    if (was?.kind !== "file" || (isContent(becomes) && becomes.hash === was.hash)) return text;
    const merged =
      becomes?.kind === "file" && Math.max(was.size, becomes.size) <= mergeLimitOf(path)
        ? mergedUnsaved(text, [read({ path, entry: was }), text.text, read({ path, entry: becomes })], {
            mayTouch,
          })
        : undefined;
    if (merged === undefined) stale.push(path);
    return { ...text, text: merged ?? text.text };
  });
  if (stale.length > 0) warnings.push(staleTextWarning(stale));
  return { tree, scope: new Scope(), state: current.state, unsaved, conflicts, skipped, marked, warnings };
}

export function requireOneSide({ keep, take }: Settling): void {
  const both = keep.filter((path) =>
    take.some((other) => isAtOrUnder(path, other) && isAtOrUnder(other, path)),
  );
  if (both.length > 0)
    throw new CheckpointError(
      "INVALID_INPUT",
      `Both sides were chosen for ${nameSome(both)}.`,
      "Choose one.",
    );
}

export function staleTextWarning(paths: string[]): Warning {
  return {
    code: "UNSAVED_LEFT",
    message: `Unsaved text in ${nameSome(paths)} stays as it is. Saving it would write over this change.`,
  };
}

/** A preview stores nothing, so what is new in the folder is read from the folder. */
export function contentReader(
  engine: Engine,
  { current, trees, objects: { reader } }: Ground,
  extra?: ThreeWay["extra"],
): (file: PlacedFile) => Buffer {
  return ({ path, entry: { hash, size } }) => {
    const given = extra?.get(hash);
    if (given) return given;
    if (reader.holds(hash)) return reader.get(hash, size);
    const here = lookUp(trees, current.tree.hash, path);
    const livePath =
      isContent(here) && here.hash === hash
        ? path
        : diffTrees(trees, engine.store.history.recentTree ?? undefined, current.tree.hash).edits.find(
            ({ after }) => isContent(after) && after.hash === hash,
          )?.path;
    return livePath === undefined ? reader.get(hash, size) : readUnchanged(engine, livePath, hash);
  };
}
