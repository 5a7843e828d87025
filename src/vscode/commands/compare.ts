import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { Side } from "../../model/operations";
import type { Folders } from "../folders/folders";
import type { ReviewPanels } from "../review/review-panels";
import { openChange } from "../stored-files/open-change";
import { required } from "./arguments";
import { chooseCheckpoint, findRef } from "./choose-checkpoint";
import { foldersMeant } from "./choose-folder";
import type { Commands } from "./register";

export function compareCommands(folders: Folders, panels: ReviewPanels): Commands {
  return {
    async compareWithWorkspace(given) {
      const placeHolder = "Choose a checkpoint to compare with the workspace";
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, { placeHolder });
      await panels.show(
        folder,
        { kind: "checkpoint", ref: checkpoint.id },
        { kind: "folder" },
        { path: given.path },
      );
    },

    async compareWithPrevious(given) {
      const placeHolder = "Choose a checkpoint to see what it changed";
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, { placeHolder });
      await panels.show(folder, ...ownChanges(checkpoint.id), { path: given.path });
    },

    /** With `path`, opens that file in the diff editor. */
    async compareRange(given) {
      const from = { kind: "checkpoint", ref: required(given, "ref") } as const;
      const to = { kind: "checkpoint", ref: required(given, "until") } as const;
      const { folder } = await findRef(foldersMeant(folders, given), to.ref);
      if (given.path === undefined) return panels.show(folder, from, to);
      const { changes } = await folder.call("compare", { from, to });
      const change = changeTo(given.path, changes);
      await (change ? openChange(folder, from, to, change) : panels.show(folder, from, to));
    },

    async openChange(given) {
      const path = required(given, "path");
      const placeHolder = "Choose a checkpoint to see how it changed the file";
      const { folder, checkpoint } = await chooseCheckpoint(folders, given, { placeHolder });
      const { changes } = await folder.call("show", { ref: checkpoint.id });
      // A checkpoint records no change for a file that it is the first to include.
      const change =
        changeTo(path, changes) ??
        (await folder.call("fileHistory", { path })).find((each) => each.checkpoint.id === checkpoint.id)
          ?.change;
      if (!change) {
        throw new CheckpointError(
          "UNKNOWN_PATH",
          `${checkpoint.shortId} did not change ${path}.`,
          "Expand it in the History view to see what it changed.",
        );
      }
      await openChange(folder, ...ownChanges(checkpoint.id), change);
    },
  };
}

/** By its new name or its old: File History lists a file that was moved and edited as deleted. */
function changeTo(path: string, changes: readonly Change[]): Change | undefined {
  return changes.find((change) => change.path === path) ?? changes.find(({ from }) => from === path);
}

function ownChanges(ref: string): [Side, Side] {
  return [
    { kind: "parent", ref },
    { kind: "checkpoint", ref },
  ];
}
