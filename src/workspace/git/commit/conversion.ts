// Converts between files as the folder has them and git's objects: line endings, encodings and filters. It works in
// a scratch directory, so that a few processes serve any number of files and the work tree is only read.
import { dirname, join } from "node:path";
import { readFileIfPresent, withFile, writeAt, type FileSystem } from "../../../model/file-system";
import { ancestorsOf, joinPath } from "../../../model/paths";
import { GitFailure } from "../git";
import { MODES, separated, type Entry, type UserRepository } from "./user-repository";

export interface FileToStore {
  mode: string;
  bytes: Uint8Array;
  /** The version that it replaces. If that has CRLF in git, git may leave the endings alone. */
  replaces?: Entry;
}

/** A scratch index has nothing to do with the work tree's, and must leave no file of its own in the repository. */
const STANDALONE = ["core.splitIndex", "core.sparseCheckout", "core.untrackedCache", "core.ignoreStat"]
  .map((setting) => `${setting}=false`)
  .concat("core.fsmonitor=")
  .flatMap((setting) => ["-c", setting]);

export class Conversion {
  private made = 0;

  /** `scratch` is an empty directory that the caller removes. */
  constructor(
    private readonly repository: UserRepository,
    private readonly scratch: string,
  ) {}

  /** The bytes that a checkout would give each path. */
  async checkOut(entries: ReadonlyMap<string, Entry>): Promise<Map<string, Buffer>> {
    if (entries.size === 0) return new Map();
    const { index, directory } = await this.indexOf(entries);
    await index.run([...STANDALONE, "checkout-index", "--all", `--prefix=${directory}/`]);
    return new Map(
      [...entries.keys()].map((path) => {
        const bytes = readFileIfPresent(this.repository.git.fs, join(directory, path));
        if (!bytes) throw new GitFailure("failed", `it could not read its version of ${path}`);
        return [path, bytes];
      }),
    );
  }

  /** The entry that adding each file would give it. Without `isWritten`, git stores no object. */
  async store(files: ReadonlyMap<string, FileToStore>, isWritten: boolean): Promise<Map<string, Entry>> {
    const { repository } = this;
    const hash = ["hash-object", ...(isWritten ? ["-w"] : [])];
    const filtered = await this.filtered([...files.keys()]);
    const isLink = ([, { mode }]: [string, FileToStore]): boolean => mode === MODES.symlink;
    const [links, regular] = [[...files].filter(isLink), [...files].filter((each) => !isLink(each))];
    const ids = await this.storePlain(
      regular.filter(([path]) => !filtered.has(path)),
      isWritten,
    );
    // A filter runs in the real work tree, since its command may be a path in it.
    for (const [path, { bytes }] of regular.filter(([each]) => filtered.has(each)))
      ids.set(path, await repository.line([...hash, "--stdin", `--path=${path}`], bytes));
    if (links.length > 0) {
      const directory = this.newDirectory();
      const names = links.map(([, { bytes }], at) =>
        write(repository.git.fs, join(directory, String(at)), bytes),
      );
      const rows = await repository.line([...hash, "--no-filters", "--stdin-paths"], `${names.join("\n")}\n`);
      rows.split("\n").forEach((id, at) => ids.set(links[at]?.[0] ?? "", id));
    }
    return new Map(
      [...files].map(([path, { mode }]) => {
        const id = ids.get(path);
        if (!id) throw new GitFailure("failed", `it does not take the path ${path}`);
        return [path, { mode, id }];
      }),
    );
  }

  /** Those of the paths that have a clean filter. */
  async filtered(paths: readonly string[]): Promise<Set<string>> {
    const rows =
      paths.length > 0 ? await this.repository.rows(["check-attr", "-z", "--stdin", "filter"], paths) : [];
    return new Set(paths.filter((_, at) => !["unspecified", "unset"].includes(rows[at * 3 + 2] ?? "")));
  }

  private async storePlain(files: [string, FileToStore][], isWritten: boolean): Promise<Map<string, string>> {
    if (files.length === 0) return new Map();
    const { git, place } = this.repository;
    const { index, directory } = await this.indexOf(
      new Map(
        files.flatMap(([path, { replaces }]) =>
          replaces ? [[path, { ...replaces, mode: MODES.file }]] : [],
        ),
      ),
    );
    const paths = files.map(([path]) => path);
    for (const [path, { bytes }] of files) write(git.fs, join(directory, path), bytes);
    for (const parent of new Set(["", ...paths.flatMap(ancestorsOf)])) {
      const path = joinPath(parent, ".gitattributes");
      const isCopied = !paths.includes(path) && git.fs.lstat(join(place.workTree, path))?.isFile();
      const rules = isCopied && readFileIfPresent(git.fs, join(place.workTree, path));
      if (rules) write(git.fs, join(directory, path), rules);
    }
    const there = [
      "-C",
      directory,
      `--git-dir=${place.gitDirectory}`,
      `--work-tree=${directory}`,
      ...STANDALONE,
    ];
    const add = ["update-index", "--add", ...(isWritten ? [] : ["--info-only"]), "-z", "--stdin"];
    await index.run([...there, ...add], separated(paths));
    return new Map([...(await index.index())].map(([path, { id }]) => [path, id]));
  }

  /** A new index with only these entries, and an empty directory for their files. */
  private async indexOf(
    entries: ReadonlyMap<string, Entry>,
  ): Promise<{ index: UserRepository; directory: string }> {
    const directory = this.newDirectory();
    const index = this.repository.withIndex(`${directory}.index`);
    const rows = [...entries].map(([path, { id }]) => `${MODES.file} ${id}\t${path}`);
    if (rows.length > 0)
      await index.run([...STANDALONE, "update-index", "-z", "--index-info"], separated(rows));
    return { index, directory };
  }

  private newDirectory(): string {
    const directory = join(this.scratch, String(this.made++));
    makeDirectory(this.repository.git.fs, directory);
    return directory;
  }
}

function makeDirectory(fs: FileSystem, path: string): void {
  if (fs.stat(path)) return;
  makeDirectory(fs, dirname(path));
  fs.mkdir(path, 0o700);
}

function write(fs: FileSystem, path: string, bytes: Uint8Array): string {
  makeDirectory(fs, dirname(path));
  withFile(fs, path, "create", (descriptor) => writeAt(fs, descriptor, 0, bytes));
  return path;
}
