import type { Activity } from "../../model/activity";
import { LARGEST_FILE } from "../../model/config";
import { CheckpointError, hasCode, isMissing, systemCode } from "../../model/errors";
import type { FileStats, FileSystem } from "../../model/file-system";
import { joinPath } from "../../model/paths";
import type { SkipReason } from "../../model/tree";
import { formatCount } from "../../model/wording";
import { CapturePolicy, type Inheritance, type PathLists, skipReasonOf } from "../rules/capture-policy";
import { CACHE_TAG, CHECKPOINT_IGNORE, GIT_IGNORE } from "../rules/rule-files";
import type { RuleLoader } from "../rules/rule-loader";
import { copyStamp, sameStamp } from "../rules/stamp";
import { JUDGED_AS_DIRECTORY, JUDGED_AS_FILE, UNJUDGED } from "../rules/verdict";
import { LONGEST_TEMPORARY_NAME } from "../temporary-names";
import { isListingCurrent, relist } from "./listing";
import {
  childNamed,
  contentNode,
  directoryNode,
  type DirectoryNode,
  isSkippedByName,
  LINK_MODE,
  PERMISSION_BITS,
  type ScanNode,
  skippedNode,
} from "./nodes";
import type { StatCache } from "./stat-cache";

export interface ScanOptions extends PathLists {
  maxFileSize: number;
  maxFiles: number;
  activity: Activity;
}

/** A directory that is being walked. */
interface Frame {
  parent: Frame | undefined;
  node: DirectoryNode;
  path: string;
  absolute: string;
  inherited: Inheritance;
}

/** An entry is now a node, a directory to walk, or gone. */
type Outcome = ScanNode | Frame | undefined;

