import { changesOf } from "../history/changes";
import { diffTrees } from "../history/tree-diff";
import { listSkipped } from "../history/tree-walk";
import type { Activity } from "../model/activity";
import type { Status } from "../model/results";
import { threadOf } from "../store/journal/ledger";
import { unlessDamaged } from "../store/object-reader";
import { StoredTrees } from "../store/stored-trees";
import { captureFolder } from "./capture";
import type { Engine } from "./engine";
import { overview } from "./overview";

export function status(engine: Engine, _input: unknown, activity: Activity): Promise<Status> {
  return engine.inTurn(activity, async () => {
    const trees = new StoredTrees(engine.store.scratch());
    const { hash } = await captureFolder(engine, { trees, activity });
    const saved = threadOf(engine.store.ledger).head?.tree ?? undefined;
    const diff = unlessDamaged(() => diffTrees(trees, saved, hash));
    const known = overview(engine);
    if (!diff) {
      const message = "The newest checkpoint is damaged, so changes since then cannot be listed. Save again.";
      known.warnings.unshift({ code: "STORE_DAMAGED", message });
    }
    return { ...known, changes: changesOf(diff?.edits ?? []), skipped: listSkipped(trees, hash) };
  });
}
