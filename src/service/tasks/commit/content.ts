// Works out what a commit holds: HEAD, with the plan's changes and without the user's own.
import { join, relative, sep } from "node:path";
import { carryEdits, replacesAll } from "../../../history/commit/carry-edits";
import { isBinary } from "../../../history/line-diff";
import type { DraftedFile } from "../../../model/commit";
import { ancestorsOf, comparePaths } from "../../../model/paths";
import type { CommitFile, CommittedVersion } from "../../../model/review";
import type { Conversion, FileToStore } from "../../../workspace/git/commit/conversion";
import {
  MODES,
  sameEntry,
  type Entry,
  type EntryChanges,
  type Head,
  type IndexEntry,
  type UserRepository,
} from "../../../workspace/git/commit/user-repository";

export interface Site {
  folder: string;
  repository: UserRepository;
  conversion: Conversion;
}

/** Paths are from the top of the work tree, except in `files`. */
export interface Content {
  head: Head;
  tree: Map<string, Entry>;
  index: Map<string, IndexEntry>;
  planned: CommitFile[];
  /** Only those that differ from HEAD. */
  changes: EntryChanges;
  files: DraftedFile[];
  /** Git ignores these, or a sparse checkout has removed them. */
  leftOut: string[];
  /** The change is to a file that HEAD lacks, and that it did not make. */
  untracked: string[];
  /** The change cannot stand without the user's uncommitted edits. */
  entangled: string[];
}

/** A path from the top of the work tree, as the folder names it. */
export function inFolder({ folder, repository }: Site, path: string): string {
  return relative(folder, join(repository.place.workTree, path)).replaceAll(sep, "/");
}

export async function contentOf(
  site: Site,
  given: readonly CommitFile[],
  isWritten: boolean,
): Promise<Content> {
  const { repository, conversion } = site;
  const head = await repository.head();
  const [tree, index] = [await repository.tree(head.id), await repository.index()];
  const { planned, leftOut } = await withoutExcluded(site, await placed(site, given), tree, index);
  const [hasModes, hasLinks] = [
    await repository.isOn("core.fileMode", true),
    await repository.isOn("core.symlinks", true),
  ];
  // HEAD may have a rename already.
  const baseOf = ({ before, after }: CommitFile): Entry | undefined =>
    tree.get(before?.path ?? "") ?? tree.get(after?.path ?? "");
  const texts = await textsInHead(site, planned, baseOf);

  const changes: EntryChanges = new Map();
  const toStore = new Map<string, FileToStore>();
  const [untracked, entangled]: [string[], string[]] = [[], []];
  for (const { before, after } of planned)
    if (before && before.path !== after?.path) changes.set(before.path, null);
  for (const file of planned) {
    const { before, after, edits } = file;
    if (!after) continue;
    const base = baseOf(file);
    const isLinkAsFile = !hasLinks && base?.mode === MODES.symlink;
    const mode = isLinkAsFile ? MODES.symlink : modeOf(before, after, base, hasModes);
    const take = (bytes: Uint8Array): unknown => toStore.set(after.path, { mode, bytes, replaces: base });
    const text = texts.get(after.path);
    if (!before) take(after.bytes);
    else if (before.kind === after.kind && Buffer.compare(before.bytes, after.bytes) === 0) {
      // Only its name or its mode changes.
      if (!base) untracked.push(before.path);
      else if ((base.mode === MODES.symlink) !== (mode === MODES.symlink)) entangled.push(before.path);
      else changes.set(after.path, { mode, id: base.id });
    } else if (!isText(file) || isLinkAsFile) take(after.bytes);
    else if (!text) {
      if (replacesAll({ before: before.bytes, after: after.bytes, edits })) take(after.bytes);
      else (base ? entangled : untracked).push(before.path);
    } else {
      const bytes = carried(text, file);
      if (bytes) take(bytes);
      else entangled.push(before.path);
    }
  }
  for (const [path, entry] of await conversion.store(toStore, isWritten)) changes.set(path, entry);
  for (const [path, entry] of changes) if (sameEntry(entry, tree.get(path))) changes.delete(path);
  entangled.push(...blocked(changes, tree));
  const files = describe(planned, changes, tree).map(({ kind, path, from }) => ({
    kind,
    path: inFolder(site, path),
    ...(from !== undefined && { from: inFolder(site, from) }),
  }));
  return { head, tree, index, planned, changes, files, leftOut, untracked, entangled };
}

/** Whether the change is to some lines of a file, and not to the file as a whole. */
export function isText({ before, after }: CommitFile): boolean {
  return [before, after].every(
    (each) => each?.kind === "file" && (!isBinary(each.bytes) || isUtf16(each.bytes)),
  );
}

/** `text` with the change, if it can be made there. */
export function carried(
  text: Buffer,
  { before, after, edits }: CommitFile,
  mayReplace = true,
): Uint8Array | undefined {
  if (!before || !after) return undefined;
  if (text.equals(before.bytes) || text.equals(after.bytes)) return after.bytes;
  if ([text, before.bytes, after.bytes].some(isBinary)) return undefined;
  return carryEdits(text, { before: before.bytes, after: after.bytes, edits }, { mayReplace });
}

function isUtf16([first, second]: Uint8Array): boolean {
  return (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff);
}

