import { decodeCache, encodeCache } from "./cache-format";
import { childNamed, directoryNode, type DirectoryNode, type ScanNode } from "./nodes";
import { JUDGED_AS_DIRECTORY } from "../rules/verdict";

/** The tree of the last scan, and whether it differs from its last serialized form. */
export class StatCache {
  readonly root: DirectoryNode;
  /** Counts directories that came to be captured, or ceased to be. */
  directoryChanges = 0;
  private hasChanged = false;

  constructor(
    private readonly folder: string,
    saved: Buffer | undefined,
  ) {
    this.root = (saved && decodeCache(saved, folder)) ?? directoryNode("", JUDGED_AS_DIRECTORY);
  }

  noteChange(): void {
    this.hasChanged = true;
  }

  clearSummariesAbove(path: string): void {
    let node: ScanNode | undefined = this.root;
    for (const name of path.split("/")) {
      if (node?.kind !== "directory") return;
      node.summary = undefined;
      node = childNamed(node, name);
    }
  }

  serializeIfChanged(): Buffer | undefined {
    if (!acknowledgeSummaries(this.root) && !this.hasChanged) return undefined;
    this.hasChanged = false;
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
