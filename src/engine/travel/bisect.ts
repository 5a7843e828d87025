// The engine's part of a bisect: the lease, and the writes. src/service/tasks/bisect.ts drives it.
import { randomBytes } from "node:crypto";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import { CheckpointError, messageOf } from "../../model/errors";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { Outcome, Warning } from "../../model/results";
import type { CheckpointRecord, Lease } from "../../store/journal/records";
import { editsShape } from "../../store/encoding/stored-json";
import { StoredTrees } from "../../store/objects/stored-trees";
import { pathsAsRecorded } from "../../workspace/write/as-recorded";
import { captureFolder } from "../capture/capture";
import type { Engine } from "../engine";
import { findCheckpoint } from "../lookup/refs";
import { withRecorder } from "../record/recorder";
import { refuseIfBusy } from "../lookup/folder-state";
import type { WriteRequest } from "../write/request";
import { differsFromProbe, writeFolder, type WriteOptions } from "../write/write-folder";

const APPLY: WriteOptions = { stage: "apply", restoreUnsaved: false };
const NO_OWNER = "nobody";
const CHANGED_SINCE_PROBE: Warning = {
  code: "BISECTING",
  message:
    "Files changed since the bisect last wrote to the folder. Those changes go too, and are kept in a safety checkpoint.",
};

export function bisectStart(
  engine: Engine,
  { owner }: ParsedInputOf<"bisectStart">,
  activity: Activity,
): Promise<OutputOf<"bisectStart">> {
  if (!engine.store.history.head)
    throw new CheckpointError(
      "UNKNOWN_REF",
      "This folder has no checkpoint.",
      advise`Run ${{ kind: "save" }} first.`,
    );
  return withRecorder(engine, activity, { saves: true }, async (recorder) => {
    refuseIfBusy(engine.store);
    const token = randomBytes(8).toString("hex");
    await recorder.checkpoint({
      type: "safety",
      label: "Before bisecting",
      always: true,
      alongside: (safety) =>
        safety.tree ? [{ kind: "lease", lease: { token, owner, safety, tree: safety.tree } }] : [],
    });
    return { lease: token, safety: (await recorder.result()).checkpoint };
  });
}

export function bisectProbe(
  engine: Engine,
  input: ParsedInputOf<"bisectProbe">,
  activity: Activity,
): Promise<Outcome> {
  return writeFolder(engine, "bisect", APPLY, activity, async () =>
    leasedWrite(
      engine,
      requireLease(engine, input.lease),
      await findCheckpoint(engine, input.ref, activity),
      activity,
    ),
  );
}

export async function bisectEnd(
  engine: Engine,
  input: ParsedInputOf<"bisectEnd">,
  activity: Activity,
): Promise<Outcome> {
  try {
    return await writeFolder(engine, "bisect", APPLY, activity, () =>
      leasedWrite(engine, requireLease(engine, input.lease), undefined, activity),
    );
  } finally {
    if (engine.store.writes.lease?.token === input.lease) await abandon(engine, input.lease, activity);
  }
}

/** The folder is not back. An owner that lives on, as an editor does, must not keep `undo` from finishing. */
async function abandon(engine: Engine, token: string, activity: Activity): Promise<void> {
  const uncancellable = activity.uncancellable();
  await engine
    .inTurn(uncancellable, () =>
      engine.store.transact(uncancellable, ({ commit }) =>
        commit([{ kind: "lease", lease: { ...requireLease(engine, token), owner: NO_OWNER } }]),
      ),
    )
    .catch((error: unknown) =>
      engine.options.onNotice(`Could not give up the bisect's lease: ${messageOf(error)}`),
    );
}

function requireLease({ store }: Engine, token: string): Lease {
  const { lease } = store.writes;
  if (lease?.token === token) return lease;
  throw new CheckpointError(
    "FOLDER_BUSY",
    "This bisect no longer holds the folder: something else wrote to it.",
    "Check that the folder is as you want it, then bisect again.",
  );
}

/** Without a checkpoint to probe, it puts the folder back. */
export async function leasedWrite(
  engine: Engine,
  lease: Lease,
  probed: CheckpointRecord | undefined,
  activity: Activity,
): Promise<WriteRequest> {
  const source = probed ?? lease.safety;
  return {
    subject: "a bisect",
    source,
    touchesFiles: true,
    leased: { lease, ends: !probed },
    forced: await hiddenByProbe(engine, lease, activity),
    target: ({ tree, state, unsaved }, trees) => ({
      tree: source.tree ?? tree.hash,
      scope: new Scope(),
      state,
      unsaved,
      conflicts: [],
      skipped: [],
      warnings: !probed && differsFromProbe(trees, lease, tree.hash) ? [CHANGED_SINCE_PROBE] : [],
    }),
  };
}

/** An old state's ignore rules may cover files that the bisect still has to put back. */
async function hiddenByProbe(engine: Engine, lease: Lease, activity: Activity): Promise<Set<string>> {
  const { fs, folder, store } = engine;
  const trees = new StoredTrees(store.scratch());
  const { hash } = await captureFolder(engine, { trees, activity, mayBeMissing: true });
  const hidden = diffTrees(trees, lease.tree, hash).unknown.map(({ path }) => path);
  const edits = hidden.length > 0 ? diffTrees(trees, lease.tree, undefined, new Scope(hidden)).edits : [];
  const halfMade = store.objects.getList(store.writes.intent?.edits ?? null, editsShape);
  return pathsAsRecorded(fs, folder, [...edits, ...halfMade], activity);
}
