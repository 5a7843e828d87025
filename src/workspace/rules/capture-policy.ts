import { ancestorsOf, baseName, parentPath } from "../../model/paths";
import type { SkipReason } from "../../model/tree";
import { CACHE_TAG, CHECKPOINT_IGNORE } from "./rule-files";
import type { RuleStack } from "./rule-stack";
import * as verdicts from "./verdict";

export interface PathLists {
  /**
   * Personal paths, captured whatever the rules or `heldBack` say, even inside an ignored folder. Inside an
   * included folder the rule that excluded it no longer counts; other rules and the size limit do.
   */
  include: readonly string[];
  /** Exact paths captured in this scan whatever the rules, `heldBack` or the size limit say. */
  forced: ReadonlySet<string>;
  /** Skipped as "held-back" unless a rule skips them, or `include` or a `.checkpointignore` negation names them. */
  heldBack: ReadonlySet<string>;
}

/** Why a path is left out. Only git's own exclusions give way to a tracked file. */
export type Exclusion = "git" | "own" | "dependency" | "held-back";

export function skipReasonOf(exclusion: Exclusion): SkipReason {
  return exclusion === "git" || exclusion === "own" ? "ignored" : exclusion;
}

/** What a directory hands down to its children. */
export interface Inheritance {
  rules: RuleStack;
  /** Set in an excluded directory that was entered only to reach something. */
  exclusion: Exclusion | undefined;
  isIncluded: boolean;
  /** Marks of a dependency folder that an included ancestor bears too. */
  waived: readonly string[];
}

export interface Candidate {
  path: string;
  verdict: verdicts.Verdict;
  isTaggedAsCache: boolean;
}

const DEPENDENCY_FOLDER = /(?:^|\/)(?:node_modules|\.venv|__pycache__)$/;

/** Weighs patterns, git's index, the dependency list and the personal lists against each other. */
export class CapturePolicy {
  private readonly included: ReadonlySet<string>;
  private readonly onTheWay: ReadonlySet<string>;
  private readonly holdingBack: ReadonlySet<string>;

  constructor(private readonly lists: PathLists) {
    this.included = new Set(lists.include);
    this.onTheWay = new Set([...lists.include, ...lists.forced].flatMap(ancestorsOf));
    this.holdingBack = new Set([...lists.heldBack].map(parentPath));
  }

  atRoot(rules: RuleStack): Inheritance {
    return { rules, exclusion: undefined, isIncluded: this.included.has(""), waived: [] };
  }

  /** True when a file here that no pattern matches is captured, with no need to ask. */
  isPlain(directory: string, inherited: Inheritance): boolean {
    return !inherited.exclusion && !this.holdingBack.has(directory);
  }

  isForced(path: string): boolean {
    return this.lists.forced.has(path);
  }

  exclusionOf(candidate: Candidate, inherited: Inheritance): Exclusion | undefined {
    const { path, verdict } = candidate;
    if (this.isAskedFor(candidate, inherited)) return undefined;
    if (inherited.exclusion && inherited.exclusion !== "git") return inherited.exclusion;
    const isDirectory = isDirectoryVerdict(verdict);
    if (!inherited.exclusion && !isDirectory && baseName(path) === CHECKPOINT_IGNORE) return undefined;
    if (verdict & verdicts.OWN_EXCLUDES) return "own";
    const isIgnored =
      (inherited.exclusion === "git" || (verdict & verdicts.GIT_EXCLUDES) !== 0) &&
      !inherited.rules.isTracked(path, isDirectory);
    if (dependencyMarks(candidate).some((mark) => !inherited.waived.includes(mark))) return "dependency";
    if (isIgnored) return "git";
    return !inherited.isIncluded && this.lists.heldBack.has(path) ? "held-back" : undefined;
  }

  /** True when an excluded path must be looked at even so: it is forced, or may hold something wanted. */
  isNeeded({ path, verdict }: Candidate, exclusion: Exclusion, inherited: Inheritance): boolean {
    if (this.isForced(path)) return true;
    if (!isDirectoryVerdict(verdict)) return false;
    return (
      this.onTheWay.has(path) ||
      (verdict & verdicts.IS_LEAD) !== 0 ||
      ((verdict & verdicts.IS_PASSAGE) !== 0 && inherited.exclusion !== undefined) ||
      (exclusion === "git" && inherited.rules.hasTrackedBeneath(path))
    );
  }

  inside(directory: Candidate, exclusion: Exclusion | undefined, inherited: Inheritance): Inheritance {
    if (exclusion) return { ...inherited, exclusion };
    const { path, verdict } = directory;
    const marks = dependencyMarks(directory);
    let { rules } = inherited;
    if (verdict & verdicts.GIT_EXCLUDES) rules = rules.sparing(path, "git");
    if (verdict & verdicts.OWN_EXCLUDES) rules = rules.sparing(path, "own");
    return {
      rules,
      exclusion,
      isIncluded: inherited.isIncluded || this.included.has(path),
      waived: marks.length > 0 ? [...inherited.waived, ...marks] : inherited.waived,
    };
  }

  private isAskedFor({ path, verdict }: Candidate, inherited: Inheritance): boolean {
    if (this.included.has(path)) return true;
    // A bare `!*.md` must not pick from a folder that happens to be entered for some other reason.
    return (
      (verdict & verdicts.OWN_INCLUDES) !== 0 &&
      (!inherited.exclusion || (verdict & verdicts.IS_TARGET) !== 0)
    );
  }
}

function isDirectoryVerdict(verdict: verdicts.Verdict): boolean {
  return (verdict & verdicts.JUDGED_AS_DIRECTORY) !== 0;
}

function dependencyMarks({ path, verdict, isTaggedAsCache }: Candidate): string[] {
  const marks = isTaggedAsCache ? [CACHE_TAG] : [];
  if (isDirectoryVerdict(verdict) && DEPENDENCY_FOLDER.test(path)) marks.push(baseName(path));
  return marks;
}
