// Two worktrees, or one and its base, in VS Code's own diff editors.
import * as vscode from "vscode";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { baseName } from "../../model/paths";
import { isContent } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { NamedWorktree } from "../../model/worktrees";
import type { TrackedFolder } from "../folders/tracked-folder";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { nameOfWorktree } from "./worktree-rows";
import { worktreeUri } from "./worktree-uri";

interface Compared {
  /** Without it, the commit at which `to` parted from the main checkout. */
  from?: NamedWorktree;
  to: NamedWorktree;
  /** Without it, every file. */
  path?: string;
}

/** Gives the changes that it shows. */
export async function showComparison(
  folder: TrackedFolder,
  { from, to, path }: Compared,
  notifier: Notifier,
): Promise<Change[]> {
  const { changes, skipped, base } = await withProgress("Checkpoint: comparing", (options) =>
    folder.call("compareWorktrees", { from: from?.folder ?? null, to: to.folder }, options),
  );
  const absent = (path: string): vscode.Uri =>
    toStoredUri({ folderTag: tagOf(folder.folder), side: null, path });
  const sidesOf = ({ path, from: oldPath = path, before, after }: Change): (vscode.Uri | undefined)[] => [
    isContent(before)
      ? worktreeUri(folder, (from ?? to).folder, oldPath, {
          kind: base ? "commit" : "content",
          id: base ?? before.hash,
        })
      : undefined,
    isContent(after) ? worktreeUri(folder, to.folder, path, { kind: "content", id: after.hash }) : undefined,
  ];
  const name = nameOfWorktree(to);

  if (path !== undefined) {
    const change = changes.find((each) => each.path === path);
    if (!change) throw new CheckpointError("NOTHING_TO_DO", `${path} is not changed in ${name} now.`, "");
    const sides = sidesOf(change).map((uri) => uri ?? absent(path));
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${baseName(path)} (${name})`, {
      preview: true,
    });
    return [change];
  }
  const leftOut = nameSome(skipped.map((each) => each.path));
  const note = leftOut && `Not compared, because they are ignored or not captured: ${leftOut}.`;
  if (changes.length === 0) {
    const finding = from
      ? `${nameOfWorktree(from)} and ${name} have the same project files.`
      : `${name} has no changes.`;
    throw new CheckpointError("NOTHING_TO_DO", finding, note);
  }
  await vscode.commands.executeCommand(
    "vscode.changes",
    from ? `${nameOfWorktree(from)} ↔ ${name}` : `Changes in ${name}`,
    changes.map((change) => [absent(change.path), ...sidesOf(change)]),
  );
  if (note) notifier.info(note);
  return changes;
}
