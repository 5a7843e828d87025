// The changes that the user undid in a review, read from the writes that took them back.
import { decodeUnlessBinary } from "../../history/file-diff";
import { textHunks } from "../../history/patch/text-hunks";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { comparePaths } from "../../model/paths";
import { isContent, samePathState, type Edit } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import { editsShape } from "../../store/encoding/stored-json";
import type { WriteRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { Store } from "../../store/store";
import type { Engine } from "../engine";
import { liveFile } from "../lookup/live-content";
import type { PrivateFiles } from "../lookup/private-files";
import { withStillUndone } from "./still-undone";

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

/** Only what is still undone. `reversals` are the edits by which the user has since made a file just as it was. */
export function undoneChanges(
  engine: Engine,
  files: PrivateFiles,
  tokens: readonly string[],
): { changes: UndoneChange[]; reversals: Edit[] } {
  const { store } = engine;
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
  const pairs = edits.map((edit): [Edit, Omit<UndoneChange, "patch">] => {
    const { path, before: made, after: back } = edit;
    if (!isContent(made)) return [edit, { path, kind: "deleted" }];
    if (isContent(back)) return [edit, { path, kind: made.hash === back.hash ? "mode" : "modified" }];
    const from = recreated.get(made.hash);
    recreated.delete(made.hash);
    return [edit, from === undefined ? { path, kind: "added" } : { path, kind: "renamed", from }];
  });
  const oldNames = new Set(pairs.map(([, { from }]) => from));
  const [changes, reversals]: [UndoneChange[], Edit[]] = [[], []];
  for (const [edit, change] of pairs) {
    const { path, kind } = change;
    const left = leftOf(engine, edit, kind);
    if (left === "as made") reversals.push({ ...edit, before: edit.after, after: edit.before });
    if (typeof left === "string" || (kind === "deleted" && oldNames.has(path))) continue;
    const hasPatch = kind === "added" || kind === "modified";
    changes.push({
      ...change,
      patch: () => (hasPatch && !isPrivate(edit) ? patchOf(store, edit, left.text) : ""),
    });
  }
  return { changes: changes.sort((a, b) => comparePaths(a.path, b.path)), reversals };
}

/**
 * What is left of an undo in the folder: nothing, since the file is as it was made or has all of the change again,
 * or else something. Then `text` has only the changes that are still undone, if the file was edited since.
 */
function leftOf(
  engine: Engine,
  { path, before: made, after: back }: Edit,
  kind: UndoneChange["kind"],
): "as made" | "nothing" | { text?: string } {
  const live = liveFile(engine, path, `The agent is told of the undo in ${path} unchecked`);
  if (!isContent(made)) return live === "gone" ? "as made" : {};
  if (!live || live === "gone") return {};
  const { bytes, mode } = live;
  const hash = hashOf(bytes);
  if (kind === "mode" && mode !== made.mode) return {};
  if (hash === made.hash) return "as made";
  if (!isContent(back) || kind === "mode") return "nothing";
  if (hash === back.hash) return {};
  const [without, withChange] = [textOf(engine.store, back), textOf(engine.store, made)];
  const now = decodeUnlessBinary(bytes)?.text;
  if (without === undefined || withChange === undefined || now === undefined) return {};
  const text = withStillUndone(without, withChange, now);
  return text === without && withChange !== without ? "nothing" : { text };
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

function textOf({ objects }: Store, state: Edit["before"]): string | undefined {
  if (!isContent(state)) return "";
  if (state.size > MAX_DIFF_BYTES || !objects.holds(state.hash)) return undefined;
  return unlessDamaged(() => decodeUnlessBinary(objects.get(state.hash, state.size))?.text);
}

function patchOf(store: Store, { before, after }: Edit, withChange = textOf(store, before)): string {
  const without = textOf(store, after);
  if (without === undefined || withChange === undefined) return "";
  return Buffer.concat(textHunks(Buffer.from(without), Buffer.from(withChange))).toString();
}
