// The unsaved text after an undo, a redo, or the rest of an interrupted write.
import { mergeLimitOf } from "../../history/merge/file-merge";
import { lookUp } from "../../history/tree-walk";
import { replayedUnsaved, type Moment } from "../../history/unsaved-edits";
import type { UnsavedText } from "../../model/checkpoint";
import type { Warning } from "../../model/results";
import { isContent, type ContentEntry, type Edit, type Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { unsavedShape } from "../../store/encoding/stored-json";
import type { WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Engine } from "../engine";
import type { Target } from "./request";
import { contentReader, staleTextWarning, type Ground } from "./three-way";

interface Recording {
  write: WriteRecord;
  edits: readonly Edit[];
  /** The folder before the write. */
  safetyTree: Hash | null | undefined;
  isForwards: boolean;
  /** False when no editor will carry out the result. */
  restoreUnsaved: boolean;
}

export function replayInEditors(
  engine: Engine,
  ground: Ground,
  { write, edits, safetyTree, isForwards, restoreUnsaved }: Recording,
): Pick<Target, "unsaved" | "warnings"> {
  const { current, trees } = ground;
  const { reader } = ground.objects;
  const read = contentReader(engine, ground);
  const written = new Map(edits.map((edit) => [edit.path, edit]));
  const momentOf = (unsaved: UnsavedText[], side?: "before" | "after"): Moment => {
    const fileAt = (path: string): ContentEntry | undefined => {
      const edit = side && written.get(path);
      const root = side ? (safetyTree ?? undefined) : current.tree.hash;
      const entry = edit ? edit[side] : unlessDamaged(() => lookUp(trees, root, path));
      return isContent(entry) ? entry : undefined;
    };
    return {
      unsaved,
      hashOf: (path) => fileAt(path)?.hash,
      read(path) {
        const entry = fileAt(path);
        if (entry?.kind !== "file" || entry.size > mergeLimitOf(path)) return undefined;
        return side && !reader.holds(entry.hash) ? undefined : read({ path, entry });
      },
    };
  };
  const recorded = (side: "before" | "after"): Moment =>
    momentOf(reader.getList(write.unsaved[side], unsavedShape), side);
  const { unsaved, replaced, stale } = replayedUnsaved(
    {
      before: recorded(isForwards ? "before" : "after"),
      after: recorded(isForwards ? "after" : "before"),
      now: momentOf(current.unsaved),
    },
    // Finishing a write leaves alone what has changed since, as the write itself would have.
    { mayMerge: restoreUnsaved, mayReplace: !isForwards },
  );
  const warnings: Warning[] = stale.length > 0 ? [staleTextWarning(stale)] : [];
  if (restoreUnsaved && replaced.length > 0)
    warnings.push({
      code: "UNSAVED_REPLACED",
      message: `Later edits in ${nameSome(replaced)} cannot be merged with the unsaved text that comes back. The safety checkpoint keeps them, and File History lists them.`,
    });
  return { unsaved, warnings };
}
