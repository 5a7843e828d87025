// A disk on which everything under one directory is in memory. Any other path is the real disk's.
import { basename, dirname, sep } from "node:path";
import type { FileStats, FileSystem, OpenMode } from "../../model/file-system";

interface Node {
  ino: number;
  mode: number;
  changedAt: number;
  bornAt: number;
  /** A directory's. */
  children?: Map<string, Node>;
  /** A file's, with room to grow. */
  bytes: Buffer;
  size: number;
}

/** Descriptors of files in memory are negative, so that they cannot be taken for real ones. */
export function memoryFileSystem(root: string, real: FileSystem): FileSystem {
  let lastNumber = 0;
  const makeNode = (mode: number, children?: Map<string, Node>): Node => ({
    ino: ++lastNumber,
    mode,
    children,
    changedAt: Date.now(),
    bornAt: Date.now(),
    bytes: Buffer.alloc(0),
    size: 0,
  });
  const top = makeNode(0o700, new Map());
  const opened = new Map<number, Node>();

  const isOurs = (path: string): boolean => path === root || path.startsWith(root + sep);
  const find = (path: string): Node | undefined =>
    path === root ? top : find(dirname(path))?.children?.get(basename(path));
  const existing = (path: string): Node => find(path) ?? fail("ENOENT", path);
  const entriesOf = (path: string): Map<string, Node> => existing(path).children ?? fail("ENOTDIR", path);
  const fileOf = (descriptor: number): Node => opened.get(descriptor) ?? fail("EBADF", String(descriptor));
  const link = (path: string, node: Node | undefined): void => {
    if (node) entriesOf(dirname(path)).set(basename(path), node);
    else if (!entriesOf(dirname(path)).delete(basename(path))) fail("ENOENT", path);
    existing(dirname(path)).changedAt = Date.now();
  };
  const create = (path: string, node: Node): Node =>
    find(path) ? fail("EEXIST", path) : (link(path, node), node);
  const resize = (node: Node, size: number): void => {
    if (size > node.bytes.length)
      node.bytes = Buffer.concat([node.bytes.subarray(0, node.size)], Math.max(size, 2 * node.size));
    else if (size > node.size) node.bytes.fill(0, node.size, size);
    Object.assign(node, { size, changedAt: Date.now() });
  };
  const stat = (path: string): FileStats | undefined => {
    const node = find(path);
    return node && statsOf(node);
  };

  const inMemory: Omit<FileSystem, "platform" | "overlapping"> = {
    lstat: stat,
    stat,
    fstat: (descriptor) => statsOf(fileOf(descriptor)),
    realpath: (path) => (existing(path), path),
    readdir: (path) => [...entriesOf(path).keys()],
    readdirBytes: (path) => [...entriesOf(path).keys()].map((name) => Buffer.from(name)),
    readlink: (path) => fail("EINVAL", path),
    open(path: string, how: OpenMode, mode = 0o600) {
      const descriptor = -++lastNumber;
      opened.set(descriptor, how === "create" ? create(path, makeNode(mode)) : existing(path));
      return descriptor;
    },
    read(descriptor, into, position) {
      const { bytes, size } = fileOf(descriptor);
      return position >= size ? 0 : bytes.copy(into, 0, position, size);
    },
    write(descriptor, bytes, position) {
      const node = fileOf(descriptor);
      resize(node, Math.max(node.size, position + bytes.length));
      node.bytes.set(bytes, position);
      return bytes.length;
    },
    truncate: (descriptor, size) => resize(fileOf(descriptor), size),
    sync: () => undefined,
    syncDirectory: () => undefined,
    close: (descriptor) => void opened.delete(descriptor),
    freeBytes: () => Number.MAX_SAFE_INTEGER,
    mkdir: (path, mode) => void create(path, makeNode(mode, new Map())),
    rmdir: (path) => (entriesOf(path).size > 0 ? fail("ENOTEMPTY", path) : link(path, undefined)),
    unlink: (path) => link(path, undefined),
    rename(from, to) {
      link(to, existing(from));
      link(from, undefined);
    },
    symlink: (_target, path) => fail("ENOTSUP", path),
    chmod: (path, mode) => void (existing(path).mode = mode),
    chown: (path) => fail("EPERM", path),
  };

  const routed = Object.entries(inMemory).map(([name, ours]) => {
    const call = (...args: unknown[]): unknown => {
      const place = args[name === "symlink" ? 1 : 0];
      const isInMemory = typeof place === "number" ? place < 0 : isOurs(place as string);
      return Reflect.apply(isInMemory ? ours : real[name as keyof typeof inMemory], real, args) as unknown;
    };
    return [name, call] as const;
  });
  return { ...real, ...Object.fromEntries(routed), overlapping: undefined };
}

function statsOf({ ino, mode, children, size, changedAt, bornAt }: Node): FileStats {
  return {
    ino,
    size,
    mode: mode | (children ? 0o040000 : 0o100000),
    mtimeMs: changedAt,
    ctimeMs: changedAt,
    birthtimeMs: bornAt,
    dev: 0,
    uid: process.getuid?.() ?? 0,
    gid: process.getgid?.() ?? 0,
    isFile: () => !children,
    isDirectory: () => children !== undefined,
    isSymbolicLink: () => false,
  };
}

function fail(code: string, path: string): never {
  throw Object.assign(new Error(`${code}: ${path}`), { code });
}
