// The Markdown that the user reads before letting a tool write.
import { markdownCode, markdownText } from "../../model/wording/markdown";
import type { Outcome } from "../../model/results";
import { clip } from "../../model/wording";
import { describePreview } from "../writes/write-text";

export function describeInput(folder: string, input: Record<string, unknown>): string {
  const values = Object.entries(input).map(
    ([name, value]) =>
      `- ${text(name)}: ${markdownCode(clip(typeof value === "string" ? value : JSON.stringify(value), 500))}`,
  );
  return [`Folder: ${text(folder)}`, "", ...values].join("\n").trimEnd();
}

export function describePlannedWrite(folder: string, outcome: Outcome): string {
  const { shortId, label } = outcome.source;
  const source = `Bring back ${shortId}${label === null ? "" : ` (${label})`} in ${folder}.`;
  const preview = describePreview([{ folder: { name: folder }, outcome }], { leads: [], notes: [] });
  return [source, ...preview.split(/\n+/)].map(text).join("\n\n");
}

function text(plain: string): string {
  return markdownText(clip(plain, 1000));
}
