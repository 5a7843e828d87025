// A command that adds a worktree may edit it too, before any hook can run. A baseline of HEAD's files makes those edits
// the turn's.
import type { Engine } from "../../../engine/engine";
import { withRecorder } from "../../../engine/record/recorder";
import { diffTrees } from "../../../history/tree-diff";
import { editTree, type Replacement } from "../../../history/tree-edit";
import type { Activity } from "../../../model/activity";
import { isOn } from "../../../model/config";
import { hasCode, messageOf } from "../../../model/errors";
import { isContent } from "../../../model/tree";
import { checkoutOf } from "./base";
import { withoutBareFolders } from "./work";

/** Every blob of the commit is read, while the agent waits. */
const MAX_FILES = 5000;
const BASELINE = { type: "step", label: "Baseline" } as const;

export async function saveAsCheckedOut(engine: Engine, activity: Activity): Promise<void> {
  await withRecorder(engine, activity, { saves: true }, async (recorder) => {
    if (recorder.thread.head || !isOn(recorder.config, "auto.agents")) return;
    await recorder.haveFilesChanged();
    const { snapshot, trees, transaction } = recorder;
    if (!snapshot?.git.head || snapshot.tree.fileCount > MAX_FILES)
      return void (await recorder.checkpoint(BASELINE));
    const now = snapshot.tree.hash;
    try {
      const base = await checkoutOf(
        engine,
        engine,
        snapshot.git.head,
        { git: snapshot.git, trees, tree: now },
        activity,
      );
      const edits = withoutBareFolders(trees, now, diffTrees(trees, base.tree, now).edits);
      const undone = edits.map(({ path, before }): [string, Replacement] => {
        const bytes = isContent(before) && base.read(before.hash);
        if (bytes) transaction.objects.put(bytes);
        return [path, before ?? null];
      });
      const tree = editTree(trees, now, undone).root;
      const full = editTree(trees, snapshot.full, undone).root.hash;
      // With no `folderId`, a recovery never takes it for a state that the folder was seen in.
      if (edits.length > 0) recorder.snapshot = { ...snapshot, tree, full, folderId: null };
    } catch (error) {
      if (!hasCode(error, "GIT_UNAVAILABLE")) throw error;
      engine.options.onNotice(`The first edits in ${engine.folder} belong to no turn. ${messageOf(error)}`);
    }
    await recorder.checkpoint(BASELINE);
  });
}
