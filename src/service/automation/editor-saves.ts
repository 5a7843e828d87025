import { join } from "node:path";
import type { FileStats, FileSystem } from "../../model/file-system";
import { ancestorsOf } from "../../model/paths";
import { lookAt } from "./look-at";

/** The longest that the editor is taken to need between announcing a write and reporting it done. */
const WRITING_MS = 2000;

/** Tells the editor's own writes from those of other programs. */
export class EditorSaves {
  private readonly notes = new Map<string, { at: number; existed: boolean }>();

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
  ) {}

  note(path: string): void {
    // File times are finer than this clock.
    this.notes.set(path, { at: Date.now() + 1, existed: this.look(path) !== undefined });
  }

  /** True when the path is as the editor left it. Another program's write a moment later does not pass. */
  explains(path: string): boolean {
    const notes = [path, ...ancestorsOf(path)].flatMap((each) => this.notes.get(each) ?? []);
    if (notes.length === 0) return false;
    const stats = this.look(path);
    if (notes.some(({ at, existed }) => (stats ? stats.ctimeMs <= at : !existed))) return true;
    if (!this.mayBeWriting(path)) this.notes.delete(path);
    return false;
  }

  mayBeWriting(path: string): boolean {
    const since = Date.now() - WRITING_MS;
    return [path, ...ancestorsOf(path)].some((each) => (this.notes.get(each)?.at ?? 0) > since);
  }

  private look(path: string): FileStats | undefined {
    return lookAt(this.fs, join(this.folder, path));
  }
}
