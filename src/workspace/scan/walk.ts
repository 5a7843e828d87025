import type { Activity } from "../../model/activity";
import { LARGEST_FILE } from "../../model/config";
import { CheckpointError, hasCode, isMissing, systemCode } from "../../model/errors";
import type { FileStats, FileSystem } from "../../model/file-system";
import { joinPath } from "../../model/paths";
import { advise } from "../../model/remedy";
import type { SkipReason } from "../../model/tree";
import { formatCount } from "../../model/wording";
import { isJoint, logStampsOf } from "../database/joint-stamp";
import { databaseNamesIn, isSideFileIn, stampWithLogs } from "../database/scanned-databases";
import { isServerData } from "../database/server-data";
import { CapturePolicy, type Inheritance, type PathLists, skipReasonOf } from "../rules/capture-policy";
import { CACHE_TAG, CHECKPOINT_IGNORE, GIT_IGNORE } from "../rules/rule-files";
import type { RuleLoader } from "../rules/rule-loader";
import type { RuleStack } from "../rules/rule-stack";
import { copyStamp, sameStamp, type Stamp } from "../rules/stamp";
import { JUDGED_AS_DIRECTORY, JUDGED_AS_FILE, OWN_INCLUDES, UNJUDGED } from "../rules/verdict";
import { LONGEST_TEMPORARY_NAME } from "../temporary-names";
import { NO_LEADS, type Leads } from "./heard";
import { isListingCurrent, relist } from "./listing";
import {
  childNamed,
  contentNode,
  directoryNode,
  type DirectoryNode,
  isSkippedByName,
  LINK_MODE,
  MARKS,
  marksOf,
  PERMISSION_BITS,
  type ScanNode,
  skippedNode,
} from "./nodes";
import type { StatCache } from "./stat-cache";
import type { ScanThread } from "./scan-thread";

export interface ScanOptions extends PathLists {
  maxFileSize: number;
  maxFiles: number;
  activity: Activity;
  /** A watcher's events may stand in for looking at everything. */
  mayTrustEvents?: boolean;
}

export interface Start {
  rules: RuleStack;
  /** With these, entries that they do not lead to are taken to be as they were. */
  leads?: Leads;
  thread?: ScanThread;
  /** The thread does not tell of devices, so the walk then looks at each directory itself. */
  seeksMounts?: boolean;
}

/** A stamp and a mode, which an unchanged node has as well as its stats do. */
type Look = Stamp & { mode: number };

/** A directory that is being walked. */
interface Frame {
  parent: Frame | undefined;
  node: DirectoryNode;
  path: string;
  absolute: string;
  inherited: Inheritance;
  leads: Leads | undefined;
  /** The child to look at next. */
  next: number;
  /** Its names were read again in this scan. */
  wasRelisted?: boolean;
}

/** An entry is now a node, a directory to walk, or gone. */
type Outcome = ScanNode | Frame | undefined;

const ENTRIES_BETWEEN_CLOCK_READS = 256;
/** A path this short is well within every system's limit, even at three bytes to a character. */
const ALWAYS_ROOMY_LENGTH = 300;

/**
 * One scan. A node changes only in the same synchronous step that clears its ancestors' summaries, so a
 * walk that stops anywhere leaves nothing for the next one to believe wrongly.
 */
export class Walk {
  private readonly policy: CapturePolicy;
  private fileCount = 0;
  private entryCount = 0;
  private device = 0;
  private thread: ScanThread | undefined;
  private seeksMounts = false;
  /** Paths that can change without an event in their directory. Hard links are kept apart too. */
  readonly unwatchable = new Set<string>();
  readonly hardLinks = new Set<string>();
  /** Another file system is mounted inside, which may raise no events. */
  hasMount = false;

  constructor(
    private readonly fs: FileSystem,
    private readonly cache: StatCache,
    private readonly loader: RuleLoader,
    private readonly options: ScanOptions,
  ) {
    this.policy = new CapturePolicy(options);
  }

