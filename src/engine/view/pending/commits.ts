// When git's HEAD moved, among the folder's recent changes, and which files that changed in git.
import { join } from "node:path";
import { lookUp } from "../../../history/tree-walk";
import { ancestorsOf, joinPath } from "../../../model/paths";
import { headMoves, type HeadMove } from "../../../workspace/git/head-moves";
import { readRefs } from "../../../workspace/git/position";
import { repositoryAt } from "../../../workspace/git/repository";
import type { Engine } from "../../engine";
import type { Moment, Present } from "./recent-changes";

export type Commits = Map<Moment, Map<string, HeadMove>>;

export function commitsAmong(engine: Engine, moments: readonly Moment[], now: Present): Commits {
  const commits: Commits = new Map();
  const add = (directory: string, heads: readonly (string | null)[]): void => {
    const moved = moments.flatMap((moment, at) => {
      const [from, to] = [heads[at - 1], heads[at]];
      return from !== undefined && to && to !== from ? { moment, from, to } : [];
    });
    const moves = headMoves(
      engine.git,
      join(engine.folder, directory),
      moved.map(({ from, to }) => [from, to]),
    );
    for (const [at, { moment }] of moved.entries()) {
      const byPath = commits.get(moment) ?? new Map<string, HeadMove>();
      for (const move of moves[at] ?? []) {
        const path = joinPath(directory, move.path);
        if (paths.has(path)) byPath.set(path, { ...move, path });
      }
      commits.set(moment, byPath);
    }
  };
  const paths = new Set(
    moments.flatMap(({ changes }) => changes.flatMap(({ path, from = path }) => [path, from])),
  );
  add(
    "",
    moments.map(({ head }) => head),
  );
  for (const directory of new Set([...paths].flatMap(ancestorsOf))) {
    const entry = lookUp(now.trees, now.tree, `${directory}/.git`);
    if (entry?.kind === "skipped" && entry.reason === "git")
      add(directory, headsIn(engine, directory, moments));
  }
  return commits;
}

/** No checkpoint says where a repository inside the folder was. Its reflog does, to the second. */
function headsIn(
  { fs, git, folder }: Engine,
  directory: string,
  moments: readonly Moment[],
): (string | null)[] {
  const repository = repositoryAt(fs, join(folder, directory));
  const refs = repository && readRefs(git, repository);
  const moves =
    refs?.reflog.map(({ id, time }) => ({ id, doneBy: (Number(/\d+/.exec(time)) + 1) * 1000 })) ?? [];
  return moments.map(({ at }, index) =>
    index === moments.length - 1
      ? (refs?.head ?? null)
      : (moves.find(({ doneBy }) => doneBy <= at)?.id ?? null),
  );
}
