import pLimit from "p-limit";
import type { CallOptions } from "../../model/activity";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { Outcome, WriteKind } from "../../model/results";
import { nameSome } from "../../model/wording";
import { groupFor } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { applyUnsavedEdits } from "../unsaved/unsaved-edits";
import { askHowToSettle, describeTaken, unsettled } from "./conflicts";
import { reportWrite, type FolderWrite } from "./report";
import type { Confirm, Plan, Settling, Write } from "./write";
import { describeConflict, isOverAnotherProject, type DoneWording } from "./write-text";

export type { Confirm, Plan, Write };

export interface WriteOptions extends DoneWording {
  /** A revert, a merge and the like count as `restore`. Their conflicts are put to the user. */
  kind: WriteKind;
  /** How the report begins, such as "Undid the restore". */
  done(): string;
  confirm: Confirm;
  /** Skips `confirm`, unless the write would replace another project. Conflicts are then an error. */
  isUnattended: boolean;
  /** It cannot be reversed, so the report offers no way back. */
  isFinal?: boolean;
}

const PLAN_CHANGED = "The files changed since you were asked. This is what would happen now.";

/** The one way that the editor writes to folders: preview all, ask, make all safe, write each, report. */
export class Writer {
  /** The next safety checkpoint must not read the editors while a write is still changing them. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly notifier: Notifier) {}

  async run(writes: readonly Write[], options: WriteOptions): Promise<FolderWrite[]> {
    const group = groupFor(writes);
    const results = new Map<TrackedFolder, FolderWrite>();
    const remaining = (): Write[] => writes.filter(({ folder }) => !results.has(folder));
    try {
      for (let leads: string[] = []; remaining().length > 0; leads = [PLAN_CHANGED]) {
        const settlings = new Map<TrackedFolder, Settling>();
        const plans = await previewSettled(remaining(), settlings, options);
        const asks = !options.isUnattended || isOverAnotherProject(plans);
        if (asks) await options.confirm(plans, [...leads, ...[...settlings.values()].flatMap(describeTaken)]);
        await this.inTurn(() => this.apply(plans, { group, kind: options.kind, wasShown: asks }, results));
      }
    } catch (error) {
      if (results.size === 0) throw error;
      // Some folders are written already, and the user must hear of those.
      for (const { folder } of remaining()) results.set(folder, failure(folder, error));
    } finally {
      await Promise.all(writes.map(({ folder }) => folder.refresh()));
    }
    reportWrite(this.notifier, results, { ...options, done: options.done() });
    return [...results.values()];
  }

  /** Stops at a folder whose plan has grown, which leaves it and those after it without a result. */
  private async apply(
    plans: readonly Plan[],
    { group, kind, wasShown }: { group: string | undefined; kind: WriteKind; wasShown: boolean },
    results: Map<TrackedFolder, FolderWrite>,
  ): Promise<void> {
    const step = async (plan: Plan, stage: "prepare" | "apply", call: CallOptions): Promise<Outcome> => {
      const approved = wasShown ? plan.outcome.approval : undefined;
      const outcome = await plan.call({ stage, approved, group, restoreUnsaved: true }, call);
      if (outcome.conflicts.length === 0) return outcome;
      if (kind === "restore" && wasShown)
        throw new CheckpointError("PLAN_CHANGED", "A new conflict has come up.", "Nothing was written.");
      throw refusal({ ...plan, outcome }, kind);
    };
    const written: Plan[] = [];
    try {
      await withProgress("Checkpoint: restoring", async ({ signal, onProgress }) => {
        if (plans.length > 1) for (const plan of plans) await step(plan, "prepare", { signal, onProgress });
        for (const plan of plans) {
          try {
            // Once one folder is written the others follow.
            const call = written.length === 0 ? { signal, onProgress } : { onProgress };
            written.push({ ...plan, outcome: await step(plan, "apply", call) });
          } catch (error) {
            if (written.length === 0 || hasCode(error, "PLAN_CHANGED")) throw error;
            results.set(plan.folder, failure(plan.folder, error));
          }
        }
      });
    } catch (error) {
      if (!wasShown || !hasCode(error, "PLAN_CHANGED")) throw error;
    }
    // Only now: nested folders share documents, and each one's safety checkpoint must hold their text.
    for (const { folder, outcome } of written) {
      const editorsLeftAlone = await applyUnsavedEdits(folder, outcome.unsaved);
      results.set(folder, { folder: folder.name, outcome, editorsLeftAlone });
    }
  }
}

function refusal(blocked: Plan, kind: WriteKind): CheckpointError {
  if (kind === "restore") return unsettled(blocked);
  const { source, conflicts } = blocked.outcome;
  const paths = nameSome(conflicts.map(describeConflict));
  return new CheckpointError(
    "CONFLICT",
    `Nothing was written, because later changes in ${blocked.folder.name} are in the way: ${paths}.`,
    `To replace them, restore ${source.shortId}. They are saved in a safety checkpoint first.`,
    { conflicts, wayOut: { folder: blocked.folder.key, ref: source.id } },
  );
}

/** Plans without conflicts. Each one's `call` carries the way that the user settled them. */
async function previewSettled(
  writes: readonly Write[],
  settlings: Map<TrackedFolder, Settling>,
  options: WriteOptions,
): Promise<Plan[]> {
  const settled = writes.map((write): Write => ({
    folder: write.folder,
    call: (input, call) => write.call({ ...settlings.get(write.folder), ...input }, call),
  }));
  for (;;) {
    const plans = await withProgress("Checkpoint: comparing", (call) => preview(settled, call));
    const blocked = plans.find(({ outcome }) => outcome.conflicts.length > 0);
    if (!blocked) return plans.map((plan) => ({ ...plan, taken: settlings.get(plan.folder)?.take }));
    if (options.kind !== "restore" || options.isUnattended) throw refusal(blocked, options.kind);
    settlings.set(blocked.folder, await askHowToSettle(blocked, settlings.get(blocked.folder)));
  }
}

async function preview(writes: readonly Write[], call: CallOptions): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const write of writes) {
    plans.push({ ...write, outcome: await write.call({ stage: "preview", restoreUnsaved: true }, call) });
  }
  return plans;
}

function failure({ name }: TrackedFolder, error: unknown): FolderWrite {
  return { folder: name, error: toCheckpointError(error).toJSON() };
}
