// Paths here are relative to the folder, with `/`. The folder itself is "".

export function joinPath(directory: string, name: string): string {
  return directory === "" ? name : `${directory}/${name}`;
}

export function parentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isAtOrUnder(path: string, ancestor: string): boolean {
  return ancestor === "" || path === ancestor || (path.startsWith(ancestor) && path[ancestor.length] === "/");
}

/** From the outermost down, without "" and without the path itself. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) {
    ancestors.push(path.slice(0, end));
  }
  return ancestors;
}

export function comparePaths(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

// HFS+ leaves these code points out when it compares names.
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** True for any name that some file system takes to mean `.git`: `.GIT`, `git~1`, `.git.`, `.git::$DATA`. */
export function meansGit(name: string): boolean {
  if (!/^[.g\u200c-\ufeff]|\\/i.test(name)) return false;
  return /(^|\\)(\.git|git~1)[. ]*($|[:\\])/i.test(name.replace(INVISIBLE, ""));
}

// Jujutsu, Mercurial, Subversion, Sapling, Bazaar, Pijul, Darcs and Monotone, their short names on Windows, and Fossil's
// checkout database. CVS is missing on purpose: in any letter case, that is too common a name for a folder of one's own.
const OTHER_VERSION_CONTROL =
  /^(\.(jj|hg|svn|sl|bzr|pijul)|_darcs|_mtn|(jj|hg|svn|sl|bzr|pijul)~1|(\.fslckout|_fossil_)(-journal|-wal|-shm)?)[. ]*($|:)/i;

/** True for any name that some file system takes to mean the data of a version control system other than git. */
export function meansOtherVersionControl(name: string): boolean {
  return /^[._\u200c-\ufeff]|~/.test(name) && OTHER_VERSION_CONTROL.test(name.replace(INVISIBLE, ""));
}

export function meansVersionControl(name: string): boolean {
  return meansGit(name) || meansOtherVersionControl(name);
}

/** True when a name is one step down from its directory, and not into a `.git`. */
export function isSafeName(name: string): boolean {
  return name !== "" && name !== "." && name !== ".." && !/[/\0]/.test(name) && !meansGit(name);
}

export function isSafePath(path: string): boolean {
  return path.split("/").every(isSafeName);
}

/** The part of a folder that an operation is limited to. No paths means all of it. */
export class Scope {
  private readonly roots: ReadonlySet<string>;
  private readonly ancestors: ReadonlySet<string>;
  readonly isEverything: boolean;

  constructor(paths: readonly string[] = []) {
    this.roots = new Set(paths);
    this.ancestors = new Set(paths.flatMap(ancestorsOf));
    this.isEverything = paths.length === 0 || this.roots.has("");
  }

  contains(path: string): boolean {
    return (
      this.isEverything || this.roots.has(path) || ancestorsOf(path).some((above) => this.roots.has(above))
    );
  }

  /** True when the path is in the scope or on the way to it. */
  reaches(path: string): boolean {
    return this.ancestors.has(path) || this.contains(path);
  }
}
