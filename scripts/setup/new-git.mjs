// Finds or installs a git that has reftable, which came in 2.45. Other tests use the git on PATH.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { findConda, installFromConda } from "./conda.mjs";
import { userCache } from "./places.mjs";
import { findProgram, MissingProgram, programFromSetting } from "./programs.mjs";

const hasReftable = (git) => git && spawnSync(git, ["init", "-h"]).stdout.includes("ref-format");

export async function ensureNewGit() {
  const link = join(userCache(), "git");
  const cached = join(link, "bin/git");
  const find = () =>
    [programFromSetting("CHECKPOINT_NEW_GIT"), findProgram("git"), findProgram(cached)].find(hasReftable);
  if (!find() && findConda()) await installFromConda("git>=2.45", link, cached);
  const found = find();
  if (found) return found;
  throw new MissingProgram(
    "git 2.45 or later is missing. Set CHECKPOINT_NEW_GIT to its path, or install micromamba, mamba or conda and run this again.",
  );
}
