import { availableParallelism } from "node:os";
import { CheckpointError } from "../../model/errors";
import type { FileStats, FileSystem } from "../../model/file-system";
import { baseName } from "../../model/paths";
import type { ContentEntry, SkippedEntry } from "../../model/tree";
import type { Git } from "../git/git";
import { FileMemo } from "../rules/file-memo";
import { KeepRules } from "../rules/keep-rules";
import { isRuleFile } from "../rules/rule-files";
import { RuleLoader } from "../rules/rule-loader";
import { copyStamp, sameStamp } from "../rules/stamp";
import type { Scanned, ScannedContent, ScannedDirectory } from "../scanned";
import { readContent, type Reading, type ReadOptions } from "./content-reader";
import { leadsOf, type ChangeFeed, type Heard } from "./heard";
import { IgnoredWalk, type IgnoredOptions } from "./ignored-walk";
import type { ContentNode, DirectoryNode } from "./nodes";
import { StatCache } from "./stat-cache";
import { ReadAhead, unreadFiles } from "./read-ahead";
import { ScanThread } from "./scan-thread";
import { type ScanOptions, Walk } from "./walk";

export type { ReadOptions, ScanOptions };

export type ReadResult = { kind: "read"; entry: ContentEntry } | { kind: "gone" } | SkippedEntry;

export interface ScannerOptions {
  fs: FileSystem;
  /** A real path. */
  folder: string;
  git: Git;
  /** From `serializeIfChanged`. A damaged one, or one for another folder, is ignored. */
  cache: Buffer | undefined;
  /** The built script of the second thread, which a large folder then gets. It bypasses `fs`. */
  thread?: { script: string; onFailure: (error: Error) => void; fromFiles?: number };
}

const THREAD_FROM_FILES = 8000;
const READ_AHEAD_FROM_FILES = 400;
const CACHE_BYTES_PER_FILE = 90;
const MAX_UNWATCHABLE = 2000;

/** What the last complete scan was given and found, which a scan of some paths builds on. */
interface Groundwork {
  settings: string;
  unwatchable: ReadonlySet<string>;
  hardLinks: ReadonlySet<string>;
  mayHaveMount: boolean;
}

/** Reads one folder and never writes. Only one scan or read may run at a time. */
export class FolderScanner {
  private readonly fs: FileSystem;
  private readonly folder: string;
  private readonly cache: StatCache;
  private readonly loader: RuleLoader;
  private readonly threadOptions: ScannerOptions["thread"];
  private thread: ScanThread | undefined;
  private ahead: ReadAhead | undefined;
  private readonly keepMemo: FileMemo;
  private ignoreCase = false;
  private groundwork: Groundwork | undefined;
  /** Set while a watcher listens to the folder. */
  feed: ChangeFeed | undefined;

  constructor({ fs, folder, git, cache, thread }: ScannerOptions) {
    this.fs = fs;
    this.folder = folder;
    this.threadOptions = thread;
    // It starts while the cache is being read.
    this.startThreadFor((cache?.length ?? 0) / CACHE_BYTES_PER_FILE);
    this.cache = new StatCache(folder, cache);
    this.loader = new RuleLoader(fs, folder, git);
    this.keepMemo = new FileMemo(fs);
  }

  /** Reads no content but rule files and git's. The nodes are kept, and refreshed in place by the next scan. */
  async scan(options: ScanOptions): Promise<ScannedDirectory> {
    options.activity.throwIfCancelled();
    const { groundwork, feed } = this;
    this.groundwork = undefined;
    this.ahead = undefined;
    const { maxFileSize, maxFiles, include, forced, heldBack } = options;
    const settings = JSON.stringify([maxFileSize, maxFiles, include, [...forced], [...heldBack]]);
    const canBuild =
      groundwork?.settings === settings &&
      !groundwork.mayHaveMount &&
      groundwork.unwatchable.size + groundwork.hardLinks.size < MAX_UNWATCHABLE;
    const heard = await feed?.take(canBuild && options.mayTrustEvents === true);
    const stats = this.fs.lstat(this.folder);
    if (!stats?.isDirectory()) {
      throw new CheckpointError(
        "FOLDER_MISSING",
        `There is no folder at ${this.folder}.`,
        "If it was moved, open it in its new place; if it is on a disk that is not mounted, mount it.",
        { folder: this.folder },
      );
    }
    const isSameFolder = stats.ino === this.cache.root.ino;
    // Only a watcher needs to know. A mount that is made later changes its directory's stamp, and is seen by that.
    const seeksMounts = feed !== undefined && groundwork?.mayHaveMount !== false;
    const { unwatchable, hardLinks, hasMount } =
      (heard && groundwork && isSameFolder && (await this.walkSome(stats, options, heard, groundwork))) ||
      (await this.walkAll(stats, options, seeksMounts));
    this.groundwork = { settings, unwatchable, hardLinks, mayHaveMount: hasMount || !feed };
    return this.cache.root;
  }

