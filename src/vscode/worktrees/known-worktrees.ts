// What the window knows of each folder's worktrees. Reading one scans it and runs git, so that is done only while the
// view is in sight, and only for a worktree whose stamp has changed.
import * as vscode from "vscode";
import { toCheckpointError, type CheckpointError } from "../../model/errors";
import type { Worktree, WorktreeStamp } from "../../model/worktrees";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { setContext } from "../ui/run-command";

const POLL_MS = 1500;
/** An agent at work changes its stamp all the time. Reading gets at most this share of the engine's time. */
const REST_PER_READ_MS = 4;

interface Known {
  /** The overview's count when the stamps were last asked for. */
  count: number | undefined;
  stamps: WorktreeStamp[];
  /** By folder, with the stamp that it had just before it was read. */
  read: Map<string, { worktree: Worktree; stamp: string | undefined }>;
  failure?: CheckpointError;
}

export class KnownWorktrees implements vscode.Disposable {
  private readonly known = new WeakMap<TrackedFolder, Known>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable;
  private isWatching = false;
  private timer: NodeJS.Timeout | undefined;
  private reading: Promise<void> | undefined;
  private isAskedAgain = false;
  private published = false;

  constructor(private readonly folders: Folders) {
    let wasFocused = vscode.window.state.focused;
    this.listeners = vscode.Disposable.from(
      folders.onDidChange(() => void this.followCounts()),
      // Nothing tells us of an edit in a worktree that no editor or agent reports. The user may be coming from one.
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused && !wasFocused) this.readAgain();
        wasFocused = focused;
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.readAgain()),
      this.changed,
    );
  }

  /** The window's folders whose repositories have more than one worktree. */
  get withSeveral(): TrackedFolder[] {
    return this.folders.all.filter((folder) => this.of(folder).stamps.length > 1);
  }

  /** As last read, with `undefined` for one that has not been read yet. */
  listed(folder: TrackedFolder): [path: string, worktree: Worktree | undefined][] {
    const { stamps, read, failure } = this.of(folder);
    if (failure) throw failure;
    return stamps.map(({ folder: path }) => [path, read.get(path)?.worktree]);
  }

  watch(isInSight: boolean): void {
    this.isWatching = isInSight;
    if (isInSight) this.readAgain();
    else clearTimeout(this.timer);
  }

  /** Reads every worktree, whatever its stamp says, as soon as the view is in sight. */
  readAgain(): void {
    for (const folder of this.folders.all)
      for (const entry of this.of(folder).read.values()) entry.stamp = undefined;
    this.poll();
  }

  dispose(): void {
    this.watch(false);
    this.listeners.dispose();
  }

  private of(folder: TrackedFolder): Known {
    let known = this.known.get(folder);
    if (!known) this.known.set(folder, (known = { count: undefined, stamps: [], read: new Map() }));
    return known;
  }

  /** The overview is read anyway, so a folder whose count stays the same costs nothing here. */
  private async followCounts(): Promise<void> {
    for (const folder of this.folders.all) {
      const known = this.of(folder);
      if (folder.protection.state === "opening") continue;
      // With a store that cannot be read there is no overview, and the other worktrees are worth seeing all the more.
      const count = folder.overview?.worktreeCount ?? known.count ?? -1;
      if (count === known.count) continue;
      known.count = count;
      if (count === 0) known.stamps = [];
      else await this.readStamps(folder);
    }
    this.publish();
  }

  private publish(): void {
    const showsWorktrees = this.withSeveral.length > 0;
    if (showsWorktrees !== this.published) void setContext("hasWorktrees", (this.published = showsWorktrees));
  }

  private poll(): void {
    clearTimeout(this.timer);
    if (!this.isWatching) return;
    this.isAskedAgain = this.reading !== undefined;
    const startedAt = performance.now();
    this.reading ??= this.readChanged().finally(() => {
      this.reading = undefined;
      const rest = Math.max(POLL_MS, (performance.now() - startedAt) * REST_PER_READ_MS);
      this.timer = setTimeout(() => this.poll(), this.isAskedAgain ? 0 : rest);
    });
  }

  private async readChanged(): Promise<void> {
    for (const folder of this.withSeveral) {
      await this.readStamps(folder);
      const known = this.of(folder);
      for (const { folder: path, stamp } of known.stamps.length > 1 ? known.stamps : []) {
        if (!this.isWatching) return;
        if (known.read.get(path)?.stamp === stamp) continue;
        await this.noting(known, async () => {
          const [worktree] = await folder.call("worktrees", { only: [path] });
          if (worktree) known.read.set(path, { worktree, stamp });
          this.changed.fire();
        });
      }
    }
  }

  private readStamps(folder: TrackedFolder): Promise<void> {
    const known = this.of(folder);
    return this.noting(known, async () => {
      const stamps = await folder.call("worktreeStamps", {});
      const pathsIn = (all: WorktreeStamp[]): string => all.map((each) => each.folder).join("\0");
      const isNews = known.failure !== undefined || pathsIn(stamps) !== pathsIn(known.stamps);
      Object.assign(known, { stamps, failure: undefined });
      for (const path of known.read.keys())
        if (!stamps.some((each) => each.folder === path)) known.read.delete(path);
      this.publish();
      if (isNews) this.changed.fire();
    });
  }

  /** The view shows a failure in place of the folder's rows. */
  private async noting(known: Known, read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } catch (error) {
      known.failure = toCheckpointError(error);
      this.changed.fire();
    }
  }
}
