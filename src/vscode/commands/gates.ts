import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";
import { clip } from "../../model/wording";
import type { Gate } from "../../model/workflow";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ReviewPanels } from "../review/review-panels";
import {
  describeApproving,
  describeEnd,
  describeStart,
  effectOfApproving,
  waitingIn,
} from "../session/gate-text";
import type { Notifier } from "../ui/notifier";
import { plainText, quote } from "../ui/plain-text";
import { withProgress } from "../ui/progress";
import { answerTo, askAndApply } from "../ui/questions";
import { offer, runCommand } from "../ui/run-command";
import type { Arguments } from "./arguments";
import { chooseFolder, foldersMeant } from "./choose-folder";
import type { Commands } from "./register";

export function gateCommands(folders: Folders, panels: ReviewPanels, notifier: Notifier): Commands {
  /** By request, so that a note is not lost with an answer that is refused. */
  const typedNotes = new Map<string, string>();

  async function answer(given: Arguments, approved: boolean): Promise<Gate> {
    const { folder, gate } = await chooseGate(folders, given);
    const subject = quote(gate.text);
    const question = {
      title: `${approved ? "Approve" : "Reject"} ${subject}`,
      placeholder: "Note (optional)",
      value: typedNotes.get(gate.id),
      prompt: approved ? describeApproving(gate) : "Rejecting changes no file.",
    };
    const answered = await askAndApply(
      given.note ?? (given.confirm === false ? "" : undefined),
      question,
      (note) => {
        typedNotes.set(gate.id, note);
        return folder.call("answerGate", { id: gate.id, approved, note: note.trim() || undefined });
      },
    ).finally(() => folder.refresh());
    typedNotes.delete(gate.id);
    if (!approved) {
      const where = folders.all.length > 1 ? folder.name : "the folder";
      notifier.info(
        `Rejected ${subject}. You can restore ${where} to ${describeStart(folder.overview, answered)}.`,
        { "Restore…": offer("restore", { folder: folder.key, ref: answered.since }) },
      );
    }
    return answered;
  }

  return {
    approveGate: (given) => answer(given, true),
    rejectGate: (given) => answer(given, false),

    async requestApproval(given) {
      const folder = await chooseFolder(folders, given);
      const question = {
        title: "Request Approval",
        placeholder: "What needs approving, such as: The data model",
      };
      return askAndApply(given.text, question, (text) =>
        withProgress(`Checkpoint: saving ${folder.name}`, (options) =>
          folder.call("requestGate", { text, phase: given.phase }, options),
        ).finally(() => folder.refresh()),
      );
    },

    async reviewGate(given) {
      const { folder, gate: asked } = await chooseGate(folders, given);
      const gate = await folder.call("reviewGate", { id: asked.id }).finally(() => folder.refresh());
      // Approve and Reject are there, beside the page.
      await runCommand("session.focus");
      const from = { kind: "checkpoint", ref: gate.since } as const;
      const { changes } = await folder.call("compare", {
        from,
        to: { kind: "checkpoint", ref: gate.checkpoint },
      });
      // A plan that is older than the history has no diff, and is read as it stands.
      const unchanged = changes.length === 0 ? (gate.documents ?? []) : [];
      for (const path of unchanged)
        await vscode.window.showTextDocument(vscode.Uri.joinPath(folder.uri, path), { preview: false });
      if (unchanged.length === 0) await panels.show(folder, from, { kind: "folder" });
    },
  };
}

/** The waiting request that the arguments name, the only one, or one that the user picks. */
async function chooseGate(
  folders: Folders,
  given: Arguments,
): Promise<{ folder: TrackedFolder; gate: Gate }> {
  const candidates = foldersMeant(folders, given);
  await Promise.all(candidates.map((folder) => folder.refresh()));
  const items = candidates.flatMap((folder) =>
    waitingIn(folder.overview)
      .filter(({ id }) => given.id === undefined || id === given.id)
      .map((gate) => ({
        label: plainText(clip(gate.text, 200)),
        description: plainText(
          [effectOfApproving(gate), candidates.length > 1 && folder.name].filter(Boolean).join(" · "),
        ),
        folder,
        gate,
      })),
  );
  const [first, second] = items;
  if (second)
    return answerTo(vscode.window.showQuickPick(items, { placeHolder: "Choose a request for approval" }));
  if (first) return first;
  const old = candidates.flatMap(({ overview }) => overview?.gates ?? []).find(({ id }) => id === given.id);
  throw new CheckpointError(
    "NOTHING_TO_DO",
    old ? describeEnd(old) : `No ${given.id === undefined ? "" : "such "}request is waiting for approval.`,
    "The Session view shows requests, and their answers are among its decisions.",
  );
}