  async run(
    folder: string,
    stats: FileStats,
    { rules, leads, thread, seeksMounts = false }: Start,
  ): Promise<void> {
    const { activity } = this.options;
    this.device = stats.dev;
    this.thread = thread;
    this.seeksMounts = seeksMounts;
    let frame: Frame | undefined = this.open(
      {
        parent: undefined,
        node: this.cache.root,
        path: "",
        absolute: folder,
        inherited: this.policy.atRoot(rules),
        leads,
        next: 0,
      },
      stats,
    );
    while (frame) {
      frame = this.walk(frame);
      if (this.entryCount < ENTRIES_BETWEEN_CLOCK_READS) continue;
      this.entryCount = 0;
      if (activity.isDue()) await activity.pause({ stage: "scanning", done: this.fileCount });
    }
    if (this.fileCount > this.options.maxFiles) throw tooManyFiles(this.options.maxFiles);
  }

  /** Goes on in a directory for a while, and gives the one to go on in: a child, itself or its parent. */
  private walk(frame: Frame): Frame | undefined {
    const { children } = frame.node;
    const leads = frame.leads?.isWhole ? undefined : frame.leads;
    const isPlain = this.policy.isPlain(frame.path, frame.inherited);
    const databaseNames = databaseNamesIn(frame.node);
    for (let child = children[frame.next]; child; child = children[frame.next]) {
      if (this.entryCount++ > ENTRIES_BETWEEN_CLOCK_READS) return frame;
      // A database changes with its side files, and they with it, whichever of them was heard of.
      const mayBeDatabase = databaseNames.size > 0 && databaseNames.has(child.name);
      const isUnheard = leads && !leads.children.has(child.name) && !mayBeDatabase;
      if (isSkippedByName(child) || (isUnheard && this.passOver(child))) {
        frame.next++;
        continue;
      }
      const outcome = this.examine(frame, child, isPlain, mayBeDatabase);
      if (!outcome) {
        children.splice(frame.next, 1);
        frame.node.isListingTrusted = false;
        frame.node.marks = undefined;
        this.noteChange(frame);
        continue;
      }
      const node = "kind" in outcome ? outcome : outcome.node;
      if (node !== child) {
        children[frame.next] = node;
        if (node.kind === "directory" || child.kind === "directory") this.cache.directoryChanges++;
        this.noteChange(frame);
      }
      frame.next++;
      if (!("kind" in outcome)) return outcome;
    }
    return frame.parent;
  }

  /** False for an entry that has to be looked at although nothing was heard of it. */
  private passOver(child: ScanNode): boolean {
    // The logs that went into a joint stamp have gone, or the directory would have named the file as a database.
    if (child.verdict === UNJUDGED || (child.kind === "file" && isJoint(child))) return false;
    const files =
      child.kind === "skipped" ? 0 : child.kind === "directory" ? child.summary?.fileCount : child.hash && 1;
    this.fileCount += files || 0;
    return files !== undefined;
  }

  private examine(frame: Frame, child: ScanNode, isPlain: boolean, mayBeDatabase: boolean): Outcome {
    const absolute = `${frame.absolute}/${child.name}`;
    try {
      if (mayBeDatabase && isSideFileIn(this.fs, frame.node, absolute, child.name))
        return skip(child, "database-log");
      if (child.kind === "skipped" && child.verdict !== UNJUDGED) {
        const reason = this.ruleAgainst(frame, child);
        if (reason) return skip(child, reason);
      }
      const logs = mayBeDatabase ? logStampsOf(this.fs, absolute) : undefined;
      // The thread may have looked at a database just before its log was folded into it and deleted.
      const isUnchanged =
        child.kind !== "skipped" &&
        !mayBeDatabase &&
        !(frame.wasRelisted && child.kind === "file") &&
        !(this.seeksMounts && child.kind === "directory") &&
        this.thread?.isUnchanged(child) === true;
      const stats = isUnchanged ? undefined : this.fs.lstat(absolute);
      const look = isUnchanged ? child : stats;
      if (!look) return undefined;
      const kind = stats ? kindOf(stats) : child.kind;
      const isDirectory = kind === "directory";
      if (!(child.verdict & (isDirectory ? JUDGED_AS_DIRECTORY : JUDGED_AS_FILE))) {
        child.verdict = frame.inherited.rules.judge(joinPath(frame.path, child.name), isDirectory);
        this.cache.noteChange();
      }
      const isUnmatched =
        child.verdict === JUDGED_AS_FILE ||
        (child.verdict === JUDGED_AS_DIRECTORY && child.kind === "directory");
      // A directory is asked about again as it is entered.
      const reason = isPlain && isUnmatched ? undefined : this.ruleAgainst(frame, child);
      if (reason) return skip(child, reason);
      if (isDirectory && stats && stats.dev !== this.device) this.hasMount = true;
      if (kind === "file" && (stats?.nlink ?? 1) > 1) this.hardLinks.add(joinPath(frame.path, child.name));
      if (kind === "skipped") return skip(child, "special");
      if (kind === "file" && logs)
        return this.refresh(frame, child, kind, look, stampWithLogs(this.fs, absolute, look, logs, child));
      if (kind !== "directory") return this.refresh(frame, child, kind, look, look);
      const outcome = this.enter(frame, child, look);
      if ("kind" in outcome) this.unwatchable.add(joinPath(frame.path, child.name));
      return outcome;
    } catch (error) {
      if (isMissing(error)) return undefined;
      if (!systemCode(error)) throw error;
      this.unwatchable.add(joinPath(frame.path, child.name));
      clearSummaries(frame);
      return skip(child, this.ruleAgainstEitherKind(frame, child) ?? "unreadable");
    }
  }

