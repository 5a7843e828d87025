// Looks inside the paths that a scan skipped as ignored, for files that may be the only copy. What it finds hangs on
// their nodes, as `kept`. The limits bound its work, however large the ignored folders are.
import { join } from "node:path";
import type { Activity } from "../../model/activity";
import { isMissing, systemCode } from "../../model/errors";
import { type FileStats, type FileSystem } from "../../model/file-system";
import { joinPath } from "../../model/paths";
import type { SkipReason } from "../../model/tree";
import { HEADER_BYTES, isDatabase, startOf } from "../database/header";
import { isJoint, logStampsOf } from "../database/joint-stamp";
import { databaseNamesIn, isSideFileIn, stampWithLogs } from "../database/scanned-databases";
import { isServerData } from "../database/server-data";
import type { KeepRules, Place } from "../rules/keep-rules";
import { ENVIRONMENT_MARKS, isProgramHeader } from "../rules/remade-names";
import { CACHE_TAG } from "../rules/rule-files";
import { isNamedLikeSecret } from "../rules/secret-names";
import { copyStamp, sameStamp, type Stamp } from "../rules/stamp";
import { JUDGED_AS_DIRECTORY, JUDGED_AS_FILE, UNJUDGED } from "../rules/verdict";
import { isListingCurrent, relist } from "./listing";
import {
  childNamed,
  contentNode,
  directoryNode,
  isSkippedByName,
  LINK_MODE,
  PERMISSION_BITS,
  skippedNode,
  type DirectoryNode,
  type ScanNode,
  type SkippedNode,
} from "./nodes";
import type { StatCache } from "./stat-cache";

const MB = 1024 * 1024;
const MAX_FILE_BYTES = 5 * MB;
const PER_FOLDER = { entries: 1000, bytes: 50 * MB };
const IN_ALL = { entries: 5000, bytes: 200 * MB };
/** What may be over `MAX_FILE_BYTES` adds up to at most this many times `maxFileSize`. */
const LARGE_FILES_IN_ALL = 5;
/** Finding that a folder is too full costs time too, so it counts as this many entries. */
const COST_OF_REFUSING = 250;

export interface IgnoredOptions {
  maxFileSize: number;
  activity: Activity;
}

type Allowance = typeof IN_ALL;

interface Entry {
  path: string;
  name: string;
  /** Of its directory. */
  place: Place;
  /** What the last look found there. */
  old: ScanNode | undefined;
  /** Shared by all that is in one ignored folder. */
  allowance: Allowance;
  /** `undefined` when it has gone. */
  set(node: ScanNode | undefined): void;
}

