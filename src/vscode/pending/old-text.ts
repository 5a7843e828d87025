// The lines that a pending hunk replaced, for a hover.
import * as vscode from "vscode";
import type { PendingHunk } from "../../model/review";
import { plural } from "../../model/wording";
import { markdownBlock } from "../../model/wording/markdown";

const [MAX_LINES, MAX_LINE_LENGTH] = [20, 200];

/** `undefined` for a hunk that only adds lines. */
export function oldTextOf(
  { edits }: PendingHunk,
  reviewed: string,
  language: string,
): vscode.MarkdownString | undefined {
  const removals = edits.filter(({ beforeCount }) => beforeCount > 0);
  const [first, last] = [removals[0], removals.at(-1)];
  if (!first || !last) return undefined;
  const lines = reviewed.split(/\r?\n/, last.beforeStart + last.beforeCount).slice(first.beforeStart);
  const shown = lines
    .slice(0, MAX_LINES)
    .map((line) =>
      line.length > MAX_LINE_LENGTH
        ? `${line.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, "")}…`
        : line,
    );
  const title = edits.some(({ afterCount }) => afterCount > 0)
    ? "Before the agent's change"
    : "The agent removed";
  const more = lines.length > shown.length ? `and ${plural(lines.length - shown.length, "more line")}` : "";
  return new vscode.MarkdownString(`${title}:\n${markdownBlock(shown.join("\n"), language)}${more}`);
}
