// Runs `git commit` on an index of its own, and finds out what came of it.
import { copyFile, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { Activity } from "../../../model/activity";
import { CheckpointError, isMissing } from "../../../model/errors";
import { clip } from "../../../model/wording";
import {
  sameEntry,
  type EntryChanges,
  type UserRepository,
} from "../../../workspace/git/commit/user-repository";
import type { Ended, UserRunOptions } from "../../../workspace/git/git";
import type { Content } from "./content";
import { entryAt } from "./staged";

export interface Made {
  id: string;
  /** As the hooks left it. */
  message: string;
  /** How HEAD differs from what was planned. */
  byHooks: EntryChanges;
  /** Those of them in which the commit now holds other changes of the folder's than the chosen ones. */
  sweptIn: string[];
}

const FATAL = 128;
const MAX_OUTPUT_CHARACTERS = 200_000;

export async function runCommit(
  repository: UserRepository,
  { head, tree, index, changes }: Content,
  message: string,
  scratch: string,
  options: Pick<UserRunOptions, "signal" | "terminal" | "onOutput">,
): Promise<Made> {
  const [indexFile, messageFile] = [join(scratch, "index"), join(scratch, "message")];
  const apart = repository.withIndex(indexFile);
  await copyIndex(join(repository.place.gitDirectory, "index"), indexFile);
  await apart.run([
    "read-tree",
    "--no-recurse-submodules",
    ...(head.id ? ["--reset", "-i", head.id] : ["--empty"]),
  ]);
  await apart.setEntries(
    changes,
    new Map(
      [...tree].map(([path, entry]) => [path, { tag: "", isUnmerged: false, ...index.get(path), ...entry }]),
    ),
  );
  const partial = await apart.modified();
  await writeFile(messageFile, `${message}\n`);
  const hasMoved = async (at: UserRepository): Promise<boolean> => {
    const now = await at.head();
    return now.id !== head.id || now.branch !== head.branch || now.busy !== head.busy;
  };
  if (await hasMoved(repository)) throw headMoved();

  // With the user's own settings, git might drop lines that start with `#`.
  const args = ["commit", "--cleanup=whitespace", "--no-verbose", `--file=${messageFile}`];
  const environment = { GIT_INDEX_FILE: indexFile };
  const ended = await repository.git.runAsUser(repository.place.workTree, args, { ...options, environment });

  const after = apart.uncancellable();
  const tip = (await after.head()).id;
  const atTip = tip === null || tip === head.id ? undefined : await readCommit(after, tip);
  const isOnHead = atTip?.parent === (head.id ?? "");
  // Git may have been stopped in the post-commit hook.
  const isMade = ended.status === 0 || (isOnHead && atTip.tree === (await after.line(["write-tree"])));
  if (!isMade || !atTip) {
    new Activity(options).throwIfCancelled();
    throw (await hasMoved(after)) ? headMoved() : await failure(after, ended);
  }
  // A post-commit hook may have amended it, or have committed on top of it.
  const printed = /^\[.*? ([0-9a-f]{4,})\] /m.exec(ended.stdout.toString())?.[1];
  const made = isOnHead || !printed ? atTip : await readCommit(after, printed);
  if (made.parent !== (head.id ?? "")) {
    // HEAD moved just before git read it, so this commit would reverse the one beneath it.
    await after.run(["update-ref", "-m", "checkpoint: HEAD had moved", "HEAD", made.parent, made.id]);
    throw headMoved();
  }

  const committed = await after.tree(tip);
  const byHooks: EntryChanges = new Map();
  for (const path of new Set([...tree.keys(), ...changes.keys(), ...committed.keys()]))
    if (!sameEntry(committed.get(path), entryAt(path, changes, tree)))
      byHooks.set(path, committed.get(path) ?? null);
  // If a file had other changes and now has none, a hook has added them. A hook such as lint-staged sets them aside
  // first, so they are still there afterwards.
  const stillPartial = byHooks.size > 0 ? await after.modified() : partial;
  const isForeign = (path: string): boolean =>
    partial.has(path) || entryAt(path, changes, tree) === undefined;
  const sweptIn = [...byHooks.keys()].filter((path) => isForeign(path) && !stillPartial.has(path));
  return { id: made.id, message: made.message, byHooks, sweptIn };
}

/** The copy knows which files are unchanged, which spares git from reading them all, and which a sparse checkout omits. */
async function copyIndex(from: string, to: string): Promise<void> {
  try {
    // Git trusts what an index knows of a file only if the file is older than the index.
    const { atime, mtime } = await stat(from);
    await copyFile(from, to);
    await utimes(to, atime, mtime);
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

async function readCommit(
  repository: UserRepository,
  name: string,
): Promise<Record<"id" | "tree" | "parent" | "message", string>> {
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%T%x00%P%x00%B"];
  const [id = "", tree = "", parent = "", message = ""] = (
    await repository.line(["log", "-1", ...format, name, "--"])
  ).split("\0");
  return { id, tree, parent, message };
}

function headMoved(): CheckpointError {
  return new CheckpointError(
    "PLAN_CHANGED",
    "HEAD moved while the commit was being made, so it was not made.",
    "Commit again.",
  );
}

async function failure(
  repository: UserRepository,
  { status, stdout, stderr }: Ended,
): Promise<CheckpointError> {
  const output = (stderr + stdout.toString()).slice(-MAX_OUTPUT_CHARACTERS);
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  const refuse = (cause: string, line: string | undefined, advice: string): CheckpointError =>
    new CheckpointError(
      "COMMIT_FAILED",
      `${cause}${line === undefined ? "" : ` (${clip(stripVTControlCharacters(line), 160)})`}.`,
      `Nothing was committed. ${advice}`,
      { output },
    );
  if (status === null) return refuse("Git was stopped before it made the commit", undefined, "Commit again.");
  if (status !== FATAL)
    return refuse(
      "A git hook refused the commit",
      lines.at(-1),
      "Put right what it reports, then commit again.",
    );
  const reason = lines.find((line) => /^(error|fatal): /.test(line)) ?? lines.at(-1);
  return (await repository.isOn("commit.gpgSign", false))
    ? refuse(
        "Git could not sign or write the commit",
        reason,
        "Check that your signing key is there and unlocked, then commit again.",
      )
    : refuse("Git could not make the commit", reason, "Put right what it reports, then commit again.");
}
