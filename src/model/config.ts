/** Per-folder, personal settings. They live in the store, where an agent's edits to the folder cannot reach. */
export interface Config {
  /** Bytes. */
  maxFileSize: number;
  maxFiles: number;
  /** Paths that are captured whatever the ignore rules say. */
  include: string[];
}

export const DEFAULT_CONFIG: Config = { maxFileSize: 100 * 1024 * 1024, maxFiles: 500_000, include: [] };
