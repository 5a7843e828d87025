// Which ignored paths are worth keeping, by their names, by `.checkpointignore` and by `.worktreeinclude`.
import { join } from "node:path";
import { baseName } from "../../model/paths";
import { repositoryAt } from "../git/repository";
import { childNamed, type DirectoryNode, type ScanNode } from "../scan/nodes";
import type { FileMemo } from "./file-memo";
import { loadPatternFile, type PatternFile } from "./pattern-file";
import { PatternList } from "./pattern-list";
import { ENVIRONMENT_MARKS, isEverydayName, isRemadeFile, isRemadeFolder, sourcesOf } from "./remade-names";
import { CHECKPOINT_IGNORE } from "./rule-files";
import { Origin, RuleStack } from "./rule-stack";
import { isNamedLikeSecret } from "./secret-names";
import { GIT_EXCLUDES, IS_LEAD, IS_PASSAGE, IS_TARGET, OWN_EXCLUDES, OWN_INCLUDES } from "./verdict";

/** The ignored files that Claude Code and other tools copy into each new worktree, in `.gitignore` syntax. */
const WORKTREE_INCLUDE = ".worktreeinclude";

/** What holds for the entries of one directory. */
export interface Place {
  directory?: DirectoryNode;
  own: RuleStack;
  /** A `.checkpointignore` excludes it. */
  isExcluded: boolean;
  /** A tool makes it, and it is looked into only for what is listed. */
  isRemade: boolean;
  /** It is ignored as a whole. */
  isIgnored: boolean;
  /** `.worktreeinclude` lists all of it. */
  isListed: boolean;
}

export class KeepRules {
  private readonly empty: RuleStack;
  /** The patterns of `.worktreeinclude`, as negations, since those know how to reach into a folder. */
  private readonly listed: RuleStack;

  constructor(
    private readonly memo: FileMemo,
    private readonly folder: string,
    private readonly ignoreCase: boolean,
  ) {
    this.empty = RuleStack.EMPTY.withSettings({ ignoreCase, excludesFile: undefined });
    const file = this.patternsIn("", WORKTREE_INCLUDE);
    const flipped = file?.list.patterns.map((each) => (each.startsWith("!") ? each.slice(1) : `!${each}`));
    this.listed = this.empty.withOwnPatterns(
      Origin.inside(""),
      file && { ...file, list: new PatternList(flipped ?? [], ignoreCase) },
    );
  }

  atRoot(): Place {
    return { own: this.empty, isExcluded: false, isRemade: false, isIgnored: false, isListed: false };
  }

  /** A `lib` with sources in it is no build's output. A `logs` with only a `.gitkeep` is. */
  inCaptured(outer: Place, path: string, directory: DirectoryNode): Place {
    const isProjectFile = ({ kind, name }: ScanNode): boolean =>
      kind !== "skipped" && !/^(\.|readme)/i.test(name);
    const isRemade =
      path !== "" &&
      (ENVIRONMENT_MARKS.some((mark) => childNamed(directory, mark)) ||
        (isRemadeFolder(directory.name) &&
          ((directory.verdict & GIT_EXCLUDES) !== 0 || !directory.children.some(isProjectFile))));
    return this.inside(outer, path, directory, isRemade);
  }

  inIgnored(outer: Place, path: string, directory: DirectoryNode): Place {
    return { ...this.inside(outer, path, directory, isToolsFolder(outer, directory.name)), isIgnored: true };
  }

  wants(place: Place, path: string, isDirectory: boolean): boolean {
    if (place.isExcluded || place.own.judge(path, isDirectory) & OWN_EXCLUDES) return false;
    const verdict = this.listed.judge(path, isDirectory);
    if (isAskedFor(place, verdict)) return true;
    const name = baseName(path);
    if (isDirectory) {
      const isOnTheWay = verdict & (place.isRemade ? IS_LEAD | IS_PASSAGE : IS_LEAD);
      return isOnTheWay !== 0 || !(place.isRemade || isToolsFolder(place, name));
    }
    const { directory } = place;
    const isCompiled = directory && sourcesOf(name).some((source) => childNamed(directory, source));
    return !(place.isRemade || isRemadeFile(name) || isCompiled) || isNamedLikeSecret(name);
  }

  isListed(place: Place, file: string): boolean {
    return place.isListed || isAskedFor(place, this.listed.judge(file, false));
  }

  isLinkedWorktree(directory: string): boolean {
    return repositoryAt(this.memo.fs, join(this.folder, directory))?.isLinkedWorktree === true;
  }

  private inside(outer: Place, path: string, directory: DirectoryNode, isRemade: boolean): Place {
    const isListed = path !== "" && isAskedFor(outer, this.listed.judge(path, true));
    const file = childNamed(directory, CHECKPOINT_IGNORE) && this.patternsIn(path, CHECKPOINT_IGNORE);
    return {
      directory,
      own: outer.own.withOwnPatterns(Origin.inside(path), file),
      isExcluded: outer.isExcluded || (path !== "" && (outer.own.judge(path, true) & OWN_EXCLUDES) !== 0),
      isRemade: !isListed && (outer.isRemade || isRemade),
      isIgnored: false,
      isListed: isListed || outer.isListed,
    };
  }

  private patternsIn(directory: string, name: string): PatternFile | undefined {
    return loadPatternFile(this.memo, join(this.folder, directory, name), "own", this.ignoreCase);
  }
}

function isToolsFolder({ isIgnored }: Place, name: string): boolean {
  return isRemadeFolder(name) && !(isIgnored && isEverydayName(name));
}

/** A bare `*.json` must not pick from a build's folder that is entered for some other pattern. */
function isAskedFor({ isRemade }: Place, verdict: number): boolean {
  return (verdict & OWN_INCLUDES) !== 0 && (!isRemade || (verdict & IS_TARGET) !== 0);
}
