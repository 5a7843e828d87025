// One file or one hunk of a comparison, made in the folder.
import { ignoredIn } from "../../history/ignored-files";
import { spliceLines } from "../../history/merge/hunk";
import { editsSince } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf, Side } from "../../model/operations";
import { Scope } from "../../model/paths";
import type { Outcome } from "../../model/results";
import { isContent, type Edit, type Hash } from "../../model/tree";
import { StoredTrees } from "../../store/objects/stored-trees";
import type { Engine } from "../engine";
import { nameInLabel } from "../lookup/present";
import { storedSide } from "../view/side-reader";
import type { WriteRequest } from "../write/request";
import { contentReader, threeWayTarget, withIgnoredFiles, type Ground } from "../write/three-way";
import { writeFolder } from "../write/write-folder";

type Input = ParsedInputOf<"applyChange">;

export function applyChange(engine: Engine, input: Input, activity: Activity): Promise<Outcome> {
  const { path, oldPath = path, reverse, hunk } = input;
  return writeFolder(engine, reverse ? "revert-change" : "restore-change", input, activity, async () => {
    const catalog = await engine.catalog.current(activity);
    const [from, to] = [input.from, input.to].map((side) =>
      "ref" in side
        ? storedSide(engine, catalog, side, new StoredTrees(engine.store.scratch())).record
        : undefined,
    );
    const source = reverse ? (from ?? to) : (to ?? from);
    if (!source)
      throw new CheckpointError("INVALID_INPUT", "Neither side is a checkpoint.", "Compare with one.");
    const what = hunk ? `a hunk of ${path}` : path;

    const target: WriteRequest["target"] = (current, trees, objects) => {
      const ground = withIgnoredFiles({ current, trees, objects });
      const rootOf = (side: Side): Hash | undefined => {
        if (side.kind === "folder") return current.full;
        if (side.kind === "reviewed")
          throw new CheckpointError(
            "INVALID_INPUT",
            "The reviewed tree is not a version to restore from.",
            "Undo the changes that wait instead.",
          );
        const { full: tree, remade } = storedSide(engine, catalog, side, trees);
        const entry = lookUp(trees, tree, path);
        const bytes = isContent(entry) ? remade?.get(entry.hash) : undefined;
        if (bytes) objects.put(bytes);
        return tree;
      };
      const roots = { before: rootOf(input.from), after: rootOf(input.to) };
      const [base, wanted] = reverse ? [roots.after, roots.before] : [roots.before, roots.after];
      const edits = hunk
        ? [hunkEdit(engine, ground, roots, input, hunk)]
        : diffTrees(trees, base, wanted, new Scope([path, oldPath])).edits;
      if (edits.length === 0)
        throw new CheckpointError(
          "NOTHING_TO_DO",
          `${path} is the same on both sides, or one of them did not capture it.`,
          "Compare again.",
        );
      const merged = threeWayTarget(engine, ground, {
        editSets: [{ edits, editsHere: editsSince(trees, base) }],
        settling: input,
        names: { ours: "current", theirs: nameInLabel(engine, source) },
      });
      const wasIgnored = ignoredIn(trees, from?.tree ?? undefined, to?.tree ?? undefined);
      return { ...merged, ignored: { from: current.full, wasIgnored } };
    };
    const subject = reverse ? what : `${what} from ${nameInLabel(engine, source)}`;
    return { subject, source, touchesFiles: true, target };
  });
}

/** Line numbers mean something only in the very versions that were compared. */
function hunkEdit(
  engine: Engine,
  ground: Ground,
  roots: { before: Hash | undefined; after: Hash | undefined },
  { path, oldPath = path, reverse }: Input,
  hunk: NonNullable<Input["hunk"]>,
): Edit {
  const [before, after] = [
    lookUp(ground.trees, roots.before, oldPath),
    lookUp(ground.trees, roots.after, path),
  ];
  if (
    before?.kind !== "file" ||
    after?.kind !== "file" ||
    before.hash !== hunk.beforeHash ||
    after.hash !== hunk.afterHash
  )
    throw new CheckpointError(
      "PLAN_CHANGED",
      `${path} has changed since it was compared.`,
      "Nothing was written. Compare again, and choose the hunk anew.",
    );
  const older = { path: oldPath, entry: before, start: hunk.beforeStart, count: hunk.beforeCount };
  const newer = { path, entry: after, start: hunk.afterStart, count: hunk.afterCount };
  const [base, other] = reverse ? [newer, older] : [older, newer];
  const read = contentReader(engine, ground);
  const bytes = spliceLines(read(base), base, read(other), other);
  const hash = ground.objects.put(bytes, base.entry.hash);
  // A hunk never moves a file, so a renamed one is edited under the name that it has now.
  const here = [path, oldPath].find(
    (name) => lookUp(ground.trees, ground.current.tree.hash, name)?.kind === "file",
  );
  return { path: here ?? base.path, before: base.entry, after: { ...base.entry, hash, size: bytes.length } };
}
