import { isAbsolute } from "node:path";
import type { Change } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { openUnsaved } from "../file-history/open-unsaved";
import type { Folders } from "../folders/folders";
import type { PendingChanges } from "../pending/pending-changes";
import type { ReviewPanels } from "../review/review-panels";
import { sidesOfCheckpoint, sidesOfRow, sidesOfTurn, type Sides } from "../review/sides";
import { openChange } from "../stored-files/open-change";
import { required, type Arguments } from "./arguments";
import { chooseCheckpoint, findRef, type Chosen } from "./choose-checkpoint";
import { chooseByFolder, chooseFolder, foldersMeant } from "./choose-folder";
import type { Commands } from "./register";
import { openOutsideCopy } from "../agents/outside-files";

export function compareCommands(folders: Folders, panels: ReviewPanels, pending: PendingChanges): Commands {
  /** The turn that the arguments name, or else a checkpoint or a whole row. */
  async function chooseChanges(given: Arguments, placeHolder: string): Promise<Chosen & Sides> {
    const chosen = await chooseCheckpoint(
      folders,
      { ...given, ref: given.turn ?? given.ref },
      { placeHolder, takesRows: true },
    );
    const {
      checkpoint: { id },
      row,
    } = chosen;
    return {
      ...chosen,
      ...(given.turn !== undefined ? sidesOfTurn(id) : row ? sidesOfRow(row) : sidesOfCheckpoint(id)),
    };
  }

  return {
    async openReview(given) {
      const meant = foldersMeant(folders, given);
      const waiting = meant.filter((folder) => pending.reviewOf(folder).files.length > 0);
      const folder = await chooseByFolder(waiting.length > 0 ? waiting : meant, (each) => each);
      await panels.showPending(folder, given.path);
    },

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
      const { folder, from, to } = await chooseChanges(given, "Choose a checkpoint to see what it changed");
      await panels.show(folder, from, to, { path: given.path });
    },

    /** With `path`, opens that file in the diff editor. */
    async compareRange(given) {
      const from = { kind: "checkpoint", ref: required(given, "ref") } as const;
      const to = { kind: "checkpoint", ref: required(given, "until") } as const;
      const { folder } = await findRef(foldersMeant(folders, given), to.ref);
      if (given.path === undefined) return panels.show(folder, from, to);
      const { changes } = await folder.call("compare", { from, to, ignored: true });
      const change = changeTo(given.path, changes);
      await (change ? openChange(folder, from, to, change) : panels.show(folder, from, to));
    },

    async openChange(given) {
      const path = required(given, "path");
      if (isAbsolute(path))
        return openOutsideCopy(await chooseFolder(folders, given), required(given, "ref"), path);
      if (given.unsaved)
        return openUnsaved(await findRef(foldersMeant(folders, given), required(given, "ref")), path);
      const placeHolder = "Choose a checkpoint to see how it changed the file";
      const { folder, checkpoint, from, to } = await chooseChanges(given, placeHolder);
      const { changes } = await (given.turn === undefined
        ? folder.call("show", { ref: checkpoint.id })
        : folder.call("compare", { from, to, ignored: true }));
      // A checkpoint records no change for a file that it is the first to include.
      const change =
        changeTo(path, changes) ??
        (await folder.call("fileHistory", { path })).find((each) => each.checkpoint.id === checkpoint.id)
          ?.change;
      if (!change) {
        throw new CheckpointError(
          "UNKNOWN_PATH",
          `${given.turn === undefined ? checkpoint.shortId : "That turn"} did not change ${path}.`,
          "Expand it in the History view to see what it changed.",
        );
      }
      await openChange(folder, from, to, change);
    },
  };
}

/** By its new name or its old: File History lists a file that was moved and edited as deleted. */
function changeTo(path: string, changes: readonly Change[]): Change | undefined {
  return changes.find((change) => change.path === path) ?? changes.find(({ from }) => from === path);
}
