// The contents that a file, or the files of a folder, have now, whether or not a save would store them.
import type { Activity } from "../../model/activity";
import { systemCode } from "../../model/errors";
import type { Hash } from "../../model/tree";
import { PIECE_SIZE } from "../../store/packs/block";
import { statInFolder } from "../../workspace/live-file";
import { readContent } from "../../workspace/scan/content-reader";
import type { Engine } from "../engine";

/** It follows no link, and passes over what cannot be read, as a save does. */
export async function hashesInFolder(engine: Engine, path: string, activity: Activity): Promise<Hash[]> {
  const { fs, folder } = engine;
  const options = { pieceSize: PIECE_SIZE, maxFileSize: Infinity, activity };
  const hashes: Hash[] = [];
  const paths = [path];
  for (const each of paths) {
    if (activity.isDue()) await activity.pause({ stage: "reading", done: hashes.length });
    const file = `${folder}/${each}`;
    const stats = unlessRefused(() => statInFolder(fs, folder, each));
    if (stats?.isDirectory()) {
      for (const name of unlessRefused(() => fs.readdir(file)) ?? [])
        if (name !== ".git") paths.push(`${each}/${name}`);
    } else if (stats?.isFile()) {
      const reading = await readContent(fs, file, "file", options);
      if (reading.kind === "read") hashes.push(reading.entry.hash);
    }
  }
  return hashes;
}

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}
