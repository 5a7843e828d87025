import { joinPath } from "../../model/paths";
import type { DirectoryNode } from "./nodes";

/** The captured files that were written after a time. Unlike mtime, ctime cannot be put back. */
export function writtenSince(
  directory: DirectoryNode,
  timeMs: number,
  path = "",
  into: string[] = [],
): string[] {
  for (const child of directory.children) {
    if (child.kind === "directory") writtenSince(child, timeMs, joinPath(path, child.name), into);
    else if (child.kind !== "skipped" && child.ctimeMs > timeMs) into.push(joinPath(path, child.name));
  }
  return into;
}
