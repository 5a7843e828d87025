// `fork --into` and the merge that follows it. They span two folders, so they sit above the engine.
import { isAbsolute, sep } from "node:path";
import type { Engine } from "../../engine/engine";
import { refuseIfBusy } from "../../engine/lookup/folder-state";
import { presenter } from "../../engine/lookup/present";
import { findCheckpoint, requireFilesOfStep } from "../../engine/lookup/refs";
import { requireUnusedName } from "../../engine/lookup/thread-names";
import { pullFromSide, recordSide, seedSide } from "../../engine/sharing/side-threads";
import { forkedState, headToFork } from "../../engine/threads/fork";
import { changesOf } from "../../history/changes";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import { Activity, type CallOptions } from "../../model/activity";
import { DEFAULT_THREAD, isFailure } from "../../model/checkpoint";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { meansVersionControl } from "../../model/paths";
import type { Outcome, Warning } from "../../model/results";
import { nameSome } from "../../model/wording";
import { readConfigOverrides, writeConfigOverrides } from "../../store/directory/config-file";
import type { SideFolder } from "../../store/journal/records";
import { readState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { stateAfterWrite } from "../../workflow/state-parts";
import { currentState } from "../../engine/lookup/session-state";
import { shownState } from "../../workflow/state-shape";
import { recreateFolder } from "../../workspace/write/recreate-folder";
import type { FolderClient } from "../client";
import { isInside, realPathOf } from "../stores/places";

export interface OpenFolder extends FolderClient {
  readonly openEngine: Engine | undefined;
}

export interface Folders {
  main: OpenFolder;
  engine: Engine;
  open(folder: string): OpenFolder;
}

export async function forkInto(
  folders: Folders,
  input: ParsedInputOf<"fork">,
  into: string,
  options?: CallOptions,
): Promise<Outcome> {
  const { main, engine } = folders;
  const { name, from, context, stage } = input;
  const activity = new Activity(options);
  const folder = requireEmptyElsewhere(engine, into);
  if (name === DEFAULT_THREAD)
    throw new CheckpointError(
      "INVALID_INPUT",
      `A thread in another directory cannot be called "${name}".`,
      "Choose another name.",
    );
  await engine.run(() => {
    refuseIfBusy(engine.store);
    requireUnusedName(engine.store.history, name);
    headToFork(engine);
  });
  await releaseDirectory(folders, { folder, thread: name }, stage === "apply", options);
  if (from === undefined && stage === "apply")
    await main.call("save", { type: "step", label: `Before forking ${name}` }, options);

  return engine.run(async () => {
    const origin = await findCheckpoint(engine, from ?? "latest", activity);
    requireFilesOfStep(origin);
    const saved = readState(
      engine.store.objects,
      from === undefined ? engine.store.history.thread().state : origin.state,
    );
    const write = { current: currentState(engine), wanted: forkedState(engine, saved, context) };
    const state = stateAfterWrite(
      { ...write, thread: "new", hasItsFiles: true, plan: undefined },
      engine.readDefinition(),
    );
    const branching = { name, origin, state };
    const trees = new StoredTrees(engine.store.scratch());
    const message = `${folder} gets the captured files only: no .git or installed packages, and no ignored file unless you included it.`;
    const warnings: Warning[] = [{ code: "SIDE_FOLDER", message }];
    if (stage !== "apply") {
      const [stateBefore, stateAfter] = [
        shownState(saved, engine.readDefinition()),
        shownState(branching.state, engine.readDefinition()),
      ];
      const changes = changesOf(diffTrees(trees, undefined, origin.tree ?? undefined).edits);
      const { id, shortId, label } = presenter(engine)(origin);
      const nothing = {
        applied: false,
        ignored: [],
        conflicts: [],
        marked: [],
        skipped: [],
        safety: null,
        checkpoint: null,
        unsaved: [],
        approval: [],
      };
      return {
        ...nothing,
        operation: "fork",
        source: { id, shortId, label },
        thread: name,
        changes,
        warnings,
        stateBefore,
        stateAfter,
      };
    }

    const side = folders.open(folder);
    try {
      if (!engine.fs.stat(folder)) recreateFolder(engine.fs, folder);
      // Any history of an earlier directory at that path is kept, under another name.
      await side.call("relink", { from: null }, options);
      await side.call("getConfig", {});
      const sideEngine = engineOf(side);
      // Before any file is there for an agent to work on.
      await sideEngine.store.withLock(activity, () =>
        writeConfigOverrides(sideEngine.store, readConfigOverrides(engine.store)),
      );
      await sideEngine.run(() => seedSide(engine, sideEngine, branching, activity));
      const outcome = await side.call("switchThread", { name }, options);
      const unwritten = outcome.skipped.filter(isFailure).map(({ path }) => path);
      // A merge would take a file that never arrived for one that was deleted there.
      if (unwritten.length > 0)
        throw new CheckpointError("IO_ERROR", `${nameSome(unwritten)} could not be written.`, "Try again.");
      await side.call("deleteThread", { name: DEFAULT_THREAD });
      // Without git's index, a tracked file that a rule ignores would be left out there, and its edits never merged.
      const hidden = (await side.call("status", {})).skipped.filter(({ path }) => {
        const entry = lookUp(trees, origin.tree ?? undefined, path);
        return entry !== undefined && entry.kind !== "skipped";
      });
      if (hidden.length > 0) await side.call("include", { paths: hidden.map(({ path }) => path) });
      await recordSide(engine, branching, { folder, thread: name }, activity.uncancellable());
      return { ...outcome, leftThread: undefined, safety: null, warnings, skipped: [] };
    } catch (error) {
      const { code, message } = toCheckpointError(error);
      const hint = `This folder is as it was. Empty ${folder}, and fork again.`;
      throw new CheckpointError(code, `The thread was not made. ${message}`, hint);
    } finally {
      await side.close();
    }
  });
}

/** An earlier directory at that path is about to lose its history, so what its thread saved is copied back first. */
async function releaseDirectory(
  folders: Folders,
  place: SideFolder,
  isApplying: boolean,
  options?: CallOptions,
): Promise<void> {
  const { engine } = folders;
  const earlier = await engine.run(() =>
    engine.store.history.threads.filter(({ side }) => side?.folder === place.folder),
  );
  const namesake = earlier.find(({ side }) => side?.thread === place.thread);
  if (namesake) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `The thread "${namesake.name}" was forked into ${place.folder} under this same name.`,
      "Choose another name or directory, or delete that thread.",
    );
  }
  if (isApplying) for (const { name } of earlier) await catchUpWithSide(folders, name, options);
}