  /** What is ignored stays ignored when it cannot be looked at, so that a restore can still hold it back. */
  private ruleAgainstEitherKind(frame: Frame, child: ScanNode): SkipReason | undefined {
    const [asFile, asDirectory] = [false, true].map((isDirectory) => {
      const verdict = frame.inherited.rules.judge(joinPath(frame.path, child.name), isDirectory);
      return this.ruleAgainst(frame, { ...child, verdict });
    });
    return asDirectory && asFile;
  }

  private ruleAgainst({ path, inherited }: Frame, child: ScanNode): SkipReason | undefined {
    const candidate = { path: joinPath(path, child.name), verdict: child.verdict, isTaggedAsCache: false };
    const exclusion = this.policy.exclusionOf(candidate, inherited);
    return exclusion && !this.policy.isNeeded(candidate, exclusion, inherited)
      ? skipReasonOf(exclusion)
      : undefined;
  }

  private refresh(
    frame: Frame,
    child: ScanNode,
    kind: "file" | "symlink",
    stats: Look,
    stamp: Stamp,
  ): ScanNode {
    const { maxFileSize, maxFiles } = this.options;
    if (kind === "file" && stamp.size > maxFileSize) {
      if (stamp.size > sizeLimitOf(joinPath(frame.path, child.name), this.options))
        return skip(child, "too-large");
    }
    if (++this.fileCount > maxFiles) throw tooManyFiles(maxFiles);
    const node = child.kind === kind ? child : contentNode(kind, child.name, child.verdict);
    const mode = kind === "file" ? stats.mode & PERMISSION_BITS : LINK_MODE;
    if (node.mode !== mode || !sameStamp(node, stamp)) {
      node.mode = mode;
      node.hash = undefined;
      copyStamp(stamp, node);
      this.cache.noteChange();
    }
    if (node.hash === undefined) clearSummaries(frame);
    return node;
  }

  private enter(parent: Frame, child: ScanNode, stats: Look): ScanNode | Frame {
    const absolute = `${parent.absolute}/${child.name}`;
    const node = child.kind === "directory" ? child : directoryNode(child.name, child.verdict);
    const path = joinPath(parent.path, child.name);
    if (this.loader.isGitDirectory(path)) return skip(child, "git");
    // This throws where no restore could write, and what cannot be put back must never be deleted.
    if (absolute.length > ALWAYS_ROOMY_LENGTH) this.fs.lstat(`${absolute}/${LONGEST_TEMPORARY_NAME}`);
    // Asking by name spares listing a directory that turns out to be skipped.
    const mayHold = isListingCurrent(node, stats) ? marksOf(node) : ~0;
    try {
      const repository = mayHold & MARKS[".git"] ? this.loader.repositoryAt(path) : undefined;
      if (repository?.isLinkedWorktree) return skip(child, "worktree");
      const isTaggedAsCache = (mayHold & MARKS[CACHE_TAG]) !== 0 && this.loader.isTaggedAsCache(path);
      const candidate = { path, verdict: child.verdict, isTaggedAsCache };
      const exclusion = this.policy.exclusionOf(candidate, parent.inherited);
      if (exclusion && !this.policy.isNeeded(candidate, exclusion, parent.inherited)) {
        return skip(child, skipReasonOf(exclusion));
      }
      const inherited = this.policy.inside(candidate, exclusion, parent.inherited);
      if (repository) inherited.rules = this.loader.withRepository(inherited.rules, path, repository);
      // Another directory in this one's place shares nothing with it but the name.
      const leads =
        node.ino === stats.ino
          ? parent.leads && (parent.leads.children.get(child.name) ?? NO_LEADS)
          : undefined;
      const frame = { parent, node, path, absolute, inherited, leads, next: 0 };
      // Asking by name spares listing it again at every scan.
      const wasServerData = child.kind === "skipped" && child.reason === "server-data";
      if (wasServerData && this.isServerData(frame, (name) => this.fs.lstat(`${absolute}/${name}`)))
        return child;
      this.open(frame, stats);
      if (this.isServerData(frame, (name) => childNamed(node, name))) return skip(child, "server-data");
      if (marksOf(node) & MARKS[".git"]) this.unwatchable.add(path);
      return frame;
    } catch (error) {
      if (hasCode(error, "RULES_UNREADABLE")) {
        // If the directory itself is shut, these throw that instead, and it is merely skipped.
        this.fs.lstat(`${absolute}/.`);
        this.fs.readdir(absolute);
      }
      throw error;
    }
  }

