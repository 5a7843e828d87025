// Empty files in the store by which one process tells the others that it has seen damage. Losing one loses no data.
import { unlinkIfPresent, type FileSystem } from "../../model/file-system";
import { writeDisposable } from "../disk/whole-files";
import type { PackSet } from "../packs/pack-set";
import type { STORE_FILES } from "./store-directory";

type StoreFile = keyof typeof STORE_FILES;

/** What the parts of a `Store` need of it. */
export interface StoreParts {
  readonly fs: FileSystem;
  readonly exists: boolean;
  readonly packs: PackSet;
  pathOf(file: StoreFile): string;
  attempt(what: string, work: () => void): void;
}

export class DamageNotes {
  /** This process saw damage, and could not write the notes. */
  private isUnwritten = false;
  /** The times of the notes when this process last took the lock. */
  private lastStamp = "";

  constructor(private readonly store: StoreParts) {}

  /** True from the moment damage is seen until a save has read back everything that it relies on. */
  get isSuspect(): boolean {
    return this.isUnexplained || this.has("unproven");
  }

  /** True from the moment damage is seen until a save or a verify has shown that no checkpoint relies on it. */
  get isUnexplained(): boolean {
    return this.isUnwritten || this.has("suspect");
  }

  /** True from the moment damage is seen until the whole store has been read, to learn what was lost. */
  get isUnexamined(): boolean {
    return this.isUnwritten || this.has("unexamined");
  }

  /** When a writer last found that a pack had changed without a commit, or 0. */
  get touchedAt(): number {
    return this.store.fs.lstat(this.store.pathOf("touched"))?.mtimeMs ?? 0;
  }

  readonly markSuspect = (): void => {
    const { store } = this;
    store.packs.memory.clear();
    if (this.isUnwritten || !store.exists) return;
    this.isUnwritten = true;
    store.attempt("note the damage", () => {
      for (const note of ["suspect", "unexamined"] as const)
        if (!this.has(note)) store.fs.close(store.fs.open(store.pathOf(note), "create", 0o600));
      this.isUnwritten = false;
    });
  };

  clearSuspicion(): void {
    this.isUnwritten = false;
    this.store.attempt("clear the damage note", () => {
      for (const note of ["suspect", "unproven"] as const) this.remove(note);
    });
  }

  /** No checkpoint is damaged, but the tree that the next save would build on may be. The caller holds the lock. */
  lowerSuspicion(): void {
    this.store.attempt("update the damage note", () => {
      this.distrustRecentTree();
      this.remove("suspect");
      this.isUnwritten = false;
    });
  }

  /** Makes the next save check that every file's content is stored. The caller holds the lock. */
  distrustRecentTree(): void {
    this.write("unproven");
  }

  /** Looks for signs of damage from outside this process. Called before each transaction, under the lock. */
  catchUp(): void {
    const { fs, packs } = this.store;
    // A commit writes the journal last, so a newer pack was written by a save that gave up, or by another program.
    this.store.attempt("note that a pack has changed", () => {
      const { modifiedAt } = packs;
      if (modifiedAt > (fs.stat(this.store.pathOf("journal"))?.mtimeMs ?? 0) && modifiedAt > this.touchedAt)
        this.write("touched");
    });
    // Another process may have found that an object is lost, while our caches still say that it is stored.
    const notes = ["unexamined", "examined"] as const;
    const stamp = notes.map((note) => fs.lstat(this.store.pathOf(note))?.ctimeMs ?? "").join("");
    if (stamp !== this.lastStamp) packs.dropCaches();
    this.lastStamp = stamp;
  }

  private has(note: StoreFile): boolean {
    return this.store.exists && this.store.fs.lstat(this.store.pathOf(note)) !== undefined;
  }

  private write(note: StoreFile): void {
    writeDisposable(this.store.fs, this.store.pathOf(note), Buffer.alloc(0));
  }

  private remove(note: StoreFile): void {
    unlinkIfPresent(this.store.fs, this.store.pathOf(note));
  }
}
