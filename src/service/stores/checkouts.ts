// Which of a repository's work trees a path or a command reaches. A hook asks, so it opens no store and runs no git.
import { dirname, join, relative, sep } from "node:path";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import { reachOf, type Reach } from "../../workflow/commands/reach";
import { identityOf } from "../../workspace/folder-identity";
import { whereWriteLands } from "../../workspace/folder-path";
import { findRepository, workTreesOf, type Repository } from "../../workspace/git/repository";
import { checkpointHome, isInside, realPathOf, whyTooWide } from "./places";
import { Registry } from "./registry";

/** Each costs a scan whenever they are saved, and a store. */
const MAX_RECENT = 8;
const RECENT_MS = 7 * 24 * 3_600_000;

/** What a command may do in one folder. */
export interface CommandPart {
  /** Where in the folder it runs. */
  directory: string;
  /** The numbers of its programs that work in other folders, so that a test's result counts in only one. */
  elsewhere: number[] | "all";
}

export interface CommandReach {
  /** The folders that it may write in. */
  parts: Map<string, CommandPart>;
  /** One of its programs runs in a directory that the text does not tell. */
  isUnsure: boolean;
  /** It runs a program whose writes the text does not tell, such as a script. */
  runsProgram: boolean;
  /** The linked worktrees that are there, and that it may remove. */
  threatened: string[];
  /** The worktrees that it adds, and that are there. */
  added: string[];
  /** Those that it removes by name, and that are not there. `wasAdded` if it makes them too. */
  gone: { folder: string; wasAdded: boolean }[];
}

/** The work trees of one folder's repository. If that folder is a part of its work tree, each answer is the same part of another. */
export class Checkouts {
  private readonly common: string;
  private readonly part: string;
  private listed: Repository[] | undefined;

