import { resolve } from "node:path";
import { usageError } from "../failure";
import type { Invocation } from "../invocation";

/** The real path of the worktree that was typed as a path, a branch or a folder's name. */
export async function worktreeNamed(invocation: Invocation, name: string): Promise<string> {
  // An unset shell variable must not come to mean the current directory.
  if (name === "")
    throw usageError("A worktree's name is empty.", "Give its path, its branch or its folder's name.");
  return (await invocation.call("findWorktree", { name, path: resolve(invocation.options.C ?? "", name) }))
    .folder;
}
