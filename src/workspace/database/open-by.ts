// Finds the programs that have a database open. Replacing its files under one of them would split it in two: the
// program would go on with the old files, and could delete or replay the logs of the new ones.
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { isMissing, systemCode } from "../../model/errors";
import { readAt, withFile, type FileStats, type FileSystem } from "../../model/file-system";
import { SIDE_SUFFIXES, statSideFile } from "./side-files";

export interface Lookout {
  fs: FileSystem;
  /** False in the editor's Restricted Mode. */
  mayRunPrograms?: () => boolean;
}

/** Names by process id. */
type Programs = Map<number, string>;

const DELETED = " (deleted)";
const LSOF_TIMEOUT_MS = 20_000;
const PROC_READ_BYTES = 64 * 1024;

/** Why the database must be left alone, as the end of a sentence. It need not exist any more. */
export function whyInUse({ fs, mayRunPrograms }: Lookout, database: string): string | undefined {
  // Windows itself refuses to replace or delete a file that SQLite has open.
  if (fs.platform === "win32") return undefined;
  const paths = [database, ...SIDE_SUFFIXES.map((suffix) => database + suffix)];
  const present = new Map<string, FileStats>();
  for (const path of paths) {
    const stats = statSideFile(fs, path);
    if (stats) present.set(path, stats);
  }
  let programs: Programs | undefined;
  if (fs.platform === "linux") programs = askProc(fs, paths, [...present.values()]);
  else if (mayRunPrograms?.() !== false) programs = askLsof([...present.keys()]);

  if (!programs) {
    const logs = [...present].filter(([path, { size }]) => path !== database && size > 0);
    const names = logs.map(([path]) => basename(path)).join(" and ");
    return names
      ? `a program may have it open, to judge by ${names}. Close that program and try again`
      : undefined;
  }
  if (programs.size === 0) return undefined;
  const names = [...programs].map(([pid, name]) => `${name} (pid ${pid})`).join(", ");
  return `it is open in ${names}. Close ${programs.size === 1 ? "that program" : "those programs"} and try again`;
}

/** `undefined` where there is no /proc. */
function askProc(
  fs: FileSystem,
  paths: readonly string[],
  files: readonly FileStats[],
): Programs | undefined {
  if (!fs.stat("/proc/self/fd")) return undefined;
  const names = new Set(paths.map((path) => basename(path)));
  const isOurs = (link: string): boolean => {
    const target = fs.readlink(link).toString();
    if (paths.some((path) => target === path || target === path + DELETED)) return true;
    // A container knows the file by another path. Only likely files are looked at, since a dead mount would hang.
    const stats = names.has(basename(target)) ? fs.stat(link) : undefined;
    return files.some(({ dev, ino }) => stats?.dev === dev && stats.ino === ino);
  };
  const hasOpen = (pid: string): boolean =>
    (ifVisible(() => fs.readdir(`/proc/${pid}/fd`)) ?? []).some((descriptor) =>
      ifVisible(() => isOurs(`/proc/${pid}/fd/${descriptor}`)),
    );
  const pids = fs.readdir("/proc").filter((name) => /^\d+$/.test(name) && hasOpen(name));
  return new Map(
    [...pids.map(Number), ...lockersOf(fs, files)].map((pid) => [
      pid,
      ifVisible(() => readProc(fs, `/proc/${pid}/comm`))?.trim() ?? "a program",
    ]),
  );
}

/** Another user's open files are hidden, but their locks are not. In WAL mode every connection holds one. */
function lockersOf(fs: FileSystem, files: readonly FileStats[]): number[] {
  const locks = ifVisible(() => readProc(fs, "/proc/locks")) ?? "";
  return [...locks.matchAll(/ (-?\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) /g)].flatMap(
    ([, pid, major, minor, ino]) => {
      const [high, low] = [parseInt(major ?? "", 16), parseInt(minor ?? "", 16)];
      // How Linux packs a device's two numbers into one.
      const dev = (low % 256) + high * 256 + Math.floor(low / 256) * 2 ** 20;
      return files.some((file) => file.dev === dev && file.ino === Number(ino)) ? Number(pid) : [];
    },
  );
}

/** A process can end at any moment, and another user's is not ours to look at. */
function ifVisible<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (isMissing(error) || ["EACCES", "EPERM", "ESRCH"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** The files of /proc give their size as 0. */
function readProc(fs: FileSystem, path: string): string {
  return withFile(fs, path, "read", (descriptor) => {
    const pieces: Buffer[] = [];
    do pieces.push(readAt(fs, descriptor, pieces.length * PROC_READ_BYTES, PROC_READ_BYTES));
    while (pieces.at(-1)?.length === PROC_READ_BYTES);
    return Buffer.concat(pieces).toString();
  });
}

/** `undefined` if it gives no answer. */
function askLsof(paths: readonly string[]): Programs | undefined {
  if (paths.length === 0) return new Map();
  const { error, status, stdout } = spawnSync("lsof", ["-w", "+c", "0", "-F", "pc", "--", ...paths], {
    // The user's PATH could lead into the project.
    env: { PATH: "/usr/sbin:/usr/bin:/usr/local/sbin" },
    encoding: "utf8",
    timeout: LSOF_TIMEOUT_MS,
  });
  // It exits with 1 whenever one of the files is open nowhere.
  if (error || (status !== 0 && status !== 1)) return undefined;
  return new Map([...stdout.matchAll(/^p(\d+)\nc(.*)$/gm)].map(([, pid, name]) => [Number(pid), name ?? ""]));
}
