import * as vscode from "vscode";
import { hasCode } from "../../model/errors";
import { baseName } from "../../model/paths";
import { clip, titleOf } from "../../model/wording";
import type { Chosen } from "../commands/choose-checkpoint";
import { tagOf, toStoredUri } from "../stored-files/stored-uri";

/** Opens a checkpoint's unsaved text beside the file that was on disk beneath it. */
export async function openUnsaved({ folder, checkpoint }: Chosen, path: string): Promise<void> {
  const side = { kind: "checkpoint", ref: checkpoint.id } as const;
  const wasOnDisk = await folder.call("read", { side, path, length: 0 }).then(
    () => true,
    (error: unknown) => {
      if (hasCode(error, "UNKNOWN_PATH", "PATH_SKIPPED")) return false;
      throw error;
    },
  );
  const file = { folderTag: tagOf(folder.folder), path };
  await vscode.commands.executeCommand(
    "vscode.diff",
    toStoredUri({ ...file, side: wasOnDisk ? side : null }),
    toStoredUri({ ...file, side, unsaved: "file" }),
    `${baseName(path)} (unsaved in ${clip(titleOf(checkpoint), 40)})`,
    { preview: true },
  );
}
