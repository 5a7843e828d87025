// Commits kept changes, or some turns', from the process that the user runs: it has their identity, terminal and
// signing agent, and a slow hook holds up no engine and no lock.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { messageOfFiles, messageOfTurns } from "../../../history/commit/draft-message";
import type { Checkpoint } from "../../../model/checkpoint";
import type { CommitDraft, CommitResult, CommitWarning } from "../../../model/commit";
import { CheckpointError, toCheckpointError, warning } from "../../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../../model/operations";
import { advise } from "../../../model/remedy";
import type { CommitFile, CommitPlan } from "../../../model/review";
import { nameSome } from "../../../model/wording";
import { nodeFileSystem as fs } from "../../../store/disk/node-file-system";
import { Conversion } from "../../../workspace/git/commit/conversion";
import { UserRepository } from "../../../workspace/git/commit/user-repository";
import { Git, GitFailure, type Environment } from "../../../workspace/git/git";
import { findRepository, type Repository } from "../../../workspace/git/repository";
import { contentOf, inFolder, type Content, type Site } from "./content";
import { explainGitFailure, inOtherRepository, noRepository, refuseIfUnready } from "./refusals";
import { runCommit, type Made } from "./run-commit";
import { stage, stageHooksChanges, unstage } from "./staged";

export interface CommitOptions {
  /** Its real path. */
  folder: string;
  environment: Environment;
  /** With none, what has been kept. */
  turns: string[];
  /** Where the user has rewritten an agent's lines, their version is committed. */
  withRewrites?: boolean;
  /** `signal` must not cancel it, since it also records a commit that git has made already. */
  call: <Name extends OperationName>(name: Name, input: InputOf<Name>) => Promise<OutputOf<Name>>;
  signal?: AbortSignal;
  /** False in the editor's Restricted Mode. */
  mayRunPrograms?: () => boolean;
  /** Hooks and the signer may ask on this process's terminal. */
  hasTerminal?: boolean;
  /** Gets what the hooks print. */
  onOutput?: (text: string) => void;
}

/**
 * Says what a commit would hold, and writes nothing to git. If HEAD has all of it already, the changes are marked as
 * committed, except in a dry run.
 */
export function draftCommit(options: CommitOptions, { isDryRun = false } = {}): Promise<CommitDraft> {
  return atSite(options, async (site, scratch) => {
    const plan = await options.call("planCommit", {
      turns: options.turns,
      withRewrites: options.withRewrites,
    });
    const content = await prepare(site, scratch, plan, false);
    const { files, head } = content;
    if (files.length === 0)
      throw await nothingLeft(site, content, isDryRun ? undefined : () => settle(options, plan));
    return {
      files,
      branch: head.branch,
      message: messageOfTurns(plan.turns, files),
      plainMessage: messageOfFiles(files),
      digest: plan.digest,
      rewritten: plan.rewritten,
      warnings: [...leftOutWarnings(site, content), ...rewriteWarnings(plan)],
    };
  });
}

/** With the `digest` of a draft, it fails with PLAN_CHANGED unless the changes are still those. */
export function commitChanges(
  options: CommitOptions,
  { message, digest }: { message: string; digest?: string },
): Promise<CommitResult> {
  const { call, signal, onOutput } = options;
  return atSite(options, async (site, scratch) => {
    if (message.trim() === "")
      throw new CheckpointError(
        "INVALID_INPUT",
        "The message is empty, so nothing was committed.",
        "Write a message, then commit again.",
      );
    const plan = await call("planCommit", { turns: options.turns, withRewrites: options.withRewrites });
    if (digest !== undefined && digest !== plan.digest)
      throw new CheckpointError(
        "PLAN_CHANGED",
        "The changes to commit are no longer those that were shown, so nothing was committed.",
        "Look at them, then commit again.",
      );
    const { checkpoint: safety, paused } = await call("save", { type: "auto", label: "Before a commit" });
    if (paused)
      throw new CheckpointError(
        "FOLDER_BUSY",
        "A write to the folder is unfinished.",
        advise`Run ${{ kind: "finishWrite" }}, then commit again.`,
      );
    const content = await prepare(site, scratch, plan, true);
    if (content.files.length === 0) throw await nothingLeft(site, content, () => settle(options, plan));

    // A cancellation must not leave the index half changed, or pass for the failure of a commit that was made.
    const repository = site.repository.uncancellable();
    const conversion = new Conversion(repository, join(scratch, "staged"));
    const staging = await stage({ ...site, repository, conversion }, content);
    const terminal = options.hasTerminal ? "shared" : undefined;
    let made: Made;
    try {
      made = await runCommit(site.repository, content, message, scratch, { signal, onOutput, terminal });
    } catch (error) {
      const stillStaged = await unstage(repository, content, staging).then(
        () => [],
        (cause: unknown) => [`The changes are left staged. ${explained(cause).message}`],
      );
      const changed = await changedSince(options, safety);
      throw withAftermath(withRewritesNamed(explained(error), plan), [
        ...stillStaged,
        ...changed.map((each) => each.message),
      ]);
    }

    const warnings = [
      ...leftOutWarnings(site, content),
      ...rewriteWarnings(plan),
      ...hookWarnings(site, made, safety),
      ...(await stageHooksChanges(repository, content, made.byHooks).then(
        () => [],
        (error: unknown) => [indexBehind(site, made, error)],
      )),
      ...(await settle(options, plan)),
      ...(await changedSince(options, safety)),
    ];
    return {
      commit: made.id,
      message: made.message,
      branch: content.head.branch,
      files: content.files,
      safety: safety.id,
      warnings,
    };
  });
}

