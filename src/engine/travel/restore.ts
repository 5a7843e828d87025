import { ignoredIn, revealing } from "../../history/ignored-files";
import { editTree, type Replacement } from "../../history/tree-edit";
import { lookUp } from "../../history/tree-walk";
import { restoredUnsaved } from "../../history/unsaved-edits";
import type { Activity } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { ancestorsOf, isAtOrUnder, joinPath, Scope } from "../../model/paths";
import type { Outcome } from "../../model/results";
import { isContent, treeOf, type Entry, type Hash, type Trees } from "../../model/tree";
import { nameSome } from "../../model/wording";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import { unsavedShape } from "../../store/encoding/stored-json";
import { readState } from "../../store/objects/state-objects";
import { treesIn } from "../capture/snapshot";
import type { Engine } from "../engine";
import { nameInLabel, shortIdOf } from "../lookup/present";
import { findCheckpoint, requireFilesOfStep } from "../lookup/refs";
import { movesSince, type Move } from "../view/former-paths";
import { gitNeedsAllFiles, planGit } from "../write/git-plan";
import type { WriteRequest } from "../write/request";
import { writeFolder } from "../write/write-folder";
import { outsideWarnings } from "../lookup/outside-edits";
import { isOthersWork, onOwnBranch, onPresentBranch } from "./other-branch";

export async function restore(
  engine: Engine,
  input: ParsedInputOf<"restore">,
  activity: Activity,
): Promise<Outcome> {
  const { ref, only, paths, formerPath, ignored, git, switchBranch, ...options } = input;
  if (only === "context" && paths.length > 0) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "Paths cannot be chosen when only the context is restored.",
      "Leave out one or the other.",
    );
  }
  if (only === "context" && ignored) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "Ignored files cannot be restored when only the context is.",
      "Leave out one or the other.",
    );
  }
  if (git && switchBranch) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "A switch of branch moves no branch, and putting git's state back does.",
      "Choose one or the other.",
    );
  }
  const isPart = only === "context" || !new Scope(paths).isEverything;
  if (git && isPart) throw gitNeedsAllFiles();
  if (switchBranch && isPart) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `A switch of branch changes the whole folder, so it cannot restore only ${only === "context" ? "the context" : nameSome(paths)}.`,
      "Leave out the switch to restore just that on the present branch, or switch and restore everything.",
    );
  }
  if (formerPath !== undefined && (paths.length !== 1 || [formerPath, ...paths].includes(""))) {
    throw new CheckpointError(
      "INVALID_INPUT",
      "A former path goes with exactly one path inside the folder.",
      "Restore one file at a time, or leave the former path out.",
    );
  }
  const source = await findCheckpoint(engine, ref, activity);
  return writeFolder(engine, "restore", options, activity, restoring(engine, source, input, activity));
}

type Restored = Pick<
  ParsedInputOf<"restore">,
  "only" | "paths" | "formerPath" | "ignored" | "git" | "byAgent"
> & {
  /** Absent for a write that cannot be asked to. */
  switchBranch?: boolean;
};

