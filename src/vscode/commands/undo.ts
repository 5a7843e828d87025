import { CheckpointError } from "../../model/errors";
import type { Overview, Warning } from "../../model/results";
import { describeUnwound } from "../../model/wording/rewind";
import { WRITES, type WriteSummary } from "../../model/writes";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { askInDialog } from "../ui/questions";
import type { FolderWrite } from "../writes/report";
import { describePreview } from "../writes/write-text";
import type { Confirm, Writer } from "../writes/writer";
import type { Arguments } from "./arguments";
import { readableOf } from "./choose-checkpoint";
import type { Commands } from "./register";

const ACTIONS = {
  undo: { ...WRITES.undo, pending: ({ interrupted, undo }: Overview) => interrupted ?? undo },
  redo: { ...WRITES.redo, pending: ({ redo }: Overview) => redo },
  continueRestore: {
    verb: "Finish",
    done: "Finished",
    pending: ({ interrupted }: Overview) => interrupted,
  },
};

const WORTH_ASKING: Warning["code"][] = [
  "GIT_MOVED",
  "GIT_BUSY",
  "FOLDER_REPLACED",
  "UNSAVED_LEFT",
  "UNSAVED_REPLACED",
];

type Action = keyof typeof ACTIONS;

export function undoCommands(folders: Folders, writer: Writer): Commands {
  async function run(action: Action, given: Arguments): Promise<FolderWrite[]> {
    const { verb, done } = ACTIONS[action];
    const { targets, write } = await findWrite(folders, action, given.safety);
    const name = `the ${WRITES[write.original.operation].noun}`;
    // One keystroke reverses these, so they ask only when there is something to warn of.
    const confirm: Confirm = async (plans, leads) => {
      const warnings = plans.flatMap(({ outcome }) => outcome.warnings);
      const leavesGit = plans.some(({ outcome }) => outcome.git?.left.length);
      if (!leavesGit && !warnings.some(({ code }) => WORTH_ASKING.includes(code))) return;
      const paragraphs = [describePreview(plans, { leads, notes: [] })];
      await askInDialog({ question: `${verb} ${name}?`, paragraphs, buttons: [verb] });
    };
    // The Undo button of an undo that was cut short goes back to before that undo.
    const isUnfinishedUndo = ({ overview }: TrackedFolder): boolean =>
      overview?.interrupted?.operation === "undo" && overview.interrupted.safety === given.safety;
    if (action === "undo" && targets.some(isUnfinishedUndo)) return run("redo", given);
    return writer.run(
      targets.map((folder) => ({ folder, call: (input, options) => folder.call(action, input, options) })),
      {
        done: () => (write.operation === "bisect" ? "Put the folder back" : `${done} ${name}`),
        afterwards: (outcome) =>
          action === "undo" && write.original.operation === "rewind"
            ? { note: describeUnwound(outcome) }
            : {},
        confirm,
        isUnattended: given.confirm === false,
      },
    );
  }

  return {
    undoRestore: (given) => run("undo", given),
    redoRestore: (given) => run("redo", given),
    continueRestore: (given) => run("continueRestore", given),
  };
}

/** The window's newest write, or the one that `safety` names, and the folders that took part in it. */
async function findWrite(
  folders: Folders,
  action: Action,
  safety?: string,
): Promise<{ write: WriteSummary; targets: TrackedFolder[] }> {
  const pending: { folder: TrackedFolder; write: WriteSummary }[] = [];
  for (const folder of await readableOf(folders.required())) {
    const write = ACTIONS[action].pending(await folder.call("overview", {}));
    if (write) pending.push({ folder, write });
  }
  const newest = pending
    .map(({ write }) => write)
    .filter((write) => safety === undefined || write.safety === safety)
    .toSorted((a, b) => b.at.localeCompare(a.at))[0];
  if (!newest) {
    const verb = ACTIONS[action].verb.toLowerCase();
    throw new CheckpointError(
      "NOTHING_TO_DO",
      safety === undefined ? `There is no restore to ${verb}.` : `That is no longer the change to ${verb}.`,
      'Use "Checkpoint: Restore" to go to any checkpoint.',
    );
  }
  const targets = pending
    .filter(({ write }) => write === newest || (write.group !== null && write.group === newest.group))
    .map(({ folder }) => folder);
  return { write: newest, targets };
}