/** Saves in the thread's own directory, if it has one, and copies back what is new. */
export async function catchUpWithSide(
  folders: Folders,
  name: string,
  options?: CallOptions,
): Promise<Warning[]> {
  const { engine } = folders;
  const place = await engine.run(() => engine.store.history.thread(name).side);
  if (!place) return [];
  const side = folders.open(place.folder);
  const warn = (what: string): Warning[] => [{ code: "SIDE_FOLDER", message: `${place.folder} ${what}` }];
  try {
    const threads = await side.call("threads", {}).catch((error: unknown) => {
      if (hasCode(error, "FOLDER_MISSING")) return [];
      throw error;
    });
    const there = threads.find((thread) => thread.name === place.thread);
    if (!there?.head)
      return warn(
        `no longer has the thread "${place.thread}", so only what was copied from it earlier is merged.`,
      );
    const isThere = await holdsItsProject(engine, side, options);
    const saved =
      isThere && there.current
        ? await side.call("save", { type: "step", label: "Before merging" }, options)
        : undefined;
    const sideEngine = engineOf(side);
    const names = { here: name, there: place.thread };
    await engine.run(() =>
      sideEngine.run(() => pullFromSide(engine, sideEngine, names, new Activity(options))),
    );
    if (!isThere) return warn("is gone, or holds something else now, so its last checkpoint is merged.");
    if (saved?.paused)
      return warn("is in the middle of a restore or a bisect, so its last checkpoint is merged.");
    return there.current ? [] : warn(`is on another thread now. Only "${place.thread}" is merged.`);
  } finally {
    await side.close();
  }
}

/** Saving an emptied or refilled directory would have the merge delete the whole project. */
async function holdsItsProject({ fs }: Engine, side: OpenFolder, options?: CallOptions): Promise<boolean> {
  if (!fs.stat(side.folder) || fs.readdir(side.folder).length === 0) return false;
  const { warnings } = await side.call("status", {}, options);
  return !warnings.some(({ code }) => code === "FOLDER_REPLACED");
}

function engineOf({ openEngine }: OpenFolder): Engine {
  if (!openEngine) throw new Error("a folder that was called has no engine");
  return openEngine;
}

function requireEmptyElsewhere({ fs, folder }: Engine, into: string): string {
  const refuse = (why: string): CheckpointError =>
    new CheckpointError(
      "FOLDER_REFUSED",
      `${into} ${why}.`,
      "Name an empty or new directory outside the folder.",
    );
  if (!isAbsolute(into)) throw refuse("is not an absolute path");
  const real = realPathOf(fs, into);
  if (isInside(real, folder) || isInside(folder, real)) throw refuse("overlaps this folder");
  const reserved = real.split(sep).find(meansVersionControl);
  if (reserved !== undefined) throw refuse(`is inside a ${reserved}`);
  const stats = fs.lstat(real);
  if (stats && (!stats.isDirectory() || fs.readdir(real).length > 0))
    throw refuse("is not an empty directory");
  return real;
}
