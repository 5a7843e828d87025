// What a person must know before agreeing to a write.
import type { Plan } from "../../history/plan";
import type { GitPosition } from "../../model/checkpoint";
import { baseName } from "../../model/paths";
import type { Warning } from "../../model/results";
import { isLockfile } from "../../model/travel";
import { isContent, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { WRITES } from "../../model/writes";
import type { Snapshot } from "../capture/snapshot";
import { looksLikeAnotherProject } from "../capture/another-project";
import type { Write } from "./request";

const MIGRATION = /(^|\/)(migrations?|migrate|alembic\/versions)\//i;

export function warningsFor(
  { source, operation, touchesFiles, isThreeWay, ancestry }: Write,
  current: Snapshot,
  plan: Plan,
  trees: Trees,
): Warning[] {
  if (!touchesFiles) return [];
  const warnings: Warning[] = [];
  const warn = (code: Warning["code"], message: string): number => warnings.push({ code, message });

  if (current.folderId === null && operation !== "recover") {
    warn(
      "FOLDER_MISSING",
      "The folder does not exist, so it is made again, private to you. If it was only moved, work there instead.",
    );
  }
  // What an undo goes back to is often a wreck, which no comparison would take for the same project.
  // A merged thread was forked from this history, even if it lives in another directory.
  if (
    !ancestry?.merged &&
    ((WRITES[operation].countsAs === "restore" && !isThreeWay) || source.folderId !== current.folderId) &&
    looksLikeAnotherProject(trees, source, current)
  ) {
    warn(
      "FOLDER_REPLACED",
      "This looks like a different project from the one that the checkpoint was taken of, at the same path. " +
        "Restoring replaces its files with the other project's.",
    );
  }
  const { git } = current;
  if (git.busy)
    warn("GIT_BUSY", `A git ${git.busy} is in progress. Restoring changes its files and does not end it.`);
  const isKnown = (position: GitPosition): boolean => position.head !== null || position.branch !== null;
  const hasMoved = source.git && (source.git.head !== git.head || source.git.branch !== git.branch);
  // Without git, as in Restricted Mode, the position is unknown, and that is no move.
  if (
    !isThreeWay &&
    operation !== "recover" &&
    source.git &&
    hasMoved &&
    isKnown(source.git) &&
    isKnown(git)
  ) {
    warn(
      "GIT_MOVED",
      `Git has moved from ${describe(source.git)} to ${describe(git)} since this checkpoint. ` +
        "HEAD stays where it is, so commits made since then will show as reversed in your files.",
    );
  }

  const paths = plan.edits
    .filter(({ before, after }) => isContent(before) || isContent(after))
    .map(({ path }) => path);
  const lockfiles = paths.filter((path) => isLockfile(baseName(path)));
  if (lockfiles.length > 0)
    warn(
      "NOT_REWOUND",
      `Installed packages are not rewound. Reinstall them to match ${nameSome(lockfiles)}.`,
    );
  const migrations = paths.filter((path) => MIGRATION.test(path));
  if (migrations.length > 0)
    warn(
      "NOT_REWOUND",
      `Databases are rewound only if they are among the changed files, but migrations change: ${nameSome(migrations)}.`,
    );
  const missed = plan.skipped.filter((each) => each.notRestored);
  const pruned = missed.filter(({ reason }) => reason === "pruned").map(({ path }) => path);
  if (pruned.length > 0)
    warn(
      "NOT_RESTORED",
      `Not restored: ${nameSome(pruned)}. That version was removed to make room. The file's history lists those that are left.`,
    );
  const ignored = missed.filter(({ kept }) => kept).map(({ path }) => path);
  if (ignored.length > 0)
    warn(
      "NOT_RESTORED",
      `Not restored: ${nameSome(ignored)}. What is ignored now is replaced only when you ask for it.`,
    );
  const notRestored = missed
    .filter(({ reason, kept }) => reason !== "pruned" && !kept)
    .map(({ path }) => path);
  if (notRestored.length > 0) {
    warn(
      "NOT_RESTORED",
      `Not restored: ${nameSome(notRestored)}. What is there now is not captured, so replacing it would lose it. ` +
        "Include it or move it away, then restore again.",
    );
  }
  return warnings;
}

function describe({ branch, head }: GitPosition): string {
  if (head === null) return `${branch} (no commits)`;
  return branch === null ? head.slice(0, 7) : `${branch} (${head.slice(0, 7)})`;
}
