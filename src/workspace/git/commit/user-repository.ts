// A repository as a commit reads and writes it: without blocking, and with the user's own settings.
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Activity } from "../../../model/activity";
import type { GitOperation } from "../../../model/git-state";
import { GitFailure, type Git, type UserRunOptions } from "../git";
import { busyMarkerIn } from "../position";
import type { Repository } from "../repository";
import { FLAG_TAGS } from "../write-state";

export interface Entry {
  mode: string;
  id: string;
}

export interface IndexEntry extends Entry {
  /** As `ls-files -v` shows its flags. */
  tag: string;
  isUnmerged: boolean;
}

/** By path from the top of the work tree. Null removes the entry. */
export type EntryChanges = Map<string, Entry | null>;

export interface Head {
  /** Null before the first commit. */
  id: string | null;
  branch: string | null;
  busy: GitOperation | null;
}

export const MODES = { file: "100644", executable: "100755", symlink: "120000", submodule: "160000" };

const LOCK_TRIES = 20;
const LOCK_WAIT_MS = 100;

export const sameEntry = (one?: Entry | null, other?: Entry | null): boolean =>
  one?.id === other?.id && one?.mode === other?.mode;

export const separated = (rows: readonly string[]): string => rows.map((row) => `${row}\0`).join("");

export class UserRepository {
  constructor(
    readonly git: Git,
    readonly place: Repository,
    private readonly defaults: Pick<UserRunOptions, "signal" | "environment"> = {},
  ) {}

  /** The same repository with another index file. */
  withIndex(path: string): UserRepository {
    return new UserRepository(this.git, this.place, {
      ...this.defaults,
      environment: { GIT_INDEX_FILE: path },
    });
  }

  /** For work that must finish once it has begun. */
  uncancellable(): UserRepository {
    return new UserRepository(this.git, this.place, { ...this.defaults, signal: undefined });
  }

  /** Throws `GitFailure` unless git ends with 0, or with 1 for "none" where that is allowed. */
  async run(args: string[], input: string | Uint8Array = "", { mayBeEmpty = false } = {}): Promise<Buffer> {
    const { status, stdout, stderr } = await this.git.runAsUser(this.place.workTree, args, {
      ...this.defaults,
      input,
    });
    new Activity(this.defaults).throwIfCancelled();
    if (status === 0 || (status === 1 && mayBeEmpty)) return stdout;
    const lines = stderr.trim().split("\n");
    throw new GitFailure(
      "failed",
      lines.find((line) => line.startsWith("fatal: ")) ?? (lines[0] || "it was stopped"),
    );
  }

  async line(args: string[], input?: string | Uint8Array): Promise<string> {
    return (await this.run(args, input, { mayBeEmpty: true })).toString().trim();
  }

  /** For a command that is given `-z`. */
  async rows(args: string[], input: readonly string[] = []): Promise<string[]> {
    return (await this.run(args, separated(input), { mayBeEmpty: true })).toString().split("\0").slice(0, -1);
  }

  async head(): Promise<Head> {
    const ref = await this.line(["symbolic-ref", "-q", "HEAD"]);
    const names = "HEAD\nCHERRY_PICK_HEAD\nREVERT_HEAD\n";
    const rows = (await this.line(["cat-file", "--batch-check=%(objectname)"], names)).split("\n");
    const [id = null, picked, reverted] = rows.map((row) => /^[0-9a-f]+$/.exec(row)?.[0]);
    const marked = busyMarkerIn(this.git.fs, this.place.gitDirectory)?.[1];
    const busy = picked && marked !== "rebase" ? "cherry-pick" : reverted ? "revert" : (marked ?? null);
    return { id, branch: ref.replace(/^refs\/heads\//, "") || null, busy };
  }

  async isOn(setting: string, byDefault: boolean): Promise<boolean> {
    return (
      (await this.line(["config", "--type=bool", `--default=${byDefault}`, "--get", setting])) === "true"
    );
  }

  async tree(id: string | null): Promise<Map<string, Entry>> {
    const entries = new Map<string, Entry>();
    for (const row of id === null ? [] : await this.rows(["ls-tree", "-r", "-z", id])) {
      const [, mode = "", blob = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(row) ?? [];
      entries.set(path, { mode, id: blob });
    }
    return entries;
  }

  async index(): Promise<Map<string, IndexEntry>> {
    const entries = new Map<string, IndexEntry>();
    for (const row of await this.rows(["ls-files", "--stage", "-v", "-z"])) {
      const [, tag = "", mode = "", id = "", stage, path = ""] =
        /^(\S) (\d+) (\w+) (\d)\t(.*)$/s.exec(row) ?? [];
      entries.set(path, { tag, mode, id, isUnmerged: stage !== "0" });
    }
    return entries;
  }

  /** The paths whose files are not as the index has them. */
  async modified(): Promise<Set<string>> {
    return new Set(await this.rows(["ls-files", "--modified", "-z"]));
  }

  /** Those of the paths that git ignores and does not track. */
  async ignored(paths: readonly string[]): Promise<Set<string>> {
    // With `./`, git takes no name for a pattern with options.
    const asked = paths.map((path) => `./${path}`);
    const rows = paths.length > 0 ? await this.rows(["check-ignore", "-z", "--stdin"], asked) : [];
    return new Set(rows.map((row) => row.slice(2)));
  }

  /** An entry keeps the flags that it has in `old`. */
  async setEntries(changes: EntryChanges, old: ReadonlyMap<string, IndexEntry>): Promise<void> {
    const removals = [...changes].flatMap(([path, entry]) => {
      const present = old.get(path);
      return !entry && present ? `0 ${present.id}\t${path}` : [];
    });
    const additions = [...changes].flatMap(([path, entry]) =>
      entry ? `${entry.mode} ${entry.id}\t${path}` : [],
    );
    await this.run(["update-index", "-z", "--index-info"], separated([...removals, ...additions]));
    for (const [option, tag] of Object.entries(FLAG_TAGS)) {
      const paths = [...changes].flatMap(([path, entry]) =>
        entry && tag.test(old.get(path)?.tag ?? "") ? path : [],
      );
      if (paths.length > 0) await this.run(["update-index", "-z", option, "--stdin"], separated(paths));
    }
  }

  /** The paths that `git add --intent-to-add` has named. Only those count as added in the work tree. */
  async intents(): Promise<Set<string>> {
    return new Set(await this.rows(["diff-files", "--diff-filter=A", "--name-only", "-z"]));
  }

  /** Git can note the intent to add only a file that is there. */
  async addIntents(paths: readonly string[]): Promise<void> {
    const present = paths.filter((path) => this.git.fs.lstat(join(this.place.workTree, path)));
    const add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
    if (present.length > 0) await this.run(["--literal-pathspecs", ...add], separated(present));
  }

  /**
   * Until git has looked at a new entry's file, plumbing such as `git diff-index` takes it for changed. The next
   * `git status` looks too, so it is no failure if the index is locked.
   */
  async refreshIndex(): Promise<void> {
    await this.git.runAsUser(this.place.workTree, ["update-index", "-q", "--refresh"], this.defaults);
  }

  get indexLock(): string {
    return join(this.place.gitDirectory, "index.lock");
  }

  /** Editors run git all the time, and hold the lock for a moment. False if it stays. */
  async waitForIndex(): Promise<boolean> {
    for (let tries = 0; this.git.fs.lstat(this.indexLock); tries++) {
      if (tries === LOCK_TRIES) return false;
      await pause(LOCK_WAIT_MS);
    }
    return true;
  }
}
