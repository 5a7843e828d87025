// What is not protected, and the user's answer to that.
import { withUnkeptParts } from "../../history/ignored-files";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { isFailure, type Skipped } from "../../model/checkpoint";
import type { Config } from "../../model/config";
import { CheckpointError } from "../../model/errors";
import type { Coverage, Unprotected } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import { baseName } from "../../model/paths";
import { SKIP_WORDS } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import { StoredTrees } from "../../store/objects/stored-trees";
import { statInFolder } from "../../workspace/live-file";
import { captureFolder } from "../capture/capture";
import { gitWarnings } from "../lookup/git-note";
import { updateConfig } from "./config";
import type { Engine } from "../engine";

const MAX_SUGGESTED_BYTES = 256 * 1024;
const LOCAL_CONFIGURATION = [
  /^\.env([.-].+)?$|\.env$|^\.envrc$|^\.dev\.vars$|^\.npmrc$|\.tfvars$/i,
  /(^|[._-])local([._-].+)?\.(jsonc?|ya?ml|toml|ini|properties|conf|cfg|md|py|php|rb|[cm]?[jt]s)$/i,
];

/** For what no setting can capture. */
const REMEDIES: Partial<Record<Skipped["reason"], string>> = {
  unreadable: "Give yourself permission to read it.",
  changing: "Save again when it is not being written.",
  special: "Sockets, pipes and devices have no content to save.",
  worktree: "Open it as a folder to protect it.",
  "unsafe-name": "Rename it.",
  "version-control": "A copy of it could undo later commits. Push them, or back it up another way.",
  git: "Git's own state is recorded by asking git, and never as files.",
  "server-data":
    "Dump the database to a file in this folder with the server's own tool, and that file is saved.",
};

export function coverage(engine: Engine, _input: unknown, activity: Activity): Promise<Coverage> {
  return engine.inTurn(activity, async () => {
    const trees = new StoredTrees(engine.store.scratch());
    const { hash, full } = await captureFolder(engine, { trees, withIgnored: true, activity });
    const skipped = withUnkeptParts(trees, { project: hash, full });
    const urgency = (each: Skipped): number =>
      isFailure(each) || each.reason === "held-back"
        ? 0
        : each.reason === "too-large" || each.notKept
          ? 1
          : 2;
    const described = skipped
      .toSorted((a, b) => urgency(a) - urgency(b))
      .map((each) => describe(engine, each));
    const [git] = gitWarnings(engine.store);
    return {
      ...(git && { git: git.message }),
      unprotected: described.filter(({ kept, reason }) => !kept || reason === "held-back"),
      kept: described.filter(({ kept, reason }) => kept && reason !== "held-back"),
      suggestions: suggestionsAmong(engine, skipped),
    };
  });
}

export function suggestionsAmong(engine: Engine, skipped: readonly Skipped[]): string[] {
  const config = readConfig(engine.store);
  // Then a small file is left out only because the user has said so.
  if (config.keepIgnored) return [];
  const offered = new Set(config.offered);
  return skipped
    .filter(
      ({ path, reason }) =>
        reason === "ignored" &&
        !offered.has(path) &&
        LOCAL_CONFIGURATION.some((name) => name.test(baseName(path))),
    )
    .map((each) => describe(engine, each))
    .filter(({ size }) => size !== null && size <= MAX_SUGGESTED_BYTES)
    .map(({ path }) => path);
}

export async function include(
  engine: Engine,
  { paths }: ParsedInputOf<"include">,
  activity: Activity,
): Promise<Config> {
  const trees = new StoredTrees(engine.store.scratch());
  const root = await engine.inTurn(activity, () => captureFolder(engine, { trees, activity }));
  for (const path of paths) {
    if (path === "")
      throw new CheckpointError(
        "INVALID_INPUT",
        "The whole folder cannot be included at once.",
        "Name the paths to include.",
      );
    const entry = lookUp(trees, root.hash, path);
    const remedy = entry?.kind === "skipped" && REMEDIES[entry.reason];
    if (entry?.kind === "skipped" && remedy) {
      throw new CheckpointError(
        "PATH_SKIPPED",
        `${path} cannot be included (${SKIP_WORDS[entry.reason]}).`,
        remedy,
      );
    }
    if (!statInFolder(engine.fs, engine.folder, path)) {
      throw new CheckpointError(
        "UNKNOWN_PATH",
        `There is no "${path}" in the folder.`,
        "Check the path and its letter case.",
      );
    }
  }
  return updateConfig(engine, activity, (config) => ({
    include: [...new Set([...config.include, ...paths])],
  }));
}

export function markOffered(
  engine: Engine,
  { paths }: ParsedInputOf<"markOffered">,
  activity: Activity,
): Promise<Config> {
  return updateConfig(engine, activity, ({ offered }) => ({ offered: [...new Set([...offered, ...paths])] }));
}

function describe({ fs, folder }: Engine, skipped: Skipped): Unprotected {
  const detail = REMEDIES[skipped.notKept ?? skipped.reason];
  const stats = detail ? undefined : statInFolder(fs, folder, skipped.path);
  return {
    ...skipped,
    ...(detail && { detail }),
    isDirectory: stats?.isDirectory() ?? skipped.reason === "worktree",
    size: stats?.isFile() ? stats.size : null,
    canInclude: !detail,
  };
}
