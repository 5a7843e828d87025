import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import pLimit, { type LimitFunction } from "p-limit";
import { toCheckpointError, type CheckpointError } from "../../model/errors";
import type { PendingFile, Review } from "../../model/review";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { ChangedFiles } from "../stored-files/stored-files";
import { filesAt, type WorkspaceFile } from "../unsaved/workspace-file";

const NOTHING: Review = { files: [], turns: [], kept: [] };

/** A burst of changes to the history makes one read. */
const GATHER_MS = 200;
/** Agents' hooks wait for the same engine, so a background read is followed by a pause four times as long. */
const REST_PER_READ_MS = 4;
const MAX_REST_MS = 10_000;
/** A change also stops waiting with age, and with edits that no checkpoint has seen. */
const STALE_MS = 50_000;

export interface WaitingFile extends WorkspaceFile {
  file: PendingFile;
}

interface Held {
  review: Review;
  byPath: Map<string, PendingFile>;
  failure: CheckpointError | null;
  /** Both by `performance.now()`. */
  readAt: number | undefined;
  restsUntil: number;
  timer: NodeJS.Timeout | undefined;
  /** One call at a time, so that an older answer never replaces a newer one. */
  inTurn: LimitFunction;
  queued: Promise<void> | undefined;
  listener: vscode.Disposable;
}

