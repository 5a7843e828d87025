// The one rule for which stored files stay on this machine. Exports, pushes and agents' tools all ask here.
import { join } from "node:path";
import { diffTrees } from "../../history/tree-diff";
import { editTree } from "../../history/tree-edit";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { decodeText } from "../../model/decode-text";
import { baseName, parentPath } from "../../model/paths";
import {
  isContent,
  treeOf,
  type Entry,
  type Hash,
  type SkippedEntry,
  type Tree,
  type Trees,
} from "../../model/tree";
import { writePrivateNames } from "../../store/directory/private-names";
import { hashOf } from "../../store/encoding/hashing";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { StoredTrees } from "../../store/objects/stored-trees";
import { findRepository } from "../../workspace/git/repository";
import { blobIds, idsOf } from "../../workspace/git/objects";
import { MAX_PATTERN_FILE_BYTES } from "../../workspace/rules/pattern-file";
import {
  isExcludedPath,
  isIgnoredByStoredRules,
  isPrivatePath,
  PrivatePaths,
  type DirectoryRules,
} from "../../workspace/rules/private-paths";
import { GIT_IGNORE } from "../../workspace/rules/rule-files";
import { isNamedLikeExample, isNamedLikeSecret } from "../../workspace/rules/secret-names";
import type { Engine } from "../engine";
import { LiveCopies } from "./live-copies";
import { PrivateCopies } from "./private-copies";
import { ARRIVED, SeenFiles } from "./seen-files";

/** What stands in a tree for a file that stays behind. It says nothing of the contents. */
export const WITHHELD: SkippedEntry = { kind: "skipped", reason: "withheld" };

export function isWithheldEntry(entry: Entry): boolean {
  return entry.kind === "skipped" && entry.reason === WITHHELD.reason;
}

const EMPTY_FILE = hashOf("");
/** Contents that two files have by chance: no word or number of three characters, or only a constant. */
const TRIVIAL = /^\W*(true|false|null|none|\w{1,2})?\W*$/i;
const MAX_TRIVIAL_BYTES = 8;
const MAX_SECRET_BYTES = 1024 * 1024;
/** Of SHA-1 and of SHA-256 repositories. */
const GIT_ID_BYTES = [20, 32];

/** A file's contents, and whether the checkpoint that holds them came from another machine. */
interface Contents {
  hash: Hash;
  hasArrived: boolean;
}

export class PrivateFiles {
  private readonly paths: PrivatePaths;
  private readonly withheldBySender: ReadonlySet<Hash>;
  private readonly pathsWithheldBySender: ReadonlySet<string>;

  private readonly trees: Trees;
  private readonly rulesToday: (file: string) => DirectoryRules;
  private readonly inGit = new Map<string, boolean>();
  private readonly privateNames = new Map<Hash, [path: string, since: number][]>();
  private readonly live: LiveCopies;
  private secretLines: string[] | undefined;
  private seen!: SeenFiles;
  private copies!: PrivateCopies;

  static async open(engine: Engine, objects: ObjectReader, activity: Activity): Promise<PrivateFiles> {
    const files = new PrivateFiles(engine, objects);
    files.seen = await SeenFiles.read(
      engine,
      (root) => {
        const rulesOf = files.rulesFor((hash) => files.trees.read(hash), root);
        return (path) => unlessDamaged(() => isIgnoredByStoredRules(rulesOf(path), path)) ?? false;
      },
      activity,
    );
    files.copies = new PrivateCopies(files.seen, {
      isPrivateAt: (path, hash) => files.isPrivateAt(files.rulesToday(path), path, hash),
      isTrivial: (path, hash) => files.isTrivial(path, hash),
      read: ({ entry }) => objects.get(entry.hash, entry.size),
    });
    return files;
  }

  /** Call it under the lock before checkpoints are removed, since they may be all that shows a file to be private. */
  static async remember(engine: Engine, activity: Activity): Promise<void> {
    const { seen, copies } = await PrivateFiles.open(engine, engine.store.objects, activity);
    const copied = [...seen.origins.values()]
      .filter((origin) => copies.isCopy(origin))
      .map(({ path }) => path);
    const paths = [...new Set([...seen.lastSeenIgnored, ...copied])];
    writePrivateNames(engine.store, { upTo: seen.newest, paths });
  }

  private constructor(
    private readonly engine: Engine,
    private readonly objects: ObjectReader,
  ) {
    const { fs, folder, git, store } = engine;
    this.trees = new StoredTrees(store.scratch(), { asStored: true });
    this.rulesToday = this.rulesFor(() => new Map(), undefined);
    const isPrivate = (file: string): boolean => isPrivatePath(this.rulesToday(file), file);
    this.live = new LiveCopies(fs, folder, { isPrivate, ignored: () => this.seen.everIgnored });
    this.paths = new PrivatePaths(fs, folder, git);
    const { bySender, paths } = objects.withheld();
    [this.withheldBySender, this.pathsWithheldBySender] = [bySender, new Set(paths)];
  }

