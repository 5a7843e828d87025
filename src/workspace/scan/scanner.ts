import { CheckpointError } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import type { ContentEntry, SkippedEntry } from "../../model/tree";
import type { Environment } from "../git/settings";
import { RuleLoader } from "../rules/rule-loader";
import { copyStamp, sameStamp } from "../rules/stamp";
import type { ScannedContent, ScannedDirectory } from "../scanned";
import { readContent, type ReadOptions } from "./content-reader";
import type { ContentNode, DirectoryNode } from "./nodes";
import { StatCache } from "./stat-cache";
import { type ScanOptions, Walk } from "./walk";

export type { ReadOptions, ScanOptions };

export type ReadResult = { kind: "read"; entry: ContentEntry } | { kind: "gone" } | SkippedEntry;

export interface ScannerOptions {
  fs: FileSystem;
  /** A real path. */
  folder: string;
  environment: Environment;
  /** From `serializeIfChanged`. A damaged one, or one for another folder, is ignored. */
  cache: Buffer | undefined;
}

/** Reads one folder and never writes. Only one scan or read may run at a time. */
export class FolderScanner {
  private readonly fs: FileSystem;
  private readonly folder: string;
  private readonly cache: StatCache;
  private readonly loader: RuleLoader;

  constructor({ fs, folder, environment, cache }: ScannerOptions) {
    this.fs = fs;
    this.folder = folder;
    this.cache = new StatCache(folder, cache);
    this.loader = new RuleLoader(fs, folder, environment);
  }

  /** Reads no content but rule files and git's. The nodes are kept, and refreshed in place by the next scan. */
  async scan(options: ScanOptions): Promise<ScannedDirectory> {
    options.activity.throwIfCancelled();
    const stats = this.fs.lstat(this.folder);
    if (!stats?.isDirectory()) {
      throw new CheckpointError(
        "FOLDER_MISSING",
        `There is no folder at ${this.folder}.`,
        "If it was moved, open it in its new place; if it is on a disk that is not mounted, mount it.",
        { folder: this.folder },
      );
    }
    await new Walk(this.fs, this.cache, this.loader, options).run(this.folder, stats);
    return this.cache.root;
  }

  /**
   * Reads and hashes a file or a link's target from the last scan, in pieces of `pieceSize` bytes (the last
   * shorter; an empty file is one empty piece). `node.hash` stays unset if the file was written too recently
   * to be known by its stamp, so use the entry.
   */
  async read(path: string, node: ScannedContent, options: ReadOptions): Promise<ReadResult> {
    const cached = node as ContentNode;
    const reading = await readContent(this.fs, `${this.folder}/${path}`, node.kind, options);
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

  get lastScan(): DirectoryNode {
    return this.cache.root;
  }

  /** `undefined` when nothing has changed since the cache was loaded or this was last called. */
  serializeIfChanged(): Buffer | undefined {
    return this.cache.serializeIfChanged();
  }

  private remember(path: string, node: ContentNode, hash: string | undefined): void {
    if (hash !== undefined && hash === node.hash) return;
    if (hash !== node.hash) this.cache.noteChange();
    node.hash = hash;
    this.cache.clearSummariesAbove(path);
  }
}
