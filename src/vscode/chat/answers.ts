// What @checkpoint says. No model is called, and nothing here writes to a folder.
import * as vscode from "vscode";
import type { Checkpoint } from "../../model/checkpoint";
import { CheckpointError, messageOf, toCheckpointError, type ErrorJson } from "../../model/errors";
import { markdownCode, markdownText } from "../../model/wording/markdown";
import { problemText } from "../../model/wording/remedy-buttons";
import { clip, describePhase, titleOf } from "../../model/wording";
import { findRef, readableOf } from "../commands/choose-checkpoint";
import { siblingsOf } from "../commands/restore";
import type { FolderSave } from "../commands/save";
import type { Folders } from "../folders/folders";
import { summarize } from "../history/checkpoint-text";
import { runCommand } from "../ui/run-command";
import { describePreview, type NamedOutcome } from "../writes/write-text";

const LISTED = 10;

const HELP = `I save and restore checkpoints of your work, without calling a model.

- \`/save\` saves a checkpoint. Text after it is the label.
- \`/list\` lists the newest checkpoints. Text after it is searched for.
- \`/restore\` with an id or a label shows what restoring would change, and a button to do it.
- \`/brief\` sums up the session for a fresh conversation, or with an id or a label, as it was then.
`;

interface Turn {
  folders: Folders;
  /** What follows the command. */
  typed: string | undefined;
  stream: vscode.ChatResponseStream;
  signal: AbortSignal;
}

const ANSWERS = new Map(Object.entries({ save, list, restore, brief }));

export function chatHandler(folders: Folders): vscode.ChatRequestHandler {
  return async ({ command, prompt }, _context, stream, token) => {
    const answer = ANSWERS.get(command ?? "");
    if (!answer) return stream.markdown(HELP);
    const cancellation = new AbortController();
    const listener = token.onCancellationRequested(() => cancellation.abort());
    try {
      await answer({ folders, typed: prompt.trim() || undefined, stream, signal: cancellation.signal });
    } catch (error) {
      stream.markdown(text(problemText(toCheckpointError(error))));
    } finally {
      listener.dispose();
    }
  };
}

async function save({ typed, stream }: Turn): Promise<void> {
  const given = { label: typed, confirm: false };
  const results = await runCommand<FolderSave[] | { error: ErrorJson }>("save", given);
  if ("error" in results) throw CheckpointError.fromJSON(results.error);
  for (const result of results) {
    const folder = text(result.folder);
    if ("error" in result) stream.markdown(`${folder} was not saved. ${text(problemText(result.error))}\n\n`);
    else
      stream.markdown(`Saved ${nameOf(result.checkpoint)}${results.length > 1 ? ` in ${folder}` : ""}.\n\n`);
  }
}

async function list({ folders, typed, stream, signal }: Turn): Promise<void> {
  for (const folder of await readableOf(folders.required())) {
    const checkpoints = await folder.call(
      "list",
      { limit: LISTED, search: typed, inherited: true },
      { signal },
    );
    const lines = checkpoints.map((checkpoint) => {
      const facts = [summarize(checkpoint), describePhase(checkpoint.workflow)].filter(Boolean).join(" · ");
      return `- ${nameOf(checkpoint)} ${text(facts)}`;
    });
    if (folders.all.length > 1) stream.markdown(`#### ${text(folder.name)}\n\n`);
    const none = typed ? `No checkpoint matches "${text(typed)}".` : "There is no checkpoint yet.";
    stream.markdown(`${lines.join("\n") || none}\n\n`);
  }
  stream.button({ title: "Show History", command: "checkpoint.history.focus" });
}

async function restore(turn: Turn): Promise<void> {
  const { folders, typed, stream, signal } = turn;
  if (typed === undefined) {
    stream.markdown("Name a checkpoint after `/restore`, by its id or its label.\n\n");
    return list(turn);
  }
  const chosen = await findRef(folders.required(), typed);
  const plans: NamedOutcome[] = [];
  for (const { folder, checkpoint } of await siblingsOf(folders, chosen)) {
    const input = { ref: checkpoint.id, stage: "preview", restoreUnsaved: true } as const;
    plans.push({ folder, outcome: await folder.call("restore", input, { signal }) });
  }
  const lines = describePreview(plans, { leads: [], notes: [] }).split(/\n+/);
  stream.markdown(`Nothing has been written. Restoring ${nameOf(chosen.checkpoint)} would do this:\n\n`);
  stream.markdown(`${lines.map((line) => `- ${text(line)}`).join("\n")}\n\n`);
  const given = { folder: chosen.folder.key, ref: chosen.checkpoint.id };
  stream.button({ title: "Restore…", command: "checkpoint.restore", arguments: [given] });
}

async function brief({ folders, typed, stream, signal }: Turn): Promise<void> {
  const { folder, checkpoint } =
    typed === undefined
      ? { folder: folders.ofActiveEditor() ?? folders.required()[0], checkpoint: undefined }
      : await findRef(folders.required(), typed);
  if (!folder) return;
  const ref = checkpoint?.id;
  stream.markdown((await folder.call("brief", { ref }, { signal })).text);
  stream.button({
    title: "Copy Brief",
    command: "checkpoint.copyBrief",
    arguments: [{ folder: folder.key, ref }],
  });
}

function nameOf(checkpoint: Checkpoint): string {
  return `**${text(titleOf(checkpoint))}** ${markdownCode(checkpoint.shortId)}`;
}

function text(typed: string): string {
  return markdownText(clip(typed, 1000));
}

/** Some editors that are built on VS Code lack the chat API, or have one that refuses. */
export function registerParticipant(
  handler: vscode.ChatRequestHandler,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  try {
    const participant = vscode.chat.createChatParticipant("checkpoint.chat", handler);
    participant.iconPath = new vscode.ThemeIcon("history");
    return participant;
  } catch (error) {
    log.info(`@checkpoint is not available in this editor's chat: ${messageOf(error)}`);
    return vscode.Disposable.from();
  }
}
