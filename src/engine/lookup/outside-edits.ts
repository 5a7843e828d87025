// What agents' edit tools wrote outside the folder, and what a write has to say about it.
import { isAbsolute, sep } from "node:path";
import type { TurnRef } from "../../model/agents";
import { warning } from "../../model/errors";
import type { OutsideFile } from "../../model/outside";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { notesOnOutsideFile } from "../../model/wording/outside";
import { removedWorktreeWarning } from "../../model/wording/removed-worktrees";
import { hashOf } from "../../store/encoding/hashing";
import { ERASED } from "../../store/encoding/references";
import { unlessDamaged } from "../../store/objects/object-reader";
import { outsideEditsShape, type OutsideEdit } from "../../store/objects/outside-edits";
import type { Store } from "../../store/store";
import { readOutside } from "../../workspace/outside-file";
import type { Engine } from "../engine";

const MAX_NAMED = 10;

/** Each row of the history asks for the list, so the last one that was read is kept. */
const lastRead = new WeakMap<Store, { hash: Hash; edits: readonly OutsideEdit[] }>();

/** Oldest first. `undefined` if the list is damaged. */
export function readOutsideEdits(store: Store): readonly OutsideEdit[] | undefined {
  const { outside: hash } = store.history.agents;
  if (hash === undefined) return [];
  const known = lastRead.get(store);
  if (known?.hash === hash) return known.edits;
  const edits = unlessDamaged(() => store.objects.getList(hash, outsideEditsShape));
  if (edits) lastRead.set(store, { hash, edits });
  return edits;
}

/** Whether the file is as it was before the edit. False if that cannot be known. */
export function isAsBefore({ fs }: Engine, { path, isNew, copy, noCopy, stamp }: OutsideEdit): boolean {
  if (noCopy === "worktree") return fs.lstat(path) !== undefined;
  const now = readOutside(fs, path, copy?.size ?? 0);
  if (isNew) return now.kind === "absent";
  if (copy) return now.kind === "file" && hashOf(now.bytes) === copy.hash;
  return stamp !== undefined && "stamp" in now && now.stamp === stamp;
}

/** Without scratch files, and without a call that has written nothing so far. */
export function editsMadeOutside(engine: Engine, isWanted: (edit: OutsideEdit) => boolean): OutsideEdit[] {
  return (readOutsideEdits(engine.store) ?? []).filter(
    (edit) => isWanted(edit) && !edit.isScratch && (edit.call === undefined || !isAsBefore(engine, edit)),
  );
}

/** As a field to spread, which is absent when the turn wrote none. */
export function outsideOfTurn(engine: Engine, turn: TurnRef | undefined): { outside?: OutsideFile[] } {
  const edits = editsMadeOutside(engine, (edit) => edit.turn.id === turn?.id);
  return edits.length > 0 ? { outside: edits.map((edit) => presentOutside(engine, edit)) } : {};
}

export function presentOutside(
  { store }: Engine,
  { path, turn, isNew, copy, noCopy, folder }: OutsideEdit,
): OutsideFile {
  const hasCopy = copy !== undefined && copy.hash !== ERASED && !store.objects.isWithheld(copy.hash);
  const why = copy && !hasCopy ? "removed" : noCopy;
  return { path, turn: turn.id, isNew, hasCopy, ...(why && { noCopy: why }), ...(folder && { folder }) };
}

/** The copies of the files at or under a path, for `forget`. A path in the folder has none. */
export function outsideCopiesAt(store: Store, path: string): Hash[] {
  if (!isAbsolute(path)) return [];
  return (readOutsideEdits(store) ?? []).flatMap((edit) =>
    edit.copy && (edit.path === path || edit.path.startsWith(path + sep)) ? edit.copy.hash : [],
  );
}

/** For a write that goes back past these edits. A file that has been put back by hand is no longer worth naming. */
export function outsideWarnings(engine: Engine, isPassed: (edit: OutsideEdit) => boolean): Warning[] {
  if (!readOutsideEdits(engine.store)) {
    const message =
      "The list of files that agents wrote outside the folder is damaged. Any such file stays as it is.";
    return [{ code: "OUTSIDE_FOLDER", message }];
  }
  const firsts = new Map<string, OutsideEdit>();
  for (const edit of editsMadeOutside(engine, isPassed))
    if (!firsts.has(edit.path)) firsts.set(edit.path, edit);
  const left = [...firsts.values()].filter((edit) => !isAsBefore(engine, edit));
  const worktrees = left.filter(({ noCopy }) => noCopy === "worktree" || noCopy === "unsaved-worktree");
  const files = left.filter(
    ({ path, folder }) => !worktrees.some((each) => each.path === path || each.path === folder),
  );
  return [
    ...worktrees.map(({ path, noCopy }) => removedWorktreeWarning(path, noCopy === "worktree")),
    ...fileWarnings(files.map((edit) => presentOutside(engine, edit))),
  ];
}

function fileWarnings(files: readonly OutsideFile[]): Warning[] {
  if (files.length === 0) return [];
  const names = files.map((file) => `${file.path} (${notesOnOutsideFile(file)})`);
  const cause = `The agent wrote outside the folder, and that is not taken back: ${nameSome(names, MAX_NAMED)}.`;
  const [kept, another] = files.filter(({ hasCopy }) => hasCopy);
  if (!kept) return [{ code: "OUTSIDE_FOLDER", message: cause }];
  const remedy = { kind: "outsideCopy", ref: kept.turn, path: kept.path } as const;
  return [warning("OUTSIDE_FOLDER", cause, advise`To get ${another ? "a" : "the"} copy, use ${remedy}.`)];
}
