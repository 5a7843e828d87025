// The data folders of database servers. A server changes many files together, so a copy that is made file by file may
// not start, and files that are written under it corrupt what it has.
import type { FileSystem } from "../../model/file-system";

interface Server {
  /** A folder that has all of these is a data folder. The first is a file. */
  marks: readonly [string, ...string[]];
  /** A file that is missing or empty once the server has shut down. */
  whileRunning: string;
}

const SERVERS: readonly Server[] = [
  // PostgreSQL. The folder of each of its databases has a PG_VERSION too.
  { marks: ["PG_VERSION", "global", "base"], whileRunning: "postmaster.pid" },
  // MySQL and MariaDB.
  { marks: ["ibdata1", "mysql"], whileRunning: "ibtmp1" },
  // MongoDB.
  { marks: ["WiredTiger", "WiredTiger.turtle"], whileRunning: "mongod.lock" },
];

export interface DataFolder {
  absolute: string;
  has(name: string): boolean;
  isIncluded?: boolean;
  /** By git. */
  isTracked?(name: string): boolean;
}

/** One that is tracked or included is a fixture, and is saved like any folder, unless a server is running in it. */
export function isServerData(fs: FileSystem, folder: DataFolder): boolean {
  const server = SERVERS.find(({ marks }) => marks.every((name) => folder.has(name)));
  if (!server) return false;
  if (!folder.isIncluded && !folder.isTracked?.(server.marks[0])) return true;
  const { whileRunning } = server;
  return (fs.lstat(`${folder.absolute}/${whileRunning}`)?.size ?? 0) > 0 && !folder.isTracked?.(whileRunning);
}
