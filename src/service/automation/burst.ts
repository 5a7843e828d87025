import { join } from "node:path";
import type { Engine } from "../../engine/engine";
import type { Config } from "../../model/config";
import { messageOf, systemCode } from "../../model/errors";
import { baseName } from "../../model/paths";
import { isRuleFile } from "../../workspace/rules/rule-files";
import { DirectoryWatches, type Watch } from "./directory-watches";
import type { EditorSaves } from "./editor-saves";
import { lookAt } from "./look-at";
import { missedChanges } from "./missed-changes";
import { PathFilter } from "./path-filter";

/** Both are multiples of `auto.settle`: by default a minute, and half a minute. */
const LONGEST_BURST = 12;
const BETWEEN_BLIND_SCANS = 6;

export interface BurstOptions {
  editorSaves: EditorSaves;
  onNotice: (message: string) => void;
  watch?: Watch;
}

/** Says when changes from outside the editor have settled. What it hears is a hint: only a scan knows. */
export class Burst {
  private readonly watches: DirectoryWatches;
  private readonly filter: PathFilter;
  /** Paths with an event since the last look. */
  private heard = new Set<string>();
  private active: { since: number; last: number } | undefined;
  private hasScanned = true;
  /** When the folder was last looked at. Set only once watching has failed. */
  private blindSince: number | undefined;

  constructor(
    readonly engine: Engine,
    private readonly options: BurstOptions,
  ) {
    this.filter = new PathFilter(engine);
    this.watches = new DirectoryWatches({
      folder: engine.folder,
      watch: options.watch,
      onEvent: (path) => this.heard.add(path),
      onFailure: (error) => this.goBlind(error),
    });
  }

  /** The last scan may have found other directories. */
  noteScan(): void {
    this.hasScanned = true;
  }

  /** Starts a burst, or keeps it going. */
  stir(): void {
    const now = performance.now();
    this.active = { since: this.active?.since ?? now, last: now };
  }

  /** Call it often. True once for each burst. */
  hasSettled(config: Config): boolean {
    this.syncWatches();
    const { heard } = this;
    this.heard = new Set();
    if ([...heard].some((path) => this.needsScan(path, config))) this.stir();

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

  private syncWatches(): void {
    const { engine, watches } = this;
    if (this.blindSince !== undefined || !engine.isIdle || !(this.hasScanned || watches.needsSync)) return;
    this.hasScanned = false;
    try {
      for (const [directory, node] of watches.sync(engine.scanner.lastScan))
        for (const path of missedChanges(engine.fs, engine.folder, directory, node)) this.heard.add(path);
    } catch (error) {
      this.goBlind(error);
    }
  }

  close(): void {
    this.watches.close();
  }

  private needsScan(path: string, config: Config): boolean {
    if (!this.filter.matters(path, config)) return false;
    if (!this.options.editorSaves.explains(path)) return true;
    // These change what has to be watched, whoever wrote them.
    const { fs, folder } = this.engine;
    return isRuleFile(baseName(path)) || lookAt(fs, join(folder, path))?.isDirectory() === true;
  }

  /** The watches are given back, since other programs are short of them too. */
  private goBlind(error: unknown): void {
    if (this.blindSince !== undefined) return;
    this.blindSince = performance.now();
    this.watches.close();
    const remedy =
      systemCode(error) === "ENOSPC"
        ? " Raise fs.inotify.max_user_watches, or list large folders in .checkpointignore, then start again."
        : "";
    this.options.onNotice(
      `Cannot watch ${this.engine.folder} (${messageOf(error)}), so it is scanned for changes at intervals instead.${remedy}`,
    );
  }
}
