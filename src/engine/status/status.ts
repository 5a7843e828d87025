import { changesOf } from "../../history/changes";
import { onlyIgnored, withUnkeptParts } from "../../history/ignored-files";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import type { Status } from "../../model/results";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { identityOf } from "../../workspace/folder-identity";
import { captureFolder } from "../capture/capture";
import { suggestionsAmong } from "../record/coverage";
import type { Engine } from "../engine";
import { currentGit } from "../lookup/current-git";
import { isSwitch } from "../lookup/branch-line";
import { askGit } from "../lookup/git-part";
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
      ...withSwitch(engine, changesOf(diff?.edits ?? [])),
      ignored: changesOf(diff && whole ? onlyIgnored(whole.edits, diff.edits) : []),
      skipped,
      suggestions: suggestionsAmong(engine, skipped),
    };
  });
}

function withSwitch(engine: Engine, changes: Change[]): Pick<Status, "changes" | "switched"> {
  const saved = engine.store.history.head;
  const { branch, head } = currentGit(engine);
  if (!saved || !isSwitch(saved.git, { branch, head })) return { changes };
  const git = askGit(engine, saved, changes, { isAgentAtWork: false });
  return {
    changes: changes.map((change) =>
      git.partOf(change) === "all" ? { ...change, actor: { kind: "git" } } : change,
    ),
    switched: { branch, head },
  };
}
