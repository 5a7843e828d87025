import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf, Side } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Content } from "../../model/results";
import { isContent } from "../../model/tree";
import { SKIP_WORDS } from "../../model/wording";
import type { CatalogEntry } from "../../store/catalog/queries";
import { StoredTrees } from "../../store/objects/stored-trees";
import { openLiveFile, type OpenFile } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { resolveRef } from "../lookup/refs";
import { readingFrom } from "../lookup/known-damage";

export interface SideReader {
  /** `undefined` when no file or link is there. A skipped path throws, since it is unknown and not absent. */
  open(path: string): OpenFile | undefined;
}

/** `undefined` is the nothing before the first checkpoint. */
export async function recordOfSide(
  engine: Engine,
  side: Exclude<Side, { kind: "folder" }>,
  activity: Activity,
): Promise<CatalogEntry | undefined> {
  const catalog = await engine.catalog.current(activity);
  const record = resolveRef(engine, catalog, side.ref);
  if (side.kind === "checkpoint") return record;
  return catalog.previous(record);
}

export async function openSide(engine: Engine, side: Side, activity: Activity): Promise<SideReader> {
  if (side.kind === "folder") return { open: (path) => openLiveFile(engine.fs, engine.folder, path) };
  const record = await recordOfSide(engine, side, activity);
  const { store } = engine;
  const trees = new StoredTrees(store.scratch());
  return {
    open(path) {
      const entry = readingFrom(store, record?.id, () => lookUp(trees, record?.tree ?? undefined, path));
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
        readingFrom(store, record?.id, () => store.objects.range(hash, offset, length, size));
      return { kind, size, read };
    },
  };
}

export async function read(
  engine: Engine,
  { side, path, offset, length }: ParsedInputOf<"read">,
  activity: Activity,
): Promise<Content> {
  const file = (await openSide(engine, side, activity)).open(path);
  if (!file) {
    const place = side.kind === "folder" ? "the folder" : "that checkpoint";
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `There is no file "${path}" in ${place}.`,
      "Check the path and its letter case.",
    );
  }
  return { bytes: file.read(offset, length), size: file.size, kind: file.kind };
}
