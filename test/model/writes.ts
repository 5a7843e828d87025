// What a restore and an undo should make of a folder.
import { isDeepStrictEqual as same } from "node:util";
import { isBeneath, isContent, isSkipped, isWithin, parentsOf, pathsOf } from "./folder";
import type { Folder, Item, Seen, View } from "./folder";

/** Each chosen path becomes the target's, unless either side skipped it or it holds something skipped. */
export function restored(folder: Folder, now: View, target: View, chosen?: string) {
  const holdsSkipped = (path: string) =>
    [...now].some(([inner, { kind }]) => kind === "skipped" && isBeneath(inner, path));
  const isChosen = (path: string) => chosen === undefined || isWithin(path, chosen);
  const isBlocked = (path: string) => isChosen(path) && isContent(target.get(path)) && holdsSkipped(path);

  const result = new Map(folder);
  for (const path of pathsOf(now, target).filter(isChosen)) {
    if (isSkipped(now, path) || isSkipped(target, path) || [...parentsOf(path), path].some(isBlocked))
      continue;
    if (!target.has(path)) {
      if (!holdsSkipped(path)) result.delete(path);
      continue;
    }
    const missing = parentsOf(path).filter((parent) => result.get(parent)?.kind !== "directory");
    for (const each of [...missing, path]) result.set(each, target.get(each) as Item);
  }
  return result;
}

/** The view with the change from `from` to `to` made in it, or `undefined` if a later change is in the way. */
export function replayed(now: View, from: Folder, to: Folder) {
  const target = new Map(now);
  for (const path of changedPaths(from, to)) {
    const item = isSkipped(now, path) ? "conflict" : merged(now.get(path), from.get(path), to.get(path));
    if (item === "conflict") return undefined;
    if (item) target.set(path, item);
    else target.delete(path);
  }
  for (const parent of pathsOf(target).flatMap(parentsOf)) {
    if (isContent(target.get(parent))) return undefined;
    const old = now.get(parent);
    if (!target.has(parent))
      target.set(parent, old?.kind === "directory" ? old : { kind: "directory", mode: 0o755 });
  }
  return target;
}

export function changedPaths(a: Folder, b: Folder) {
  return pathsOf(a, b).filter((path) => !same(a.get(path), b.get(path)));
}

/** Every text is one line, so two different edits of a file always overlap. */
function merged(now: Seen | undefined, from: Item | undefined, to: Item | undefined) {
  if (same(now, from) || same(now, to)) return to;
  if (!now) return isContent(from) !== isContent(to) ? to : isContent(from) ? "conflict" : undefined;
  if (now.kind === "directory")
    return to?.kind === "directory" ? now : from?.kind === "directory" ? to : "conflict";
  if (now.kind !== "file" || from?.kind !== "file" || to?.kind !== "file") return "conflict";
  if (new Set([now.text, from.text, to.text]).size === 3) return "conflict";
  return {
    ...now,
    mode: now.mode === from.mode ? to.mode : now.mode,
    text: now.text === from.text ? to.text : now.text,
  };
}
