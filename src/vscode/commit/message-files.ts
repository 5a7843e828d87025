// The messages that are being edited, as files that the editor can open. They outlast a reload.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { isMissing } from "../../model/errors";

export const MESSAGE_SCHEME = "checkpoint-commit";

/** What a message is for. */
export interface Subject {
  /** The folder's key. */
  folder: string;
  /** With none, what has been kept. */
  turns: string[];
}

export interface MessageFile {
  text: string;
  /** Of the plan whose files the text lists. */
  digest: string;
}

export function uriOf({ folder, turns }: Subject): vscode.Uri {
  // Not COMMIT_EDITMSG: the git extension would add buttons of its own, and show `#` lines as comments.
  const query = JSON.stringify({ folder, turns });
  return vscode.Uri.from({ scheme: MESSAGE_SCHEME, path: "/Commit Message", query });
}

export function subjectOf({ query }: vscode.Uri): Subject {
  return JSON.parse(query) as Subject;
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

export class MessageFiles implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private readonly registrations = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerFileSystemProvider(MESSAGE_SCHEME, this, { isCaseSensitive: true }),
    // A message quotes prompts, so it is kept no longer than it is open.
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed)
        if (
          input instanceof vscode.TabInputText &&
          input.uri.scheme === MESSAGE_SCHEME &&
          tabsOf(input.uri).length === 0
        )
          this.delete(input.uri);
    }),
  );

  /** The workspace's state would not do for `directory`: a browser writes that only every few seconds. */
  constructor(private readonly directory: string) {}

  get(uri: vscode.Uri): MessageFile | undefined {
    try {
      return JSON.parse(readFileSync(this.pathOf(uri), "utf8")) as MessageFile;
    } catch (error) {
      // A crash may have cut it short. The next draft replaces it.
      if (isMissing(error) || error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  set(uri: vscode.Uri, text: string, digest: string): void {
    mkdirSync(this.directory, { recursive: true });
    writeFileSync(this.pathOf(uri), JSON.stringify({ text, digest }), { mode: 0o600 });
  }

  /** Only the tab changes a message. With a fixed time, the editor never refuses to save it as changed elsewhere. */
  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 1, mtime: 1, size: this.readFile(uri).length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return Buffer.from(this.required(uri).text);
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    this.set(uri, Buffer.from(content).toString(), this.get(uri)?.digest ?? "");
  }

  delete(uri: vscode.Uri): void {
    rmSync(this.pathOf(uri), { force: true });
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private pathOf({ query }: vscode.Uri): string {
    return join(this.directory, `${createHash("sha256").update(query).digest("hex").slice(0, 16)}.json`);
  }

  private required(uri: vscode.Uri): MessageFile {
    const file = this.get(uri);
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }
}
