// The agent's side of a checkpoint: its transcript, and its own command to carry on.
import * as vscode from "vscode";
import { resumeCommand, titleOfAgent } from "../../model/agents";
import { settingAgainstTranscripts } from "../../model/config";
import { CheckpointError, explain, hasCode } from "../../model/errors";
import { formatBytes } from "../../model/wording";
import type { Arguments } from "./arguments";
import { chooseTurn } from "./choose-turn";
import type { Commands } from "./register";
import type { Folders } from "../folders/folders";
import type { ReviewPanels } from "../review/review-panels";
import type { Notifier } from "../ui/notifier";
import { openSetting } from "../ui/run-command";
import type { Reports } from "../ui/reports";
import { requireTrust } from "../ui/trust";

const MAX_SHOWN_BYTES = 16 * 1024 * 1024;

export function conversationCommands(
  folders: Folders,
  panels: ReviewPanels,
  reports: Reports,
  notifier: Notifier,
): Commands {
  async function showTranscript(given: Arguments): Promise<{ isShown: boolean }> {
    const { folder, checkpoint } = await chooseTurn(folders, given, "Choose a turn to see its transcript");
    const { id: ref, shortId, agent } = checkpoint;
    let size: number;
    try {
      ({ size } = await folder.call("transcript", { ref, length: 0 }));
    } catch (error) {
      if (!hasCode(error, "UNKNOWN_PATH")) throw error;
      const key = folder.config && settingAgainstTranscripts(folder.config);
      if (key)
        notifier.info(`${error.message} Turn on checkpoint.${key} to keep one with each turn from now on.`, {
          "Open Setting": () => openSetting(`checkpoint.${key}`),
        });
      else notifier.info(explain(error));
      return { isShown: false };
    }
    // A checkpoint between two turns has a copy, and no page.
    if (!given.raw && checkpoint.turn) {
      await panels.showConversation(folder, ref);
      return { isShown: true };
    }
    const offset = Math.max(0, size - MAX_SHOWN_BYTES);
    const { bytes } = await folder.call("transcript", { ref, offset });
    const title = `${titleOfAgent(agent.name ?? "Agent")} transcript at ${shortId}`;
    await reports.publish(title, new TextDecoder().decode(bytes))();
    if (offset > 0) {
      notifier.info(
        `This is the last ${formatBytes(MAX_SHOWN_BYTES)} of ${formatBytes(size)}. For all of it, run: checkpoint transcript ${shortId}`,
      );
    }
    return { isShown: true };
  }

  async function resumeAgentSession(given: Arguments): Promise<{ command: string }> {
    requireTrust("it opens a terminal to start an agent in this folder");
    const { folder, checkpoint } = await chooseTurn(folders, given, "Choose a turn of the session to resume");
    const { name, session } = checkpoint.agent;
    const command = resumeCommand(name, session);
    if (name === null || command === null) {
      throw new CheckpointError(
        "NOTHING_TO_DO",
        `${checkpoint.shortId} has no agent session that can be resumed.`,
        "Choose a turn of a connected agent.",
      );
    }
    const terminal = vscode.window.createTerminal({ name: titleOfAgent(name), cwd: folder.uri });
    terminal.show();
    terminal.sendText(command, false);
    notifier.info("Press Enter to resume. The conversation is not rewound.");
    return { command };
  }

  return { showTranscript, resumeAgentSession };
}
