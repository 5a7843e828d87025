import { editsSince } from "../../history/merge/tree-merge";
import { diffTrees } from "../../history/tree-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Skipped } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { Scope } from "../../model/paths";
import type { Conflict, Outcome, Warning } from "../../model/results";
import { nameSome } from "../../model/wording";
import { readState } from "../../store/objects/state-objects";
import { unsavedShape } from "../../store/encoding/stored-json";
import { mergeStates } from "../../workflow/merge-state";
import type { Engine } from "../engine";
import { PrivateFiles, sparingPrivate } from "../lookup/private-files";
import type { WriteRequest } from "../write/request";
import { threeWayTarget } from "../write/three-way";
import { writeFolder } from "../write/write-folder";
import { mergeBaseOf, restingPoint } from "../lookup/ancestry";
import { baseFiles } from "./base-files";
import { requireOwnThread, requireThread } from "../lookup/thread-names";

export function merge(engine: Engine, input: ParsedInputOf<"merge">, activity: Activity): Promise<Outcome> {
  const { name } = input;
  return writeFolder(engine, "merge", input, activity, async () => {
    const privateFiles = await PrivateFiles.open(engine, engine.store.objects, activity);
    const catalog = await engine.catalog.current(activity);
    const { history } = engine.store;
    const [ours, other] = [history.thread(), requireThread(history, name)];
    requireOwnThread(name, "merged");
    if (name === ours.name)
      throw new CheckpointError(
        "INVALID_INPUT",
        `The folder is on "${name}" itself.`,
        "Switch to the thread that should get it, then merge.",
      );
    if (!other.head || !ours.head)
      throw new CheckpointError(
        "NOTHING_TO_DO",
        `"${other.head ? ours.name : name}" has no checkpoint.`,
        "Save one first.",
      );
    const theirs = restingPoint(catalog, other.head);
    const { head } = ours;
    const base = mergeBaseOf(catalog, head, theirs);
    const baseState = (base?.deleted ? catalog.previous(base) : base)?.state ?? null;
    const { thread } = catalog.byId(theirs.id) ?? theirs;
    const earlier = (head.lineage.merges ?? []).filter((id) => catalog.byId(id)?.thread !== thread);

    const target: WriteRequest["target"] = (current, trees, objects) => {
      const { reader } = objects;
      const baseTree = baseFiles({ catalog, trees, objects }, head, theirs, history);
      const theirTree =
        theirs.tree && theirs.arrival?.sentAs
          ? sparingPrivate(privateFiles, trees, baseTree, theirs.tree)
          : theirs.tree;
      const { edits, unknown } = diffTrees(trees, baseTree, theirTree ?? baseTree);
      // What was skipped at the fork and is captured now has no base, so it arrives as new.
      const uncovered = unknown.flatMap(({ path }) =>
        lookUp(trees, baseTree, path)?.kind === "skipped" ? [path] : [],
      );
      if (uncovered.length > 0)
        edits.push(...diffTrees(trees, undefined, theirs.tree ?? undefined, new Scope(uncovered)).edits);
      const files = threeWayTarget(
        engine,
        { current, trees, objects },
        {
          editSets: [{ edits, editsHere: editsSince(trees, baseTree) }],
          settling: input,
          names: { ours: ours.name, theirs: name },
        },
      );
      const { state, clashes } = mergeStates(
        {
          base: readState(reader, baseState),
          ours: current.state,
          theirs: readState(reader, other.state),
        },
        input.state,
        engine.readDefinition(),
      );
      const refused: Conflict[] =
        input.state === "error"
          ? clashes.map((path) => ({
              path,
              detail: "both threads changed this part of the session state",
              inState: true,
            }))
          : [];
      const warnings: Warning[] = [...(files.warnings ?? [])];
      if (clashes.length > 0 && input.state === "merge")
        warnings.push({
          code: "STATE_CLASH",
          message: `Both threads changed ${nameSome(clashes)}. The value on "${ours.name}" stays.`,
        });
      const typed =
        theirs.id === base?.id ? [] : reader.getList(theirs.unsaved, unsavedShape).map(({ path }) => path);
      if (typed.length > 0)
        warnings.push({
          code: "UNSAVED_LEFT",
          message: `Unsaved text (${nameSome(typed)}) is not merged. It stays on "${name}".`,
        });
      const notCaptured = unknown
        .filter(({ path }) => !uncovered.includes(path))
        .map((each): Skipped => ({ ...each, detail: `"${name}" did not capture it` }));
      return {
        ...files,
        state,
        warnings,
        conflicts: [...files.conflicts, ...refused],
        skipped: [...files.skipped, ...notCaptured],
      };
    };
    return {
      subject: name,
      source: theirs,
      touchesFiles: true,
      ancestry: { merges: [...earlier, theirs.id], merged: theirs.id },
      target,
    };
  });
}
