// Reads an old commit. Nothing else runs git: this needs its packs, and only a reapply needs this.
import { spawnSync } from "node:child_process";
import { CheckpointError, messageOf } from "../../model/errors";

export interface CommitFile {
  kind: "file" | "executable" | "symlink" | "submodule";
  id: string;
  size: number;
}

const KINDS: Record<string, CommitFile["kind"]> = {
  "100755": "executable",
  "120000": "symlink",
  "160000": "submodule",
};
const MAX_OUTPUT_BYTES = 1024 * 1024 * 1024;

export class CommitFiles {
  /** By path within the folder, which may be deep in the repository. */
  readonly files = new Map<string, CommitFile>();

  constructor(
    private readonly folder: string,
    private readonly commit: string,
    private readonly environment: NodeJS.ProcessEnv,
  ) {
    for (const row of this.git(["ls-tree", "-r", "-z", "-l", "--end-of-options", commit])
      .toString()
      .split("\0")) {
      const [, mode = "", id = "", size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s.exec(row) ?? [];
      if (path !== undefined) this.files.set(path, { kind: KINDS[mode] ?? "file", id, size: Number(size) });
    }
  }

  /** As stored, with no filter run. By id. */
  read(files: readonly CommitFile[]): Map<string, Buffer> {
    const output = this.git(["cat-file", "--batch"], files.map(({ id }) => `${id}\n`).join(""));
    const contents = new Map<string, Buffer>();
    let offset = 0;
    for (const { id, size } of files) {
      const start = output.indexOf("\n", offset) + 1;
      if (output.toString("latin1", offset, start) !== `${id} blob ${size}\n`)
        throw this.unreadable(`it lacks the object ${id}`);
      contents.set(id, output.subarray(start, start + size));
      offset = start + size + 1;
    }
    return contents;
  }

  private git(args: string[], input = ""): Buffer {
    // Inherited variables could point git at another repository, and a partial clone would fetch.
    const inherited = Object.entries(this.environment).filter(
      ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX)$/.test(name),
    );
    const env = {
      ...Object.fromEntries(inherited),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_NO_LAZY_FETCH: "1",
      NoDefaultCurrentDirectoryInExePath: "1",
    };
    const settings = ["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"];
    const { error, status, stdout, stderr } = spawnSync("git", [...settings, ...args], {
      cwd: this.folder,
      env,
      input,
      maxBuffer: MAX_OUTPUT_BYTES,
      windowsHide: true,
    });
    if (status === 0) return stdout;
    if (status !== null) throw this.unreadable(stderr.toString().trim().split("\n")[0] ?? "");
    throw new CheckpointError(
      "GIT_UNAVAILABLE",
      `Reapplying needs git, which could not be run (${messageOf(error)}).`,
      "Install git and put it on PATH, or restore without reapplying.",
    );
  }

  private unreadable(why: string): CheckpointError {
    return new CheckpointError(
      "GIT_UNAVAILABLE",
      `Git cannot read the commit ${this.commit.slice(0, 7)} that the checkpoint was taken on (${why}).`,
      "Fetch that commit, or restore without reapplying.",
    );
  }
}
