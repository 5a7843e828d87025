import type { UnsavedText } from "../model/checkpoint";
import { baseName } from "../model/paths";
import type { UnsavedEdit } from "../model/results";

type Overlay = Map<string, UnsavedText>;

function keyOf({ untitled, path }: UnsavedText): string {
  return `${untitled ? "untitled" : "file"}:${path}`;
}

function byDocument(texts: readonly UnsavedText[]): Overlay {
  return new Map(texts.map((text) => [keyOf(text), text]));
}

/** What other windows add to a window's own text. A second version of a document becomes an untitled one. */
export function besides(own: readonly UnsavedText[], others: readonly UnsavedText[]): UnsavedText[] {
  const taken = byDocument(own);
  return others.flatMap((other) => {
    let named = other;
    for (let count = 2; taken.has(keyOf(named)); count++) {
      if (taken.get(keyOf(named))?.text === other.text) return [];
      named = { ...other, path: `${baseName(other.path)} (window ${count})`, untitled: true };
    }
    taken.set(keyOf(named), named);
    return [named];
  });
}

/** The unsaved text after a restore. An untitled document is never closed: no file stands in for it. */
export function restoredUnsaved(
  current: readonly UnsavedText[],
  saved: readonly UnsavedText[],
  isChosen: (text: UnsavedText) => boolean,
): UnsavedText[] {
  const kept = current.filter((text) => text.untitled || !isChosen(text));
  const isOpen = ({ untitled, text }: UnsavedText): boolean =>
    untitled === true && kept.some((each) => each.untitled && each.text === text);
  return [...byDocument([...kept, ...saved.filter((text) => isChosen(text) && !isOpen(text))]).values()];
}

/** Repeats a change of unsaved text, except in documents that were typed in since. */
export function replayedUnsaved(
  current: readonly UnsavedText[],
  before: readonly UnsavedText[],
  after: readonly UnsavedText[],
): UnsavedText[] {
  const [result, from, to] = [byDocument(current), byDocument(before), byDocument(after)];
  for (const key of new Set([...from.keys(), ...to.keys()])) {
    const [now, wanted] = [result.get(key), to.get(key)];
    if (from.get(key)?.text === wanted?.text || (now && now.text !== from.get(key)?.text)) continue;
    if (wanted) result.set(key, wanted);
    else result.delete(key);
  }
  return [...result.values()];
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
