// The contents that a file, or the files of a folder, have now, whether or not a save would store them.
import type { Activity } from "../../model/activity";
import { systemCode } from "../../model/errors";
import { readAt, withFile } from "../../model/file-system";
import type { Hash } from "../../model/tree";
import { PIECE_SIZE } from "../../store/packs/block";
import { statInFolder } from "../../workspace/live-file";
import { readContent } from "../../workspace/scan/content-reader";
import type { Engine } from "../engine";

export interface LiveVersion {
  path: string;
  hash: Hash;
}

/** It follows no link, and passes over what cannot be read, as a save does. */
export async function versionsInFolder(
  engine: Engine,
  path: string,
  activity: Activity,
): Promise<LiveVersion[]> {
  const { fs, folder } = engine;
  const options = { pieceSize: PIECE_SIZE, maxFileSize: Infinity, activity };
  const versions: LiveVersion[] = [];
  const paths = [path];
  for (const each of paths) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: versions.length });
    const file = `${folder}/${each}`;
    const stats = unlessRefused(() => statInFolder(fs, folder, each));
    if (stats?.isDirectory()) {
      for (const name of unlessRefused(() => fs.readdir(file)) ?? [])
        if (name !== ".git") paths.push(`${each}/${name}`);
    } else if (stats?.isFile()) {
      const reading = await readContent(fs, file, "file", options);
      if (reading.kind === "read") versions.push({ path: each, hash: reading.entry.hash });
    }
  }
  return versions;
}

/** The first piece of a file. `undefined` if it cannot be read. */
export function startOfFile({ fs, folder }: Engine, path: string): Buffer | undefined {
  return unlessRefused(() =>
    withFile(fs, `${folder}/${path}`, "read-no-follow", (descriptor) =>
      readAt(fs, descriptor, 0, Math.min(PIECE_SIZE, fs.fstat(descriptor).size)),
    ),
  );
}

/** Of the files at these paths, the smallest, up to a total of at most one piece. */
export function smallFilesAt(engine: Engine, paths: readonly string[], totalBytes: number): Buffer[] {
  const files = paths.flatMap((path) => {
    const stats = unlessRefused(() => statInFolder(engine.fs, engine.folder, path));
    return stats?.isFile() ? { path, size: stats.size } : [];
  });
  let total = 0;
  return files
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => (total += size) <= totalBytes)
    .flatMap(({ path }) => startOfFile(engine, path) ?? []);
}

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}