  rulesIn(outer: DirectoryRules | undefined, directory: string, tree: Tree): DirectoryRules {
    const { objects } = this;
    const file = tree.get(GIT_IGNORE);
    if (file?.kind === "skipped" && file.reason === "ignored")
      return this.paths.enter(outer, directory, "ignored");
    const isUsable =
      file?.kind === "file" && file.size <= MAX_PATTERN_FILE_BYTES && !objects.isWithheld(file.hash);
    const stored = isUsable ? { hash: file.hash, read: (): Buffer => objects.get(file.hash) } : undefined;
    return this.paths.enter(outer, directory, stored);
  }

  /** `rules` are those of the file's directory. Text that is "typed" has not been saved to the file. */
  isPrivate(rules: DirectoryRules, path: string, contents?: Contents | "typed"): boolean {
    if (this.beganPrivate(path, contents) && !rules.today.isTracked(path, false)) return true;
    if (contents === "typed") return isNamedLikeSecret(path) || this.isPrivateAt(rules, path);
    if (this.isPrivateAt(rules, path, contents?.hash)) return true;
    if (!contents) return false;
    if (this.wasWithheldBySender(rules, path, contents)) return true;
    return this.hasPrivateTwin(path, contents.hash) && !rules.today.isTracked(path, false);
  }

  /** Judges any path by one tree's rules, whether or not the tree has it. Without a tree, today's rules decide. */
  testFor(
    read: Trees["read"],
    root: Hash | undefined,
  ): (path: string, contents?: Contents | "typed") => boolean {
    const rulesOf = this.rulesFor(read, root);
    return (path, contents) => this.isPrivate(rulesOf(path), path, contents);
  }

  /** Like `testFor`, for a file that would go to another of the user's folders. A secret's name protects it there too. */
  testForOwnFolder(read: Trees["read"], root: Hash | undefined): (path: string, hash: Hash) => boolean {
    const rulesOf = this.rulesFor(read, root);
    return (path, hash) =>
      this.isPrivate(rulesOf(path), path, { hash, hasArrived: false }) &&
      (!isNamedLikeSecret(path) || isExcludedPath(rulesOf(path), path));
  }

  /** Whether a text has a line of a file that is named like a secret. An edited copy of one is not private as a whole. */
  quotesSecret(text: string): boolean {
    this.secretLines ??= this.linesOfSecrets();
    return this.secretLines.some((line) => text.includes(line));
  }

  private linesOfSecrets(): string[] {
    const { full } = treesOf(this.engine.store.history.head);
    const isPrivate = this.testFor((hash) => this.trees.read(hash), undefined);
    return diffTrees(this.trees, undefined, full).edits.flatMap(({ path, after }) => {
      if (!isContent(after) || after.size > MAX_SECRET_BYTES || !isNamedLikeSecret(path)) return [];
      if (!isPrivate(path) || !this.objects.holds(after.hash)) return [];
      const lines = decodeText(this.objects.get(after.hash, after.size)).text.split("\n");
      // An anchor of a comment has only the start of a long line.
      return lines.map((line) => line.trim().slice(0, 60)).filter((line) => /\w{3}.*\w{3}/.test(line));
    });
  }

  private rulesFor(read: Trees["read"], root: Hash | undefined): (file: string) => DirectoryRules {
    const directories = new Map<string, { tree: Tree; rules: DirectoryRules }>();
    const enter = (path: string): { tree: Tree; rules: DirectoryRules } => {
      let directory = directories.get(path);
      if (directory) return directory;
      const outer = path === "" ? undefined : enter(parentPath(path));
      const tree = read(outer ? treeOf(outer.tree.get(baseName(path))) : root);
      directories.set(path, (directory = { tree, rules: this.rulesIn(outer?.rules, path, tree) }));
      return directory;
    };
    return (file) => enter(parentPath(file)).rules;
  }

  /** What no checkpoint holds yet is an edit of the newest version. An example is made from `.env` to be shared. */
  private beganPrivate(path: string, contents: Contents | "typed" | undefined): boolean {
    if (!contents || isNamedLikeExample(path)) return false;
    const isSeen = contents !== "typed" && this.seen.versions.get(contents.hash)?.names.has(path);
    return this.copies.isCopy(this.seen.originOf(path, isSeen ? contents.hash : this.newestAt(path)));
  }

  /** By this name alone, whatever other names the bytes have had. */
  private isPrivateAt(rules: DirectoryRules, path: string, hash?: Hash): boolean {
    if (isPrivatePath(rules, path)) return true;
    if (this.seen.lastSeenIgnored.has(path) && !rules.today.isTracked(path, false)) return true;
    return hash !== undefined && isNamedLikeSecret(path) && !this.isInGit(path, hash);
  }