  private constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    private readonly own: Repository,
    private readonly environment: NodeJS.ProcessEnv,
  ) {
    this.common = realPathOf(fs, own.commonDirectory);
    this.part = relative(own.workTree, folder);
  }

  /** `undefined` for a folder that has gone, or is in no repository. */
  static of(folder: string, environment: NodeJS.ProcessEnv, fs = nodeFileSystem): Checkouts | undefined {
    const repository = fs.stat(folder) && findRepository(fs, folder);
    return repository ? new Checkouts(fs, folder, repository, environment) : undefined;
  }

  get isLinked(): boolean {
    return this.own.isLinkedWorktree;
  }

  get main(): string | undefined {
    return this.ownerOf(join(dirname(this.common), this.part));
  }

  /** The linked worktrees that lie in the folder. */
  get inside(): string[] {
    const { folder } = this;
    return this.all.flatMap(({ workTree }) =>
      workTree !== folder && isInside(workTree, folder) ? workTree : [],
    );
  }

  /** The linked worktrees that were made or used lately, the latest first. Most git commands touch their git directory. */
  get recent(): string[] {
    const changedAt = (path: string): number => this.fs.stat(path)?.ctimeMs ?? 0;
    return this.all
      .map((each) => ({ each, at: Math.max(changedAt(each.workTree), changedAt(each.gitDirectory)) }))
      .filter(({ each, at }) => each.isLinkedWorktree && Date.now() - at < RECENT_MS)
      .sort((a, b) => b.at - a.at)
      .slice(0, MAX_RECENT)
      .flatMap(({ each }) => this.folderIn(each) ?? []);
  }

  /** The folder of the innermost work tree that holds the path, which need not exist. */
  ownerOf(path: string): string | undefined {
    const { fs } = this;
    try {
      const real = whereWriteLands(fs, path);
      // A submodule, or any other repository inside a work tree, is saved with it.
      for (let at = findRepository(fs, real); at; at = findRepository(fs, dirname(at.workTree))) {
        if (realPathOf(fs, at.commonDirectory) === this.common) return this.folderIn(at, real);
        if (dirname(at.workTree) === at.workTree) break;
      }
    } catch (error) {
      // A command's word need not be a path at all, and one that cannot be reached cannot be written.
      if (!systemCode(error)) throw error;
    }
    return undefined;
  }

  reachOf(command: string | readonly string[], directory: string): CommandReach {
    const programs = reachOf(command, directory, this.environment);
    const known = new Map<string, string[]>();
    const ownersOf = (path: string): string[] =>
      known.get(path) ?? known.set(path, this.ownersOf(path)).get(path) ?? [];
    const threatened = this.threatenedBy(programs);
    const places = programs.map(({ directories, writesWhereItRuns, paths, removes }) => {
      const runsIn = writesWhereItRuns ? directories.flatMap(ownersOf) : [];
      // To remove a whole worktree is no work in it.
      const isRemovedWhole = (folder: string): boolean =>
        threatened.includes(folder) && removes.some((path) => covers(this.resolved(path), folder));
      const named = paths.flatMap(ownersOf).filter((folder) => !isRemovedWhole(folder));
      const others = named.filter((folder) => !runsIn.includes(folder));
      return { writes: [...runsIn, ...named], checks: others.length > 0 ? others : runsIn, directories };
    });
    const parts = new Map<string, CommandPart>();
    for (const folder of new Set(places.flatMap(({ writes }) => writes))) {
      const inside = places
        .flatMap(({ checks, directories }) => (checks.includes(folder) ? directories : []))
        .findLast((each) => !each.includes("*") && ownersOf(each).includes(folder));
      const elsewhere = places.flatMap(({ checks }, at) =>
        checks.includes(folder) || checks.length === 0 ? [] : at,
      );
      parts.set(folder, { directory: inside ?? folder, elsewhere });
    }
    const unknown = programs.filter(({ writesWhereItRuns }) => writesWhereItRuns);
    const isUnsure = unknown.some(({ directories }) => directories.length === 0);
    return { parts, isUnsure, runsProgram: unknown.length > 0, threatened, ...this.namedBy(programs) };
  }

  /** Tells a folder from a later one at its path. Null if it has gone. */
  static identityOf(folder: string): string | null {
    return identityOf(nodeFileSystem, folder);
  }

  static hasStore(folder: string, environment: NodeJS.ProcessEnv): boolean {
    return new Registry(nodeFileSystem, checkpointHome(environment)).find(folder) !== undefined;
  }

  /** The path under which a worktree's history is registered now, such as `w.earlier-1` once another has taken its own. */
  static registeredAs(
    identity: string,
    environment: NodeJS.ProcessEnv,
    onNotice: (message: string) => void,
  ): string | undefined {
    return new Registry(nodeFileSystem, checkpointHome(environment))
      .all(onNotice)
      .find(({ folderId, link }) => link && folderId === identity)?.folder;
  }

  private get all(): Repository[] {
    return (this.listed ??= workTreesOf(this.fs, this.own));
  }

  private folderIn({ workTree }: Repository, path?: string): string | undefined {
    if (workTree === this.own.workTree)
      return path === undefined || isInside(path, this.folder) ? this.folder : undefined;
    const same = join(workTree, this.part);
    const folder = (path === undefined || isInside(path, same)) && this.fs.stat(same) ? same : workTree;
    return whyTooWide(this.fs, folder, this.environment) ? undefined : folder;
  }

  private ownersOf(pattern: string): string[] {
    const [start, rest] = splitPattern(pattern);
    const owner = [this.ownerOf(start) ?? []].flat();
    if (rest === "") return owner;
    const names = this.resolved(pattern).split(sep);
    // The work trees that a wildcard leads into.
    const entered = this.all.filter(({ workTree }) => {
      const isMatched = workTree.split(sep).every((name, at) => matches(names[at] ?? "\0", name));
      return isMatched && !isInside(this.resolved(start), workTree);
    });
    const isOnlyInside =
      entered.length > 0 && entered.every(({ workTree }) => workTree.split(sep).length < names.length);
    return [...(isOnlyInside ? [] : owner), ...entered.flatMap((each) => this.folderIn(each) ?? [])];
  }

  /** With the links above its first wildcard resolved. */
  private resolved(pattern: string): string {
    const [start, rest] = splitPattern(pattern);
    try {
      return join(realPathOf(this.fs, start), rest);
    } catch (error) {
      if (!systemCode(error)) throw error;
      return pattern;
    }
  }

  private threatenedBy(programs: readonly Reach[]): string[] {
    const removing = programs.filter(({ removes, removesAny }) => removes.length > 0 || removesAny);
    if (removing.length === 0) return [];
    const isThreatened = (workTree: string): boolean =>
      removing.some(
        ({ removes, removesAny, worktree }) =>
          removesAny ||
          removes.some((path) => covers(this.resolved(path), workTree)) ||
          // Git also knows a worktree by the last names of its path.
          (worktree !== undefined && workTree.endsWith(sep + join(worktree.typed))),
      );
    return this.all.flatMap(
      (each) => (each.isLinkedWorktree && isThreatened(each.workTree) && this.folderIn(each)) || [],
    );
  }

  private namedBy(programs: readonly Reach[]): Pick<CommandReach, "added" | "gone"> {
    const named = (action: string): string[] =>
      programs.flatMap(({ worktree }) => {
        if (worktree?.action !== action) return [];
        return worktree.paths.length > 0
          ? worktree.paths.map((path) => join(this.resolved(path), this.part))
          : worktree.typed;
      });
    const adds = named("add");
    const added = adds.flatMap((path) =>
      path.includes("*") ? this.ownersOf(join(path, "x")) : this.ownerOf(path) === path ? path : [],
    );
    const removes = [
      ...named("remove"),
      ...adds.filter((path) =>
        programs.some(({ removes }) => removes.some((each) => covers(this.resolved(each), path))),
      ),
    ];
    const gone = [...new Set(removes)]
      .filter((folder) => !this.fs.lstat(folder))
      .map((folder) => ({ folder, wasAdded: adds.includes(folder) }));
    return { added, gone };
  }
}

/** The directories before the first name with a wildcard, and the rest. */
function splitPattern(pattern: string): [start: string, rest: string] {
  const at = pattern.indexOf("*");
  if (at === -1) return [pattern, ""];
  const cut = pattern.lastIndexOf(sep, at) + 1;
  return [pattern.slice(0, cut), pattern.slice(cut)];
}

/** Whether the pattern matches the path, or a directory above it. */
function covers(pattern: string, path: string): boolean {
  const names = path.split(sep);
  return pattern
    .replace(/[\\/]$/, "")
    .split(sep)
    .every((name, at) => matches(name, names[at]));
}

function matches(pattern: string, name: string | undefined): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (name === undefined || last === undefined) return name === pattern;
  let position = first.length;
  const hasAll = pieces.every(
    (piece) => (position = name.indexOf(piece, position) + piece.length) >= piece.length,
  );
  return name.startsWith(first) && hasAll && name.slice(position).endsWith(last);
}
