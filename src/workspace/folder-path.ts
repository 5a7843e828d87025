import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { FileSystem } from "../model/file-system";
import { ancestorsOf, isSafeName } from "../model/paths";

const MAX_LINKS = 40;
const WINDOWS_RESERVED = /^(con|prn|aux|nul|conin\$|conout\$|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)/i;

/** Windows would read such a name as a device, a stream, another directory or another name. */
function isRefusedByWindows(name: string): boolean {
  return (
    WINDOWS_RESERVED.test(name) || /[<>:"\\|?*]|[. ]$/.test(name) || [...name].some((letter) => letter < " ")
  );
}

export type Reach = { absolute: string } | { obstacle: string };

/**
 * Where a path is on disk, provided that it really is in the folder: each name is one step down, none means
 * `.git`, and no link is on the way. Node has no `openat`, so a link swapped in just after this is not seen.
 */
export function reach(fs: FileSystem, folder: string, path: string): Reach {
  for (const name of path.split("/")) {
    if (!isSafeName(name)) return { obstacle: "its name is not safe to use" };
    if (fs.platform === "win32" && isRefusedByWindows(name))
      return { obstacle: "Windows does not allow that name" };
  }
  const broken = ["", ...ancestorsOf(path)].find((above) => !fs.lstat(join(folder, above))?.isDirectory());
  if (broken !== undefined) return { obstacle: `${broken || folder} is not a folder` };
  return { absolute: join(folder, path) };
}

/** An absolute path with its links resolved, even one that leads to a file that is yet to be made. */
export function whereWriteLands(fs: FileSystem, path: string, linksLeft = MAX_LINKS): string {
  if (fs.stat(path) || dirname(path) === path) return fs.realpath(path);
  const parent = whereWriteLands(fs, dirname(path), linksLeft);
  return linksLeft > 0 && fs.lstat(path)?.isSymbolicLink()
    ? whereWriteLands(fs, resolve(parent, fs.readlink(path).toString()), linksLeft - 1)
    : join(parent, basename(path));
}

/** An absolute path as the folder knows it, through any links above it. `undefined` outside the folder. */
export function pathInFolder(fs: FileSystem, folder: string, absolute: string): string | undefined {
  if (!isAbsolute(absolute) || absolute.includes("\0")) return undefined;
  const way = relative(folder, whereWriteLands(fs, absolute));
  return way.split(sep)[0] === ".." || isAbsolute(way) ? undefined : way.split(sep).join("/");
}