  /** Call it after a scan. No watcher covers the ignored paths, so it always looks at them. */
  scanIgnored(options: IgnoredOptions): Promise<ReadonlyMap<string, Scanned>> {
    const { fs, folder, cache, keepMemo } = this;
    keepMemo.forgetUnused();
    return new IgnoredWalk(
      fs,
      folder,
      cache,
      new KeepRules(keepMemo, folder, this.ignoreCase),
      options,
    ).run();
  }

  /** `undefined` when what was heard is not enough to go by. */
  private async walkSome(
    stats: FileStats,
    options: ScanOptions,
    heard: Heard,
    last: Groundwork,
  ): Promise<Walk | undefined> {
    const paths = [...heard.paths];
    if (paths.map(baseName).some((name) => name === ".git" || isRuleFile(name))) return undefined;
    const rules = this.loader.sameOuterRules();
    if (!rules) return undefined;
    const walk = new Walk(this.fs, this.cache, this.loader, options);
    const leads = leadsOf({
      paths: [...paths, ...last.unwatchable, ...last.hardLinks],
      directories: heard.directories,
    });
    await walk.run(this.folder, stats, { rules, leads });
    // A new hard link has another name somewhere, which changes with it and raises no event.
    return [...walk.hardLinks].every((path) => last.hardLinks.has(path)) ? walk : undefined;
  }

  private async walkAll(stats: FileStats, options: ScanOptions, seeksMounts: boolean): Promise<Walk> {
    const { root } = this.cache;
    this.startThreadFor(root.summary?.fileCount ?? 0);
    const { thread } = this;
    const walk = new Walk(this.fs, this.cache, this.loader, options);
    thread?.begin(this.folder, root);
    try {
      const rules = this.loader.outerRules();
      this.ignoreCase = rules.ignoreCase;
      await walk.run(this.folder, stats, { rules, thread, seeksMounts });
    } finally {
      thread?.end();
    }
    return walk;
  }

  private startThreadFor(files: number): void {
    const { threadOptions: options } = this;
    if (options && files >= (options.fromFiles ?? THREAD_FROM_FILES) && availableParallelism() > 1)
      this.thread ??= new ScanThread(options.script, options.onFailure);
  }

  get directoryChanges(): number {
    return this.cache.directoryChanges;
  }

  close(): void {
    this.thread?.close();
    this.thread = undefined;
  }

  /**
   * Reads and hashes a file or a link's target from the last scan, in pieces of `pieceSize` bytes (the last
   * shorter; an empty file is one empty piece). `node.hash` stays unset if the file was written too recently
   * to be known by its stamp, so use the entry.
   */
  async read(path: string, node: ScannedContent, options: ReadOptions): Promise<ReadResult> {
    const cached = node as ContentNode;
    const early = this.ahead?.has(cached) ? await this.ahead.take(cached) : undefined;
    const isUsable =
      early !== undefined && early.entry.size <= Math.min(options.maxFileSize, options.pieceSize);
    if (isUsable) options.onPiece?.(early.bytes, 0, true);
    const reading: Reading = isUsable
      ? { kind: "read", entry: early.entry, stamp: early.stamp, isTrusted: true }
      : await readContent(this.fs, `${this.folder}/${path}`, node.kind, options);
    if (reading.kind !== "read") {
      this.remember(path, cached, undefined);
      return reading;
    }
    const { entry, stamp, isTrusted } = reading;
    if (!sameStamp(cached, stamp) || cached.mode !== entry.mode) this.remember(path, cached, undefined);
    cached.mode = entry.mode;
    copyStamp(stamp, cached);
    // Windows gives a link a size that is not its target's, and the stamp cannot hold both.
    this.remember(path, cached, isTrusted && entry.size === stamp.size ? entry.hash : undefined);
    return { kind: "read", entry };
  }

  /** Call it before reading the last scan's unread files, in their order. */
  readAhead(): void {
    const files = this.threadOptions ? unreadFiles(this.cache.root) : [];
    this.startThreadFor(files.length);
    const { thread, folder } = this;
    if (thread && files.length >= (this.threadOptions?.fromFiles ?? READ_AHEAD_FROM_FILES))
      this.ahead = new ReadAhead(files, (paths) => thread.read(paths.map((path) => `${folder}/${path}`)));
  }

  get lastScan(): DirectoryNode {
    return this.cache.root;
  }

  /** `undefined` when too little has changed since the cache was loaded or this last gave one. */
  serializeIfChanged(): Buffer | undefined {
    return this.cache.serializeIfChanged();
  }

  private remember(path: string, node: ContentNode, hash: string | undefined): void {
    if (hash !== undefined && hash === node.hash) return;
    if (hash !== node.hash) this.cache.noteRead(node.size);
    node.hash = hash;
    this.cache.clearSummariesAbove(path);
  }
}
