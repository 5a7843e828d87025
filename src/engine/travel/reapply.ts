// Brings back what a checkpoint had on top of its commit, on top of today's files.
import { editsSince } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import type { Activity } from "../../model/activity";
import type { Skipped } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { ancestorsOf, Scope } from "../../model/paths";
import type { Outcome } from "../../model/results";
import { isContent, samePathState, type Edit, type Hash } from "../../model/tree";
import { nameSome } from "../../model/wording";
import { hashOf } from "../../store/encoding/hashing";
import { readState } from "../../store/objects/state-objects";
import { unsavedShape } from "../../store/encoding/stored-json";
import type { GitFailure } from "../../workspace/git/git";
import { CommitFiles } from "../../workspace/git/objects";
import type { Engine } from "../engine";
import { committedState } from "../lookup/committed-state";
import { nameInLabel } from "../lookup/present";
import { findCheckpoint } from "../lookup/refs";
import type { WriteRequest } from "../write/request";
import { threeWayTarget } from "../write/three-way";
import { writeFolder } from "../write/write-folder";

export async function reapply(
  engine: Engine,
  input: ParsedInputOf<"reapply">,
  activity: Activity,
): Promise<Outcome> {
  const source = await findCheckpoint(engine, input.ref, activity);
  const name = nameInLabel(engine, source);
  const { tree, git } = source;
  if (git.head === null || tree === null) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `${name} was not taken on a git commit, or git could not be asked then, so none of it is known as uncommitted.`,
      "Restore it instead.",
    );
  }
  const { head } = git;
  const commit = new CommitFiles(engine.git, engine.folder, head, (failure) => withoutCommit(head, failure));
  const scope = new Scope(input.paths);

  const target: WriteRequest["target"] = (current, trees, objects) => {
    const { reader } = objects;
    // Where the folder already matches the checkpoint, it does not matter what the commit had.
    const { edits: differing, unknown } = diffTrees(trees, current.tree.hash, tree, scope);
    const submoduleOf = (path: string): string | undefined =>
      [...ancestorsOf(path), path].find((each) => commit.files.get(each)?.kind === "submodule");
    const own = differing.filter(({ path }) => submoduleOf(path) === undefined);
    const blobs = commit.read(own.flatMap(({ path }) => commit.files.get(path) ?? []));
    const folders = new Set([...commit.files.keys()].flatMap(ancestorsOf));
    const extra = new Map<Hash, Buffer>();

    const edits = own.flatMap(({ path, before: now, after }): Edit[] => {
      const file = commit.files.get(path);
      const bytes = file && blobs.get(file.id);
      if (!file || !bytes) {
        const folder = [after, now].find((state) => state?.kind === "directory");
        return [{ path, before: (folders.has(path) && folder) || null, after }];
      }
      const before = committedState(file, bytes, [after, now].filter(isContent));
      if (before.hash === hashOf(bytes)) extra.set(before.hash, bytes);
      return [{ path, before, after }];
    });
    const merged = threeWayTarget(
      engine,
      { current, trees, objects },
      {
        editSets: [
          {
            edits: edits.filter(({ before, after }) => !samePathState(before, after)),
            editsHere: (root) => editsSince(trees, tree)(root).filter(({ path }) => !commit.files.has(path)),
          },
        ],
        settling: input,
        names: { ours: "current", theirs: name },
        extra,
      },
    );

    const submodules = [...new Set(differing.flatMap(({ path }) => submoduleOf(path) ?? []))];
    const typed = reader.getList(source.unsaved, unsavedShape).map(({ path }) => path);
    const message = `Unsaved text (${nameSome(typed)}) is not reapplied. Restore those files by name to get it.`;
    const restoresState = input.only !== "files" && scope.isEverything;
    return {
      ...merged,
      state: restoresState ? readState(reader, source.state) : current.state,
      skipped: [
        ...merged.skipped,
        ...unknown,
        ...submodules.map((path): Skipped => ({ path, reason: "other-actor", detail: "it is a submodule" })),
      ],
      warnings: [
        ...(merged.warnings ?? []),
        ...(typed.length > 0 ? [{ code: "UNSAVED_LEFT" as const, message }] : []),
      ],
    };
  };
  return writeFolder(engine, "reapply", input, activity, () => ({
    subject: name,
    source,
    touchesFiles: true,
    target,
  }));
}

function withoutCommit(commit: string, { reason, message }: GitFailure): CheckpointError {
  if (reason === "failed")
    return new CheckpointError(
      "GIT_UNAVAILABLE",
      `Git cannot read the commit ${commit.slice(0, 7)} that the checkpoint was taken on (${message}).`,
      "Fetch that commit, or restore without reapplying.",
    );
  const fix = reason === "missing" ? "Install git and put it on PATH" : "Trust the folder in the editor";
  return new CheckpointError(
    "GIT_UNAVAILABLE",
    `Reapplying needs git, which could not be run (${message}).`,
    `${fix}, or restore without reapplying.`,
  );
}
