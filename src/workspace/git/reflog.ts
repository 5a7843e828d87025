import { join } from "node:path";
import { type FileSystem, readAt, withFile } from "../../model/file-system";
import type { Repository } from "./repository";

const MAX_READ_BYTES = 256 * 1024;
const ENTRY = /^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$/gm;

/** A commit records the files. The others may rewrite them: a checkout or a reset only with content that git had. */
export type HeadChange = "commit" | "checkout" | "move" | "rebase";

export function reflogPath({ gitDirectory }: Repository): string {
  return join(gitDirectory, "logs", "HEAD");
}

export function stashLogPath({ commonDirectory }: Repository): string {
  return join(commonDirectory, "logs", "refs", "stash");
}

/** What HEAD's log has gained since it had a size, oldest first. Null when the log cannot tell. */
export function headChangesSince(fs: FileSystem, repository: Repository, size: number): HeadChange[] | null {
  const path = reflogPath(repository);
  const stats = fs.stat(path);
  if (!stats?.isFile() || stats.size < size) return null;
  const start = Math.max(size, stats.size - MAX_READ_BYTES);
  const added = withFile(fs, path, "read", (descriptor) => readAt(fs, descriptor, start, stats.size - start));
  return [...added.toString().matchAll(ENTRY)].flatMap(([, from, to, message = ""]): HeadChange[] => {
    if (message.startsWith("commit")) return ["commit"];
    if (/^(rebase|pull[^:]*\((start|pick|finish)\))/.test(message)) return ["rebase"];
    // A new branch leaves HEAD where it was, and so does a reset that discards edits.
    if (from === to && !message.startsWith("reset")) return [];
    return /^(checkout|reset)/.test(message) ? ["checkout"] : ["move"];
  });
}
