import { join } from "node:path";
import type { FileFormat, FileMemo } from "../rules/file-memo";
import { MalformedFile } from "../rules/rule-files";
import { type IndexEntries, mergeSplitIndex, parseIndex } from "./index-format";
import type { GitSettings } from "./settings";

const MAX_INDEX_BYTES = 1024 * 1024 * 1024;

/** The paths in one repository's index, relative to its work tree. */
export class TrackedPaths {
  private readonly sorted: readonly string[];
  private readonly gitlinks: ReadonlySet<string>;

  constructor(
    { paths, gitlinks }: IndexEntries,
    private readonly ignoreCase: boolean,
  ) {
    this.sorted = ignoreCase ? paths.map(foldCase).sort() : paths;
    this.gitlinks = new Set(ignoreCase ? gitlinks.map(foldCase) : gitlinks);
  }

  /** A directory is tracked in itself only as a submodule. */
  has(path: string, isDirectory: boolean): boolean {
    const key = this.keyOf(path);
    return isDirectory ? this.gitlinks.has(key) : this.firstFrom(key) === key;
  }

  hasBeneath(directory: string): boolean {
    const prefix = `${this.keyOf(directory)}/`;
    return this.firstFrom(prefix)?.startsWith(prefix) ?? false;
  }

  private keyOf(path: string): string {
    const key = Buffer.from(path).toString("latin1");
    return this.ignoreCase ? foldCase(key) : key;
  }

  private firstFrom(key: string): string | undefined {
    let low = 0;
    for (let high = this.sorted.length; low < high;) {
      const middle = (low + high) >>> 1;
      if ((this.sorted[middle] ?? "") < key) low = middle + 1;
      else high = middle;
    }
    return this.sorted[low];
  }
}

/** Git folds ASCII letters only. */
function foldCase(path: string): string {
  return path.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function readTrackedPaths(memo: FileMemo, gitDirectory: string, settings: GitSettings): TrackedPaths {
  const { objectIdBytes, ignoreCase } = settings;
  const format = <T>(parse: (bytes: Buffer) => T): FileFormat<T> => ({
    name: `index ${objectIdBytes} ${ignoreCase}`,
    followLinks: true,
    maxSize: MAX_INDEX_BYTES,
    parse,
  });
  const parseWhole = (bytes: Buffer): IndexEntries => {
    const index = parseIndex(bytes, objectIdBytes);
    if (!index.shared) return index;
    const name = `sharedindex.${index.shared.id}`;
    const shared = memo.load(
      join(gitDirectory, name),
      format((sharedBytes) => parseIndex(sharedBytes, objectIdBytes)),
    );
    if (!shared) throw new MalformedFile(`its other half, ${name}, is missing`);
    return mergeSplitIndex(shared, index, index.shared.deleted);
  };
  const tracked = memo.load(
    join(gitDirectory, "index"),
    format((bytes) => new TrackedPaths(parseWhole(bytes), ignoreCase)),
  );
  return tracked ?? new TrackedPaths({ paths: [], gitlinks: [] }, ignoreCase);
}
