import * as vscode from "vscode";
import { Rewinding, type RewindInput } from "../../agents/rewind/rewinding";
import { titleOfAgent } from "../../model/agents";
import { CheckpointError } from "../../model/errors";
import type { RewindOutcome, RewindPart } from "../../model/rewind";
import { offersGit } from "../../model/wording/git-outcome";
import { titleOfRow } from "../../model/wording/history-rows";
import { changesFiles } from "../../model/wording/outcome-summary";
import { describeRewound } from "../../model/wording/rewind";
import { startInTerminal } from "../agents/agent-terminal";
import type { Folders } from "../folders/folders";
import type { ReviewPanels } from "../review/review-panels";
import type { Notifier } from "../ui/notifier";
import { quote } from "../ui/plain-text";
import { askInDialog, cancelled } from "../ui/questions";
import { offer } from "../ui/run-command";
import { requireTrust } from "../ui/trust";
import type { FolderWrite } from "../writes/report";
import { describePreview, WITH_GIT, WITH_IGNORED } from "../writes/write-text";
import type { Confirm, Writer } from "../writes/writer";
import type { Arguments } from "./arguments";
import { chooseTurn } from "./choose-turn";
import type { Commands } from "./register";

const SHOW = "Show Changes";
const NARROWER = new Map<string, RewindPart>([
  ["Files Only", "files"],
  ["Conversation Only", "conversation"],
]);

export function rewindCommands(
  folders: Folders,
  writer: Writer,
  panels: ReviewPanels,
  notifier: Notifier,
): Commands {
  async function rewind(given: Arguments): Promise<FolderWrite[]> {
    const request: RewindInput = { only: partIn(given), ignored: given.ignored, git: given.git };
    if (request.only !== "files") requireTrust("it opens a terminal to start an agent in this folder");
    const { folder, checkpoint } = await chooseTurn(folders, given, "Choose the turn to go back to before");
    const subject = `before ${quote(titleOfRow(await folder.call("rowOf", { ref: checkpoint.id })))}`;
    const place = { folder: folder.uri.fsPath, environment: process.env };
    const rewinding = await Rewinding.prepare(
      (name, input) => folder.call(name, input),
      checkpoint.id,
      place,
    );
    const { turn, prompt } = rewinding.point;
    const fate = (): string => describeRewound({ conversation: rewinding.conversation(request.only) });
    const showChanges = async (source: string): Promise<void> => {
      await panels.show(folder, { kind: "folder" }, { kind: "checkpoint", ref: source });
      notifier.info(`This is what rewinding to ${subject} would change. Nothing has been written.`, {
        "Rewind…": offer("rewind", { ...given, folder: folder.key, ref: checkpoint.id, until: undefined }),
      });
    };
    let outcome: RewindOutcome | undefined;

    const results = await writer.run(
      [
        {
          folder,
          call: async (stage, options) =>
            (outcome = await rewinding.write({ ...request, ...stage }, (input) =>
              folder.call("rewind", input, options),
            )),
        },
      ],
      {
        done: () => `Rewound ${request.only ? `the ${request.only} ` : ""}to ${subject}`,
        afterwards: () => (request.only === "files" ? {} : { note: fate(), buttons: copyButton(prompt) }),
        confirm: confirming(`Rewind to ${subject}?`, fate, request, showChanges),
        isUnattended: given.confirm === false,
      },
    );
    if (outcome?.resume)
      startInTerminal({ name: titleOfAgent(turn.agent), ...outcome.resume, prompt }).catch((error: unknown) =>
        notifier.error(error),
      );
    return results;
  }

  return { rewind };
}

function partIn({ files = true, conversation = true }: Arguments): RewindPart | undefined {
  if (files || conversation) return files === conversation ? undefined : files ? "files" : "conversation";
  throw new CheckpointError(
    "INVALID_INPUT",
    "There is nothing to rewind.",
    'Leave out "files" or "conversation".',
  );
}

/** An agent that opens with a question, such as whether to trust the folder, drops what is pasted. */
function copyButton(prompt: string | null): Record<string, () => unknown> {
  return prompt === null ? {} : { "Copy Old Prompt": () => vscode.env.clipboard.writeText(prompt) };
}

/** It changes the request to what the user chose. */
function confirming(
  question: string,
  fate: () => string,
  request: RewindInput,
  showChanges: (source: string) => Promise<void>,
): Confirm {
  return async (plans, leads) => {
    const any = (test: (outcome: (typeof plans)[number]["outcome"]) => boolean): boolean =>
      plans.some(({ outcome }) => test(outcome));
    const offers = [
      ...(any(({ ignored }) => ignored.length > 0) ? [WITH_IGNORED] : []),
      ...(any(offersGit) ? [WITH_GIT] : []),
    ];
    const choice = await askInDialog({
      question,
      paragraphs: [describePreview(plans, { leads: [...leads, fate()], notes: [], listsFiles: true })],
      buttons: [
        "Rewind",
        ...(!request.only && any(changesFiles) ? NARROWER.keys() : []),
        ...offers,
        ...(any(changesFiles) ? [SHOW] : []),
      ],
    });
    if (choice === SHOW) {
      for (const { outcome } of plans) await showChanges(outcome.source.id);
      throw cancelled();
    }
    request.only ??= NARROWER.get(choice);
    request.ignored = request.only !== "conversation" && (request.ignored || choice === WITH_IGNORED);
    request.git = request.only !== "conversation" && (request.git || choice === WITH_GIT);
    return offers.includes(choice) ? "replan" : undefined;
  };
}
