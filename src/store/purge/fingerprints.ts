// Recognises forgotten contents, so that they are not stored again. A plain hash could confirm a guess at them, so
// each is keyed, and the key is kept outside the store.
import { createHmac, randomBytes } from "node:crypto";
import { dirname } from "node:path";
import { systemCode } from "../../model/errors";
import {
  readFileIfPresent,
  unlinkIfPresent,
  withFile,
  writeAt,
  type FileSystem,
} from "../../model/file-system";
import type { Hash } from "../../model/tree";
import { makeDirectories, replaceFile } from "../disk/whole-files";

const KEY_BYTES = 32;
const DIGITS = 32;

export class Fingerprints {
  private loaded: { purgedAt: number; key: Buffer | undefined; all: Set<string> } | undefined;

  constructor(
    private readonly fs: FileSystem,
    private readonly path: string,
    private readonly keyPath: string | undefined,
    /** They are read again after each purge. */
    private readonly purgedAt: () => number,
  ) {}

  get isEmpty(): boolean {
    return this.load().all.size === 0;
  }

  has(hash: Hash): boolean {
    if (this.isEmpty) return false;
    const { key, all } = this.load();
    return key !== undefined && all.has(fingerprintOf(key, hash));
  }

  /** The caller holds the lock. */
  add(hashes: readonly Hash[]): void {
    if (hashes.length === 0 || this.keyPath === undefined) return;
    const key = this.makeKey(this.keyPath);
    this.loaded = undefined;
    this.write(new Set([...this.load().all, ...hashes.map((hash) => fingerprintOf(key, hash))]));
  }

  /** Takes on those in another store's file. Call it before this store is registered, while nothing uses it. */
  inherit(path: string): void {
    const theirs = readFileIfPresent(this.fs, path)?.toString().split("\n");
    if (theirs) this.write(new Set([...this.load().all, ...theirs]));
  }

  /** The caller holds the lock. */
  keepOnly(hashes: readonly Hash[]): void {
    this.loaded = undefined;
    const { key, all } = this.load();
    const kept = new Set(
      key && hashes.map((hash) => fingerprintOf(key, hash)).filter((each) => all.has(each)),
    );
    if (kept.size < all.size) this.write(kept);
  }

  private write(all: Set<string>): void {
    this.loaded = undefined;
    if (all.size === 0) unlinkIfPresent(this.fs, this.path);
    else replaceFile(this.fs, this.path, Buffer.from([...all].sort().join("\n")), { durable: true });
  }

  private load(): NonNullable<Fingerprints["loaded"]> {
    const purgedAt = this.purgedAt();
    if (this.loaded?.purgedAt === purgedAt) return this.loaded;
    const all = new Set(readFileIfPresent(this.fs, this.path)?.toString().split("\n"));
    const key = all.size > 0 && this.keyPath ? readFileIfPresent(this.fs, this.keyPath) : undefined;
    return (this.loaded = { purgedAt, key, all });
  }

  /** All of the user's stores share it, and no lock covers it: whoever creates the file first wins. */
  private makeKey(path: string): Buffer {
    const { fs } = this;
    const known = readFileIfPresent(fs, path);
    if (known?.length === KEY_BYTES) return known;
    // A crash came before it was synced, so nothing was keyed with it.
    if (known) unlinkIfPresent(fs, path);
    makeDirectories(fs, dirname(path));
    try {
      withFile(fs, path, "create", (descriptor) => {
        writeAt(fs, descriptor, 0, randomBytes(KEY_BYTES));
        fs.sync(descriptor);
      });
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
    fs.syncDirectory(dirname(path));
    return this.makeKey(path);
  }
}

function fingerprintOf(key: Buffer, hash: Hash): string {
  return createHmac("sha256", key).update(hash).digest("hex").slice(0, DIGITS);
}
