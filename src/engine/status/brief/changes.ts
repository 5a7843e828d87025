// The net change since the work began: a comparison of two trees, so that nothing that was taken back is in it.
import { changesOf } from "../../../history/changes";
import { diffTrees } from "../../../history/tree-diff";
import type { Change } from "../../../model/checkpoint";
import { isContent } from "../../../model/tree";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { beforeTurn } from "../../lookup/turn-record";
import { turnsOpenAt } from "../../lookup/turns";
import type { Part } from "./conversations";
import { RECENT_CHECKPOINTS } from "./undone";
import { editsOf, type StandingWork } from "./standing-work";

/** The most recent comes first. `start` is the number of the checkpoint with the first prompt. */
export function standingChanges(work: StandingWork, start: number | undefined, unsaved: Change[]): Change[] {
  const { catalog, trees, own, entries, engine } = work;
  const [base, tip] = [baseOf(work, start), own.find(hasFiles)];
  const diff = unlessDamaged(() => diffTrees(trees, base?.tree ?? undefined, tip?.tree ?? undefined));
  if (!diff) engine.options.onNotice("The brief leaves out saved changes, because a checkpoint is damaged.");
  const net = new Map((diff?.edits ?? []).map((edit) => [edit.path, edit]));
  for (const edit of unsaved.flatMap(editsOf))
    net.set(edit.path, { ...edit, before: (net.get(edit.path) ?? edit).before });

  const steps = entries.filter(
    ({ number, type, lineage }) => number > (base?.number ?? 0) && (type !== "restore" || lineage.merged),
  );
  const recent = [...unsaved.map(({ path }) => path), ...catalog.pathsChangedIn(steps.map((s) => s.number))];
  const ranks = new Map([...new Set(recent)].map((path, rank) => [path, rank]));
  const rankOf = ({ path }: Change): number => ranks.get(path) ?? ranks.size;
  return changesOf([...net.values()])
    .filter(({ before, after }) => isContent(before) || isContent(after))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/** For a rewound conversation that has done nothing yet: the files that are not as it last saw them. */
export function changedSinceRewind(work: StandingWork, [own, original]: Part[], unsaved: Change[]): string[] {
  const open = turnsOpenAt(work.engine.store).map(({ id }) => id);
  if (!original?.cut || own?.places.some(({ turn }) => turn !== null && !open.includes(turn))) return [];
  const [seen, now] = [beforeTurn(work.catalog, original.cut.turn)?.tree, work.tip?.tree];
  const diff = seen && now ? unlessDamaged(() => diffTrees(work.trees, seen, now)) : undefined;
  const edits = [...(diff?.edits ?? []), ...unsaved.flatMap(editsOf)];
  const files = edits.filter(({ before, after }) => isContent(before) || isContent(after));
  return [...new Set(files.map(({ path }) => path))];
}

/** The files before the first prompt. If a restore went further back than that, they are the ones that it restored. */
function baseOf({ catalog, own, line }: StandingWork, start: number | undefined): CatalogEntry | undefined {
  const kept = own.filter(hasFiles);
  if (start === undefined) return kept[RECENT_CHECKPOINTS] ?? kept.at(-1);
  // A save that brings a prompt already holds the work for it.
  const upTo = catalog.byNumber(start)?.turn?.role === "start" ? start : start - 1;
  const walked = kept.find(({ number }) => number <= upTo);
  if (walked || own.at(-1)?.parent === null) return walked ?? kept.at(-1);
  const [older] = catalog.find({ lineage: line, beforeNumber: upTo + 1, limit: 1 }).filter(hasFiles);
  return older ?? catalog.firstIn(line, upTo, Number.MAX_SAFE_INTEGER);
}

function hasFiles({ deleted, tree }: CatalogEntry): boolean {
  return !deleted && tree !== null;
}
