// Whether a file began as a private one: as a copy of it, or by a move, with or without an edit on the way.
import { findRenames, type PlacedFile } from "../../history/renames";
import type { Hash } from "../../model/tree";
import type { Origin, SeenFiles } from "./seen-files";

export interface Judge {
  /** By this name alone. */
  isPrivateAt(path: string, hash: Hash): boolean;
  /** Two files can have these contents by chance. */
  isTrivial(path: string, hash: Hash): boolean;
  read(file: PlacedFile): Buffer;
}

export class PrivateCopies {
  private readonly verdicts = new Map<Origin, boolean>();
  private readonly privateAmong = new Map<Origin["gone"], PlacedFile[]>();
  private readonly firstPrivate = new Map<Hash, number>();

  constructor(
    private readonly seen: SeenFiles,
    private readonly judge: Judge,
  ) {}

  isCopy(origin: Origin | undefined): boolean {
    const unjudged: Origin[] = [];
    for (let each = origin; each && !this.verdicts.has(each); each = each.earlier) unjudged.push(each);
    for (const each of unjudged.reverse()) {
      // A file can be moved away and back, so its origins can lead to itself.
      this.verdicts.set(each, false);
      this.verdicts.set(each, this.isCopy(each.earlier) || this.wasCopied(each) || this.wasMoved(each));
    }
    return origin !== undefined && this.verdicts.get(origin) === true;
  }

  private isPrivate(path: string, hash: Hash): boolean {
    return this.judge.isPrivateAt(path, hash) || this.isCopy(this.seen.originOf(path, hash));
  }

  private wasCopied({ path, entry: { hash }, number }: Origin): boolean {
    let first = this.firstPrivate.get(hash);
    if (first === undefined) {
      // A later name that is only a copy of these same bytes adds nothing, so only the first is followed back.
      const names = [...(this.seen.versions.get(hash)?.names ?? [])];
      const [[firstName, firstNumber] = ["", number]] = names;
      if (firstNumber >= number) return false;
      const found = names.find(([name]) =>
        name === firstName ? this.isPrivate(name, hash) : this.judge.isPrivateAt(name, hash),
      );
      this.firstPrivate.set(hash, (first = found?.[1] ?? Infinity));
    }
    return first < number && !this.judge.isTrivial(path, hash);
  }

  private wasMoved(origin: Origin): boolean {
    const { gone, path, entry } = origin;
    const sources =
      this.privateAmong.get(gone) ?? gone.filter((file) => this.isPrivate(file.path, file.entry.hash));
    this.privateAmong.set(gone, sources);
    if (sources.length === 0 || this.judge.isTrivial(path, entry.hash)) return false;
    return findRenames<PlacedFile>(sources, [origin], (file) => this.judge.read(file)).length > 0;
  }
}
