// How unsaved text differs between two sides. A side shows a document's unsaved text, or else its file.
import type { Change, UnsavedKind, UnsavedText } from "../../model/checkpoint";
import { comparePaths } from "../../model/paths";
import { isContent, type ContentEntry, type Entry } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";

export interface UnsavedSide {
  unsaved: readonly UnsavedText[];
  entryAt(path: string): Entry | undefined;
}

const DEFAULT_MODE = 0o644;

export function kindOf({ untitled }: UnsavedText): UnsavedKind {
  return untitled ? "untitled" : "file";
}

export function findUnsaved(
  texts: readonly UnsavedText[],
  path: string,
  kind: UnsavedKind,
): UnsavedText | undefined {
  return texts.find((text) => text.path === path && kindOf(text) === kind);
}

/** The unsaved text as if it were a file, with the mode of the one beneath it. */
export function entryOf({ text }: UnsavedText, beneath: Entry | undefined): ContentEntry {
  const bytes = Buffer.from(text);
  const mode = beneath?.kind === "file" ? beneath.mode : DEFAULT_MODE;
  return { kind: "file", mode, size: bytes.length, hash: hashOf(bytes) };
}

export function unsavedChanges(from: UnsavedSide, to: UnsavedSide): Change[] {
  const all = [...from.unsaved, ...to.unsaved];
  const documents = all.filter((text) => findUnsaved(all, text.path, kindOf(text)) === text);
  const changes = documents.flatMap((document): Change[] => {
    const [path, unsaved] = [document.path, kindOf(document)];
    const beneath = [from, to].map((side) => (document.untitled ? undefined : side.entryAt(path)));
    if (beneath.some((entry) => entry?.kind === "skipped")) return [];
    const [before, after] = [from, to].map((side, index) => {
      const [text, file] = [findUnsaved(side.unsaved, path, unsaved), beneath[index]];
      return text ? entryOf(text, file) : isContent(file) ? file : undefined;
    });
    if (before?.hash === after?.hash) return [];
    const kind = !before ? "added" : after ? "modified" : "deleted";
    return [{ path, kind, ...(after && { hash: after.hash, after }), ...(before && { before }), unsaved }];
  });
  return changes.sort((a, b) => comparePaths(a.path, b.path));
}
