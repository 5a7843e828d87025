// What git's object store holds.
import { createHash } from "node:crypto";
import { CheckpointError } from "../../model/errors";
import { type Git, GitFailure } from "./git";

/**
 * The id of the object that each name stands for, such as `HEAD:path`. `undefined` where there is none of that type.
 * One process answers for all.
 */
export function idsOf(
  git: Git,
  directory: string,
  names: readonly string[],
  type: "blob" | "tree" | "commit",
): (string | undefined)[] {
  if (names.length === 0) return [];
  // Git reads one name from each line, so it cannot be asked about a path with a line break.
  const input = names.map((name) => `${/[\r\n]/.test(name) ? "" : name}\n`).join("");
  const rows = git
    .run(directory, ["cat-file", "--batch-check=%(objecttype) %(objectname)"], { input })
    .toString()
    .split("\n");
  const found = new RegExp(`^${type} ([0-9a-f]{40,64})$`);
  return names.map((_, at) => found.exec(rows[at] ?? "")?.[1]);
}

/**
 * The ids that git may have given this content: as it is, with its line endings converted, or as a Git LFS pointer.
 * `git hash-object` would know, but it runs the repository's filters.
 */
export function blobIds(content: Buffer, idBytes: number): string[] {
  const oid = createHash("sha256").update(content).digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n`;
  const forms = [content, Buffer.from(pointer)];
  if (content.includes("\r\n"))
    forms.push(Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1"));
  return forms.map((bytes) =>
    createHash(idBytes === 20 ? "sha1" : "sha256")
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest("hex"),
  );
}

/** The bytes of some objects, by id. One process reads all. */
export function readObjects(
  run: (args: string[], input: string) => Buffer,
  objects: readonly { id: string; size: number }[],
): Map<string, Buffer> {
  const output = run(
    ["cat-file", "--batch=%(objectname) %(objectsize)"],
    objects.map(({ id }) => `${id}\n`).join(""),
  );
  const contents = new Map<string, Buffer>();
  let offset = 0;
  for (const { id, size } of objects) {
    const start = output.indexOf("\n", offset) + 1;
    if (output.toString("latin1", offset, start) !== `${id} ${size}\n`)
      throw new GitFailure("failed", `it lacks the object ${id}`);
    contents.set(id, output.subarray(start, start + size));
    offset = start + size + 1;
  }
  return contents;
}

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

/** The files of a commit. */
export class CommitFiles {
  /** By path within the folder, which may be deep in the repository. */
  readonly files = new Map<string, CommitFile>();

  constructor(
    private readonly git: Git,
    private readonly folder: string,
    commit: string,
    private readonly explain = ({ message }: GitFailure): CheckpointError =>
      new CheckpointError(
        "GIT_UNAVAILABLE",
        `Git cannot read the commit ${commit.slice(0, 7)} (${message}).`,
        "Check that git works in this folder.",
      ),
    only: readonly string[] = [],
  ) {
    const list = this.asking(() =>
      git.run(folder, ["ls-tree", "-r", "-z", "-l", "--end-of-options", commit, ...only], {
        environment: { GIT_LITERAL_PATHSPECS: "1" },
      }),
    );
    for (const row of list.toString().split("\0")) {
      const [, mode = "", id = "", size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s.exec(row) ?? [];
      if (path !== undefined) this.files.set(path, { kind: KINDS[mode] ?? "file", id, size: Number(size) });
    }
  }

  /** As stored, with no filter run. By id. */
  read(files: readonly CommitFile[]): Map<string, Buffer> {
    return this.asking(() => readObjects((args, input) => this.git.run(this.folder, args, { input }), files));
  }

  private asking<T>(ask: () => T): T {
    try {
      return ask();
    } catch (error) {
      throw error instanceof GitFailure ? this.explain(error) : error;
    }
  }
}
