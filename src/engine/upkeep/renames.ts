// Follows a file through its renames, in both directions, to every version that it had under any name.
import { Lookalikes, type PlacedFile } from "../../history/merge/lookalikes";
import type { Change } from "../../model/checkpoint";
import { isAtOrUnder } from "../../model/paths";
import { isContent, type Hash, type PathState } from "../../model/tree";
import { unlessDamaged, type ObjectReader } from "../../store/objects/object-reader";
import { BLANK } from "./no-secret";

/** One file, from when it was added. A later file of the same name is another. */
interface TracedFile {
  names: Set<string>;
  versions: Set<Hash>;
}

type Placed = PlacedFile & { file: TracedFile };

export class Renames {
  private readonly files: TracedFile[] = [];
  /** By hash and path. */
  private readonly byVersion = new Map<string, TracedFile>();
  /** Deleted files, by their last contents. */
  private readonly departed = new Map<Hash, TracedFile>();
  /** For each file, the checkpoints in which it may have been both moved and edited. */
  private readonly mayHaveMoved = new Map<TracedFile, { self: Placed; others: Placed[] }[]>();

  constructor(private readonly objects: ObjectReader) {}

  /** Give each checkpoint's changes, oldest first. */
  add(changes: readonly Change[]): void {
    const [deleted, added]: [Placed[], Placed[]] = [[], []];
    for (const { kind, path, before } of changes) {
      if (kind !== "deleted" || !isContent(before)) continue;
      const file = this.fileWith(path, before);
      if (!BLANK.has(before.hash)) this.departed.set(before.hash, file);
      if (before.kind === "file" && !BLANK.has(before.hash)) deleted.push({ path, entry: before, file });
    }
    for (const { kind, path, from = path, before, after } of changes) {
      if (!isContent(after)) continue;
      const moved = kind === "renamed" ? undefined : this.departed.get(after.hash);
      // That one file went and another came, both blank, does not show that they are the same.
      const origin = BLANK.has(after.hash) ? path : from;
      const file = this.note(moved ?? this.fileWith(origin, before), path, after);
      if (moved) this.departed.delete(after.hash);
      else if (kind === "added" && after.kind === "file") added.push({ path, entry: after, file });
    }
    for (const [some, others] of [
      [deleted, added],
      [added, deleted],
    ] as const) {
      for (const self of others.length > 0 ? some : [])
        this.mayHaveMoved.set(self.file, [...(this.mayHaveMoved.get(self.file) ?? []), { self, others }]);
    }
  }

  /** The names and versions of every file that was ever at or under a path. */
  follow(path: string): { names: Set<string>; versions: Set<Hash> } {
    const found = new Set(
      this.files.filter(({ names }) => [...names].some((name) => isAtOrUnder(name, path))),
    );
    const lookalikes = new Lookalikes(
      ({ entry: { hash, size } }) => unlessDamaged(() => this.objects.get(hash, size)) ?? Buffer.alloc(0),
    );
    for (const file of found) {
      for (const { self, others } of this.mayHaveMoved.get(file) ?? []) {
        const match = lookalikes.find(self, others);
        for (const other of others) if (other === match) found.add(other.file);
      }
    }
    return {
      names: new Set([...found].flatMap(({ names }) => [...names])),
      versions: new Set([...found].flatMap(({ versions }) => [...versions])),
    };
  }

  /** The names of the files that had some of these versions, and others besides. */
  sharing(versions: ReadonlySet<Hash>): string[] {
    const isShared = (file: TracedFile): boolean => {
      const shared = [...file.versions].filter((hash) => versions.has(hash)).length;
      return shared > 0 && shared < file.versions.size;
    };
    return [...new Set(this.files.filter(isShared).flatMap(({ names }) => [...names]))].sort();
  }

  private fileWith(path: string, state: PathState | undefined): TracedFile {
    const known = isContent(state) ? this.byVersion.get(`${state.hash}${path}`) : undefined;
    if (known) return known;
    const file: TracedFile = { names: new Set(), versions: new Set() };
    this.files.push(file);
    return isContent(state) ? this.note(file, path, state) : file;
  }

  private note(file: TracedFile, path: string, { hash, size }: { hash: Hash; size: number }): TracedFile {
    file.names.add(path);
    if (size > 0) file.versions.add(hash);
    this.byVersion.set(`${hash}${path}`, file);
    return file;
  }
}