/** What waits for review in each of the window's folders. Everything that shows it reads it here. */
export class PendingChanges implements vscode.Disposable {
  private readonly held = new Map<TrackedFolder, Held>();
  private readonly changed = new vscode.EventEmitter<TrackedFolder>();
  /** That folder's review has changed, or the folder has left the window. */
  readonly onDidChange = this.changed.event;
  private readonly filesChanged = new vscode.EventEmitter<ChangedFiles>();
  /** The same, with the paths whose pending changes differ. */
  readonly onDidChangeFiles = this.filesChanged.event;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly folders: Folders,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.listeners = vscode.Disposable.from(
      folders.onDidChange(() => this.follow()),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        for (const file of filesAt(folders, uri)) if (this.waitingAt(file)) this.refreshSoon(file.folder);
      }),
    );
    this.follow();
  }

  /** Without patches. It is empty until the first read, and stays as it was when a read fails. */
  reviewOf(folder: TrackedFolder): Review {
    return this.held.get(folder)?.review ?? NOTHING;
  }

  get hasAny(): boolean {
    return [...this.held.values()].some(({ byPath }) => byPath.size > 0);
  }

  get all(): WaitingFile[] {
    return this.folders.all.flatMap((folder) =>
      this.reviewOf(folder).files.map((file) => ({ folder, path: file.path, file })),
    );
  }

  waitingAt({ folder, path }: WorkspaceFile): WaitingFile | undefined {
    const file = this.held.get(folder)?.byPath.get(path);
    return file && { folder, path, file };
  }

  /** Where folders are nested, the agent may work in an outer one. This is the innermost in which the file waits. */
  waitingIn(uri: vscode.Uri): WaitingFile | undefined {
    if (uri.scheme !== "file" || !this.hasAny) return undefined;
    return filesAt(this.folders, uri).flatMap((file) => this.waitingAt(file) ?? [])[0];
  }

  /** Why the last read failed, until one succeeds. */
  failureOf(folder: TrackedFolder): CheckpointError | null {
    return this.held.get(folder)?.failure ?? null;
  }

  /** Reads the review again. It never rejects: a failure is logged once, and `failureOf` gives it. */
  refresh(folder: TrackedFolder): Promise<void> {
    const held = this.held.get(folder);
    if (!held) return Promise.resolve();
    clearTimeout(held.timer);
    held.timer = undefined;
    held.queued ??= held.inTurn(async () => {
      held.queued = undefined;
      if (this.held.get(folder) === held) await this.read(folder, held);
    });
    return held.queued;
  }

  /** Makes a call that answers with the new review, and shows that. */
  async replace(folder: TrackedFolder, call: () => Promise<Review>): Promise<void> {
    const held = this.held.get(folder);
    await (held ? held.inTurn(async () => this.show(folder, held, await call(), null)) : call());
  }

  dispose(): void {
    vscode.Disposable.from(this.listeners, this.changed, this.filesChanged).dispose();
    for (const folder of [...this.held.keys()]) this.drop(folder);
  }

  private follow(): void {
    for (const folder of [...this.held.keys()]) if (!this.folders.all.includes(folder)) this.drop(folder);
    for (const folder of this.folders.all) {
      const held = this.held.get(folder) ?? this.hold(folder);
      const isDue =
        held.readAt === undefined || (isShowing(held) && performance.now() - held.readAt > STALE_MS);
      if (isDue && isWorthReading(folder, held)) this.refreshSoon(folder);
    }
  }

  private hold(folder: TrackedFolder): Held {
    const held: Held = {
      review: NOTHING,
      byPath: new Map(),
      failure: null,
      readAt: undefined,
      restsUntil: 0,
      timer: undefined,
      inTurn: pLimit(1),
      queued: undefined,
      // The overview says whether an agent has worked here, so it is read first.
      listener: folder.onDidChangeHistory(async () => {
        await folder.refresh();
        if (isWorthReading(folder, held)) this.refreshSoon(folder);
      }),
    };
    this.held.set(folder, held);
    return held;
  }

  private drop(folder: TrackedFolder): void {
    const held = this.held.get(folder);
    clearTimeout(held?.timer);
    held?.listener.dispose();
    this.held.delete(folder);
    this.filesChanged.fire({ folder, paths: [...(held?.byPath.keys() ?? [])] });
    this.changed.fire(folder);
  }

  private refreshSoon(folder: TrackedFolder): void {
    const held = this.held.get(folder);
    if (!held) return;
    const wait = Math.max(GATHER_MS, held.restsUntil - performance.now());
    held.timer ??= setTimeout(() => void this.refresh(folder), wait);
  }

  private async read(folder: TrackedFolder, held: Held): Promise<void> {
    const started = performance.now();
    try {
      const isEmpty = folder.overview?.head === null;
      this.show(folder, held, isEmpty ? NOTHING : await folder.call("review", { withPatches: false }), null);
    } catch (thrown) {
      const error = toCheckpointError(thrown);
      if (error.message !== held.failure?.message)
        this.log.warn(`Could not read what waits for review in ${folder.name}. ${problemText(error)}`);
      this.show(folder, held, held.review, error);
    }
    held.readAt = performance.now();
    held.restsUntil = held.readAt + Math.min((held.readAt - started) * REST_PER_READ_MS, MAX_REST_MS);
  }

  private show(folder: TrackedFolder, held: Held, review: Review, failure: CheckpointError | null): void {
    if (failure?.message === held.failure?.message && isDeepStrictEqual(review, held.review)) return;
    const [before, byPath] = [held.byPath, new Map(review.files.map((file) => [file.path, file]))];
    Object.assign(held, { review, byPath, failure });
    const paths = [...new Set([...before.keys(), ...byPath.keys()])]
      .filter((path) => !isDeepStrictEqual(before.get(path), byPath.get(path)))
      .flatMap((path) => [path, before.get(path)?.from ?? []].flat());
    this.filesChanged.fire({ folder, paths });
    this.changed.fire(folder);
  }
}

function isShowing({ review, failure }: Held): boolean {
  return review.files.length > 0 || review.kept.length > 0 || failure !== null;
}

/** A folder in which no agent works is read once, for what an earlier one left. */
function isWorthReading(folder: TrackedFolder, held: Held): boolean {
  if (isShowing(held)) return true;
  if (!folder.overview?.head) return false;
  // Reading may write the catalog, which nothing does unasked while automatic checkpoints are off.
  return folder.hasAgent || (held.readAt === undefined && folder.hasHistory && !folder.isOff);
}
