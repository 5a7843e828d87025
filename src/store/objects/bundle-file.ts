// A bundle is a header, blocks, and a trailer that names the list of checkpoints. See docs/internals/format.md.
import { createHash, randomBytes } from "node:crypto";
import { dirname } from "node:path";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import {
  ifSupported,
  readAt,
  unlinkIfPresent,
  withFile,
  writeAt,
  type FileSystem,
} from "../../model/file-system";
import { refused } from "../../model/incoming";
import type { Hash } from "../../model/tree";
import { renamePatiently } from "../disk/whole-files";
import { HASH_BYTES } from "../encoding/hashing";
import { BlockFile } from "../packs/block-file";
import { ReadMemory } from "../packs/read-memory";
import { ObjectWriter } from "./object-writer";

export const BUNDLE_FORMAT = 1;
const MAGIC = Buffer.from("CKBUNDLE");
const HEADER_BYTES = MAGIC.length + 4;
const END_MARK = Buffer.from("CKBEND");
const TRAILER_BYTES = END_MARK.length + 2 * HASH_BYTES;
const COPY_AGAIN = "Copy the file again, or export it again.";

/** `fill` gives the hash of the list of checkpoints. The file appears whole or not at all. Gives its size. */
export async function writeBundle(
  fs: FileSystem,
  path: string,
  fill: (objects: ObjectWriter) => Promise<Hash>,
): Promise<number> {
  requireReplaceable(fs, path);
  const temporary = `${path}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    withFile(fs, temporary, "create", () => undefined);
    const descriptor = fs.open(temporary, "update");
    const size = await writeTo(fs, descriptor, fill).finally(() => fs.close(descriptor));
    requireReplaceable(fs, path);
    renamePatiently(fs, temporary, path);
    ifSupported(() => fs.syncDirectory(dirname(path)));
    return size;
  } finally {
    unlinkIfPresent(fs, temporary);
  }
}

async function writeTo(
  fs: FileSystem,
  descriptor: number,
  fill: (objects: ObjectWriter) => Promise<Hash>,
): Promise<number> {
  const header = Buffer.concat([MAGIC], HEADER_BYTES);
  header.writeUInt32BE(BUNDLE_FORMAT, MAGIC.length);
  writeAt(fs, descriptor, 0, header);
  const whole = createHash("sha256").update(header);
  const blocks = new BlockFile(fs, descriptor, HEADER_BYTES);
  const append = (block: Buffer): void => {
    blocks.append(block);
    whole.update(block);
  };
  // Its only stock is the bundle itself, so no delta can rest on an object that stays behind.
  const objects = new ObjectWriter({ copiesOf: blocks.copiesOf, memory: new ReadMemory() }, append, () => {});
  const list = Buffer.from(await fill(objects), "hex");
  objects.flush();
  const checksum = whole.update(END_MARK).update(list).digest();
  writeAt(fs, descriptor, blocks.end, Buffer.concat([END_MARK, list, checksum]));
  fs.sync(descriptor);
  return blocks.end + TRAILER_BYTES;
}

function requireReplaceable(fs: FileSystem, path: string): void {
  if (!fs.stat(dirname(path))?.isDirectory())
    throw new CheckpointError("INVALID_INPUT", `There is no folder ${dirname(path)}.`, "Make it first.");
  const stats = fs.lstat(path);
  const isBundle = (descriptor: number): boolean => readAt(fs, descriptor, 0, MAGIC.length).equals(MAGIC);
  if (!stats || (stats.isFile() && (stats.size === 0 || withFile(fs, path, "read", isBundle)))) return;
  throw new CheckpointError(
    "INVALID_INPUT",
    `${path} exists and is not a bundle, so it is not replaced.`,
    "Choose another name.",
  );
}

/** Checks every byte of the file before `use` sees any. */
export async function readBundle<T>(
  fs: FileSystem,
  path: string,
  activity: Activity,
  use: (blocks: BlockFile, list: Hash) => Promise<T>,
): Promise<T> {
  const stats = fs.stat(path);
  if (!stats?.isFile()) throw refused(stats ? "it is not a file" : "it does not exist", "Check the path.");
  const descriptor = fs.open(path, "read");
  try {
    const header = readAt(fs, descriptor, 0, HEADER_BYTES);
    if (!header.subarray(0, MAGIC.length).equals(MAGIC))
      throw refused("it is not a Checkpoint bundle", "Choose a file that Checkpoint exported.");
    const format = header.length === HEADER_BYTES ? header.readUInt32BE(MAGIC.length) : BUNDLE_FORMAT;
    if (format !== BUNDLE_FORMAT)
      throw refused(`it has format ${format}, and this version reads ${BUNDLE_FORMAT}`, "Update Checkpoint.");
    const end = Math.max(HEADER_BYTES, fs.fstat(descriptor).size - TRAILER_BYTES);
    const trailer = readAt(fs, descriptor, end, TRAILER_BYTES);
    if (trailer.length < TRAILER_BYTES || !trailer.subarray(0, END_MARK.length).equals(END_MARK))
      throw refused("it is cut short, or its end is damaged", COPY_AGAIN);

    const whole = createHash("sha256").update(header);
    const blocks = new BlockFile(fs, descriptor, HEADER_BYTES);
    await blocks.scan(end, activity, (block) => whole.update(block));
    if (blocks.end !== end) throw refused(`it is damaged at byte ${blocks.end}`, COPY_AGAIN);
    if (!whole.update(trailer.subarray(0, -HASH_BYTES)).digest().equals(trailer.subarray(-HASH_BYTES)))
      throw refused("it fails its checksum", COPY_AGAIN);
    return await use(blocks, trailer.toString("hex", END_MARK.length, END_MARK.length + HASH_BYTES));
  } finally {
    fs.close(descriptor);
  }
}
