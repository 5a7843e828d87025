// Makes a checkout sparse again, when only its files are known and not its patterns.
import { join } from "node:path";
import { ancestorsOf } from "../../model/paths";
import type { Plumbing } from "./plumbing";

/** Leaves out each tracked file that is not there, so that git does not take it for deleted. No file is written. */
export function leaveOutAbsent(plumbing: Plumbing): void {
  const { git, workTree } = plumbing;
  const isAbsent = (path: string): boolean => !git.fs.lstat(join(workTree, path));
  const tracked = plumbing.read(["ls-files", "-z"]).toString().split("\0").slice(0, -1);
  const topmost = tracked
    .filter(isAbsent)
    .map(
      (path) => [...ancestorsOf(path), path].filter(isAbsent).sort((a, b) => a.length - b.length)[0] ?? path,
    );
  // A pattern is one line, so a wildcard stands for a line break in a name.
  const patterns = [...new Set(topmost)].map(
    (path) => `!/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?")}\n`,
  );
  plumbing.write(["sparse-checkout", "set", "--no-cone", "--stdin"], { input: `/*\n${patterns.join("")}` });
}
