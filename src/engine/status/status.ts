import { changesOf } from "../../history/changes";
import { onlyIgnored, withUnkeptParts } from "../../history/ignored-files";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import type { Status } from "../../model/results";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { identityOf } from "../../workspace/folder-identity";
import { captureFolder } from "../capture/capture";
import { suggestionsAmong } from "../record/coverage";
import type { Engine } from "../engine";
import { overview } from "./overview";
import { replacementWarnings } from "../capture/another-project";

export function status(engine: Engine, _input: unknown, activity: Activity): Promise<Status> {
  return engine.inTurn(activity, async () => {
    const trees = new StoredTrees(engine.store.scratch());
    const tree = await captureFolder(engine, { trees, withIgnored: true, activity });
    const { head } = engine.store.history;
    const diff = unlessDamaged(() => diffTrees(trees, head?.tree ?? undefined, tree.hash));
    const whole = head && unlessDamaged(() => diffTrees(trees, treesOf(head).full, tree.full));
    const known = overview(engine);
    const folderId = identityOf(engine.fs, engine.folder);
    if (!diff) {
      const message = "The newest checkpoint is damaged, so changes since then cannot be listed. Save again.";
      known.warnings.unshift({ code: "STORE_DAMAGED", message });
    }
    known.warnings.unshift(...replacementWarnings(trees, head, { tree, folderId }));
    const skipped = withUnkeptParts(trees, { project: tree.hash, full: tree.full });
    return {
      ...known,
      changes: changesOf(diff?.edits ?? []),
      ignored: changesOf(diff && whole ? onlyIgnored(whole.edits, diff.edits) : []),
      skipped,
      suggestions: suggestionsAmong(engine, skipped),
    };
  });
}