/** Opens a file in the editor that git is set to use, on this process's terminal. False if that fails. */
export async function editWithGit({ folder, environment }: CommitOptions, file: string): Promise<boolean> {
  const git = new Git({ fs, environment, onNotice: () => undefined });
  const editor = await git.runAsUser(folder, ["var", "GIT_EDITOR"]);
  if (editor.status !== 0) return false;
  // The setting is a line for git's own shell, which on Windows only git can find.
  const alias = `alias.checkpoint-edit=!${editor.stdout.toString().trim()}`;
  const { status } = await git.runAsUser(folder, ["-c", alias, "checkpoint-edit", file], {
    terminal: "given",
  });
  return status === 0;
}

async function atSite<Result>(
  { folder, environment, mayRunPrograms, signal }: CommitOptions,
  work: (site: Site, scratch: string) => Promise<Result>,
): Promise<Result> {
  const place = findRepository(fs, folder);
  if (!place) throw noRepository(folder);
  const git = new Git({ fs, environment, mayRunPrograms, onNotice: () => undefined });
  const repository = new UserRepository(git, place, { signal });
  const scratch = await mkdtemp(join(tmpdir(), "checkpoint-commit-"));
  try {
    return await work(
      { folder, repository, conversion: new Conversion(repository, join(scratch, "files")) },
      scratch,
    );
  } catch (error) {
    throw explained(error);
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

function explained(error: unknown): CheckpointError {
  return error instanceof GitFailure ? explainGitFailure(error) : toCheckpointError(error);
}

/** `notes` say what is not as it was, although nothing was committed. */
function withAftermath(error: CheckpointError, notes: string[]): CheckpointError {
  if (notes.length === 0) return error;
  const { code, message, advice, data } = error;
  const lead = code === "CANCELLED" ? "Nothing was committed." : advice;
  return new CheckpointError(code, message, advise`${lead} ${notes.join(" ")}`, {
    ...data,
    leftChanges: true,
  });
}

async function prepare(site: Site, scratch: string, plan: CommitPlan, isWritten: boolean): Promise<Content> {
  const { folder, repository: own } = site;
  const byRepository = new Map<string, { place: Repository; files: CommitFile[] }>();
  for (const file of plan.files.flatMap((each) => splitAcrossRepositories(site, each))) {
    const place = repositoryOf(site, (file.after ?? file.before)?.path ?? "");
    const group = byRepository.get(place.workTree) ?? { place, files: [] };
    group.files.push(file);
    byRepository.set(place.workTree, group);
  }
  // No checkpoint has the state of a submodule or a nested repository, so nothing is written there.
  for (const [at, { place, files }] of [...byRepository.values()].entries()) {
    if (place.workTree === own.place.workTree) continue;
    const repository = new UserRepository(own.git, place);
    const nested = {
      folder,
      repository,
      conversion: new Conversion(repository, join(scratch, `nested-${at}`)),
    };
    const left = await contentOf(nested, files, false);
    const paths = [
      ...left.files.map(({ path }) => path),
      ...[...left.entangled, ...left.untracked].map((path) => inFolder(nested, path)),
    ];
    if (paths.length > 0) throw inOtherRepository(relative(folder, place.workTree), paths);
  }
  const content = await contentOf(site, byRepository.get(own.place.workTree)?.files ?? [], isWritten);
  await refuseIfUnready(site, content);
  return content;
}

function repositoryOf({ folder, repository }: Site, path: string): Repository {
  return findRepository(fs, dirname(join(folder, path))) ?? repository.place;
}

/** A move from one repository to another is a deletion and an addition. */
function splitAcrossRepositories(site: Site, file: CommitFile): CommitFile[] {
  const { before, after } = file;
  const isMoved = before && after && before.path !== after.path;
  return isMoved && repositoryOf(site, before.path).workTree !== repositoryOf(site, after.path).workTree
    ? [
        { before, after: null, edits: null },
        { before: null, after, edits: null },
      ]
    : [file];
}

async function nothingLeft(
  site: Site,
  content: Content,
  note?: () => Promise<CommitWarning[]>,
): Promise<CheckpointError> {
  const warnings = [...leftOutWarnings(site, content), ...((await note?.()) ?? [])];
  return new CheckpointError(
    "NOTHING_TO_DO",
    "There is nothing to commit: to git, these changes leave HEAD as it is.",
    warnings.map(({ message }) => message).join(" ") ||
      "It has them already, or does not record what they change.",
  );
}

async function settle({ call }: CommitOptions, { digest }: CommitPlan): Promise<CommitWarning[]> {
  try {
    await call("settleCommit", { digest });
    return [];
  } catch (error) {
    return [
      warning(
        "NOT_SETTLED",
        `The list of changes was not brought up to date. ${explained(error).message}`,
        "It may still show these.",
      ),
    ];
  }
}

/** A hook may write in the folder, whether or not it then lets the commit pass. */
async function changedSince({ call }: CommitOptions, { id, shortId }: Checkpoint): Promise<CommitWarning[]> {
  const way = `The checkpoint ${shortId} has the files as they were.`;
  try {
    const { changes } = await call("compare", {
      from: { kind: "checkpoint", ref: id },
      to: { kind: "folder" },
    });
    const paths = changes.map(({ path }) => path);
    return paths.length > 0
      ? [
          warning(
            "FILES_CHANGED",
            `Changed in the folder while git and its hooks ran: ${nameSome(paths)}.`,
            way,
          ),
        ]
      : [];
  } catch (error) {
    return [
      warning(
        "FILES_CHANGED",
        `It is not known whether a hook changed files. ${explained(error).message}`,
        way,
      ),
    ];
  }
}

function named(site: Site, paths: Iterable<string>): string {
  return nameSome(
    [...paths].map((path) => inFolder(site, path)),
    10,
  );
}

function leftOutWarnings(site: Site, { leftOut }: Content): CommitWarning[] {
  if (leftOut.length === 0) return [];
  return [
    warning(
      "LEFT_OUT",
      `Left out, since git is set to ignore or skip them: ${named(site, leftOut)}.`,
      "Add them with git if they belong in it.",
    ),
  ];
}

/** To fix a kept line for a hook is to rewrite it, and the hook is then given the old one again. */
function withRewritesNamed(error: CheckpointError, { rewritten }: CommitPlan): CheckpointError {
  if (error.code !== "COMMIT_FAILED" || rewritten.length === 0) return error;
  const advice = advise`${error.advice} What you have rewritten in ${nameSome(rewritten)} was not part of it.`;
  return new CheckpointError(error.code, error.message, advice, { ...error.data, rewritten });
}

function rewriteWarnings({ rewritten }: CommitPlan): CommitWarning[] {
  const cause = `You have since rewritten some of the agent's lines in ${nameSome(rewritten)}, and your version of them is not in this commit.`;
  return rewritten.length > 0 ? [warning("REWRITTEN", cause, "Look at them before you push.")] : [];
}

function hookWarnings(site: Site, { id, byHooks, sweptIn }: Made, safety: Checkpoint): CommitWarning[] {
  const rewritten = [...byHooks.keys()].filter((path) => !sweptIn.includes(path));
  const look = `See \`git show ${id.slice(0, 7)}\``;
  const cause = `A git hook added all of ${named(site, sweptIn)}, so the commit holds more than the chosen changes, such as your own edits or another turn's.`;
  return [
    ...(sweptIn.length > 0
      ? [
          warning(
            "HOOK_ADDED",
            cause,
            `${look} before you push it. The checkpoint ${safety.shortId} has git's state from before it.`,
          ),
        ]
      : []),
    ...(rewritten.length > 0
      ? [
          warning(
            "HOOK_CHANGED",
            `A git hook changed what was committed in ${named(site, rewritten)}.`,
            `${look}.`,
          ),
        ]
      : []),
  ];
}

function indexBehind(site: Site, { byHooks }: Made, error: unknown): CommitWarning {
  return warning(
    "INDEX_BEHIND",
    `The commit is made, but git's index lacks what a hook changed in it, and shows the reverse of that as staged. ${explained(error).message}`,
    `Before your next commit, run \`git reset\` on ${named(site, byHooks.keys())}.`,
  );
}
