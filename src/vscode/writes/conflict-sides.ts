import * as vscode from "vscode";
import type { Side } from "../../model/operations";
import { isContent, type Hash } from "../../model/tree";
import { openChange } from "../stored-files/open-change";
import { plainText } from "../ui/plain-text";
import type { Plan } from "./write";

/** Opens the folder's version of a file beside the one that taking the incoming side would give. */
export async function showSides(plan: Plan, path: string): Promise<void> {
  const { changes } = await plan.call({ stage: "preview", take: [path] }, {});
  const change = changes.find((each) => each.path === path);
  if (!change || ![change.before, change.after].some(isContent)) {
    void vscode.window.showInformationMessage(plainText(`${path} has no two files to compare.`));
    return;
  }
  const incoming = await findVersion(plan, path, isContent(change.after) ? change.after.hash : undefined);
  await openChange(plan.folder, { kind: "folder" }, incoming.side, {
    ...change,
    from: change.from ?? path,
    path: incoming.path,
  });
}

/** A revert brings a version from the file's own past. A merge or a reapply brings its source's. */
async function findVersion(
  { folder, outcome }: Plan,
  path: string,
  hash: Hash | undefined,
): Promise<{ side: Side; path: string }> {
  for (const { checkpoint, change } of await folder.call("fileHistory", { path })) {
    if (isContent(change.before) && change.before.hash === hash)
      return { side: { kind: "parent", ref: checkpoint.id }, path: change.from ?? change.path };
  }
  return { side: { kind: "checkpoint", ref: outcome.source.id }, path };
}
