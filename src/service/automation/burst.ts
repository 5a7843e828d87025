import { join } from "node:path";
import type { Engine } from "../../engine/engine";
import type { Config } from "../../model/config";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { joinPath } from "../../model/paths";
import { sameStamp } from "../../workspace/rules/stamp";
import { childNamed, type DirectoryNode } from "../../workspace/scan/nodes";
import type { FolderWatcher } from "./folder-watcher";
import { lookAt } from "./look-at";
import { PathFilter } from "./path-filter";

/** Both are multiples of `auto.settle`: by default a minute, and half a minute. */
const LONGEST_BURST = 12;
const BETWEEN_BLIND_SCANS = 6;

/** Says when changes to the folder have settled. What it hears is a hint: only a scan knows. */
export class Burst {
  private readonly engine: Engine;
  private readonly filter: PathFilter;
  /** Paths with an event since the last look. */
  private heard = new Set<string>();
  private active: { since: number; last: number } | undefined;
  /** When the folder was last looked at. Set only once watching has failed. */
  private blindSince: number | undefined;

  constructor(private readonly watcher: FolderWatcher) {
    this.engine = watcher.engine;
    this.filter = new PathFilter(this.engine);
    watcher.onEvent = (path) => this.heard.add(path);
  }

  /** Starts a burst, or keeps it going. */
  stir(): void {
    const now = performance.now();
    this.active = { since: this.active?.since ?? now, last: now };
  }

  /** Call it often. True once for each burst. */
  hasSettled(config: Config): boolean {
    const { fs, folder } = this.engine;
    for (const [directory, node] of this.watcher.sync())
      for (const path of missedChanges(fs, folder, directory, node)) this.heard.add(path);
    if (this.watcher.isBlind) this.blindSince ??= performance.now();
    const { heard } = this;
    this.heard = new Set();
    if ([...heard].some((path) => this.filter.matters(path, config))) this.stir();

    const { active, blindSince } = this;
    const now = performance.now();
    const isOver = (since: number | undefined, settles: number): boolean =>
      since !== undefined && now - since >= settles * config["auto.settle"];
    if (!isOver(active?.last, 1) && !isOver(active?.since, LONGEST_BURST)) {
      if (!isOver(blindSince, BETWEEN_BLIND_SCANS)) return false;
    }
    this.active = undefined;
    if (blindSince !== undefined) this.blindSince = now;
    return true;
  }
}

/** What changed in one directory between its scan and the start of its watch, when nothing was listening. */
function missedChanges(fs: FileSystem, folder: string, path: string, node: DirectoryNode): string[] {
  const absolute = join(folder, path);
  const changed = node.children.filter((child) => {
    if (child.kind === "skipped") return false;
    const stats = lookAt(fs, join(absolute, child.name));
    return !stats || (child.kind === "directory" ? !stats.isDirectory() : !sameStamp(child, stats));
  });
  try {
    const added = fs.readdir(absolute).filter((name) => !childNamed(node, name));
    return [...changed.map(({ name }) => name), ...added].map((name) => joinPath(path, name));
  } catch (error) {
    if (!systemCode(error)) throw error;
    return [path];
  }
}
