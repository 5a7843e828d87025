import * as vscode from "vscode";
import { messageOf } from "../../model/errors";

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