/** What to write to bring a checkpoint back. */
export function restoring(
  engine: Engine,
  source: CatalogEntry,
  { only, paths, formerPath, ignored, git, switchBranch, byAgent }: Restored,
  activity: Activity,
): () => Promise<WriteRequest> {
  requireFilesOfStep(source);
  const { gitState } = source;
  if (git && gitState === undefined)
    throw new CheckpointError(
      "GIT_UNAVAILABLE",
      `${shortIdOf(engine, source.id)} has no record of git's state: it is from an earlier version or another machine, or git gave no answer then.`,
      "Nothing was changed. Restore its files alone, or choose another checkpoint.",
    );
  const scope = new Scope(paths);
  const isWhole = only !== "context" && scope.isEverything;
  const saved = only === "context" ? null : source.tree;
  // A graph's state is the graph's own.
  const restoresState = only !== "files" && paths.length === 0 && !source.graph;

  const name = nameInLabel(engine, source);
  const part = scope.isEverything ? only : nameSome(paths, 1);
  const what = part ? `${part} from ${name}` : name;

  const targetWith =
    (moves: Move[], catalog: CatalogQueries): WriteRequest["target"] =>
    (current, trees, objects) => {
      const { reader } = objects;
      const full = saved && withMoves(trees, source.fullTree ?? saved, moves);
      const tree = saved && withMoves(trees, saved, moves);
      const savedUnsaved = (tree ? reader.getList(source.unsaved, unsavedShape) : []).flatMap((text) =>
        underPresentName(text, moves),
      );
      const exists = (path: string): boolean =>
        [full ?? undefined, current.full].some((root) => lookUp(trees, root, path)) ||
        [...savedUnsaved, ...current.unsaved].some((text) => text.path === path);
      const unknown = paths.filter((path) => path !== "" && !exists(path));
      if (unknown.length > 0) {
        throw new CheckpointError(
          "UNKNOWN_PATH",
          `Neither the checkpoint nor the folder has ${nameSome(unknown)}.`,
          "Check the spelling. Nothing was changed.",
        );
      }
      const isChosen = ({ path }: UnsavedText): boolean => tree !== null && scope.contains(path);
      // An ignored path is restored when it is itself named, and not with a folder that it happens to be in.
      const wasIgnored = ignoredIn(trees, tree ?? undefined);
      const asked = ignored ? [""] : paths.filter(ignoredIn(trees, tree ?? undefined, current.tree.hash));
      const from = revealing(trees, treesIn(current), asked) ?? current.tree.hash;
      // A checkpoint that knows nothing of git is refused there, with the reason.
      const isThere =
        current.git.branch === source.git.branch &&
        (current.git.branch !== null || (current.git.head !== null && current.git.head === source.git.head));
      const branch =
        switchBranch && tree && !isThere
          ? onOwnBranch(engine, catalog, source, current, { trees, objects, tree })
          : saved !== null &&
            !git &&
            isOthersWork(engine, catalog, source) &&
            onPresentBranch(
              engine,
              source,
              current,
              { trees, reader },
              {
                isPartial: !isWhole,
                hasChoices: switchBranch !== undefined,
              },
            );
      return {
        tree: revealing(trees, { project: tree ?? undefined, full: full ?? undefined }, asked) ?? from,
        ignored: full ? { from, wasIgnored, left: full } : undefined,
        git: planGit(engine, reader, {
          now: current.gitState,
          // A repository that came later is worth a word only to someone who asks for it to go.
          steps:
            isWhole && gitState !== undefined && (gitState || git)
              ? [{ from: current.gitState ?? null, to: gitState }]
              : [],
          isIncluded: git,
        }),
        ...branch,
        scope,
        state: restoresState ? readState(reader, source.state) : current.state,
        unsaved: restoredUnsaved(current.unsaved, savedUnsaved, isChosen),
        conflicts: [],
        skipped: [],
        warnings:
          tree && scope.isEverything
            ? outsideWarnings(engine, ({ at }) => at >= Date.parse(source.createdAt))
            : [],
      };
    };

  // Files from another machine may share no other ancestor with this thread, and a later merge needs one.
  const { name: thread, head } = engine.store.history.thread();
  const isFromElsewhere =
    source.lineage.ownStart !== head?.lineage.ownStart ||
    (source.arrival?.sentAs !== undefined &&
      (source.thread !== thread || head?.arrival?.sentAs !== undefined));
  const merges = [...(source.lineage.merges ?? []), ...(isFromElsewhere ? [source.id] : [])];
  return async () => ({
    byAgent,
    subject: what,
    source,
    touchesFiles: saved !== null,
    includesGit: git || switchBranch,
    ancestry: saved !== null && scope.isEverything ? { merges, rewinds: true } : undefined,
    target: targetWith(
      formerPath === undefined
        ? await movesSince(engine, source, paths, activity)
        : paths.flatMap((to) => (to === formerPath ? [] : { from: formerPath, to })),
      await engine.catalog.current(activity),
    ),
  });
}

/** The checkpoint's tree, with a copy of each moved file or folder under its present name. */
function withMoves(trees: Trees, root: Hash, moves: readonly Move[]): Hash {
  if (moves.length === 0) return root;
  const replacements = moves.flatMap(({ from, to }): [string, Replacement][] => {
    const entry = lookUp(trees, root, from);
    if (!entry)
      throw new CheckpointError("UNKNOWN_PATH", `The checkpoint has no ${from}.`, "Nothing was changed.");
    // A file that the checkpoint has where the present name needs a folder is outside what is restored.
    const inTheWay = ancestorsOf(to).filter((above) => isContent(lookUp(trees, root, above)));
    return [...inTheWay.map((above): [string, null] => [above, null]), ...placed(trees, to, entry)];
  });
  const edited = editTree(trees, root, replacements);
  if (edited.obstructed.length === 0) return edited.root.hash;
  throw new CheckpointError(
    "INVALID_INPUT",
    `The checkpoint has something else at ${nameSome(edited.obstructed)}.`,
    "Restore it under the name that it had then. Nothing was changed.",
  );
}

function* placed(trees: Trees, path: string, entry: Entry): Generator<[string, Replacement]> {
  yield [path, entry];
  for (const [name, child] of trees.read(treeOf(entry))) yield* placed(trees, joinPath(path, name), child);
}

/** Text that the checkpoint has for another file of the present name is left out. */
function underPresentName(text: UnsavedText, moves: readonly Move[]): UnsavedText[] {
  if (text.untitled) return [text];
  const move = moves.find(({ from }) => isAtOrUnder(text.path, from));
  if (move) return [{ ...text, path: move.to + text.path.slice(move.from.length) }];
  return moves.some(({ to }) => to === text.path) ? [] : [text];
}
