import { CheckpointError, explain } from "../../model/errors";
import { joinAdvice } from "../../model/remedy";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Forgotten } from "../../model/storage";
import {
  describeSecret,
  FORGETTING_IS_FINAL,
  nothingHeld,
  whatStays,
  type Secret,
} from "../../model/wording/storage";
import { clip } from "../../model/wording";
import type { FileHistoryTree } from "../file-history/file-history-tree";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { StoragePanel } from "../storage/storage-panel";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { askInDialog, pickOrType } from "../ui/questions";
import { activeFile, type WorkspaceFile } from "../unsaved/workspace-file";
import type { Arguments } from "./arguments";
import { chooseFile } from "./choose-file";
import { chooseFolder } from "./choose-folder";
import { chooseSession } from "./choose-session";
import type { Commands } from "./register";

export function forgetCommands(
  folders: Folders,
  fileHistory: FileHistoryTree,
  panel: StoragePanel,
  notifier: Notifier,
): Commands {
  async function forget(folder: TrackedFolder, what: Secret, { confirm }: Arguments): Promise<Forgotten> {
    const name = what.kind === "path" ? what.path : `the agent session ${clip(what.session, 12)}`;
    const call = (dryRun: boolean): Promise<Forgotten> =>
      withProgress(`Checkpoint: ${dryRun ? "looking for" : "forgetting"} ${name}`, (options) =>
        folder.call("forget", { what, dryRun }, options),
      );
    const plan = await call(true);
    if (plan.objects === 0) {
      // A purge that was cut short may be left to finish.
      const { warnings } = await call(false);
      const hint = joinAdvice(warnings.map(explain)) || "Nothing was changed.";
      throw new CheckpointError("NOTHING_TO_DO", nothingHeld(what), hint);
    }
    if (confirm !== false) {
      const paragraphs = [
        `This purges ${describeSecret(what, plan)}. ${whatStays(what)}`,
        ...plan.warnings.map((warning) => `⚠ ${problemText(warning)}`),
        FORGETTING_IS_FINAL,
      ];
      await askInDialog({ question: `Forget ${name}?`, paragraphs, buttons: ["Forget"] });
    }
    const done = await call(false);
    const shown = plan.warnings.map(problemText);
    const news = done.warnings.map(problemText).filter((text) => !shown.includes(text));
    notifier.info([`Purged ${describeSecret(what, done)}.`, ...news].join(" "));
    await Promise.all([folder.refresh(), panel.refresh()]);
    return done;
  }

  /** It never assumes the active file. */
  async function askForFile(given: Arguments): Promise<WorkspaceFile> {
    if ((given.uri ?? given.path) !== undefined) return chooseFile(folders, given);
    const folder = await chooseFolder(folders, given);
    const open = [fileHistory.file, activeFile(folders)].flatMap((file) =>
      file?.folder === folder ? file.path : [],
    );
    const deleted = (await folder.call("deletedFiles", {})).filter(({ path }) => !open.includes(path));
    const suggestions = [
      ...[...new Set(open)].map((value) => ({ value })),
      ...deleted.map(({ path }) => ({ value: path, description: "deleted" })),
    ];
    const placeholder = "Choose the file to purge from all history, or type its path";
    return {
      folder,
      path: await pickOrType(suggestions, {
        title: "Forget File",
        placeholder,
        typedAs: "Path",
        isExact: true,
      }),
    };
  }

  return {
    async forgetFile(given) {
      const { folder, path } = await askForFile(given);
      return forget(folder, { kind: "path", path }, given);
    },

    async forgetSession(given) {
      const folder = await chooseFolder(folders, given);
      const placeHolder = "Choose the session whose prompts and transcript to purge";
      const session = await chooseSession(folder, given, { placeHolder, among: { all: true } });
      return forget(folder, { kind: "session", session }, given);
    },
  };
}