  private isServerData({ node, path, absolute, inherited }: Frame, find: (name: string) => unknown): boolean {
    return isServerData(this.fs, {
      absolute,
      has: (name) => find(name) !== undefined,
      isIncluded: inherited.isIncluded || (node.verdict & OWN_INCLUDES) !== 0,
      isTracked: (name) => inherited.rules.isTracked(joinPath(path, name), false),
    });
  }

  /** Brings a directory's mode, listing and rules up to date. */
  private open(frame: Frame, stats: Look): Frame {
    const { node, path, inherited } = frame;
    if (node.mode !== (stats.mode & PERMISSION_BITS)) {
      node.mode = stats.mode & PERMISSION_BITS;
      // What is in it may have become unreadable, with no event of its own.
      frame.leads = undefined;
      this.noteChange(frame);
    }
    // A watch stays with the old directory, which raises no event when one above the folder is moved.
    if (node.ino !== stats.ino) this.cache.directoryChanges++;
    if (!isListingCurrent(node, stats)) {
      frame.wasRelisted = true;
      if (relist(this.fs, frame.absolute, node, stats)) this.noteChange(frame);
      else if (node.isListingTrusted) this.cache.noteChange();
    }
    if (marksOf(node) & MARKS[GIT_IGNORE]) inherited.rules = this.loader.withGitIgnore(inherited.rules, path);
    if (marksOf(node) & MARKS[CHECKPOINT_IGNORE])
      inherited.rules = this.loader.withCheckpointIgnore(inherited.rules, path);
    if (node.rulesKey !== inherited.rules.key) {
      node.rulesKey = inherited.rules.key;
      for (const child of node.children) child.verdict = UNJUDGED;
    }
    return frame;
  }

  private noteChange(frame: Frame): void {
    this.cache.noteChange();
    clearSummaries(frame);
  }
}

/** A file that is asked for by name is captured whatever the setting says. */
export function sizeLimitOf(
  path: string,
  { maxFileSize, include, forced }: Pick<ScanOptions, "maxFileSize" | "include" | "forced">,
): number {
  return forced.has(path) || include.includes(path) ? LARGEST_FILE : maxFileSize;
}

/** What is neither a file, a link nor a directory is skipped. */
function kindOf(stats: FileStats): ScanNode["kind"] {
  return stats.isFile()
    ? "file"
    : stats.isDirectory()
      ? "directory"
      : stats.isSymbolicLink()
        ? "symlink"
        : "skipped";
}

function clearSummaries(frame: Frame): void {
  for (let at: Frame | undefined = frame; at; at = at.parent) at.node.summary = undefined;
}

function skip(node: ScanNode, reason: SkipReason): ScanNode {
  return node.kind === "skipped" && node.reason === reason
    ? node
    : skippedNode(node.name, reason, node.verdict);
}

function tooManyFiles(maxFiles: number): CheckpointError {
  return new CheckpointError(
    "FOLDER_REFUSED",
    `This folder has more than ${formatCount(maxFiles)} files to capture.`,
    advise`List folders to leave out in a .checkpointignore file, or raise the limit with ${{ kind: "changeSetting", key: "maxFiles", value: "N" }}.`,
    { maxFiles },
  );
}
