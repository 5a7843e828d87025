import { isUtf8 } from "node:buffer";
import type { FileSystem } from "../../model/file-system";
import { comparePaths, meansGit, meansOtherVersionControl } from "../../model/paths";
import { copyStamp, isSettled, sameStamp, type Stamp } from "../rules/stamp";
import { UNJUDGED } from "../rules/verdict";
import { isTemporaryName } from "../temporary-names";
import { contentNode, type DirectoryNode, isSkippedByName, type ScanNode, skippedNode } from "./nodes";

export function isListingCurrent(directory: DirectoryNode, stats: Stamp): boolean {
  return directory.isListingTrusted && sameStamp(directory, stats);
}

/** Reads the names again, keeping the nodes of those that are still there. True if any came or went. */
export function relist(fs: FileSystem, path: string, directory: DirectoryNode, stats: Stamp): boolean {
  // Disks with round stamps (FAT, exFAT, mounted buckets) may not stamp a directory when it gains a file.
  const isTrusted = isSettled(stats) && stats.ctimeMs % 10 !== 0;
  const before = directory.children;
  const known = before.length > 0 ? new Map(before.map((child) => [child.name, child])) : undefined;
  const children = list(fs, path).map((fresh) => {
    const old = known?.get(fresh.name);
    if (!old || isSkippedByName(old) !== isSkippedByName(fresh)) return fresh;
    // An excluded entry is not looked at while it has a verdict, and a file may have become a folder.
    if (old.kind === "skipped") old.verdict = UNJUDGED;
    return old;
  });
  directory.children = children;
  directory.marks = undefined;
  directory.isListingTrusted = isTrusted;
  copyStamp(stats, directory);
  return children.length !== before.length || children.some((child, index) => child !== before[index]);
}

/** Entries are taken for unread files until they are looked at. */
function list(fs: FileSystem, path: string): ScanNode[] {
  let names = fs.readdir(path);
  let undecodable: Buffer[] = [];
  if (names.some((name) => name.includes("\ufffd"))) {
    const exact = fs.readdirBytes(path);
    names = exact.filter((name) => isUtf8(name)).map((name) => name.toString());
    undecodable = exact.filter((name) => !isUtf8(name)).sort((a, b) => a.compare(b));
  }
  // A name that is renamed during the listing can be in it twice.
  const taken = new Set(names);
  const nodes = [...taken].filter((name) => !isTemporaryName(name)).map(nodeFor);
  for (const bytes of undecodable) {
    const escaped = escapeBytes(bytes);
    let name = escaped;
    for (let copy = 2; taken.has(name); copy++) name = `${escaped} (${copy})`;
    taken.add(name);
    nodes.push(skippedNode(name, "unsafe-name"));
  }
  return nodes.sort((a, b) => comparePaths(a.name, b.name));
}

function nodeFor(name: string): ScanNode {
  if (name === ".git") return skippedNode(name, "git");
  if (meansOtherVersionControl(name)) return skippedNode(name, "version-control");
  return meansGit(name) ? skippedNode(name, "unsafe-name") : contentNode("file", name, UNJUDGED);
}

function escapeBytes(name: Buffer): string {
  return name
    .toString("latin1")
    .replace(/[^ -~]|\\/g, (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`);
}
