// The changes that the user undid in a review, read from the writes that took them back.
import { decodeUnlessBinary } from "../../history/file-diff";
import { textHunks } from "../../history/patch/text-hunks";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { comparePaths } from "../../model/paths";
import { isContent, samePathState, type Edit } from "../../model/tree";
import { editsShape } from "../../store/encoding/stored-json";
import type { WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Store } from "../../store/store";
import type { PrivateFiles } from "../lookup/private-files";

export interface UndoneChange {
  path: string;
  /** What had been done to the file. */
  kind: "added" | "deleted" | "modified" | "mode" | "renamed";
  /** The name that a renamed file has again. */
  from?: string;
  /** The change as it had been made. Empty for a file that is private, is not text or is no longer stored. */
  patch: () => string;
}

/** Oldest first. A write that was itself undone has left the stack. */
export function standingUndos(store: Store, tokens: readonly string[]): WriteRecord[] {
  return store.writes.undo.filter(({ token }) => tokens.includes(token));
}

export function undoneChanges(store: Store, files: PrivateFiles, tokens: readonly string[]): UndoneChange[] {
  const edits = joinEdits(
    standingUndos(store, tokens).flatMap(
      ({ edits: list }) => unlessDamaged(() => store.objects.getList(list, editsShape)) ?? [],
    ),
  );
  const test = files.testFor(() => new Map(), undefined);
  const isPrivate = ({ path, before, after, ignored }: Edit): boolean =>
    ignored === true ||
    [before, after].some((state) => isContent(state) && test(path, { hash: state.hash, hasArrived: false }));

  // Each edit leads from the agent's version to the one without its change.
  const recreated = new Map(
    edits.flatMap(({ path, before, after }) =>
      !isContent(before) && isContent(after) && after.size > 0 ? [[after.hash, path] as const] : [],
    ),
  );
  const changes = edits.map((edit): UndoneChange => {
    const { path, before: made, after: back } = edit;
    const patch = (): string => (isPrivate(edit) ? "" : patchOf(store, edit));
    if (!isContent(made)) return { path, kind: "deleted", patch: () => "" };
    if (isContent(back)) return { path, kind: made.hash === back.hash ? "mode" : "modified", patch };
    const from = recreated.get(made.hash);
    recreated.delete(made.hash);
    return from === undefined
      ? { path, kind: "added", patch }
      : { path, kind: "renamed", from, patch: () => "" };
  });
  const oldNames = new Set(changes.map(({ from }) => from));
  return changes
    .filter(({ path, kind }) => kind !== "deleted" || !oldNames.has(path))
    .sort((a, b) => comparePaths(a.path, b.path));
}

/** Hunks that were undone one after another make one edit, unless something else changed the file between them. */
function joinEdits(edits: readonly Edit[]): Edit[] {
  const byPath = new Map<string, Edit[]>();
  for (const edit of edits.filter(({ before, after }) => isContent(before) || isContent(after))) {
    const earlier = byPath.get(edit.path) ?? [];
    const last = earlier.at(-1);
    const continues = last && samePathState(last.after, edit.before);
    byPath.set(
      edit.path,
      continues ? earlier.with(-1, { ...edit, before: last.before }) : [...earlier, edit],
    );
  }
  return [...byPath.values()].flat().filter(({ before, after }) => !samePathState(before, after));
}

function patchOf({ objects }: Store, { before: made, after: back }: Edit): string {
  const textOf = (state: Edit["before"]): string | undefined => {
    if (!isContent(state)) return "";
    if (state.size > MAX_DIFF_BYTES || !objects.holds(state.hash)) return undefined;
    return unlessDamaged(() => decodeUnlessBinary(objects.get(state.hash, state.size))?.text);
  };
  const [without, withChange] = [textOf(back), textOf(made)];
  if (without === undefined || withChange === undefined) return "";
  return Buffer.concat(textHunks(Buffer.from(without), Buffer.from(withChange))).toString();
}
