/** Per-folder, personal settings. They live in the store, where an agent's edits to the folder cannot reach. */
export interface Config {
  /** Bytes. */
  maxFileSize: number;
  maxFiles: number;
  /** Paths that are captured whatever the ignore rules say, and files whatever their size. */
  include: string[];
  /** Ignored files that the user was once asked about, and is not asked about again. */
  offered: string[];
}

/** No setting goes past this: a file's list of pieces has to fit in one block. */
export const LARGEST_FILE = 64 * 1024 ** 3;

export const DEFAULT_CONFIG: Config = {
  maxFileSize: 100 * 1024 * 1024,
  maxFiles: 500_000,
  include: [],
  offered: [],
};