  /** False if git gives no answer, so that the file is withheld. */
  private isInGit(path: string, hash: Hash): boolean {
    const { fs, folder, git } = this.engine;
    const key = `${hash} ${path}`;
    let isHeld = this.inGit.get(key);
    if (isHeld !== undefined) return isHeld;
    const [bytes, repository] = [
      this.bytesOf(hash, path),
      findRepository(fs, join(folder, parentPath(path))),
    ];
    const ids = bytes ? GIT_ID_BYTES.flatMap((length) => blobIds(bytes, length)) : [];
    const found = repository && git.attempt(() => idsOf(git, repository.workTree, ids, "blob"));
    isHeld = ids.some((id) => found?.includes(id));
    this.inGit.set(key, isHeld);
    return isHeld;
  }

  /** Whether the same bytes are private under another name. */
  private hasPrivateTwin(path: string, hash: Hash): boolean {
    const version = this.seen.versions.get(hash);
    if (!version || hash === EMPTY_FILE) return false;
    const since = version.names.get(path) ?? Infinity;
    // If our own secrets held back what a sender made, the sender could test guesses at them.
    const isJudge = (number: number): boolean => since !== ARRIVED || number === ARRIVED;
    const twins = this.privateNamesOf(hash).filter(([name, number]) => name !== path && isJudge(number));
    // `.env` is made from `.env.example`, and a build's output from files that stay. Neither makes its source private.
    const isSourceOf = ([name, number]: [string, number]): boolean =>
      since <= number && (isNamedLikeExample(path) || (!isNamedLikeSecret(name) && !!this.newestAt(path)));
    if (twins.every(isSourceOf) && (since === ARRIVED || !this.wasMovedOutOfSight(path, hash, version.size)))
      return false;
    return !this.isTrivial(path, hash);
  }

  private isTrivial(path: string, hash: Hash): boolean {
    const size = this.seen.versions.get(hash)?.size ?? Infinity;
    const bytes = size <= MAX_TRIVIAL_BYTES ? this.bytesOf(hash, path) : undefined;
    return bytes !== undefined && TRIVIAL.test(bytes.toString("latin1"));
  }

  private privateNamesOf(hash: Hash): [path: string, since: number][] {
    let names = this.privateNames.get(hash);
    if (names) return names;
    names = [...(this.seen.versions.get(hash)?.names ?? [])].filter(([name]) =>
      this.isPrivateAt(this.rulesToday(name), name, hash),
    );
    this.privateNames.set(hash, names);
    return names;
  }

  private newestAt(path: string): Hash | undefined {
    const root = this.engine.store.history.recentTree ?? undefined;
    const entry = unlessDamaged(() => lookUp(this.trees, root, path));
    return isContent(entry) ? entry.hash : undefined;
  }

  /** An ignored file is in no checkpoint, so only the folder can show that the bytes went there. */
  private wasMovedOutOfSight(path: string, hash: Hash, size: number): boolean {
    if (isNamedLikeExample(path) || (this.newestAt(path) === hash && this.live.sizeOf(path) === size))
      return false;
    return this.live.hasPrivateCopy(path, hash, size) && !this.live.bytesOf(path, hash);
  }

  /** From the folder, if no checkpoint has them yet. */
  private bytesOf(hash: Hash, path: string): Buffer | undefined {
    if (!this.seen.versions.has(hash)) return this.live.bytesOf(path, hash);
    return this.objects.whyAbsent(hash) ? undefined : unlessDamaged(() => this.objects.get(hash));
  }

  /**
   * A sender may name bytes that it does not have, in the hope that we do. A restore or a merge then puts them at the
   * path that it chose, and so into our own checkpoints.
   */
  private wasWithheldBySender(
    { today }: DirectoryRules,
    path: string,
    { hash, hasArrived }: Contents,
  ): boolean {
    if (!this.withheldBySender.has(hash) || hash === EMPTY_FILE) return false;
    return hasArrived || (this.pathsWithheldBySender.has(path) && !today.isTracked(path, false));
  }
}

/**
 * Another machine's tree, in which the private files that only ours has are unknown instead of absent. That machine was
 * probably never sent them, so it did not delete them.
 */
export function sparingPrivate(
  files: PrivateFiles,
  trees: Trees,
  ours: Hash | undefined,
  theirs: Hash,
): Hash {
  const isPrivate = files.testFor((hash) => trees.read(hash), ours);
  const spared = diffTrees(trees, ours, theirs).edits.flatMap(
    ({ path, before, after }): [string, SkippedEntry][] =>
      isContent(before) && !after && isPrivate(path, { hash: before.hash, hasArrived: false })
        ? [[path, WITHHELD]]
        : [],
  );
  return spared.length > 0 ? editTree(trees, theirs, spared).root.hash : theirs;
}
