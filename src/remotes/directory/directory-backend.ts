// A remote in a directory. Files appear whole, under names that no other pusher would give to other bytes: no locks.
import { basename, dirname, join } from "node:path";
import type { Hash } from "../../model/tree";
import type { Backend, BackendOptions } from "../backend";
import type { Listing, Presence, RemoteEntry } from "../remote";
import { incomplete, refused, tooNew, unavailable } from "../remote-errors";
import type { DirectoryAddress } from "../remote-url";
import { EntryFiles } from "./entry-files";
import { Mount, MOUNT_HINT } from "./mount";
import { Packs } from "./packs";

const FORMAT = 1;
const MARKER = "checkpoint-remote";

export class DirectoryBackend implements Backend {
  private readonly mount: Mount;
  private readonly project: string;
  private readonly packs: Packs;
  private readonly entries: EntryFiles;
  private hasSyncedDirectories = false;

  constructor(
    private readonly address: DirectoryAddress,
    options: BackendOptions,
  ) {
    this.mount = new Mount(address, options);
    // With a prefix, since Windows reserves names such as "con".
    this.project = join(address.directory, `project-${address.project}`);
    this.packs = new Packs(this.mount, join(this.project, "objects"), address.url, options.salvage);
    this.entries = new EntryFiles(this.mount, join(this.project, "checkpoints"), address.url);
  }

  async open(): Promise<void> {
    await this.checkRoot();
  }

  async presence(): Promise<Presence> {
    const { directory } = this.address;
    await this.checkRoot();
    if (!(await this.mount.exists(directory))) return "absent";
    const names = await this.mount.namesIn(directory);
    return names.includes(MARKER) || names.includes(basename(this.project)) ? "present" : "unmarked";
  }

  async missing(hashes: readonly Hash[]): Promise<Hash[]> {
    await this.checkRoot();
    return this.packs.missing(hashes);
  }

  async putObjects(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void> {
    await this.prepareToWrite();
    await this.packs.put(objects);
  }

  async *getObjects(hashes: readonly Hash[]): AsyncGenerator<[Hash, Buffer]> {
    await this.checkRoot();
    yield* this.packs.get(hashes);
  }

  async publish(entries: readonly RemoteEntry[], needs: readonly Hash[]): Promise<void> {
    const missing = await this.missing(needs);
    if (missing.length > 0) throw incomplete(this.address.url, missing.length);
    if (entries.length === 0) return;
    await this.prepareToWrite();
    // Here and not after each pack, so that it covers those of a pusher that was killed.
    await this.mount.syncDirectory(this.packs.directory);
    await this.entries.put(entries);
  }

  async *list(): AsyncGenerator<Listing> {
    await this.checkRoot();
    yield* this.entries.list();
  }

  async *getEntries(ids: readonly string[]): AsyncGenerator<RemoteEntry> {
    await this.checkRoot();
    yield* this.entries.get(ids);
  }

  /** Before every call, since a disk can be unmounted at any time. It tells whether the root has a sound marker. */
  private async checkRoot(): Promise<boolean> {
    const { directory, url } = this.address;
    const path = join(directory, MARKER);
    const marker = await this.mount.withFile(path, async (file) => (await file.read(0, 64)).toString());
    // It may hold a newer format, so it is not written over unread.
    if (marker === "damaged") throw refused(url, `${path} is not a plain file that can be read`);
    // A marker that names no format is damaged, and the next write replaces it.
    const format = Number(/^format (\d{1,9})\s/.exec(marker ?? "")?.[1]);
    if (format > FORMAT) throw tooNew(url, format);
    if (marker === undefined && !(await this.mount.exists(directory))) {
      if (!(await this.mount.exists(dirname(directory))))
        throw unavailable(url, `there is no directory ${dirname(directory)}`, MOUNT_HINT);
      // Only a file in its place makes this throw.
      await this.mount.hasDirectory(directory);
    }
    await this.mount.hasDirectory(this.project);
    return format === FORMAT;
  }

  private async prepareToWrite(): Promise<void> {
    const { directory } = this.address;
    if (!(await this.checkRoot())) {
      if (!(await this.mount.exists(directory))) {
        await this.mount.makeDirectory(directory);
        await this.mount.syncDirectory(dirname(directory));
      }
      await this.mount.writeFile(join(directory, MARKER), Buffer.from(`format ${FORMAT}\n`));
      this.hasSyncedDirectories = false;
    }
    for (const path of [this.project, this.packs.directory, this.entries.directory]) {
      if (await this.mount.hasDirectory(path)) continue;
      await this.mount.makeDirectory(path);
      this.hasSyncedDirectories = false;
    }
    // Also when another pusher made them, which may not have got this far.
    if (this.hasSyncedDirectories) return;
    for (const path of [this.project, directory]) await this.mount.syncDirectory(path);
    this.hasSyncedDirectories = true;
  }
}
