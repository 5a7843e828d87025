import type { CallOptions } from "../../model/activity";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import type { Outcome, WriteKind } from "../../model/results";
import { nameSome } from "../../model/wording";
import { groupFor } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { applyUnsavedEdits } from "../unsaved/unsaved-edits";
import { reportWrite, type FolderWrite } from "./report";
import { describeConflict, isOverAnotherProject } from "./write-text";

/** One folder's share of a restore, an undo or any other operation that writes to the folder. */
export interface Write {
  folder: TrackedFolder;
  call(input: InputOf<"undo">, options: CallOptions): Promise<Outcome>;
}

export interface Plan extends Write {
  outcome: Outcome;
}

/** Asks the user, and throws unless they agree. `leads` are to be said first. */
export type Confirm = (plans: readonly Plan[], leads: readonly string[]) => Promise<void>;

export interface WriteOptions {
  kind: WriteKind;
  /** How the report begins, such as "Undid the restore". */
  done(): string;
  confirm: Confirm;
  /** Skips `confirm`, unless the write would replace another project. */
  isUnattended: boolean;
}

const PLAN_CHANGED = "The files changed since you were asked. This is what would happen now.";

/** The one way that the editor writes to folders: preview all, ask, make all safe, write each, report. */
export class Writer {
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(private readonly notifier: Notifier) {}

  async run(writes: readonly Write[], options: WriteOptions): Promise<FolderWrite[]> {
    const group = groupFor(writes);
    const results = new Map<TrackedFolder, FolderWrite>();
    const remaining = (): Write[] => writes.filter(({ folder }) => !results.has(folder));
    try {
      for (let leads: string[] = []; remaining().length > 0; leads = [PLAN_CHANGED]) {
        const plans = await withProgress("Checkpoint: comparing", (call) => preview(remaining(), call));
        refuseConflicts(plans);
        const asks = !options.isUnattended || isOverAnotherProject(plans);
        if (asks) await options.confirm(plans, leads);
        await this.inTurn(() => this.apply(plans, group, asks, results));
      }
    } catch (error) {
      if (results.size === 0) throw error;
      // Some folders are written already, and the user must hear of those.
      for (const { folder } of remaining()) results.set(folder, failure(folder, error));
    } finally {
      await Promise.all(writes.map(({ folder }) => folder.refresh()));
    }
    reportWrite(this.notifier, results, options.kind, options.done());
    return [...results.values()];
  }

  /** The next safety checkpoint must not read the editors while this write is still changing them. */
  private inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.lastWrite.then(work);
    this.lastWrite = Promise.allSettled([turn]);
    return turn;
  }

  /** Stops at a folder whose plan has grown, which leaves it and those after it without a result. */
  private async apply(
    plans: readonly Plan[],
    group: string | undefined,
    wasShown: boolean,
    results: Map<TrackedFolder, FolderWrite>,
  ): Promise<void> {
    const step = async (plan: Plan, stage: "prepare" | "apply", call: CallOptions): Promise<Outcome> => {
      const approved = wasShown ? plan.outcome.approval : undefined;
      const outcome = await plan.call({ stage, approved, group, restoreUnsaved: true }, call);
      refuseConflicts([{ ...plan, outcome }]);
      return outcome;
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

function refuseConflicts(plans: readonly Plan[]): void {
  const blocked = plans.find(({ outcome }) => outcome.conflicts.length > 0);
  if (!blocked) return;
  const { source, conflicts } = blocked.outcome;
  const paths = nameSome(conflicts.map(describeConflict));
  throw new CheckpointError(
    "CONFLICT",
    `Nothing was written, because later changes in ${blocked.folder.name} are in the way: ${paths}.`,
    `To replace them, restore ${source.shortId}. They are saved in a safety checkpoint first.`,
    { conflicts, wayOut: { folder: blocked.folder.key, ref: source.id } },
  );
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
