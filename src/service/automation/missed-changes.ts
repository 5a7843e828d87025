import { join } from "node:path";
import { systemCode } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { joinPath } from "../../model/paths";
import { sameStamp } from "../../workspace/rules/stamp";
import { childNamed, type DirectoryNode } from "../../workspace/scan/nodes";
import { lookAt } from "./look-at";

/** What changed in one directory between its scan and the start of its watch, when nothing was listening. */
export function missedChanges(fs: FileSystem, folder: string, path: string, node: DirectoryNode): string[] {
  const absolute = join(folder, path);
  const changed = node.children.filter((child) => {
    if (child.kind === "skipped") return false;
    const stats = lookAt(fs, join(absolute, child.name));
    return !stats || (child.kind === "directory" ? !stats.isDirectory() : !sameStamp(child, stats));
  });
  try {
    const added = fs.readdir(absolute).filter((name) => !childNamed(node, name));
    return [...changed.map(({ name }) => name), ...added].map((name) => joinPath(path, name));
  } catch (error) {
    if (!systemCode(error)) throw error;
    return [path];
  }
}
