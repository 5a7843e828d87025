import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import { titleOf } from "../../model/wording";
import type { Arguments } from "../commands/arguments";
import { plainText } from "../ui/plain-text";
import { pickOrTypeTime } from "../ui/time-pick";
import type { WorkspaceFile } from "../unsaved/workspace-file";
import { versionRow } from "./version-row";

const PAGE = 500;

/** Offers the rows of File History, and gives the arguments of the one that the user picks. */
export async function chooseVersion({ folder, path }: WorkspaceFile): Promise<Arguments> {
  for (let limit = PAGE; ; limit += PAGE) {
    const versions = await folder.call("fileHistory", { path, limit, withUnsaved: true });
    const items: (vscode.QuickPickItem & { target?: Arguments })[] = versions
      .filter(({ gone }) => !gone)
      .map((version) => {
        const { title, description, iconPath, target } = versionRow(folder, path, version);
        const facts = `${description} · ${version.checkpoint.shortId}`;
        return { label: plainText(title), description: plainText(facts), iconPath, target };
      });
    if (versions.length === limit) items.push({ label: "Load more", alwaysShow: true });
    if (items.length === 0)
      throw new CheckpointError(
        "NOTHING_TO_DO",
        `No checkpoint holds ${path}.`,
        advise`Use ${{ kind: "listUnprotected" }} to see what is not protected.`,
      );
    const { target } = await pickOrTypeTime(
      items,
      `Choose the version of ${path} to restore`,
      async (ref) => {
        const found = await folder.call("show", { ref });
        const description = `${new Date(found.createdAt).toLocaleString()} · ${found.shortId}`;
        return [{ label: plainText(`As in ${titleOf(found)}`), description, target: { ref: found.id } }];
      },
    );
    if (target) return target;
  }
}
