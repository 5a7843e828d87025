// Brings a store from an older format up to this one. See docs/internals/format.md.
import { dirname, join } from "node:path";
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import { readFileIfPresent, unlinkIfPresent, type FileSystem } from "../../model/file-system";
import { Lock } from "../disk/lock";
import { FORMAT_VERSION, readManifest, STORE_FILES, writeManifest, type Manifest } from "./store-directory";
import { renamePatiently, replaceFile } from "../disk/whole-files";

/** Paths are relative to the store. `read` gives the old format throughout: changes take effect together. */
export interface Conversion {
  read: (file: string) => Buffer | undefined;
  replace: (file: string, bytes: Uint8Array) => void;
  remove: (file: string) => void;
}

/** One step, from a format to the next. */
export interface Migration {
  from: number;
  convert: (conversion: Conversion) => void;
}

/**
 * Only ever appended to: a store of any released format must find its way here. A step must leave alone what is
 * already converted, because a store that has lost its manifest goes through all of them again.
 */
export const MIGRATIONS: readonly Migration[] = [
  {
    from: 1,
    convert(conversion) {
      // Format 2 adds kinds of event, and the saved ledger has no place for what they say.
      conversion.remove(STORE_FILES.ledger);
      addUnitsToConfig(conversion);
      narrowRemotes(conversion);
    },
  },
];

/** Format 1 holds sizes as bare bytes and times as bare milliseconds. */
function addUnitsToConfig({ read, replace }: Conversion): void {
  const text =
    read(STORE_FILES.config)
      ?.toString()
      .replace(/^\ufeff/, "") ?? "";
  const converted = text
    .replace(/("(?:maxFileSize|retention\.maxSize)"\s*:\s*)([1-9]\d*)(?=\s*[,}])/g, '$1"$2B"')
    .replace(
      /("(?:auto\.settle|auto\.interval|(?:retention\.)?maxAge)"\s*:\s*)([1-9]\d*)(?=\s*[,}])/g,
      '$1"$2ms"',
    );
  if (converted !== text) replace(STORE_FILES.config, Buffer.from(converted));
}

/** In format 1 a remote's `ignored` meant the files that the user had included. No one has agreed to send the rest. */
function narrowRemotes({ read, replace }: Conversion): void {
  const text = read(STORE_FILES.remotes)?.toString() ?? "";
  const converted = text.replace(/"ignored"\s*:\s*true(?!, "onlyIncluded")/g, '$&, "onlyIncluded": true');
  if (converted !== text) replace(STORE_FILES.remotes, Buffer.from(converted));
}

export async function migrateIfOlder(
  fs: FileSystem,
  store: string,
  activity: Activity,
  migrations = MIGRATIONS,
): Promise<void> {
  const outdated = (): Manifest | undefined => {
    const manifest = readManifest(fs, store);
    return manifest && (manifest.format < FORMAT_VERSION || manifest.pending) ? manifest : undefined;
  };
  if (!outdated()) return;
  const lock = await Lock.acquire(fs, join(store, STORE_FILES.locks), activity);
  try {
    for (let manifest; (manifest = outdated());) {
      const { format, folder, pending } = manifest;
      if (pending) rollForward(fs, store, format, pending);
      const next = pending ? { format, folder } : stage(fs, store, manifest, migrations);
      lock.assertHeld();
      writeManifest(fs, store, next);
    }
  } finally {
    lock.release();
  }
}

function stagedPath(store: string, file: string, format: number): string {
  return join(store, `${file}.format-${format}`);
}

/** Writes the new files beside the old ones, and gives the manifest whose writing commits them. */
function stage(fs: FileSystem, store: string, old: Manifest, migrations: readonly Migration[]): Manifest {
  const migration = migrations.find(({ from }) => from === old.format);
  if (!migration) throw unknownFormat(store, old.format);
  const format = old.format + 1;
  const pending: Required<Manifest>["pending"] = { replace: [], remove: [] };
  try {
    migration.convert({
      read: (file) => readFileIfPresent(fs, join(store, file)),
      replace: (file, bytes) => {
        pending.replace.push(file);
        replaceFile(fs, stagedPath(store, file, format), bytes, { durable: true });
      },
      remove: (file) => void pending.remove.push(file),
    });
  } catch (error) {
    for (const file of pending.replace) unlinkIfPresent(fs, stagedPath(store, file, format));
    throw error;
  }
  return { format, folder: old.folder, pending };
}

/** Can be repeated from any point. */
function rollForward(
  fs: FileSystem,
  store: string,
  format: number,
  pending: Required<Manifest>["pending"],
): void {
  // Whoever wrote the manifest may have died before syncing it.
  fs.syncDirectory(store);
  for (const file of pending.replace) {
    const staged = stagedPath(store, file, format);
    if (fs.lstat(staged)) renamePatiently(fs, staged, join(store, file));
  }
  for (const file of pending.remove) unlinkIfPresent(fs, join(store, file));
  const directories = [...pending.replace, ...pending.remove].map((file) => dirname(join(store, file)));
  for (const directory of new Set(directories)) fs.syncDirectory(directory);
}

function unknownFormat(store: string, format: number): CheckpointError {
  return new CheckpointError(
    "STORE_DAMAGED",
    `The store at ${store} says that it has format ${format}, which no version of Checkpoint has written.`,
    `If ${STORE_FILES.manifest} was edited, put its format back. The store has not been touched.`,
  );
}
