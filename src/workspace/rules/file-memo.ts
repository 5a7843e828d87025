import { type FileSystem, readFileIfPresent } from "../../model/file-system";
import { MalformedFile, readingRules } from "./rule-files";
import { isSettled, sameStamp, type Stamp } from "./stamp";

export interface FileFormat<T> {
  /** Tells apart the meanings that one path can have. */
  name: string;
  followLinks: boolean;
  maxSize: number;
  parse(bytes: Buffer): T;
}

interface Remembered {
  stamp: Stamp;
  value: unknown;
}

/** Rule files and git's files, parsed once and read again only when they change. */
export class FileMemo {
  private current = new Map<string, Remembered>();
  private previous = new Map<string, Remembered>();

  /** What was asked for since `forgetUnused`: null where no file was, and `undefined` if it was too new to tell by. */
  private asked = new Map<string, { followLinks: boolean; stamp: Stamp | null | undefined }>();

  constructor(readonly fs: FileSystem) {}

  get askedCount(): number {
    return this.asked.size;
  }

  /** Whether all that was asked for is as it was, leaving aside files whose changes would be known anyway. */
  isCurrent(isWatched: (path: string) => boolean): boolean {
    return [...this.asked].every(([path, { followLinks, stamp }]) => {
      if (!followLinks && isWatched(path)) return true;
      const stats = readingRules(path, () => (followLinks ? this.fs.stat(path) : this.fs.lstat(path)));
      return stats?.isFile() ? Boolean(stamp && sameStamp(stamp, stats)) : stamp === null;
    });
  }

  /** `undefined` when no regular file is there. Any failure is `RULES_UNREADABLE`. */
  load<T>(path: string, format: FileFormat<T>): T | undefined {
    return readingRules(path, () => {
      const stats = format.followLinks ? this.fs.stat(path) : this.fs.lstat(path);
      const stamp = stats?.isFile() ? (isSettled(stats) ? stats : undefined) : null;
      this.asked.set(path, { followLinks: format.followLinks, stamp });
      if (!stats?.isFile()) return undefined;
      const key = `${format.name}:${path}`;
      const known = this.current.get(key) ?? this.previous.get(key);
      if (known && sameStamp(known.stamp, stats)) {
        this.current.set(key, known);
        return known.value as T;
      }
      if (stats.size > format.maxSize) throw new MalformedFile(`it is over ${format.maxSize} bytes`);
      const settled = isSettled(stats);
      const bytes = readFileIfPresent(this.fs, path);
      if (!bytes) return undefined;
      const value = format.parse(bytes);
      if (settled) this.current.set(key, { stamp: stats, value });
      return value;
    });
  }

  /** Drops whatever was not asked for since the last call. */
  forgetUnused(): void {
    this.previous = this.current;
    this.current = new Map();
    this.asked = new Map();
  }
}
