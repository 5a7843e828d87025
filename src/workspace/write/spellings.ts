import { join } from "node:path";
import type { FileSystem } from "../../model/file-system";
import { baseName, joinPath, parentPath } from "../../model/paths";

function folded(name: string): string {
  return name.normalize("NFD").toLowerCase();
}

/** Where the disk spells a written path otherwise than the plan does. A scan will find the disk's spelling. */
export class Spellings {
  private readonly names = new Map<string, string>();
  private keepsAccents: boolean;

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
  ) {
    this.keepsAccents = fs.platform !== "darwin";
  }

  onDisk(path: string): string {
    if (path === "" || this.names.size === 0) return path;
    return joinPath(this.onDisk(parentPath(path)), this.names.get(path) ?? baseName(path));
  }

  /** HFS+ takes accented letters apart. The first such name shows whether this disk does. */
  noteCreated(path: string): void {
    if (this.keepsAccents || baseName(path).normalize("NFD") === baseName(path)) return;
    const other = this.otherSpelling(path);
    if (other === undefined) this.keepsAccents = true;
    else this.note(path, other);
  }

  note(path: string, other: string): void {
    this.names.set(path, baseName(other));
  }

  /** The path that the disk gives when asked for this one, if that is another. */
  otherSpelling(path: string): string | undefined {
    const [directory, name] = [parentPath(path), baseName(path)];
    if (!this.fs.lstat(join(this.folder, path))) return undefined;
    const names = this.fs.readdir(join(this.folder, directory));
    const other = names.includes(name) ? undefined : names.find((each) => folded(each) === folded(name));
    return other && joinPath(this.onDisk(directory), other);
  }
}
