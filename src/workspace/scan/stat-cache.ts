import { decodeCache, encodeCache } from "./cache-format";
import { childNamed, directoryNode, type DirectoryNode, type ScanNode } from "./nodes";
import { JUDGED_AS_DIRECTORY } from "../rules/verdict";

const LARGE_FROM_FILES = 5000;
const FILES_WORTH_A_CHANGE = 250;
const BYTES_WORTH_A_CHANGE = 200_000;

/** The tree of the last scan, and whether it differs from its last serialized form. */
export class StatCache {
  readonly root: DirectoryNode;
  /** Counts directories that came to be captured, or ceased to be. */
  directoryChanges = 0;
  /** Roughly, the files that the next process would have to read again. */
  private changes = 0;
  private isSaved: boolean;

  constructor(
    private readonly folder: string,
    saved: Buffer | undefined,
  ) {
    const root = saved && decodeCache(saved, folder);
    this.isSaved = root !== undefined;
    this.root = root ?? directoryNode("", JUDGED_AS_DIRECTORY);
  }

  noteChange(): void {
    this.changes++;
  }

  noteRead(bytes: number): void {
    this.changes += 1 + bytes / BYTES_WORTH_A_CHANGE;
  }

  clearSummariesAbove(path: string): void {
    const above: DirectoryNode[] = [];
    let node: ScanNode | undefined = this.root;
    for (const name of path.split("/")) {
      if (node?.kind !== "directory") break;
      above.push(node);
      node = childNamed(node, name);
    }
    // What is kept of an ignored path is no part of the summaries above it.
    if (node?.kind !== "skipped") for (const directory of above) directory.summary = undefined;
  }

  serializeIfChanged(): Buffer | undefined {
    // An older cache is still true, and catching up with a few changes takes less than writing a large one.
    const files = this.root.summary?.fileCount ?? 0;
    if (this.isSaved && files > LARGE_FROM_FILES && this.changes < files / FILES_WORTH_A_CHANGE)
      return undefined;
    if (!acknowledgeSummaries(this.root) && this.changes === 0) return undefined;
    this.changes = 0;
    this.isSaved = true;
    return encodeCache(this.root, this.folder);
  }
}

/** The engine sets summaries without telling. True if any differs from when this last ran. */
function acknowledgeSummaries(directory: DirectoryNode): boolean {
  let differs = directory.savedHash !== directory.summary?.hash;
  directory.savedHash = directory.summary?.hash;
  for (const child of directory.children) {
    if (child.kind === "directory" && acknowledgeSummaries(child)) differs = true;
  }
  return differs;
}
