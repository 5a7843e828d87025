// The whole session at one moment: the folder, the state, the editor's unsaved text and git's position.
import { listSkipped, lookUp } from "../../history/tree-walk";
import { besides } from "../../history/unsaved-edits";
import type { Skipped, UnsavedText } from "../../model/checkpoint";
import { comparePaths, isSafePath } from "../../model/paths";
import type { ThreadState } from "../../model/session-state";
import type { BothTrees, Hash, Trees, TreeSummary } from "../../model/tree";
import { identityOf } from "../../workspace/folder-identity";
import type { GitState } from "../../workspace/git/position";
import { captureFolder, type CaptureOptions } from "./capture";
import type { Engine } from "../engine";
import { currentGit } from "../lookup/current-git";
import { currentState } from "../lookup/session-state";

export interface Snapshot {
  tree: TreeSummary;
  /** The same with the ignored files that are kept. */
  full: Hash;
  skipped: Skipped[];
  /** The ignored paths that would be kept, were they not held back. */
  keptOut: string[];
  state: ThreadState;
  unsaved: UnsavedText[];
  /** The part of `unsaved` that is in another window than the engine's own. */
  elsewhere: UnsavedText[];
  git: GitState;
  /** The rest of git's state. Those who want it add it, since a graph's step does not. */
  gitState?: Hash | null;
  folderId: string | null;
  wasThorough: boolean;
}

export interface HeldText extends UnsavedText {
  isElsewhere?: true;
}

export async function takeSnapshot(
  engine: Engine,
  held: HeldText[],
  options: CaptureOptions,
): Promise<Snapshot> {
  const { wasThorough, full, keptOut, ...tree } = await captureFolder(engine, {
    withIgnored: true,
    ...options,
  });
  return {
    tree,
    full,
    keptOut,
    skipped: listSkipped(options.trees, tree.hash),
    state: currentState(engine),
    ...capturedUnsaved(held, options.trees, tree.hash),
    git: currentGit(engine),
    folderId: identityOf(engine.fs, engine.folder),
    wasThorough,
  };
}

export function treesIn({ tree, full }: Snapshot): BothTrees {
  return { project: tree.hash, full };
}

/** What a checkpoint of the tree `root` holds of the windows' text. */
export function capturedUnsaved(
  held: HeldText[],
  trees: Trees,
  root: Hash | undefined,
): Pick<Snapshot, "unsaved" | "elsewhere"> {
  // Text typed into an ignored file is as private as the file, and no restore will touch it.
  const isCaptured = ({ path, untitled }: UnsavedText): boolean =>
    untitled === true || (isSafePath(path) && lookUp(trees, root, path)?.kind !== "skipped");
  const [unsaved, elsewhere]: [UnsavedText[], UnsavedText[]] = [[], []];
  for (const { isElsewhere, ...text } of held.filter(isCaptured)) {
    if (isElsewhere) elsewhere.push(text);
    else unsaved.push(text);
  }
  const rivals = besides(unsaved, elsewhere);
  return { unsaved: [...unsaved, ...rivals].sort((a, b) => comparePaths(a.path, b.path)), elsewhere: rivals };
}

/** Call it before taking the lock, which never covers a wait for another program. */
export async function askForUnsaved({ options }: Engine): Promise<HeldText[]> {
  const [own = [], others = []] = await Promise.all([options.unsaved?.(), options.unsavedElsewhere?.()]);
  return [...own, ...others.flat().map((text) => ({ ...text, isElsewhere: true as const }))];
}
