// A disk in memory that knows what has been synced. Its user owns everything, and is not root.
import { basename } from "node:path/posix";
import { isMissing } from "../../../src/model/errors";
import type { FileStats, FileSystem, OpenMode } from "../../../src/model/file-system";
import { synced, type Inode, type Kind, type Loss } from "./inode";
import { systemError } from "./system-error";
import { Volume, type Place, type Traits } from "./volume";

const TYPE_BITS = { file: 0o100000, link: 0o120000, directory: 0o040000 };
const UMASK = 0o022;
const [yes, no] = [() => true, () => false];

export class SimulatedDisk implements FileSystem {
  readonly platform: NodeJS.Platform;
  private readonly descriptors = new Map<number, { ino: number; canWrite: boolean }>();
  private lastDescriptor = 2;

  constructor(private readonly volume = new Volume()) {
    this.platform = volume.traits.platform ?? "linux";
  }

  /** What another process would find if this one were killed now. */
  copy(traits?: Traits) {
    return new SimulatedDisk(this.volume.copy(traits));
  }

  afterPowerCut(loss: Loss, seed = 0) {
    return new SimulatedDisk(this.volume.afterPowerCut(loss, seed));
  }

  fingerprint() {
    return this.volume.fingerprint();
  }

  /** After a failed sync Linux goes on showing the bytes, and never tries to write them again. */
  abandonUnsynced(descriptor: number) {
    const inode = this.opened(descriptor);
    this.volume.put({ ...inode, unsynced: inode.unsynced.filter((change) => !("bytes" in change)) });
  }

  lstat = (path: string) => this.statsAt(path, false);
  stat = (path: string) => this.statsAt(path, true);
  fstat = (descriptor: number) => this.statsOf(this.opened(descriptor));
  realpath = (path: string) => this.existing(path, true).realPath || "/";
  readdir = (path: string) => [...this.directory(path).live.entries.keys()].sort();
  readdirBytes = (path: string) => this.readdir(path).map((name) => Buffer.from(name));
  freeBytes = (path: string) => this.existing(path, true) && 2 ** 40;
  sync = (descriptor: number) => this.volume.put(synced(this.opened(descriptor)));
  syncDirectory = (path: string) => this.volume.put(synced(this.directory(path)));
  truncate = (descriptor: number, size: number) =>
    this.volume.change(this.opened(descriptor, true), { size });
  mkdir = (path: string, mode: number) => void this.create(path, "directory", mode & ~UMASK);
  symlink = (target: Buffer, path: string) => void this.create(path, "link", 0o777, Buffer.from(target));
  chmod = (path: string, mode: number) => this.volume.change(this.existing(path, true).inode, { mode });

  chown(path: string) {
    throw systemError("EPERM", path);
  }

  readlink(path: string) {
    const { inode } = this.existing(path, false);
    if (inode.kind !== "link") throw systemError("EINVAL", path);
    return Buffer.from(inode.live.data);
  }

  open(path: string, how: OpenMode, mode = 0o666) {
    const ino = how === "create" ? this.create(path, "file", mode & ~UMASK) : this.openable(path, how).ino;
    this.descriptors.set(++this.lastDescriptor, { ino, canWrite: !how.startsWith("read") });
    return this.lastDescriptor;
  }

  close(descriptor: number) {
    if (!this.descriptors.delete(descriptor)) throw systemError("EBADF", "close");
  }

  read(descriptor: number, into: Uint8Array, position: number) {
    const { kind, live } = this.opened(descriptor);
    if (kind === "directory") throw systemError("EISDIR", "read");
    return live.data.subarray(position).copy(into);
  }

  write(descriptor: number, bytes: Uint8Array, position: number) {
    this.volume.change(this.opened(descriptor, true), { position, bytes: Buffer.from(bytes) });
    return bytes.length;
  }

  unlink(path: string) {
    const place = this.existing(path, false);
    if (place.inode.kind === "directory") throw systemError("EISDIR", path);
    this.volume.change(this.writableParent(place), { unlink: place.name });
  }

  rmdir(path: string) {
    const place = this.existing(path, false);
    requireReplaceable(place.inode, "directory", path);
    this.volume.change(this.writableParent(place), { unlink: place.name });
  }

  rename(fromPath: string, toPath: string) {
    const from = this.existing(fromPath, false);
    const to = this.volume.find(toPath, false);
    const isRespelled = to.inode?.ino === from.inode.ino;
    if (to.inode && !isRespelled) requireReplaceable(to.inode, from.inode.kind, toPath);
    const link: [string, number] = [isRespelled ? basename(toPath) : to.name, from.inode.ino];
    const [source, target] = [this.writableParent(from), this.writableParent(to)];
    if (source.ino === target.ino) return this.volume.change(source, { unlink: from.name, link });
    this.volume.change(source, { unlink: from.name });
    this.volume.change(target, { link });
  }

  private create(path: string, kind: Kind, mode: number, data?: Buffer) {
    const place = this.volume.find(path, false);
    if (place.inode) throw systemError("EEXIST", path);
    const parent = this.writableParent(place);
    const ino = this.volume.add(kind, mode, data);
    this.volume.change(parent, { link: [place.name, ino] });
    return ino;
  }

  private openable(path: string, how: OpenMode) {
    const { inode } = this.existing(path, how !== "read-no-follow");
    if (inode.kind === "link") throw systemError("ELOOP", path);
    if (how === "update" && inode.kind === "directory") throw systemError("EISDIR", path);
    if (!(this.modeOf(inode) & (how === "update" ? 0o200 : 0o400))) throw systemError("EACCES", path);
    return inode;
  }

  private writableParent({ parent, realPath }: Place) {
    if (!(this.modeOf(parent) & 0o200)) throw systemError("EACCES", realPath);
    return parent;
  }

  private existing(path: string, follow: boolean) {
    const place = this.volume.find(path, follow);
    if (!place.inode) throw systemError("ENOENT", path);
    return place as Place & { inode: Inode };
  }

  private directory(path: string) {
    const { inode } = this.existing(path, true);
    if (inode.kind !== "directory") throw systemError("ENOTDIR", path);
    return inode;
  }

  private opened(descriptor: number, toWrite = false) {
    const open = this.descriptors.get(descriptor);
    if (!open || (toWrite && !open.canWrite)) throw systemError("EBADF", String(descriptor));
    return this.volume.get(open.ino);
  }

  private modeOf({ kind, live }: Inode) {
    return this.volume.traits.modeOf?.(kind, live.mode) ?? live.mode;
  }

  private statsAt(path: string, follow: boolean) {
    try {
      const { inode } = this.volume.find(path, follow);
      return inode && this.statsOf(inode);
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  private statsOf(inode: Inode): FileStats {
    const { ino, kind, stamp, live } = inode;
    return {
      mode: TYPE_BITS[kind] | this.modeOf(inode),
      size: live.data.length,
      mtimeMs: stamp,
      ctimeMs: stamp,
      birthtimeMs: ino,
      ino,
      dev: 1,
      uid: 1000,
      gid: 1000,
      isFile: kind === "file" ? yes : no,
      isDirectory: kind === "directory" ? yes : no,
      isSymbolicLink: kind === "link" ? yes : no,
    };
  }
}

function requireReplaceable(inode: Inode, by: Kind, path: string) {
  if ((inode.kind === "directory") !== (by === "directory"))
    throw systemError(by === "directory" ? "ENOTDIR" : "EISDIR", path);
  if (inode.live.entries.size > 0) throw systemError("ENOTEMPTY", path);
}
