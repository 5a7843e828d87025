// What the list, the tabs and the text editor say about pending changes.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { titleOfAgent } from "../../model/agents";
import { countEdited } from "../../model/diff-results";
import { systemCode } from "../../model/errors";
import type { PendingFile, PendingHunk, Review, ReviewedTurn } from "../../model/review";
import { clip, formatAge, formatCount } from "../../model/wording";
import type { FolderPaths } from "../unsaved/documents";

const KEYS = { next: "N", previous: "P", keep: "K", undo: "U" };

/** "Ctrl+K, Shift+N". A remote window's extensions cannot tell which system the keyboard belongs to. */
export function keysOf(action: keyof typeof KEYS): string {
  const isRemote = vscode.env.remoteName !== undefined;
  const modifier = isRemote ? "Ctrl/Cmd" : process.platform === "darwin" ? "Cmd" : "Ctrl";
  return `${modifier}+K, Shift+${KEYS[action]}`;
}

export function titleOfTurn({ prompt, agent }: ReviewedTurn, length = 100): string {
  return clip(prompt ?? "", length) || `${titleOfAgent(agent)} turn`;
}

/** Who made it and when, and then the prompt. */
export function describeTurn({ agent, startedAt, isWorking, prompt }: ReviewedTurn): string {
  const head = `${titleOfAgent(agent)}, ${formatAge(startedAt)}${isWorking ? ", still working" : ""}`;
  return prompt ? `${head}\n${clip(prompt, 1000)}` : head;
}

/** Newest first. */
export function turnsOf(review: Review, hunks: readonly PendingHunk[]): ReviewedTurn[] {
  const ids = new Set(hunks.flatMap(({ turns }) => turns));
  return review.turns.filter(({ id }) => ids.has(id));
}

/** "+3 −1" for some of the hunks of some files. Empty where there are no lines. */
export function countLines(files: readonly PendingFile[]): string {
  const { added, removed } = countEdited(files.flatMap(({ hunks }) => hunks.flatMap(({ edits }) => edits)));
  return added + removed > 0 ? `+${formatCount(added)} −${formatCount(removed)}` : "";
}

/** What a hunk does, where its lines do not show that. */
export function describeHunk(
  folder: FolderPaths,
  file: PendingFile,
  { kind }: PendingHunk,
): string | undefined {
  if (kind === "name") return `renamed from ${file.from}`;
  if (kind === "mode") return describeMode(join(folder.folder, file.path));
  if (kind === "lines") return undefined;
  return file.kind === "added" ? "new" : file.kind === "deleted" ? "deleted" : "replaced";
}

/** No diff shows a mode, and the review does not have it. */
function describeMode(path: string): string {
  try {
    return `mode changed to ${(lstatSync(path).mode & 0o777).toString(8)}`;
  } catch (error) {
    if (!systemCode(error)) throw error;
    return "mode changed";
  }
}

/** "renamed from old.js, mode changed to 755". Empty for a file in which only lines changed. */
export function describeFile(folder: FolderPaths, file: PendingFile): string {
  return file.hunks.flatMap((hunk) => describeHunk(folder, file, hunk) ?? []).join(", ");
}
