// The questions that come before history leaves the machine.
import type { Extras, Outgoing } from "../../model/sharing";
import {
  describeLoss,
  describeOutgoing,
  extrasThatMatter,
  describeUncheckpointed,
  whatFollows,
} from "../../model/wording/sharing";
import { clip, nameSome } from "../../model/wording";
import type { Agree } from "../../service/tasks/remote-approval";
import { saveIn } from "../commands/save";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { Notifier } from "../ui/notifier";
import { withProgress } from "../ui/progress";
import { askInDialog } from "../ui/questions";
import { unsavedFilesOf } from "../unsaved/documents";

/** Only checkpoints are sent, so work that none holds would be missed on the other machine. */
export async function offerToSave(
  folder: TrackedFolder,
  notifier: Notifier,
  verb: "Export" | "Push",
): Promise<void> {
  const status = await withProgress(`Checkpoint: looking for changes in ${folder.name}`, (options) =>
    folder.call("status", {}, options),
  );
  const dirty = unsavedFilesOf(folder).map(({ path }) => path);
  const missing = [describeUncheckpointed(status), dirty.length > 0 && `unsaved text in ${nameSome(dirty)}`];
  if (!missing.some(Boolean)) return;
  const detail = `Only checkpoints are sent. Without a new one, this may leave out ${missing.filter(Boolean).join(", and ")}.`;
  const save = `Save and ${verb}`;
  if ((await ask("Save a checkpoint first?", [detail], save, `${verb} Without Saving`)) === save)
    await saveIn(folder, notifier, (options) => folder.call("save", {}, options));
}

/** Shows what a bundle would hold, again after each change of mind, and gives what was agreed to. */
export async function confirmExport(
  subject: string,
  preview: (extras: Partial<Extras>) => Promise<Outgoing>,
  extras: Partial<Extras>,
): Promise<Extras> {
  const holds = await preview(extras);
  const { prompts, ignored } = holds;
  const matters = extrasThatMatter(holds);
  const changes: Record<string, Partial<Extras>> = {
    ...(matters.prompts && { [`${prompts ? "Leave Out" : "Add"} Prompts`]: { prompts: !prompts } }),
    ...(matters.ignored && {
      [`${ignored ? "Leave Out" : "Add"} Ignored and Secret Files`]: { ignored: !ignored },
    }),
  };
  const paragraphs = [factsOf(holds), "The file is not encrypted: anyone who has it can read what it holds."];
  const change = changes[await ask(`Export ${subject}?`, paragraphs, "Export", ...Object.keys(changes))];
  return change ? confirmExport(subject, preview, { prompts, ignored, ...change }) : { prompts, ignored };
}

/** No argument of a command skips this. */
export function agreeToSend(folder: TrackedFolder, button: "Push" | "Start Mirror"): Agree {
  return async ({ remote, holds }) => {
    const mirror = remote.mirror || button === "Start Mirror";
    const isPartial = "Left behind" in describeOutgoing(holds);
    const paragraphs = [
      remote.url,
      ...[describeLoss(remote) ?? []].flat(),
      factsOf(holds),
      `${whatFollows({ mirror })}${isPartial ? ' "Checkpoint: Manage Remotes" changes what is sent.' : ""}`,
    ];
    await ask(`Send the history of ${folder.name} to ${remote.name}?`, paragraphs, button);
  };
}

function factsOf(holds: Outgoing): string {
  return Object.entries(describeOutgoing(holds))
    .map(([heading, lines]) => clip(`${heading}: ${lines.join("; ")}`, 400))
    .join("\n");
}

function ask(question: string, paragraphs: string[], ...buttons: string[]): Promise<string> {
  return askInDialog({ question, paragraphs, buttons, isHarmless: true });
}
