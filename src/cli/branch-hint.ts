// The default thread and git's default branch are both called "main", and as a REF the name means the thread.
import type { Invocation } from "./invocation";
import { warningLine } from "./text/session";

const MAY_BE_BRANCH = /^(?!chk_|latest$)[^\s\p{Cc}@:]{1,100}$/u;

/** Says so for each REF that names a thread whose newest checkpoint is not on the git branch of that name. */
export async function hintAtBranches(invocation: Invocation, refs: readonly string[]): Promise<void> {
  if (invocation.options.json) return;
  for (const name of new Set(refs.map((ref) => ref.replace(/~\d*$/, "")))) {
    if (!MAY_BE_BRANCH.test(name)) continue;
    const [onBranch] = await invocation.call("list", { branch: name, limit: 1 });
    if (!onBranch) continue;
    const thread = (await invocation.call("threads", {})).find((each) => each.name === name);
    if (!thread?.latest || thread.latest.git.branch === name) continue;
    await invocation.stderr.writeLines([
      warningLine(
        `"${name}" means the thread here, not the git branch. Use ${onBranch.shortId} for the newest checkpoint on that branch.`,
      ),
    ]);
  }
}
