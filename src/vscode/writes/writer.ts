import pLimit from "p-limit";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import type { Conflict, Outcome } from "../../model/results";
import { nameSome } from "../../model/wording";
import { WRITES } from "../../model/writes";
import { runWrites } from "../../service/tasks/run-write";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { applyUnsavedEdits } from "../unsaved/unsaved-edits";
import { askHowToSettle, describeTaken, unsettled } from "./conflicts";
import { reportWrite, type Afterwards, type FolderWrite } from "./report";
import type { Confirm, Plan, Settling, Write } from "./write";
import { describeConflict, isOverAnotherProject, type DoneWording } from "./write-text";

export type { Confirm, Plan, Write };

export interface WriteOptions extends DoneWording {
  /** How the report begins, such as "Undid the restore". */
  done(): string;
  /** What else the report says and offers. */
  afterwards?(first: Outcome): Afterwards;
  /** It is small and routine, so the status bar reports it unless there is more to say. */
  isQuiet?: boolean;
  confirm: Confirm;
  /** Skips `confirm`, unless the write would replace another project. Conflicts are then an error. */
  isUnattended: boolean;
}

const PLAN_CHANGED = "The files changed since you were asked. This is what would happen now.";

/** The one way that the editor writes to folders: it adds dialogs, progress and unsaved text to `runWrites`. */
export class Writer {
  /** The next safety checkpoint must not read the editors while a write is still changing them. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly notifier: Notifier) {}

  async run(writes: readonly Write[], options: WriteOptions): Promise<FolderWrite[]> {
    const settlings = new Map<TrackedFolder, Settling>();
    const doubts = new Set<string>();
    /** The answer to a doubt replaces no one's work. */
    const takenIn = (folder: TrackedFolder): string[] =>
      settlings.get(folder)?.take?.filter((path) => !doubts.has(`${folder.key} ${path}`)) ?? [];
    const leftAlone = new Map<TrackedFolder, Conflict[]>();
    const settled = writes.map((write): Write => ({
      folder: write.folder,
      call: (stage, ...rest) =>
        write.call({ ...settlings.get(write.folder), ...stage, restoreUnsaved: true }, ...rest),
    }));
    const results = await runWrites(settled, {
      async settle(blocked) {
        if (!WRITES[blocked.outcome.operation].isThreeWay) throw inTheWay(blocked);
        if (options.isUnattended) throw unsettled(blocked);
        for (const { path, isDoubt } of blocked.outcome.conflicts)
          if (isDoubt) doubts.add(`${blocked.folder.key} ${path}`);
        settlings.set(blocked.folder, await askHowToSettle(blocked, settlings.get(blocked.folder)));
      },
      async confirm(plans, hasChanged) {
        if (options.isUnattended && !isOverAnotherProject(plans)) return undefined;
        return options.confirm(
          plans.map((plan) => ({ ...plan, taken: takenIn(plan.folder) })),
          [
            ...(hasChanged ? [PLAN_CHANGED] : []),
            ...[...settlings.keys()].map(takenIn).flatMap(describeTaken),
          ],
        );
      },
      previewing: (work) => withProgress("Checkpoint: comparing", work),
      applying: (work) =>
        this.inTurn(async () => {
          const written = await withProgress("Checkpoint: restoring", work);
          // Only now: nested folders share documents, and each one's safety checkpoint must hold their text.
          for (const [{ folder }, result] of written)
            if (!(result instanceof CheckpointError))
              leftAlone.set(folder, await applyUnsavedEdits(folder, result.unsaved));
          return written;
        }),
    }).finally(() => Promise.all(writes.map(({ folder }) => folder.refresh())));

    const byFolder = new Map<TrackedFolder, FolderWrite>();
    for (const [{ folder }, result] of results) {
      const facts =
        result instanceof CheckpointError
          ? { error: result.toJSON() }
          : { outcome: result, editorsLeftAlone: leftAlone.get(folder) };
      byFolder.set(folder, { folder: folder.name, ...facts });
    }
    const [first] = [...byFolder.values()].flatMap(({ outcome }) => outcome ?? []);
    reportWrite(this.notifier, byFolder, {
      ...options,
      ...(first && options.afterwards?.(first)),
      done: options.done(),
    });
    return [...byFolder.values()];
  }
}

/** An undo or a redo cannot settle its conflicts. */
function inTheWay(blocked: Plan): CheckpointError {
  const { source, conflicts } = blocked.outcome;
  const paths = nameSome(conflicts.map(describeConflict));
  return new CheckpointError(
    "CONFLICT",
    `Nothing was written, because later changes in ${blocked.folder.name} are in the way: ${paths}.`,
    advise`To replace them, go back to ${source.shortId} with ${{ kind: "restore", ref: source.id }}. They are saved in a safety checkpoint first.`,
    { conflicts, folder: blocked.folder.key },
  );
}
