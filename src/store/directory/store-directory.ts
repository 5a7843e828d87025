// The files of a store, and the manifest that says which format they are in.
import { join } from "node:path";
import { CheckpointError, messageOf } from "../../model/errors";
import { ifSupported, readFileIfPresent, withFile, type FileSystem } from "../../model/file-system";
import { makeDirectories, replaceJsonFile } from "../disk/whole-files";

export const FORMAT_VERSION = 2;

/** What a store is taken to have when its manifest is lost, so that it misses no migration. */
export const FIRST_FORMAT = 1;

export const STORE_FILES = {
  manifest: "store.json",
  config: "config.json",
  journal: "journal",
  packs: "packs",
  locks: "locks",
  catalog: "checkpoints.db",
  ledger: "ledger",
  acknowledged: "acknowledged",
  heartbeats: "heartbeats",
  statCache: "stat-cache",
  searchIndex: "search-index",
  gitNote: "git-note",
  uncommitted: "uncommitted",
  suspect: "suspect",
  unproven: "unproven",
  damaged: "damaged",
  unexamined: "unexamined",
  examined: "examined",
  touched: "touched",
  scrub: "scrub",
  saveFailure: "save-failure",
  hookFailure: "hook-failure",
  cleanUp: "clean-up",
  timings: "timings",
  remotes: "remotes.json",
  remoteHealth: "remote-health",
  exposedHashes: "kept-back",
  privateNames: "private-names",
  exports: "exports",
  forgotten: "forgotten",
  purgePending: "purge-pending",
  incoming: "incoming",
} as const;

export interface Manifest {
  format: number;
  /** The folder that the store was last linked to. */
  folder: string;
  /** The files of a migration that is committed, and not yet carried out. */
  pending?: { replace: string[]; remove: string[] };
}

/** The manifest is written last, so a directory without one is a creation that can simply be repeated. */
export function createStore(fs: FileSystem, path: string, folder: string): void {
  makeDirectories(fs, join(path, STORE_FILES.packs));
  makeDirectories(fs, join(path, STORE_FILES.locks));
  ifSupported(() => fs.chmod(path, 0o700));
  const journal = join(path, STORE_FILES.journal);
  const found = fs.lstat(journal);
  if (!found) withFile(fs, journal, "create", (descriptor) => fs.sync(descriptor));
  fs.syncDirectory(path);
  // With records, it is a store that has lost both its manifest and its registration.
  writeManifest(fs, path, { format: found?.size ? FIRST_FORMAT : FORMAT_VERSION, folder });
}

export function writeManifest(fs: FileSystem, path: string, manifest: Manifest): void {
  replaceJsonFile(fs, join(path, STORE_FILES.manifest), manifest);
}

/** `undefined` when there is no store. One from a newer version is refused before anything else is touched. */
export function readManifest(fs: FileSystem, path: string): Manifest | undefined {
  const file = join(path, STORE_FILES.manifest);
  const bytes = readFileIfPresent(fs, file);
  if (!bytes) return undefined;
  const { format, folder, pending } = parseManifest(bytes, file);
  if (typeof format === "number" && format > FORMAT_VERSION) {
    throw new CheckpointError(
      "STORE_TOO_NEW",
      `The store at ${path} has format ${format}, and this version of Checkpoint reads up to ${FORMAT_VERSION}.`,
      "Update Checkpoint. The store has not been touched.",
    );
  }
  if (typeof format !== "number" || typeof folder !== "string") throw badManifest(file, "a field is missing");
  if (pending === undefined) return { format, folder };
  const { replace, remove } = Object(pending) as Record<string, unknown>;
  if (isFileList(replace) && isFileList(remove)) return { format, folder, pending: { replace, remove } };
  throw badManifest(file, "its pending files are not files of a store");
}

function isFileList(value: unknown): value is string[] {
  return (
    Array.isArray(value) &&
    value.every((file) => typeof file === "string" && /^(\w+\/)*\w[\w.-]*$/.test(file))
  );
}

function parseManifest(bytes: Buffer, file: string): Partial<Record<keyof Manifest, unknown>> {
  try {
    return Object(JSON.parse(bytes.toString())) as Record<string, unknown>;
  } catch (error) {
    throw badManifest(file, messageOf(error));
  }
}

function badManifest(file: string, why: string): CheckpointError {
  return new CheckpointError(
    "STORE_DAMAGED",
    `The store is damaged: ${file} cannot be understood (${why}).`,
    `Replace it with {"format": ${FIRST_FORMAT}, "folder": "<the folder's path>"}. The format is then brought up to date.`,
  );
}
