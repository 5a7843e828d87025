// What git's files were before and after HEAD moved.
import { createHash } from "node:crypto";
import { relative, sep } from "node:path";
import { LRUCache } from "lru-cache";
import { OutputTooLong, type Git } from "./git";
import { idsOf } from "./objects";
import { findRepository } from "./repository";

export interface Blob {
  /** The work tree of the repository that has it. */
  workTree: string;
  id: string;
  kind: "file" | "symlink";
  mode: number;
}

export interface HeadMove {
  /** Relative to the folder. */
  path: string;
  from: Blob | null;
  to: Blob | null;
}

type Pair = [from: string | null, to: string];
type Moves = HeadMove[];

/** Commits never change. */
const known = new LRUCache<string, Moves>({ maxSize: 200_000, sizeCalculation: ({ length }) => length + 1 });

/** For each pair of commits. Null is the time before the first. A pair that git cannot compare gives nothing. */
export function headMoves(git: Git, folder: string, pairs: readonly Pair[]): Moves[] {
  const workTree = pairs.length > 0 ? findRepository(git.fs, folder)?.workTree : undefined;
  if (workTree === undefined) return [];
  const keyOf = (pair: Pair): string => [folder, ...pair].join("\0");
  const found = new Map(pairs.map((pair) => [keyOf(pair), known.get(keyOf(pair))]));
  const asked = pairs.filter((pair) => !found.get(keyOf(pair)));
  const answers = asked.length > 0 ? git.attempt(() => compare(git, workTree, folder, asked)) : undefined;
  for (const [at, pair] of asked.entries()) {
    found.set(keyOf(pair), answers?.[at]);
    known.set(keyOf(pair), answers?.[at]);
  }
  return pairs.map((pair) => found.get(keyOf(pair)) ?? []);
}

function compare(git: Git, workTree: string, folder: string, pairs: readonly Pair[]): Moves[] {
  const ids = idsOf(
    git,
    workTree,
    pairs.flat().map((commit) => `${commit ?? ""}^{tree}`),
    "tree",
  );
  const rows = pairs.map(([from, to], at) => {
    const empty = createHash(to.length === 40 ? "sha1" : "sha256").update("tree 0\0");
    const [older, newer] = [from === null ? empty.digest("hex") : ids[2 * at], ids[2 * at + 1]];
    return older && newer ? `${older} ${newer}\n` : "";
  });
  const output = git.run(workTree, ["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames"], {
    input: rows.join(""),
  });

  const prefix = relative(workTree, folder).replaceAll(sep, "/").replace(/.$/s, "$&/");
  const blobOf = (mode = "", id = ""): Blob | null =>
    /^1[02]0/.test(mode)
      ? { workTree, id, kind: mode === "120000" ? "symlink" : "file", mode: parseInt(mode, 8) & 0o777 }
      : null;
  const byRow = new Map<string, Moves>();
  let moves: Moves = [];
  for (const match of output.toString().matchAll(/\w+ \w+\n|:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/gy)) {
    const [row, fromMode, toMode, from, to, name] = match;
    if (name === undefined) byRow.set(row, (moves = []));
    else if (name.startsWith(prefix))
      moves.push({ path: name.slice(prefix.length), from: blobOf(fromMode, from), to: blobOf(toMode, to) });
  }
  return rows.map((row) => byRow.get(row) ?? []);
}

/** As git stores it. `undefined` if it is larger than `maxBytes`, or if git cannot give it. */
export function readBlob(git: Git, { workTree, id }: Blob, maxBytes: number): Buffer | undefined {
  return git.attempt(() => {
    try {
      return git.run(workTree, ["cat-file", "blob", id], { maxBytes });
    } catch (error) {
      if (error instanceof OutputTooLong) return undefined;
      throw error;
    }
  });
}

/** Whether the commit `to` lacks any of `tips`, which are ids or refs. False if git cannot say. */
export function hasLeftBehind(git: Git, folder: string, tips: string[], to: string): boolean {
  const workTree = findRepository(git.fs, folder)?.workTree;
  if (workTree === undefined) return false;
  const args = ["rev-list", "--max-count=1", "--ignore-missing", "--end-of-options", ...tips, `^${to}`, "--"];
  return git.attempt(() => git.run(workTree, args).length > 0) ?? false;
}
