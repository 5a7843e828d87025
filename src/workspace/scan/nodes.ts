import type { SkipReason } from "../../model/tree";
import { CACHE_TAG, CHECKPOINT_IGNORE, GIT_IGNORE } from "../rules/rule-files";
import type { Stamp } from "../rules/stamp";
import { UNJUDGED, type Verdict } from "../rules/verdict";
import type { ScannedContent, ScannedDirectory, ScannedSkipped } from "../scanned";

// The scanned tree is the stat cache: these are its nodes with what the scanner remembers about each.

/** The stamp is the one that `hash` was read under. */
export interface ContentNode extends ScannedContent, Stamp {
  verdict: Verdict;
  /** Its place for the scan's second thread, or -1. */
  slot: number;
}

export interface SkippedNode extends ScannedSkipped {
  verdict: Verdict;
  kept?: ScanNode;
}

/** The stamp is the one that `children` were listed under. */
export interface DirectoryNode extends ScannedDirectory, Stamp {
  verdict: Verdict;
  slot: number;
  children: ScanNode[];
  isListingTrusted: boolean;
  /** Of `MARKS`. Unset whenever the children's names change. */
  marks: number | undefined;
  /** The key of the rules that gave the children their verdicts. */
  rulesKey: string;
  /** The hash in `summary` when the cache was last loaded or serialized. */
  savedHash: string | undefined;
}

export type ScanNode = ContentNode | SkippedNode | DirectoryNode;

export const PERMISSION_BITS = 0o7777;
export const LINK_MODE = 0o777;

export function contentNode(kind: ContentNode["kind"], name: string, verdict: Verdict): ContentNode {
  return {
    kind,
    name,
    verdict,
    slot: -1,
    mode: 0,
    size: 0,
    mtimeMs: NaN,
    ctimeMs: NaN,
    ino: 0,
    hash: undefined,
    isSecret: false,
  };
}

export function skippedNode(name: string, reason: SkipReason, verdict: Verdict = UNJUDGED): SkippedNode {
  return { kind: "skipped", name, verdict, reason, kept: undefined };
}

export function directoryNode(name: string, verdict: Verdict): DirectoryNode {
  return {
    kind: "directory",
    name,
    verdict,
    slot: -1,
    mode: 0,
    size: 0,
    mtimeMs: NaN,
    ctimeMs: NaN,
    ino: 0,
    children: [],
    summary: undefined,
    isListingTrusted: false,
    marks: undefined,
    rulesKey: "",
    savedHash: undefined,
  };
}

/** Such an entry is never looked at, whatever the rules say. */
export function isSkippedByName(node: ScanNode): boolean {
  return (
    node.kind === "skipped" &&
    (node.reason === "unsafe-name" || node.reason === "version-control" || node.name === ".git")
  );
}

/** The names in a directory that bear on what is captured. */
export const MARKS = { ".git": 1, [GIT_IGNORE]: 2, [CHECKPOINT_IGNORE]: 4, [CACHE_TAG]: 8 } as const;

export function marksOf(directory: DirectoryNode): number {
  if (directory.marks !== undefined) return directory.marks;
  let marks = 0;
  for (const { name } of directory.children) {
    if (name > CACHE_TAG) break;
    if (Object.hasOwn(MARKS, name)) marks |= MARKS[name as keyof typeof MARKS];
  }
  return (directory.marks = marks);
}

export function childNamed({ children }: DirectoryNode, name: string): ScanNode | undefined {
  for (let low = 0, high = children.length; low < high;) {
    const middle = (low + high) >>> 1;
    const child = children[middle];
    if (!child || child.name === name) return child;
    if (child.name < name) low = middle + 1;
    else high = middle;
  }
  return undefined;
}
