// Drives the scanner on a scratch folder, over a file system that a test can watch and break.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Activity } from "../../src/model/activity";
import type { FileSystem } from "../../src/model/file-system";
import { joinPath } from "../../src/model/paths";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Git, type GitOptions } from "../../src/workspace/git/git";
import { FINE_TICK_MS } from "../../src/workspace/rules/stamp";
import {
  FolderScanner,
  type ReadOptions,
  type ScannerOptions,
  type ScanOptions,
} from "../../src/workspace/scan/scanner";
import type { Scanned, ScannedDirectory } from "../../src/workspace/scanned";
import type { Scratch } from "../support/scratch";

export function git(scratch: Scratch, command: string | string[], directory = "") {
  const args = Array.isArray(command) ? command : command.split(" ");
  const options = { cwd: scratch.path(directory), env: scratch.env, stdio: "pipe" } as const;
  return execFileSync("git", ["-c", "init.defaultBranch=main", ...args], options)
    .toString()
    .replace(/\n$/, "");
}

/** Puts a git that has reftable first on the scratch folder's PATH, for the test and for the product. */
export async function withNewGit(scratch: Scratch) {
  const program =
    process.env.CHECKPOINT_NEW_GIT ||
    (await (await import("../../scripts/setup/new-git.mjs")).ensureNewGit());
  scratch.env.PATH = `${dirname(program)}${delimiter}${scratch.env.PATH}`;
  return scratch;
}

/** The product's way to git. */
export function gitIn(scratch: Scratch, options: Partial<GitOptions> = {}) {
  return new Git({ fs: nodeFileSystem, environment: scratch.env, onNotice: () => {}, ...options });
}

/** Waits until what was just written can be known by its stamp. */
export const settle = () => setTimeout(FINE_TICK_MS + 10);

export const systemError = (code: string) => Object.assign(new Error(`${code}: made to fail`), { code });

export class Scanning {
  readonly calls: { call: string; path: string }[] = [];
  /** Runs before every file-system call, and may throw. `path` is the file's for a descriptor too. */
  before: (call: string, path: string) => void = () => {};
  readonly scanner: FolderScanner;
  root!: ScannedDirectory;

  constructor(scratch: Scratch, options: Partial<ScannerOptions> = {}) {
    const opened = new Map<unknown, string>();
    const fs = new Proxy(options.fs ?? nodeFileSystem, {
      get: (target, call: keyof FileSystem) => {
        const real: unknown = target[call];
        if (typeof real !== "function") return real;
        return (...args: unknown[]) => {
          const path = opened.get(args[0]) ?? String(args[0]).replace(`${scratch.folder}/`, "");
          this.calls.push({ call, path });
          this.before(call, path);
          const result: unknown = Reflect.apply(real, target, args);
          if (call === "open") opened.set(result, path);
          return result;
        };
      },
    });
    this.scanner = new FolderScanner({
      folder: scratch.folder,
      git: gitIn(scratch, { fs }),
      cache: undefined,
      ...options,
      fs,
    });
  }

  fail(failing: string, at: string, code = "EACCES") {
    this.before = (call, path) => {
      if (call === failing && path === at) throw systemError(code);
    };
  }

  pathsOf(call: string) {
    return this.calls.filter((made) => made.call === call).map((made) => made.path);
  }

  /** Every path but `.git` and the directories that have children, with its kind or why it is skipped. */
  async scan(options: Partial<ScanOptions> = {}) {
    this.calls.length = 0;
    this.root = await this.scanner.scan({
      maxFileSize: 1e9,
      maxFiles: 1e6,
      include: [],
      forced: new Set(),
      heldBack: new Set(),
      activity: new Activity(),
      ...options,
    });
    const leaves = this.nodes().filter(([, node]) => node.kind !== "directory" || node.children.length === 0);
    const states = leaves.map(
      ([path, node]) => [path, node.kind === "skipped" ? node.reason : node.kind] as const,
    );
    return Object.fromEntries(states.filter(([path, state]) => path !== "" && state !== "git"));
  }

  /** The files and links that a scan captures. */
  async captured(options: Partial<ScanOptions> = {}) {
    const states = await this.scan(options);
    return Object.keys(states)
      .filter((path) => states[path] === "file" || states[path] === "symlink")
      .sort();
  }

  nodes(node: Scanned = this.root, path = ""): [string, Scanned][] {
    const children = node.kind === "directory" ? node.children : [];
    return [[path, node], ...children.flatMap((child) => this.nodes(child, joinPath(path, child.name)))];
  }

  content(path: string) {
    const node = new Map(this.nodes()).get(path);
    assert.ok(node?.kind === "file" || node?.kind === "symlink", `${path} is not captured`);
    return node;
  }

  read(path: string, options: Partial<ReadOptions> = {}) {
    const defaults = { pieceSize: 1 << 20, maxFileSize: 1e9, activity: new Activity() };
    return this.scanner.read(path, this.content(path), { ...defaults, ...options });
  }

  /** Does what a save does: scans, reads what has no hash, and notes a summary on every directory. */
  async save(options: Partial<ScanOptions> = {}) {
    await this.scan(options);
    for (const [path, node] of this.nodes()) {
      if ((node.kind === "file" || node.kind === "symlink") && !node.hash) await this.read(path);
    }
    for (const [, node] of this.nodes()) {
      if (node.kind === "directory")
        node.summary ??= { hash: "ab".repeat(32), fileCount: 7, skippedCount: 3 };
    }
  }

  unsummarized() {
    return this.nodes()
      .filter(([, node]) => node.kind === "directory" && !node.summary)
      .map(([path]) => path);
  }
}
