// What a write makes of the editors' unsaved text.
import { isUtf8 } from "node:buffer";
import type { UnsavedText } from "../model/checkpoint";
import { baseName } from "../model/paths";
import type { UnsavedEdit } from "../model/results";
import { mergeFile, mergeLimitOf } from "./merge/file-merge";
import type { MergeStyle } from "./merge/text-merge";

type Overlay = Map<string, UnsavedText>;

/** A file can be open both as text and as a notebook. */
function keyOf({ untitled, notebookType, path }: UnsavedText): string {
  return `${untitled ? "untitled" : "file"}:${notebookType ?? ""}:${path}`;
}

function byDocument(texts: readonly UnsavedText[]): Overlay {
  return new Map(texts.map((text) => [keyOf(text), text]));
}

/** Adds `text` to `taken`, as an untitled document with a note in its name if its place has other text. */
function addBeside(taken: Overlay, text: UnsavedText, noteOf: (count: number) => string): UnsavedText[] {
  // The editor knows a notebook by its extension.
  const extension = text.notebookType ? /(\.\w+)?$/ : /$/;
  let named = text;
  for (let count = 1; taken.has(keyOf(named)); count++) {
    if (taken.get(keyOf(named))?.text === text.text) return [];
    named = {
      ...text,
      path: baseName(text.path).replace(extension, ` (${noteOf(count)})$&`),
      untitled: true,
    };
  }
  taken.set(keyOf(named), named);
  return [named];
}

/** What other windows add to a window's own text. A second version of a document becomes an untitled one. */
export function besides(own: readonly UnsavedText[], others: readonly UnsavedText[]): UnsavedText[] {
  const taken = byDocument(own);
  return others.flatMap((other) => addBeside(taken, other, (count) => `window ${count + 1}`));
}

/** The editor reuses names such as Untitled-1, so the same name does not mean the same document. */
function reopen(open: Overlay, text: UnsavedText): void {
  if ([...open.values()].some((each) => each.untitled && each.text === text.text)) return;
  addBeside(open, text, (count) => (count === 1 ? "restored" : `restored ${count}`));
}

/** The unsaved text after a restore. An untitled document is never closed or replaced: no file stands in for it. */
export function restoredUnsaved(
  current: readonly UnsavedText[],
  saved: readonly UnsavedText[],
  isChosen: (text: UnsavedText) => boolean,
): UnsavedText[] {
  const result = byDocument(current.filter((text) => text.untitled || !isChosen(text)));
  for (const text of saved.filter(isChosen)) {
    if (text.untitled) reopen(result, text);
    else result.set(keyOf(text), text);
  }
  return [...result.values()];
}

/** The editors and the files beneath them at one moment. */
export interface Moment {
  unsaved: readonly UnsavedText[];
  /** The same for the same bytes. */
  hashOf(path: string): string | undefined;
  /** Undefined where there is no file, or its bytes cannot be had. */
  read(path: string): Buffer | undefined;
}

export interface Replayed {
  unsaved: UnsavedText[];
  /** Paths whose later edits could not be merged, and give way to the text that comes back. */
  replaced: string[];
  /** Paths whose later typing could not be merged, and stays. */
  stale: string[];
}

/**
 * Repeats a write's change from `before` to `after` in the editors as they are `now`. What is merged is what the
 * editor shows at each moment: the unsaved text, or else the file.
 */
export function replayedUnsaved(
  { before, after, now }: Record<"before" | "after" | "now", Moment>,
  { mayMerge, mayReplace }: { mayMerge: boolean; mayReplace: boolean },
): Replayed {
  const [result, from, to] = [byDocument(now.unsaved), byDocument(before.unsaved), byDocument(after.unsaved)];
  const [replaced, stale]: [string[], string[]] = [[], []];
  for (const [key, document] of new Map([...result, ...from, ...to])) {
    const { path, untitled } = document;
    const [was, wanted, typed] = [from.get(key), to.get(key), result.get(key)];
    const isBeneath = !untitled && !was && !wanted && before.hashOf(path) !== after.hashOf(path);
    if ((was?.text === wanted?.text && !isBeneath) || typed?.text === wanted?.text) continue;
    const isUntouched = typed
      ? typed.text === was?.text
      : untitled || now.hashOf(path) === before.hashOf(path);
    if (isUntouched) {
      if (wanted) result.set(key, wanted);
      else result.delete(key);
    } else if (untitled) {
      if (wanted) reopen(result, wanted);
    } else {
      const [base, ours, theirs] = [
        was?.text ?? before.read(path),
        typed?.text ?? now.read(path),
        wanted?.text ?? after.read(path),
      ];
      const text = mayMerge ? mergedUnsaved(document, [base, ours, theirs], { mayTouch: true }) : undefined;
      if (text !== undefined) result.set(key, { ...document, text });
      else if (wanted && (mayReplace || !typed)) {
        result.set(key, wanted);
        replaced.push(path);
      } else stale.push(path);
    }
  }
  return { unsaved: [...result.values()], replaced, stale };
}

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

type Version = string | Buffer | undefined;

/** A three-way merge of a document's text with versions of its file. Undefined unless the editor can show the result. */
export function mergedUnsaved(
  { path, notebookType }: UnsavedText,
  versions: [base: Version, ours: Version, theirs: Version],
  style: MergeStyle,
): string | undefined {
  const [base, ours, theirs] = versions.map((version) => {
    const bytes = typeof version === "string" ? Buffer.from(version) : version;
    if (!bytes || bytes.length > mergeLimitOf(path)) return undefined;
    // An editor's text never has the mark.
    return bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? bytes.subarray(3) : bytes;
  });
  const merged = base && ours && theirs && mergeFile(path, base, ours, theirs, style);
  if (merged?.conflicts !== 0 || !isUtf8(merged.bytes)) return undefined;
  const text = merged.bytes.toString();
  return notebookType && isJson(String(ours)) && !isJson(text) ? undefined : text;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** A document whose text stays is listed too if its file was written, so the editor can take the new bytes in. */
export function unsavedEdits(
  current: readonly UnsavedText[],
  wanted: readonly UnsavedText[],
  written: ReadonlySet<string>,
): UnsavedEdit[] {
  const [from, to] = [byDocument(current), byDocument(wanted)];
  return [...new Map([...from, ...to])]
    .map(([key, document]) => ({
      ...document,
      expected: from.get(key)?.text ?? null,
      text: to.get(key)?.text ?? null,
    }))
    .filter(({ path, untitled, expected, text }) => expected !== text || (!untitled && written.has(path)));
}
