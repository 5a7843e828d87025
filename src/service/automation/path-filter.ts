import { join } from "node:path";
import type { Engine } from "../../engine/engine";
import type { Config } from "../../model/config";
import { hasCode } from "../../model/errors";
import { ancestorsOf, baseName, isSafePath, parentPath } from "../../model/paths";
import { databaseOfLog } from "../../workspace/database/side-files";
import { CapturePolicy, type Inheritance } from "../../workspace/rules/capture-policy";
import { RuleLoader } from "../../workspace/rules/rule-loader";
import { isNamedLikeSecret } from "../../workspace/rules/secret-names";
import { childNamed, type ScanNode } from "../../workspace/scan/nodes";
import { isTemporaryName } from "../../workspace/temporary-names";
import { lookAt } from "./look-at";

const NO_PATHS: ReadonlySet<string> = new Set();

/** Most ignored files change too often to save each time. A secret does not, and is the worst to lose. */
export function startsBurst(ignoredPath: string): boolean {
  return isNamedLikeSecret(baseName(ignoredPath));
}

/** Says without a scan whether a change at a path could show in a checkpoint. In doubt, it could. */
export class PathFilter {
  private readonly loader: RuleLoader;

  constructor(private readonly engine: Engine) {
    this.loader = new RuleLoader(engine.fs, engine.folder, engine.git);
  }

  matters(path: string, config: Config): boolean {
    if (path === "") return true;
    if (!isSafePath(path) || isTemporaryName(baseName(path))) return false;
    // A commit may touch only the log, whatever the rules say of that.
    const database = databaseOfLog(path);
    if (database !== undefined && this.scanned(database)?.kind === "file") return true;
    if (config.keepIgnored && startsBurst(path)) return true;
    const node = this.scanned(path);
    if (node?.kind === "skipped" && node.reason !== "too-large") return node.reason === "unreadable";
    if (node && node.kind !== "skipped") return true;
    const stats = lookAt(this.engine.fs, join(this.engine.folder, path));
    if (node) return !stats || stats.size <= config.maxFileSize;
    try {
      // What came and went may have been either kind.
      const kinds = stats ? [stats.isDirectory()] : [false, true];
      return kinds.every((isDirectory) => this.rulesAllow(path, isDirectory, config));
    } catch (error) {
      if (!hasCode(error, "RULES_UNREADABLE")) throw error;
      return true;
    }
  }

  /** The last scan's node for the path, or for the skipped directory that holds it. */
  private scanned(path: string): ScanNode | undefined {
    let node: ScanNode | undefined = this.engine.scanner.lastScan;
    for (const name of path.split("/")) if (node?.kind === "directory") node = childNamed(node, name);
    return node;
  }

  /** For a path that no scan has met, such as a new log file. */
  private rulesAllow(path: string, isDirectory: boolean, { include }: Config): boolean {
    const { loader } = this;
    const policy = new CapturePolicy({ include, forced: NO_PATHS, heldBack: NO_PATHS });
    let inherited: Inheritance = policy.atRoot(loader.outerRules());
    for (const step of [...ancestorsOf(path), path]) {
      const parent = parentPath(step);
      const repository = parent === "" ? undefined : loader.repositoryAt(parent);
      if (repository) inherited.rules = loader.withRepository(inherited.rules, parent, repository);
      inherited.rules = loader.withCheckpointIgnore(loader.withGitIgnore(inherited.rules, parent), parent);
      const verdict = inherited.rules.judge(step, step !== path || isDirectory);
      const candidate = { path: step, verdict, isTaggedAsCache: false };
      const exclusion = policy.exclusionOf(candidate, inherited);
      if (exclusion && !policy.isNeeded(candidate, exclusion, inherited)) return false;
      inherited = policy.inside(candidate, exclusion, inherited);
    }
    return true;
  }
}
