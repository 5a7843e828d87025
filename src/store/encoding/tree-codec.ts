import { isSafeName } from "../../model/paths";
import { SKIP_REASONS, type Entry, type Tree } from "../../model/tree";
import { ByteReader, ByteWriter } from "./bytes";

// Stored as positions in these lists, so they and SKIP_REASONS only ever grow at the end.
const KINDS = ["file", "symlink", "directory", "skipped"] as const;

export function encodeTree(tree: Tree): Buffer {
  const writer = new ByteWriter();
  // The default order is that of `comparePaths`, and much the quickest.
  for (const name of [...tree.keys()].sort()) {
    const entry = tree.get(name) as Entry;
    writer.text(name).number(KINDS.indexOf(entry.kind));
    if (entry.kind === "skipped") writer.number(SKIP_REASONS.indexOf(entry.reason));
    else writer.number(entry.mode).hash(entry.hash);
    if (entry.kind === "directory") writer.number(entry.fileCount).number(entry.skippedCount);
    else if (entry.kind !== "skipped") writer.number(entry.size);
  }
  return writer.finish();
}

/** Refuses any name that could lead out of its directory or into a `.git`, so no later step can be given one. */
export function decodeTree(bytes: Buffer): Tree {
  const reader = new ByteReader(bytes, "a tree");
  const tree: Tree = new Map();
  for (let previous = ""; !reader.atEnd;) {
    const name = reader.text();
    const entry = decodeEntry(reader);
    const isAllowed = entry.kind === "skipped" ? !name.includes("/") : isSafeName(name);
    if (!isAllowed || name <= previous) reader.fail();
    tree.set(name, entry);
    previous = name;
  }
  return tree;
}

function decodeEntry(reader: ByteReader): Entry {
  const kind = KINDS[reader.number()] ?? reader.fail();
  if (kind === "skipped") return { kind, reason: SKIP_REASONS[reader.number()] ?? reader.fail() };
  const mode = reader.number();
  if (mode > 0o7777) reader.fail();
  const hash = reader.hash();
  return kind === "directory"
    ? { kind, mode, hash, fileCount: reader.number(), skippedCount: reader.number() }
    : { kind, mode, size: reader.number(), hash };
}
