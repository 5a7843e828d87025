import { watch as nodeWatch, type FSWatcher } from "node:fs";
import { basename, join, sep } from "node:path";
import { isMissing, systemCode } from "../../model/errors";
import { joinPath, Scope } from "../../model/paths";
import type { DirectoryNode } from "../../workspace/scan/nodes";
import { queue } from "./barrier";

export type Watch = (
  directory: string,
  options: { recursive: boolean },
  listener: (event: string, name: string | null) => void,
) => FSWatcher;

export interface WatchesOptions {
  folder: string;
  /** Something happened at this path, or with "", somewhere. */
  onEvent: (path: string) => void;
  onFailure: (error: unknown) => void;
  watch?: Watch;
}

/** Elsewhere Node imitates a recursive watch by watching every file, those of dependencies too. */
const IS_RECURSIVE = process.platform === "darwin" || process.platform === "win32";

/** The operating system's watches on the directories that are captured. */
export class DirectoryWatches {
  private readonly watchers = new Map<string, { watcher: FSWatcher; ino: number }>();
  /** Directories that may have been moved or made again. A watch stays with the old one. */
  private readonly suspect = new Set<string>();
  private isAllSuspect = false;
  /** Captured directories that could not be watched. */
  unwatched: string[] = [];

  constructor(private readonly options: WatchesOptions) {}

  get needsSync(): boolean {
    return this.isAllSuspect || this.suspect.size > 0;
  }

  suspectAll(): void {
    this.isAllSuspect = true;
  }

  /** Follows a scan, and gives the directories that were not being watched until now. Throws if it cannot. */
  sync(root: DirectoryNode): Map<string, DirectoryNode> {
    const wanted = directoriesOf(root);
    const suspect = this.suspect.size > 0 ? new Scope([...this.suspect]) : undefined;
    this.suspect.clear();
    for (const [path, { watcher, ino }] of this.watchers) {
      if (!this.isAllSuspect && wanted.get(path)?.ino === ino && !suspect?.contains(path)) continue;
      watcher.close();
      queue.closedWatches++;
      this.watchers.delete(path);
    }
    this.isAllSuspect = false;
    if (IS_RECURSIVE) return this.add("", root) ? wanted : new Map<string, DirectoryNode>();
    const added = new Map([...wanted].filter(([path, node]) => this.add(path, node)));
    this.unwatched = [...wanted.keys()].filter((path) => !this.watchers.has(path));
    return added;
  }

  close(): void {
    for (const { watcher } of this.watchers.values()) watcher.close();
    queue.closedWatches++;
    this.watchers.clear();
    this.suspect.clear();
  }

  private add(directory: string, { ino }: DirectoryNode): boolean {
    if (this.watchers.has(directory)) return false;
    const { folder, onEvent, onFailure, watch = nodeWatch } = this.options;
    const absolute = join(folder, directory);
    try {
      const watcher = watch(absolute, { recursive: IS_RECURSIVE }, (event, name) => {
        queue.events++;
        const path = name ? joinPath(directory, name.split(sep).join("/")) : directory;
        if (event === "rename" && this.watchers.has(path)) this.suspect.add(path);
        // A directory's own end is reported like a child of the same name.
        if (event === "rename" && name === basename(absolute)) this.suspect.add(directory);
        onEvent(path);
      });
      this.watchers.set(directory, { watcher: watcher.on("error", onFailure), ino });
      return true;
    } catch (error) {
      // It changed since the scan, and its parent's watch has said so.
      if (isMissing(error) || (systemCode(error) === "EACCES" && directory !== "")) return false;
      throw error;
    }
  }
}

function directoriesOf(
  node: DirectoryNode,
  path = "",
  into = new Map<string, DirectoryNode>(),
): Map<string, DirectoryNode> {
  into.set(path, node);
  for (const child of node.children)
    if (child.kind === "directory") directoriesOf(child, joinPath(path, child.name), into);
  return into;
}