export class IgnoredWalk {
  private readonly left = { ...IN_ALL };
  private largeBytesLeft: number;
  /** Breadth first, so that a limit costs the deepest files. */
  private readonly folders: { entry: Entry; stats: FileStats }[] = [];

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    private readonly cache: StatCache,
    private readonly rules: KeepRules,
    private readonly options: IgnoredOptions,
  ) {
    this.largeBytesLeft = LARGE_FILES_IN_ALL * options.maxFileSize;
  }

  /** Gives what is kept, by the ignored path that it is at. */
  async run(): Promise<Map<string, ScanNode>> {
    const { activity } = this.options;
    const ignored = new Map<string, SkippedNode>();
    const entries: Entry[] = [];
    this.findIgnored("", this.cache.root, this.rules.atRoot(), ignored, entries);
    const isUrgent = ({ path }: Entry): boolean => isNamedLikeSecret(path);
    const isCrowded = entries.length > PER_FOLDER.entries;
    for (const entry of isCrowded ? entries.toSorted((a, b) => +isUrgent(b) - +isUrgent(a)) : entries) {
      if (activity.isDue()) await activity.pause();
      const hasRoom = (entry.allowance.entries > 0 && this.left.entries > 0) || isUrgent(entry);
      if (!hasRoom) this.skip(entry, "too-many");
      else this.charge(entry.allowance, Number(this.look({ ...entry, allowance: { ...PER_FOLDER } })));
    }
    for (const { entry, stats } of this.folders) {
      if (activity.isDue()) await activity.pause();
      this.attempt(entry, () => this.enter(entry, stats));
    }
    return new Map([...ignored].flatMap(([path, { kept }]) => (kept ? [[path, kept]] : [])));
  }

  private findIgnored(
    path: string,
    directory: DirectoryNode,
    outer: Place,
    ignored: Map<string, SkippedNode>,
    entries: Entry[],
  ): void {
    if (directory.summary?.skippedCount === 0) return;
    const place = this.rules.inCaptured(outer, path, directory);
    const allowance = { ...PER_FOLDER };
    for (const child of directory.children) {
      const { name } = child;
      if (child.kind === "directory") this.findIgnored(joinPath(path, name), child, place, ignored, entries);
      if (child.kind !== "skipped" || (child.reason !== "ignored" && child.reason !== "held-back")) continue;
      const set = (node: ScanNode | undefined): void => {
        const kept = node?.kind === "skipped" && node.reason === "ignored" ? undefined : node;
        if (kept !== child.kept) this.cache.noteChange();
        child.kept = kept;
      };
      const entry = { path: joinPath(path, name), name, place, old: child.kept, allowance, set };
      ignored.set(entry.path, child);
      if (this.isRefusedByName(entry, child.verdict)) set(undefined);
      else entries.push(entry);
    }
  }

  /** A verdict remembers whether it is a folder, which spares looking at it. */
  private isRefusedByName({ place, path }: Entry, verdict: number): boolean {
    return verdict !== UNJUDGED && !this.rules.wants(place, path, (verdict & JUDGED_AS_DIRECTORY) !== 0);
  }

  /** True if it is a file, and is kept. */
  private look(entry: Entry): boolean {
    let isKept = false;
    this.attempt(entry, () => {
      const { name, old, place } = entry;
      const absolute = join(this.folder, entry.path);
      const directory = place.directory && databaseNamesIn(place.directory).has(name) && place.directory;
      if (directory && isSideFileIn(this.fs, directory, absolute, name))
        return this.skip(entry, "database-log");
      const logs = directory ? logStampsOf(this.fs, absolute) : [];
      const stats = this.fs.lstat(absolute);
      if (!stats) return entry.set(undefined);
      const verdict = stats.isDirectory() ? JUDGED_AS_DIRECTORY : JUDGED_AS_FILE;
      if (this.isRefusedByName(entry, verdict)) return this.skip(entry, "ignored", verdict);
      if (stats.isDirectory()) return void this.folders.push({ entry, stats });
      const stamp = stampWithLogs(this.fs, absolute, stats, logs, old);
      const reason = this.reasonAgainstFile(entry, stats, stamp);
      if (reason) return this.skip(entry, reason);
      entry.set(this.refreshed(entry, stats, stamp));
      isKept = true;
    });
    return isKept;
  }

  private reasonAgainstFile(entry: Entry, stats: FileStats, stamp: Stamp): SkipReason | undefined {
    if (stats.isSymbolicLink()) return undefined;
    if (!stats.isFile()) return "ignored";
    const { path, place, old, allowance } = entry;
    const absolute = join(this.folder, path);
    const { size } = stamp;
    if (size > this.options.maxFileSize) return "too-large";
    const isListed = this.rules.isListed(place, path);
    const isAsKept = old?.kind === "file" && sameStamp(old, stamp);
    const mayBeProgram = (stats.mode & 0o100) !== 0 && !isListed && !isAsKept;
    if (mayBeProgram && isProgramHeader(startOf(this.fs, absolute, HEADER_BYTES))) return "ignored";
    if (size > MAX_FILE_BYTES) {
      if (!isListed && !isJoint(stamp) && !isDatabase(this.fs, absolute)) return "too-large";
      if (size > this.largeBytesLeft) return "too-many";
      this.largeBytesLeft -= size;
      return undefined;
    }
    if (size > Math.min(allowance.bytes, this.left.bytes) && !isNamedLikeSecret(path)) return "too-many";
    allowance.bytes -= size;
    this.left.bytes -= size;
    return undefined;
  }

  private refreshed({ old, name }: Entry, stats: FileStats, stamp: Stamp): ScanNode {
    const kind = stats.isFile() ? "file" : "symlink";
    const node = old?.kind === kind ? old : contentNode(kind, name, UNJUDGED);
    const mode = kind === "file" ? stats.mode & PERMISSION_BITS : LINK_MODE;
    if (node.mode !== mode || !sameStamp(node, stamp)) {
      node.mode = mode;
      node.hash = undefined;
      copyStamp(stamp, node);
    }
    return node;
  }

  private enter(entry: Entry, stats: FileStats): void {
    const { path, name, old, allowance } = entry;
    const absolute = join(this.folder, path);
    const node = old?.kind === "directory" ? old : directoryNode(name, UNJUDGED);
    const room = Math.min(allowance.entries, this.left.entries);
    if (room <= 0) return this.skip(entry, "too-many");
    const isCurrent = isListingCurrent(node, stats);
    const has = (mark: string): boolean =>
      (isCurrent ? childNamed(node, mark) : this.fs.lstat(join(absolute, mark))) !== undefined;
    if (isServerData(this.fs, { absolute, has })) return this.skip(entry, "server-data");
    if ((isCurrent ? node.children : this.fs.readdir(absolute, room + 1)).length > room) {
      this.charge(allowance, COST_OF_REFUSING);
      return this.skip(entry, "too-many");
    }
    if (!isCurrent && relist(this.fs, absolute, node, stats)) this.cache.noteChange();
    if ([CACHE_TAG, ...ENVIRONMENT_MARKS].some((mark) => childNamed(node, mark)))
      return this.skip(entry, "ignored");
    if (childNamed(node, ".git") && this.rules.isLinkedWorktree(path)) return this.skip(entry, "worktree");
    this.charge(allowance, node.children.length);
    node.mode = stats.mode & PERMISSION_BITS;
    node.summary = undefined;
    entry.set(node);

    const place = this.rules.inIgnored(entry.place, path, node);
    const firstFolder = this.folders.length;
    for (const child of node.children.filter((each) => !isSkippedByName(each))) {
      const set = (fresh: ScanNode | undefined): void => this.replace(node, child, fresh);
      const inner = { path: joinPath(path, child.name), name: child.name, place, old: child, allowance, set };
      const isStillRefused = child.kind === "skipped" && this.isRefusedByName(inner, child.verdict);
      if (!isStillRefused) this.look(inner);
    }
    // On most disks a folder's own size grows with its entries. The small ones go first, while there is room.
    this.folders.push(...this.folders.splice(firstFolder).sort((a, b) => a.stats.size - b.stats.size));
  }

  private replace(directory: DirectoryNode, child: ScanNode, fresh: ScanNode | undefined): void {
    if (fresh === child) return;
    directory.children.splice(directory.children.indexOf(child), 1, ...(fresh ? [fresh] : []));
    if (!fresh) directory.isListingTrusted = false;
    this.cache.noteChange();
  }

  private skip({ old, name, set }: Entry, reason: SkipReason, verdict = UNJUDGED): void {
    const isSame = old?.kind === "skipped" && old.reason === reason && old.verdict === verdict;
    set(isSame ? old : skippedNode(name, reason, verdict));
  }

  private charge(allowance: Allowance, entries: number): void {
    allowance.entries -= entries;
    this.left.entries -= entries;
  }

  private attempt(entry: Entry, act: () => void): void {
    try {
      act();
    } catch (error) {
      if (isMissing(error)) entry.set(undefined);
      else if (systemCode(error)) this.skip(entry, "unreadable");
      else throw error;
    }
  }
}
