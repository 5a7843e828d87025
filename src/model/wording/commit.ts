// The text in which a commit's message is edited, and what is said of the commit afterwards.
import type { CommitDraft, CommitResult } from "../commit";
import { plural } from "./index";

/** Git's own mark. Unlike a rule that drops comments, it lets a line of the message start with `#`. */
const SCISSORS = "# ------------------------ >8 ------------------------";
const RULE = "# Only the text above that line is committed, lines with # included.";

export function describeBranch(branch: string | null): string {
  return branch ?? "a detached HEAD";
}

/** `howTo` says how to commit and how to cancel. */
export function textToEdit(message: string, { files, branch, warnings }: CommitDraft, howTo: string): string {
  const notes = [
    "Prompts may be private: remove what should not go into git.",
    howTo,
    "",
    `${plural(files.length, "file")} to commit on ${describeBranch(branch)}:`,
    ...files.map(
      ({ kind, path, from }) => `  ${kind.padEnd(8)}  ${from === undefined ? "" : `${from} → `}${path}`,
    ),
    ...warnings.flatMap((each) => ["", each.message]),
  ];
  const commented = notes.map((note) => `# ${note.replace(/[\p{Cc}\u2028\u2029]/gu, "\ufffd")}`.trimEnd());
  return [message, "", SCISSORS, RULE, ...commented, ""].join("\n");
}

/** The message in an edited text. The notes are left out even if the mark above them was deleted. */
export function messageIn(text: string): string {
  const lines = text.replace(/^\ufeff/, "").split(/\r?\n/);
  const rule = lines.lastIndexOf(RULE);
  const end = rule < 0 ? lines.lastIndexOf(SCISSORS) : rule - Number(lines[rule - 1] === SCISSORS);
  return (end < 0 ? lines : lines.slice(0, end)).join("\n").trim();
}

export function describeCommitted({ commit, branch, files, message }: CommitResult): string {
  const subject = message.split("\n", 1)[0] ?? "";
  return `Committed ${plural(files.length, "file")} as ${commit.slice(0, 7)} on ${describeBranch(branch)}: ${subject}`;
}