async function placed({ folder, repository }: Site, files: readonly CommitFile[]): Promise<CommitFile[]> {
  const isComposed =
    process.platform === "darwin" && (await repository.isOn("core.precomposeUnicode", false));
  const place = (version: CommittedVersion | null): CommittedVersion | null => {
    if (!version) return null;
    const path = relative(repository.place.workTree, join(folder, version.path)).replaceAll(sep, "/");
    return { ...version, path: isComposed ? path.normalize("NFC") : path };
  };
  return files.map(({ before, after, edits }) => ({ before: place(before), after: place(after), edits }));
}

/** A path that Checkpoint was told to include may be a secret that git ignores. */
async function withoutExcluded(
  { repository }: Site,
  files: CommitFile[],
  tree: Content["tree"],
  index: Content["index"],
): Promise<Pick<Content, "planned" | "leftOut">> {
  const isAskable = (path: string): boolean =>
    !tree.has(path) &&
    // Git refuses to answer for a path in a submodule, or beyond a link.
    !ancestorsOf(path).some(
      (parent) =>
        index.get(parent)?.mode === MODES.submodule ||
        (parent !== "" && repository.git.fs.lstat(join(repository.place.workTree, parent))?.isSymbolicLink()),
    );
  const ignored = await repository.ignored(files.flatMap(({ after }) => after?.path ?? []).filter(isAskable));
  const leftOut: string[] = [];
  const planned = files.flatMap((file) => {
    const { before, after } = file;
    const isSparse = !after && /^s$/i.test(index.get(before?.path ?? "")?.tag ?? "");
    if (!isSparse && !ignored.has(after?.path ?? "")) return file;
    leftOut.push((after ?? before)?.path ?? "");
    // To git, a file that was moved to an ignored path is deleted.
    return before && after && before.path !== after.path ? { before, after: null, edits: null } : [];
  });
  return { planned, leftOut };
}

/** HEAD's version of each text file that changes, as the folder would have it. By the path that it gets. */
async function textsInHead(
  { conversion }: Site,
  planned: CommitFile[],
  baseOf: (file: CommitFile) => Entry | undefined,
): Promise<Map<string, Buffer>> {
  const wanted = planned.flatMap((file) => {
    const [{ before, after }, base] = [file, baseOf(file)];
    const isRegular = base?.mode === MODES.file || base?.mode === MODES.executable;
    return before && after && isRegular && isText(file)
      ? { path: after.path, base, bytes: before.bytes }
      : [];
  });
  const texts = await conversion.checkOut(new Map(wanted.map(({ path, base }) => [path, base])));
  // A filter may drop a part of the file, such as a notebook's outputs. That part is no edit of the user's.
  const differing = wanted.filter(({ path, bytes }) => !texts.get(path)?.equals(bytes));
  const filtered = await conversion.filtered(differing.map(({ path }) => path));
  const suspects = differing.filter(({ path }) => filtered.has(path));
  const cleaned = await conversion.store(
    new Map(suspects.map(({ path, base, bytes }) => [path, { mode: base.mode, bytes }])),
    false,
  );
  for (const { path, base, bytes } of suspects)
    if (sameEntry(cleaned.get(path), base)) texts.set(path, Buffer.from(bytes));
  return texts;
}

/** A mode that the change leaves alone stays as HEAD has it, whatever the user has made of it. */
function modeOf(
  before: CommittedVersion | null,
  after: CommittedVersion,
  base: Entry | undefined,
  hasModes: boolean,
): string {
  if (after.kind === "symlink") return MODES.symlink;
  const canRun = ({ mode }: CommittedVersion): boolean => (mode & 0o100) !== 0;
  const isUnchanged = !hasModes || (before?.kind === "file" && canRun(before) === canRun(after));
  if (isUnchanged && (base?.mode === MODES.file || base?.mode === MODES.executable)) return base.mode;
  return hasModes && canRun(after) ? MODES.executable : MODES.file;
}

/** New paths for which git would drop other entries: a file where their folder is, or the reverse. */
function blocked(changes: EntryChanges, tree: Content["tree"]): string[] {
  const added = [...changes].flatMap(([path, entry]) => (entry && !tree.has(path) ? path : []));
  if (added.length === 0) return [];
  const staying = new Set([...tree.keys()].filter((path) => changes.get(path) !== null));
  const directories = new Set([...staying].flatMap(ancestorsOf));
  return added.filter(
    (path) => directories.has(path) || ancestorsOf(path).some((parent) => staying.has(parent)),
  );
}

function describe(planned: CommitFile[], changes: EntryChanges, tree: Content["tree"]): DraftedFile[] {
  const sources = new Map(
    planned.flatMap(({ before, after }) =>
      before && after && changes.get(before.path) === null && changes.has(after.path)
        ? [[after.path, before.path]]
        : [],
    ),
  );
  const moved = new Set(sources.values());
  return [...changes]
    .filter(([path]) => !moved.has(path))
    .map(([path, entry]): DraftedFile => {
      const from = sources.get(path);
      if (from !== undefined) return { kind: "renamed", path, from };
      return { kind: !entry ? "deleted" : tree.has(path) ? "modified" : "added", path };
    })
    .sort((one, other) => comparePaths(one.path, other.path));
}
