import * as vscode from "vscode";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Content } from "../../model/results";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import type { WorkspaceFile } from "../unsaved/workspace-file";
import { readWorktreeUri, WORKTREE_SCHEME } from "../worktrees/worktree-uri";
import { fromStoredUri, reviewedUri, STORED_SCHEME, tagOf } from "./stored-uri";

export interface ChangedFiles {
  folder: TrackedFolder;
  paths: string[];
}

/** What the editor knows of the reviewed side, and the engine does not. */
export interface ReviewedSource {
  onDidChange: vscode.Event<ChangedFiles>;
  /** The bytes, or the path at which the engine has them. */
  reviewedOf(file: WorkspaceFile): Promise<Uint8Array | { path: string }>;
}

/** Files inside checkpoints as a read-only file system, which any editor or viewer can open. */
export class StoredFiles implements vscode.FileSystemProvider, vscode.Disposable {
  // What a checkpoint holds never changes, but the reviewed side does.
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  private readonly registration: vscode.Disposable;

  constructor(
    private readonly folders: Folders,
    private readonly reviewed: ReviewedSource,
  ) {
    const options = { isReadonly: true, isCaseSensitive: true };
    this.registration = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(STORED_SCHEME, this, options),
      vscode.workspace.registerFileSystemProvider(WORKTREE_SCHEME, this, options),
      reviewed.onDidChange(({ folder, paths }) =>
        this.changed.fire(
          paths.map((path) => ({ type: vscode.FileChangeType.Changed, uri: reviewedUri({ folder, path }) })),
        ),
      ),
      this.changed,
    );
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { size } = await this.read(uri, 0);
    // The editor reads again only if the time has moved, and the live folder or an open turn may have changed.
    const kind = uri.scheme === WORKTREE_SCHEME ? undefined : fromStoredUri(uri).side?.kind;
    const mtime = kind === undefined || kind === "checkpoint" || kind === "parent" ? 0 : Date.now();
    return { type: vscode.FileType.File, size, ctime: 0, mtime };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return (await this.read(uri)).bytes;
  }

  readDirectory(uri: vscode.Uri): never {
    throw vscode.FileSystemError.FileNotADirectory(uri);
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  dispose(): void {
    this.registration.dispose();
  }

  private async read(uri: vscode.Uri, length?: number): Promise<Pick<Content, "bytes" | "size">> {
    const stored = uri.scheme === WORKTREE_SCHEME ? undefined : fromStoredUri(uri);
    try {
      if (!stored) return await readWorktreeUri(uri, (tag) => this.folderTagged(tag), length);
      const { folderTag, side, path, unsaved, isOutside } = stored;
      if (side === null) return { bytes: new Uint8Array(), size: 0 };
      const folder = await this.folderTagged(folderTag);
      if (isOutside && "ref" in side)
        return await folder.call("outsideCopy", { ref: side.ref, path: vscode.Uri.file(`/${path}`).fsPath });
      if (side.kind === "reviewed") return await this.readReviewed({ folder, path }, length);
      return await folder.call("read", { side, path, length, unsaved });
    } catch (thrown) {
      const message = problemText(toCheckpointError(thrown));
      throw hasCode(thrown, "UNKNOWN_PATH")
        ? vscode.FileSystemError.FileNotFound(message)
        : vscode.FileSystemError.Unavailable(message);
    }
  }

  /** Empty where there is no file: keeping a deletion must not turn its open diff into an error. */
  private async readReviewed(file: WorkspaceFile, length?: number): Promise<Pick<Content, "bytes" | "size">> {
    const found = await this.reviewed.reviewedOf(file);
    if (!("path" in found)) return { bytes: found, size: found.length };
    try {
      return await file.folder.call("read", { side: { kind: "reviewed" }, path: found.path, length });
    } catch (error) {
      if (!hasCode(error, "UNKNOWN_PATH")) throw error;
      return { bytes: new Uint8Array(), size: 0 };
    }
  }

  private async folderTagged(tag: string): Promise<TrackedFolder> {
    const isTagged = ({ folder }: TrackedFolder): boolean => tagOf(folder) === tag;
    // After a reload the editor asks before the folders' real paths are known.
    if (!this.folders.all.some(isTagged)) await this.folders.refresh();
    const found = this.folders.all.find(isTagged);
    if (found) return found;
    throw new CheckpointError(
      "FOLDER_MISSING",
      "This file's folder is not open in this window.",
      "Open it first.",
    );
  }
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("Files in a checkpoint cannot be changed.");
}
