// Runs git's plumbing on exactly one repository, and on its objects as they really are.
import { dirname, join } from "node:path";
import { type Git, OutputTooLong, type RunOptions } from "./git";

export const OBJECT_TYPES = ["commit", "tree", "blob", "tag"] as const;
export type ObjectType = (typeof OBJECT_TYPES)[number];

export interface GitObject {
  id: string;
  type: ObjectType;
  size: number;
}

export interface PlacedObject {
  id: string;
  /** For a blob or a tree: a path that it has, from the top of the work tree. */
  path?: string;
}

/** Reads a row of `rev-list --objects`. */
export function placedObjectIn(row: string): PlacedObject {
  return { id: row.split(" ", 1)[0] ?? "", path: /^\w+ (.+)$/s.exec(row)?.[1] };
}

const WRITE_TIMEOUT_MS = 10 * 60_000;
/** The user asked for a state, and not for whatever the repository's hooks or upkeep would do about it. */
const NO_SIDE_EFFECTS = ["core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false"].flatMap(
  (setting) => ["-c", setting],
);

export class Plumbing {
  constructor(
    readonly git: Git,
    readonly workTree: string,
  ) {}

  read(args: string[], options: RunOptions = {}): Buffer {
    const environment = {
      // If this repository is broken, git must not go on to one that encloses it.
      GIT_CEILING_DIRECTORIES: dirname(this.workTree),
      GIT_NO_REPLACE_OBJECTS: "1",
      ...options.environment,
    };
    return this.git.run(this.workTree, args, { ...options, environment });
  }

  /** Gives git one line for each of `input`, and splits its answer. */
  lines(args: string[], input: readonly string[] = [], maxBytes?: number): string[] {
    const output = this.read(args, { input: input.map((line) => `${line}\n`).join(""), maxBytes });
    return output.toString().split("\n").slice(0, -1);
  }

  /** `undefined` if the answer is longer than `maxBytes`. */
  linesUpTo(maxBytes: number, args: string[], input: readonly string[]): string[] | undefined {
    try {
      return this.lines(args, input, maxBytes);
    } catch (error) {
      if (error instanceof OutputTooLong) return undefined;
      throw error;
    }
  }

  write(args: string[], options: RunOptions = {}): Buffer {
    return this.read([...NO_SIDE_EFFECTS, ...args], { ...options, timeoutMs: WRITE_TIMEOUT_MS });
  }

  /** Those of the objects that git has. Unlike `cat-file`, this does not fail on what a partial clone lacks. */
  present(ids: readonly string[]): Set<string> {
    if (ids.length === 0) return new Set();
    const options = ["--no-walk", "--filter=tree:0", "--ignore-missing", "--missing=allow-any"];
    return new Set(this.lines(["rev-list", "--objects", "--no-object-names", ...options, "--stdin"], ids));
  }

  /** The objects that `id` leads to, and that neither `others` nor a remote-tracking ref does. */
  reachedOnlyFrom(id: string, others: readonly string[]): PlacedObject[] {
    const list = ["rev-list", "--objects", "--missing=allow-any", "--stdin", "--not", "--remotes"];
    return this.lines(list, [id, ...others.map((other) => `^${other}`)]).map(placedObjectIn);
  }

  /** Whether each of these is a blob, and the file at its path has the same bytes. */
  areInWorkTree(objects: readonly PlacedObject[]): boolean {
    if (objects.length === 0) return true;
    // Git reads one name from each line.
    const isFile = ({ path }: PlacedObject): boolean =>
      !!path && !/[\r\n]/.test(path) && this.git.fs.lstat(join(this.workTree, path))?.isFile() === true;
    if (!objects.every(isFile)) return false;
    // With `./`, git takes no name for a quoted one.
    const paths = objects.map(({ path }) => `./${path}`);
    const ids = this.lines(["hash-object", "--no-filters", "--stdin-paths"], paths);
    return objects.every(({ id }, at) => ids[at] === id);
  }

  /** Leaves out those that git lacks. */
  describe(ids: readonly string[]): GitObject[] {
    return (ids.length > 0 ? this.lines(["cat-file", "--batch-check"], ids) : []).flatMap((row) => {
      const [id = "", named, size] = row.split(" ");
      const type = OBJECT_TYPES.find((each) => each === named);
      return type ? { id, type, size: Number(size) } : [];
    });
  }
}
