// Says in words whatever the marked lines of a diff cannot show.
import type { Change } from "../model/checkpoint";
import {
  MAX_DIFF_BYTES,
  MAX_DIFF_LINES,
  switchesLineEndings,
  type FileDiff,
  type OpaqueDiff,
  type TextDiff,
  type TextEncoding,
} from "../model/diff-results";
import { isContent } from "../model/tree";
import { formatBytes, formatCount, plural } from "../model/wording";

const KIND_WORDS = { file: "a file", symlink: "a symbolic link", directory: "a folder" };

const UNSAVED_NOTES = {
  file: "This compares unsaved text. A side that has none shows its file.",
  untitled: "This is an untitled document, which has no file.",
};

const ENCODING_WORDS: Record<TextEncoding, string> = {
  "utf-8": "UTF-8",
  "utf-8-bom": "UTF-8 with BOM",
  "utf-16le": "UTF-16 LE",
  "utf-16be": "UTF-16 BE",
  "not-utf-8": "an unknown encoding (shown as Latin-1)",
};

/** A link's target is said in a note instead. */
export function hasLinesToShow({ before, after, edits }: TextDiff): boolean {
  return edits.length > 0 && (before?.kind === "file" || after?.kind === "file");
}

/** `diff` is absent for a folder, and when the file could not be read. */
export function fileNotes(change: Change, diff: FileDiff | undefined, ignoresWhitespace = false): string[] {
  const notes = pathNotes(change);
  if (!diff) return notes;
  const { before, after } = change;
  const keptBytes = isContent(before) && isContent(after) && before.hash === after.hash;
  if (diff.content !== "text") return [...notes, keptBytes ? "The content is the same." : opaqueNote(diff)];

  const content = [...linkNotes(diff), ...formatNotes(diff)];
  if (diff.approximate) {
    content.push("The versions differ too much to match up quickly, so some unchanged lines are marked too.");
  }
  if (diff.edits.length === 0) {
    const isHidden = ignoresWhitespace && diff.before && diff.after && !keptBytes;
    content.push(
      isHidden
        ? "The text is the same, apart from whitespace."
        : noEditsNote(diff, keptBytes, content.length > 0),
    );
  }
  return [...notes, ...content];
}

function pathNotes({ from, before, after, unsaved }: Change): string[] {
  if (unsaved) return [UNSAVED_NOTES[unsaved]];
  const notes = from === undefined ? [] : [`Renamed from ${from}.`];
  if (!before || !after) {
    if ((before ?? after)?.kind === "directory")
      notes.push(`An empty folder was ${after ? "added" : "deleted"}.`);
  } else if (before.kind !== after.kind) {
    notes.push(`Changed from ${KIND_WORDS[before.kind]} to ${KIND_WORDS[after.kind]}.`);
  } else if (before.mode !== after.mode) {
    const toggled = after.kind === "file" && (before.mode ^ after.mode) & 0o100;
    const meaning = toggled ? (after.mode & 0o100 ? " (now executable)" : " (no longer executable)") : "";
    notes.push(`Permissions changed from ${octal(before.mode)} to ${octal(after.mode)}${meaning}.`);
  }
  return notes;
}

function octal(mode: number): string {
  return mode.toString(8).padStart(3, "0");
}

function opaqueNote({ content, before, after }: OpaqueDiff): string {
  const sizes = [before, after].flatMap((version) => (version ? [version.size] : []));
  const rounded = sizes.map(formatBytes);
  const [first, second] = rounded[0] === rounded[1] ? sizes.map((size) => plural(size, "byte")) : rounded;
  const what = !second
    ? `was ${after ? "added" : "deleted"} (${first})`
    : first === second
      ? `changed (still ${first})`
      : `changed from ${first} to ${second}`;
  if (content === "binary") return `A binary file ${what}.`;
  const limits = `${formatBytes(MAX_DIFF_BYTES)} or ${formatCount(MAX_DIFF_LINES)} lines`;
  return `The file ${what}. It is too large to compare here: the limit is ${limits}.`;
}

function linkNotes({ before, after }: TextDiff): string[] {
  const [old, now] = [before, after].map((version) =>
    version?.kind === "symlink" ? version.lines.join("") : undefined,
  );
  if (old === undefined) return now === undefined ? [] : [`The link points to ${now}.`];
  if (now === undefined) return [`The link pointed to ${old}.`];
  return old === now ? [] : [`The link's target changed from ${old} to ${now}.`];
}

function formatNotes(diff: TextDiff): string[] {
  const [old, now] = [diff.before, diff.after].map((version) =>
    version?.kind === "file" && version.size > 0 ? version.format : undefined,
  );
  const notes: string[] = [];
  const encoding = (now ?? old)?.encoding ?? "utf-8";
  if (old && old.encoding !== encoding) {
    notes.push(`The encoding changed from ${ENCODING_WORDS[old.encoding]} to ${ENCODING_WORDS[encoding]}.`);
  } else if (!encoding.startsWith("utf-8")) {
    notes.push(`The file is in ${ENCODING_WORDS[encoding]}.`);
  }
  if (!old || !now) return notes;
  if (old.lineEndings && now.lineEndings && old.lineEndings !== now.lineEndings) {
    const unmarked = switchesLineEndings(diff) && diff.edits.length > 0;
    notes.push(
      `Line endings changed from ${old.lineEndings} to ${now.lineEndings}.` +
        (unmarked ? " Only other changes are marked." : ""),
    );
  }
  if (old.unterminated !== now.unterminated) {
    notes.push(`The newline at the end of the file was ${now.unterminated ? "removed" : "added"}.`);
  }
  return notes;
}

function noEditsNote({ before, after }: TextDiff, keptBytes: boolean, isExplained: boolean): string {
  if (!before || !after) return after ? "The new file is empty." : "The deleted file was empty.";
  if (keptBytes) return "The content is the same.";
  return isExplained
    ? "The text is otherwise the same."
    : "The file no longer differs. Refresh to update the list.";
}
