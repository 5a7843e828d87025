import * as vscode from "vscode";

const KEYS = { next: "J", previous: "P", keep: "K", undo: "U" };

/** "Ctrl+K, Shift+J". A remote window's extensions cannot tell which system the keyboard belongs to. */
export function keysOf(action: keyof typeof KEYS): string {
  const isRemote = vscode.env.remoteName !== undefined;
  const modifier = isRemote ? "Ctrl/Cmd" : process.platform === "darwin" ? "Cmd" : "Ctrl";
  return `${modifier}+K, Shift+${KEYS[action]}`;
}
