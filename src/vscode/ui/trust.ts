import * as vscode from "vscode";
import { CheckpointError } from "../../model/errors";

/** `reason` finishes the sentence "This is not done in Restricted Mode, because…". */
export function requireTrust(reason: string): void {
  if (vscode.workspace.isTrusted) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `This is not done in Restricted Mode, because ${reason}.`,
    'Trust the folder with "Workspaces: Manage Workspace Trust", then try again.',
  );
}

export function requireTrustForRemotes(): void {
  requireTrust("a remote exchanges this folder's history with another machine");
}
