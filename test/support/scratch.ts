// Real temporary folders for tests, with a HOME and a CHECKPOINT_HOME of their own.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** A string or Buffer is a file. A path ending in `/` is a folder. */
export type Declared = string | Buffer | { content?: string | Buffer; mode: number } | { link: string };

export class Scratch {
  readonly root = fs.realpathSync(
    fs.mkdtempSync(join(process.env.CHECKPOINT_TEST_SCRATCH ?? tmpdir(), "chk-")),
  );
  readonly folder = join(this.root, "project");
  readonly env = {
    PATH: process.env.PATH,
    HOME: join(this.root, "home"),
    CHECKPOINT_HOME: join(this.root, "checkpoint-home"),
    // Otherwise each test with a hook would leave an engine running.
    CHECKPOINT_WARM_SECONDS: "0",
    // The run's own, so that each new home need not compile the command line again.
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "Test",
    GIT_AUTHOR_EMAIL: "test@example.invalid",
    GIT_COMMITTER_NAME: "Test",
    GIT_COMMITTER_EMAIL: "test@example.invalid",
  };

  constructor(files: Record<string, Declared> = {}) {
    fs.mkdirSync(this.folder);
    fs.mkdirSync(this.env.HOME);
    this.write(files);
  }

  path(relative: string) {
    return join(this.folder, relative);
  }

  write(files: Record<string, Declared>) {
    for (const [relative, declared] of Object.entries(files)) {
      const path = this.path(relative);
      const spec =
        typeof declared === "string" || Buffer.isBuffer(declared) ? { content: declared } : declared;
      fs.mkdirSync(relative.endsWith("/") ? path : dirname(path), { recursive: true });
      if ("link" in spec) fs.symlinkSync(spec.link, path);
      else if (!relative.endsWith("/")) fs.writeFileSync(path, spec.content ?? "");
      if ("mode" in spec) fs.chmodSync(path, spec.mode);
    }
  }

  read(relative: string) {
    return fs.readFileSync(this.path(relative), "utf8");
  }

  exists(relative: string) {
    return fs.lstatSync(this.path(relative), { throwIfNoEntry: false }) !== undefined;
  }

  remove(...relatives: string[]) {
    for (const relative of relatives) fs.rmSync(this.path(relative), { recursive: true });
  }

  snapshot() {
    return snapshotOf(this.folder);
  }

  dispose() {
    unlock(this.root);
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}

/** Every path under a directory with its kind, mode and bytes, for exact comparison. */
export function snapshotOf(directory: string, prefix = "", into: Record<string, string> = {}) {
  for (const name of fs.readdirSync(directory).sort()) {
    const path = join(directory, name);
    const stats = fs.lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) into[prefix + name] = `link ${fs.readlinkSync(path, "latin1")}`;
    else if (stats.isFile()) into[prefix + name] = `file ${mode} ${fs.readFileSync(path, "latin1")}`;
    else if (!stats.isDirectory()) into[prefix + name] = "special";
    else {
      into[prefix + name] = `directory ${mode}`;
      snapshotOf(path, `${prefix}${name}/`, into);
    }
  }
  return into;
}

function unlock(directory: string) {
  fs.chmodSync(directory, 0o700);
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory() && !entry.name.includes("\ufffd")) unlock(join(directory, entry.name));
  }
}

/** Call once in a `describe`: gives a function that makes scratch folders, removed after each test. */
export function useScratch() {
  const made: Scratch[] = [];
  afterEach(() => made.splice(0).forEach((scratch) => scratch.dispose()));
  return (files: Record<string, Declared> = {}) => {
    const scratch = new Scratch(files);
    made.push(scratch);
    return scratch;
  };
}
