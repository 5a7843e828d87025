// What the host tests share: the window's folders, its commands, and what its tree shows.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Api } from "../../src/vscode/api";
import type { Row } from "../../src/vscode/ui/rows";
import type { Shown } from "../../src/vscode/main";
import { eventually } from "./eventually";

export class Folder {
  constructor(readonly root: string) {}

  static at(index: number) {
    return new Folder(vscode.workspace.workspaceFolders[index].uri.fsPath);
  }

  uri(path: string) {
    return vscode.Uri.file(join(this.root, path));
  }

  write(files: Record<string, string | Buffer>) {
    for (const [path, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
      fs.writeFileSync(join(this.root, path), content);
    }
  }

  read(path: string) {
    return fs.readFileSync(join(this.root, path), "utf8");
  }

  exists(path: string) {
    return fs.existsSync(join(this.root, path));
  }

  remove(path: string) {
    fs.rmSync(join(this.root, path), { recursive: true });
  }

  /** Runs the command line in another process, and gives its JSON. */
  async cli(...args: string[]) {
    const { CHECKPOINT_TEST_NODE: node, CHECKPOINT_TEST_CLI: cli } = process.env;
    const { stdout } = await promisify(execFile)(node, [cli, "-C", this.root, "--json", ...args]);
    return JSON.parse(stdout);
  }

  async git(...args: string[]) {
    await promisify(execFile)("git", args, { cwd: this.root });
  }

  /** Replaces a file's text in an editor, without saving. */
  async type(path: string, text: string) {
    return typeInto(await vscode.workspace.openTextDocument(this.uri(path)), text);
  }
}

export function manyFiles(count: number) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${index}.txt`, `${index}`]));
}

export async function typeInto(document: vscode.TextDocument, text: string) {
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  assert.ok(await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, document.lineCount, 0), text)));
  await eventually(() => assert.ok(vscode.window.tabGroups.activeTabGroup.activeTab.isDirty));
  await eventually(() => assert.ok(document.isUntitled || document.isDirty));
  return document;
}

/** Call once in a `describe`: each test starts with empty, protected folders and no editors. */
export function useWindow() {
  beforeEach(async () => {
    await statusSays(/Protected/);
    while (vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(({ isDirty }) => isDirty))) {
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    await vscode.commands.executeCommand("workbench.action.closeAllEditors");
    for (const { uri } of vscode.workspace.workspaceFolders) {
      for (const name of fs.readdirSync(uri.fsPath)) new Folder(uri.fsPath).remove(name);
    }
  });
}

/** Call after `useWindow`: each test has a new history and session, and the window's own waits aside. */
export function useNewHistory() {
  let original: string | undefined;
  beforeEach(async () => {
    const { displacedTo } = await run("startNewHistory", { confirm: false });
    original ??= displacedTo;
  });
  after(() => run("relink", { from: original }));
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a command's result is whatever JSON it returns
export async function attempt(command: string, given?: unknown): Promise<any> {
  return vscode.commands.executeCommand(`checkpoint.${command}`, given);
}

/** Runs a command that must succeed. */
export async function run(command: string, given?: unknown) {
  const result = await attempt(command, given);
  assert.equal(result?.error, undefined);
  return result;
}

/** Gives the id of the first folder's checkpoint. */
export async function save(label: string): Promise<string> {
  return (await run("save", { label }))[0].checkpoint.id;
}

export function restore(ref: string, more: object = {}) {
  return run("restore", { ref, confirm: false, ...more });
}

export async function extensionApi() {
  return vscode.extensions
    .getExtension<Api & { shown: Shown }>("session-checkpoints.session-checkpoints")
    .activate();
}

export async function shown() {
  return (await extensionApi()).shown;
}

export function statusSays(text: RegExp) {
  return eventually(async () => assert.match((await shown()).statusBar.text, text));
}

export async function rowsOf(parent?: Row) {
  return (await shown()).history.getChildren(parent);
}

/** The rows of the first section of a single folder's history. Without phases that is a day, and midnight may pass. */
export async function newestRows() {
  const [first, second] = await rowsOf();
  return [...(await rowsOf(first)), ...(second?.label === "Yesterday" ? await rowsOf(second) : [])];
}

export async function sessionRows(parent?: Row) {
  return (await shown()).session.getChildren(parent);
}

export function labelsOf(rows: Row[]) {
  return rows.map(({ label }) => label);
}

export function click({ command }: Row) {
  return vscode.commands.executeCommand(command.command, ...command.arguments);
}

export async function withSetting(key: string, value: unknown, use: () => Promise<void>) {
  const settings = vscode.workspace.getConfiguration("checkpoint");
  const old = settings.inspect(key).globalValue;
  await settings.update(key, value, vscode.ConfigurationTarget.Global);
  try {
    await use();
  } finally {
    await settings.update(key, old, vscode.ConfigurationTarget.Global);
  }
}

export async function withThirdFolder(path: string, use: (folder: Folder) => Promise<void>) {
  const change = async (remove: number, ...add: { uri: vscode.Uri }[]) => {
    await eventually(() => assert.ok(vscode.workspace.updateWorkspaceFolders(2, remove, ...add)));
    await eventually(async () => assert.equal((await rowsOf()).length, 2 + add.length));
  };
  await change(0, { uri: vscode.Uri.file(path) });
  try {
    await use(new Folder(path));
  } finally {
    await change(1);
  }
}