const ENTRIES_BETWEEN_CLOCK_READS = 64;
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

  constructor(
    private readonly fs: FileSystem,
    private readonly cache: StatCache,
    private readonly loader: RuleLoader,
    private readonly options: ScanOptions,
  ) {
    this.policy = new CapturePolicy(options);
  }

  async run(folder: string, stats: FileStats): Promise<void> {
    const inherited = this.policy.atRoot(this.loader.outerRules());
    const frame = { parent: undefined, node: this.cache.root, path: "", absolute: folder, inherited };
    await this.walk(this.open(frame, stats));
  }

  private async walk(frame: Frame): Promise<void> {
    const { activity } = this.options;
    const { children } = frame.node;
    const isPlain = this.policy.isPlain(frame.path, frame.inherited);
    for (let index = 0, child = children[0]; child; child = children[index]) {
      if (++this.entryCount % ENTRIES_BETWEEN_CLOCK_READS === 0 && activity.isDue()) {
        await activity.pause({ stage: "scanning", done: this.fileCount });
      }
      const outcome = isSkippedByName(child) ? child : this.examine(frame, child, isPlain);
      if (!outcome) {
        children.splice(index, 1);
        frame.node.isListingTrusted = false;
        this.noteChange(frame);
        continue;
      }
      const node = "kind" in outcome ? outcome : outcome.node;
      if (node !== child) {
        children[index] = node;
        this.noteChange(frame);
      }
      if (!("kind" in outcome)) await this.walk(outcome);
      index++;
    }
  }

  private examine(frame: Frame, child: ScanNode, isPlain: boolean): Outcome {
    if (child.kind === "skipped" && child.verdict !== UNJUDGED) {
      const reason = this.ruleAgainst(frame, child);
      if (reason) return skip(child, reason);
    }
    const absolute = `${frame.absolute}/${child.name}`;
    try {
      const stats = this.fs.lstat(absolute);
      if (!stats) return undefined;
      const isDirectory = stats.isDirectory();
      if (!(child.verdict & (isDirectory ? JUDGED_AS_DIRECTORY : JUDGED_AS_FILE))) {
        child.verdict = frame.inherited.rules.judge(joinPath(frame.path, child.name), isDirectory);
        this.cache.noteChange();
      }
      const reason = isPlain && child.verdict === JUDGED_AS_FILE ? undefined : this.ruleAgainst(frame, child);
      if (reason) return skip(child, reason);
      return isDirectory ? this.enter(frame, child, absolute, stats) : this.refresh(frame, child, stats);
    } catch (error) {
      if (isMissing(error)) return undefined;
      if (!systemCode(error)) throw error;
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

  private refresh(frame: Frame, child: ScanNode, stats: FileStats): ScanNode {
    const kind = stats.isFile() ? "file" : stats.isSymbolicLink() ? "symlink" : undefined;
    if (!kind) return skip(child, "special");
    const { maxFileSize, maxFiles } = this.options;
    if (kind === "file" && stats.size > maxFileSize) {
      if (stats.size > sizeLimitOf(joinPath(frame.path, child.name), this.options))
        return skip(child, "too-large");
    }
    if (++this.fileCount > maxFiles) throw tooManyFiles(maxFiles);
    const node = child.kind === kind ? child : contentNode(kind, child.name, child.verdict);
    const mode = kind === "file" ? stats.mode & PERMISSION_BITS : LINK_MODE;
    if (node.mode !== mode || !sameStamp(node, stats)) {
      node.mode = mode;
      node.hash = undefined;
      copyStamp(stats, node);
      this.cache.noteChange();
    }
    if (node.hash === undefined) clearSummaries(frame);
    return node;
  }

  private enter(parent: Frame, child: ScanNode, absolute: string, stats: FileStats): Outcome {
    const node = child.kind === "directory" ? child : directoryNode(child.name, child.verdict);
    const path = joinPath(parent.path, child.name);
    if (this.loader.isGitDirectory(path)) return skip(child, "git");
    // This throws where no restore could write, and what cannot be put back must never be deleted.
    if (absolute.length > ALWAYS_ROOMY_LENGTH) this.fs.lstat(`${absolute}/${LONGEST_TEMPORARY_NAME}`);
    // Asking by name spares listing a directory that turns out to be skipped.
    const mayHold = (name: string): boolean =>
      !isListingCurrent(node, stats) || childNamed(node, name) !== undefined;
    try {
      const repository = mayHold(".git") ? this.loader.repositoryAt(path) : undefined;
      if (repository?.isLinkedWorktree) return skip(child, "worktree");
      const isTaggedAsCache = mayHold(CACHE_TAG) && this.loader.isTaggedAsCache(path);
      const candidate = { path, verdict: child.verdict, isTaggedAsCache };
      const exclusion = this.policy.exclusionOf(candidate, parent.inherited);
      if (exclusion && !this.policy.isNeeded(candidate, exclusion, parent.inherited)) {
        return skip(child, skipReasonOf(exclusion));
      }
      const inherited = this.policy.inside(candidate, exclusion, parent.inherited);
      if (repository) inherited.rules = this.loader.withRepository(inherited.rules, path, repository);
      return this.open({ parent, node, path, absolute, inherited }, stats);
    } catch (error) {
      if (hasCode(error, "RULES_UNREADABLE")) {
        // If the directory itself is shut, these throw that instead, and it is merely skipped.
        this.fs.lstat(`${absolute}/.`);
        this.fs.readdir(absolute);
      }
      throw error;
    }
  }

  /** Brings a directory's mode, listing and rules up to date. */
  private open(frame: Frame, stats: FileStats): Frame {
    const { node, path, inherited } = frame;
    if (node.mode !== (stats.mode & PERMISSION_BITS)) {
      node.mode = stats.mode & PERMISSION_BITS;
      this.noteChange(frame);
    }
    if (!isListingCurrent(node, stats)) {
      if (relist(this.fs, frame.absolute, node, stats)) this.noteChange(frame);
      else if (node.isListingTrusted) this.cache.noteChange();
    }
    if (childNamed(node, GIT_IGNORE)) inherited.rules = this.loader.withGitIgnore(inherited.rules, path);
    if (childNamed(node, CHECKPOINT_IGNORE))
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
    "List folders to leave out in a .checkpointignore file, or raise the limit with `checkpoint config maxFiles N`.",
    { maxFiles },
  );
}
