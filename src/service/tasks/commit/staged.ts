// Makes a commit's changes in the user's own index too. What was staged stays staged.
// This comes before the commit. A process that is killed between the two then leaves the changes staged, which is
// harmless. The other order would leave their reverse staged, and the user's next commit would take them out again.
import { join } from "node:path";
import { withoutStaleLines } from "../../../history/commit/stale-lines";
import { mergeText } from "../../../history/merge/text-merge";
import { readFileIfPresent } from "../../../model/file-system";
import type { CommitFile } from "../../../model/review";
import type { FileToStore } from "../../../workspace/git/commit/conversion";
import { GitFailure } from "../../../workspace/git/git";
import {
  MODES,
  sameEntry,
  type Entry,
  type EntryChanges,
  type IndexEntry,
  type UserRepository,
} from "../../../workspace/git/commit/user-repository";
import { carried, isText, type Content, type Site } from "./content";

type Entries = ReadonlyMap<string, Entry>;

/** What `unstage` needs to put the index back. */
export interface Staging {
  before: Map<string, IndexEntry>;
  changes: EntryChanges;
  /** The paths that `git add --intent-to-add` had named. */
  intents: Set<string>;
}

const TRIES = 3;

export async function stage(site: Site, content: Content): Promise<Staging> {
  const intents = await site.repository.intents();
  return { intents, ...(await changeIndex(site.repository, (index) => withCommitted(site, content, index))) };
}

/** For a commit that was not made. An entry that someone has staged anew or committed since is left as it is. */
export async function unstage(
  repository: UserRepository,
  { tree }: Content,
  { before, changes, intents }: Staging,
): Promise<void> {
  const head = await repository.tree((await repository.head()).id);
  const undone = await changeIndex(repository, (index) => {
    const paths = [...changes.keys()].filter(
      (path) => sameEntry(index.get(path), changes.get(path)) && sameEntry(head.get(path), tree.get(path)),
    );
    return new Map(paths.map((path) => [path, intents.has(path) ? null : (before.get(path) ?? null)]));
  });
  await repository.addIntents([...intents].filter((path) => undone.changes.has(path)));
}

/** `byHooks` is how HEAD differs from what was planned. */
export async function stageHooksChanges(
  repository: UserRepository,
  content: Content,
  byHooks: EntryChanges,
): Promise<void> {
  if (byHooks.size === 0) return;
  await changeIndex(repository, async (index) => {
    const changes: EntryChanges = new Map();
    for (const [path, entry] of byHooks) {
      const planned = entryAt(path, content.changes, content.tree);
      changes.set(path, (await merged(repository, planned, index.get(path), entry ?? undefined)) ?? null);
    }
    return changes;
  });
}

/** It tries again if another git process takes the lock first. */
async function changeIndex(
  repository: UserRepository,
  workOut: (index: Entries) => EntryChanges | Promise<EntryChanges>,
): Promise<Pick<Staging, "before" | "changes">> {
  for (let tries = 1; ; tries++) {
    const isFree = await repository.waitForIndex();
    const before = await repository.index();
    const changes = await workOut(before);
    try {
      await repository.setEntries(changes, before);
      await repository.refreshIndex();
      return { before, changes };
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
  // A deleted file leaves the index, unless it has been made again since and staged.
  for (const [path, entry] of changes)
    if (!entry && (sameEntry(index.get(path), tree.get(path)) || !isThere(path))) result.set(path, null);

  // `git add --intent-to-add` gives a path the empty file's id, and stages no content.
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
    else if (isReplaced) result.set(path, committed);
    else {
      const entry = (await merged(repository, old, committed, staged)) ?? staged;
      result.set(path, await withoutDraft(repository, file, { old, committed, staged: entry }));
    }
  }
  for (const [path, entry] of await conversion.store(toStore, true)) result.set(path, entry);
  return result;
}

/** A file may have been staged while the agent was still at work on it. That draft must not reverse the commit. */
async function withoutDraft(
  repository: UserRepository,
  file: CommitFile,
  { old, committed, staged }: { old?: Entry; committed: Entry; staged: Entry },
): Promise<Entry> {
  const { fs } = repository.git;
  const path = join(repository.place.workTree, file.after?.path ?? "");
  const isComparable = staged.id !== committed.id && committed.id !== old?.id && areFiles(staged, committed);
  const inFolder = isComparable && fs.lstat(path)?.isFile() && readFileIfPresent(fs, path);
  if (!inFolder || !file.after) return staged;
  const text = withoutStaleLines({
    old: old && areFiles(old) ? await blobOf(repository, old) : undefined,
    committed: await blobOf(repository, committed),
    staged: await blobOf(repository, staged),
    inFolder,
  });
  if (text) return { mode: staged.mode, id: await storeBlob(repository, text) };
  return inFolder.equals(file.after.bytes) ? { mode: staged.mode, id: committed.id } : staged;
}

function areFiles(...entries: Entry[]): boolean {
  return entries.every(({ mode }) => mode === MODES.file || mode === MODES.executable);
}

function blobOf(repository: UserRepository, { id }: Entry): Promise<Buffer> {
  return repository.run(["cat-file", "blob", id]);
}

function storeBlob(repository: UserRepository, bytes: Buffer): Promise<string> {
  return repository.line(["hash-object", "-w", "--no-filters", "--stdin"], bytes);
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
  if (!areFiles(base, other, winner)) return winner;
  if (other.id === base.id || other.id === winner.id) return { mode, id: winner.id };
  const read = (entry: Entry): Promise<Buffer> => blobOf(repository, entry);
  const text = mergeText(await read(base), await read(other), await read(winner), {
    mayTouch: true,
    prefersTheirs: true,
  });
  return { mode, id: text ? await storeBlob(repository, text.bytes) : winner.id };
}
