// Brings the user's index up to a commit that was made beside it. What was staged stays staged.
import { join } from "node:path";
import { mergeText } from "../../../history/merge/text-merge";
import type { CommitFile } from "../../../model/review";
import type { FileToStore } from "../../../workspace/git/commit/conversion";
import { GitFailure } from "../../../workspace/git/git";
import {
  MODES,
  sameEntry,
  type Entry,
  type EntryChanges,
  type UserRepository,
} from "../../../workspace/git/commit/user-repository";
import { carried, isText, type Content, type Site } from "./content";

type Entries = ReadonlyMap<string, Entry>;

const TRIES = 3;

/** `byHooks` is how HEAD differs from what was planned. */
export async function updateIndex(site: Site, content: Content, byHooks: EntryChanges): Promise<void> {
  const { repository } = site;
  for (let tries = 1; ; tries++) {
    const isFree = await repository.waitForIndex();
    // It is read again, since the hooks may have run for minutes.
    const index = await repository.index();
    const changes = await withCommitted(site, content, index);
    for (const [path, entry] of byHooks) {
      const [planned, staged] = [entryAt(path, content.changes, content.tree), entryAt(path, changes, index)];
      changes.set(path, (await merged(repository, planned, staged, entry ?? undefined)) ?? null);
    }
    try {
      return await repository.setEntries(changes, index);
    } catch (error) {
      if (!(error instanceof GitFailure) || !isFree || tries === TRIES) throw error;
    }
  }
}

export function entryAt(path: string, changes: EntryChanges, entries: Entries): Entry | undefined {
  return changes.has(path) ? (changes.get(path) ?? undefined) : entries.get(path);
}

async function withCommitted(
  { repository, conversion }: Site,
  { planned, changes, tree }: Content,
  index: Entries,
): Promise<EntryChanges> {
  const result: EntryChanges = new Map();
  const isThere = (path: string): boolean =>
    repository.git.fs.lstat(join(repository.place.workTree, path)) !== undefined;
  // A file that has been made again since, and staged, stays.
  for (const [path, entry] of changes)
    if (!entry && (sameEntry(index.get(path), tree.get(path)) || !isThere(path))) result.set(path, null);

  // An intent to add has the empty file's id.
  const empty = await repository.line(["hash-object", "--stdin"]);
  const both: { file: CommitFile; path: string; old?: Entry; staged: Entry; committed: Entry }[] = [];
  for (const file of planned) {
    const path = file.after?.path ?? "";
    const committed = changes.get(path);
    if (!committed) continue;
    const source = file.before && tree.has(file.before.path) ? file.before.path : path;
    const old = tree.get(source);
    const isStagedHere =
      !sameEntry(index.get(path), tree.get(path)) && (tree.has(path) || index.get(path)?.id !== empty);
    const staged = isStagedHere ? index.get(path) : index.get(source);
    if (!staged) {
      // Its removal from git is staged, and stays so unless the change has made the file anew.
      if (!old || !file.before || source !== path) result.set(path, committed);
    } else if (sameEntry(staged, old) || (!old && staged.id === empty)) result.set(path, committed);
    else if (sameEntry(staged, committed)) result.set(path, committed);
    else both.push({ file, path, old, staged, committed });
  }

  const texts = await conversion.checkOut(
    new Map(both.flatMap(({ path, staged }) => (staged.mode === MODES.submodule ? [] : [[path, staged]]))),
  );
  const toStore = new Map<string, FileToStore>();
  for (const { file, path, old, staged, committed } of both) {
    const mode = old && staged.mode !== old.mode ? staged.mode : committed.mode;
    const text = texts.get(path);
    const bytes = text && isText(file) && committed.id !== old?.id ? carried(text, file, false) : undefined;
    const isReplaced =
      !isText(file) && file.before && text?.equals(file.before.bytes) && committed.id !== old?.id;
    if (bytes) toStore.set(path, { mode, bytes, replaces: staged });
    else
      result.set(path, isReplaced ? committed : ((await merged(repository, old, committed, staged)) ?? null));
  }
  for (const [path, entry] of await conversion.store(toStore, true)) result.set(path, entry);
  return result;
}

/** Both sides' changes to `base`. Where they clash, those of `winner`. */
async function merged(
  repository: UserRepository,
  base?: Entry,
  other?: Entry,
  winner?: Entry,
): Promise<Entry | undefined> {
  if (sameEntry(base, winner)) return other;
  if (!base || !other || !winner || sameEntry(base, other)) return winner;
  const mode = winner.mode === base.mode ? other.mode : winner.mode;
  if (winner.id === base.id) return { mode, id: other.id };
  const areFiles = [base, other, winner].every(
    (each) => each.mode === MODES.file || each.mode === MODES.executable,
  );
  if (!areFiles) return winner;
  if (other.id === base.id || other.id === winner.id) return { mode, id: winner.id };
  const read = ({ id }: Entry): Promise<Buffer> => repository.run(["cat-file", "blob", id]);
  const text = mergeText(await read(base), await read(other), await read(winner), {
    mayTouch: true,
    prefersTheirs: true,
  });
  return {
    mode,
    id: text
      ? await repository.line(["hash-object", "-w", "--no-filters", "--stdin"], text.bytes)
      : winner.id,
  };
}
