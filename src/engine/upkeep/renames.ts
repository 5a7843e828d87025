// Follows a file through its renames, in both directions, to every version that it had under any name.
import { findRenames, type PlacedFile } from "../../history/renames";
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
  /** The files that each checkpoint deleted and added, both ways round. Some may have been moved and edited. */
  private readonly mayHaveMoved: [some: Placed[], others: Placed[]][] = [];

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
    if (deleted.length > 0 && added.length > 0) this.mayHaveMoved.push([deleted, added], [added, deleted]);
  }

  /** The names and versions of every file that was ever at or under a path. `uncompared` may be more names. */
  follow(path: string): { names: Set<string>; versions: Set<Hash>; uncompared: Set<string> } {
    const found = new Set(
      this.files.filter(({ names }) => [...names].some((name) => isAtOrUnder(name, path))),
    );
    const uncompared = new Set<string>();
    const read = (file: PlacedFile, affected: readonly PlacedFile[]): Buffer => {
      const bytes = unlessDamaged(() => this.objects.get(file.entry.hash, file.entry.size));
      if (!bytes) for (const each of affected) uncompared.add(each.path);
      return bytes ?? Buffer.alloc(0);
    };
    // Only the wanted files compete for a match, so that a closer copy of a secret cannot hide where it came from.
    for (let fresh = new Set(found); fresh.size > 0;) {
      const reached = this.mayHaveMoved.flatMap(([some, others]) => {
        const wanted = some.filter(({ file }) => fresh.has(file));
        return wanted.length > 0
          ? findRenames(wanted, others, (file, side) => read(file, side === "from" ? others : [file]))
          : [];
      });
      fresh = new Set(
        reached.flatMap(({ to, isTargetAmbiguous }) =>
          isTargetAmbiguous || found.has(to.file) ? [] : to.file,
        ),
      );
      for (const file of fresh) found.add(file);
    }
    return {
      uncompared,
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
