// A person or an agent at work: each change is made both on the disk and in the model.
import * as fs from "node:fs";
import type { Scratch } from "../support/scratch";
import { isWithin, parentsOf, pathsOf, type Folder, type Item } from "./folder";

export class User {
  constructor(
    private readonly disk: Scratch,
    private readonly model: { folder: Folder },
  ) {}

  /** One of the paths that exist, if any does. */
  pick(index: number) {
    const paths = pathsOf(this.model.folder).filter((path) => !/\.git($|\/)/.test(path));
    return paths[index % paths.length];
  }

  /** A file is rewritten in place and a folder keeps its children. Any other shape in the way goes. */
  put(path: string, item: Item) {
    this.makeParents(path);
    if (item.kind === "link" || this.model.folder.get(path)?.kind !== item.kind) this.remove(path);
    if (item.kind === "link") this.disk.write({ [path]: { link: item.text } });
    else if (item.kind === "file") this.disk.write({ [path]: { content: item.text, mode: item.mode } });
    else this.disk.write({ [`${path}/`]: { mode: item.mode } });
    this.model.folder.set(path, item);
  }

  /** Rewrites one of the files among some paths. */
  edit(index: number, text: string, among = pathsOf(this.model.folder)) {
    const files = among.flatMap((path) => {
      const item = this.model.folder.get(path);
      return item?.kind === "file" && !path.includes(".git") ? [{ path, item }] : [];
    });
    const chosen = files[index % files.length];
    if (chosen) this.put(chosen.path, { ...chosen.item, text });
  }

  chmod(path: string, mode: number) {
    const item = this.model.folder.get(path);
    if (!item || item.kind === "link") return;
    fs.chmodSync(this.disk.path(path), mode);
    this.model.folder.set(path, { ...item, mode });
  }

  remove(path: string) {
    if (this.model.folder.has(path)) this.disk.remove(path);
    for (const inner of this.within(path)) this.model.folder.delete(inner);
  }

  rename(from: string, to: string) {
    if (isWithin(from, to) || isWithin(to, from)) return;
    this.makeParents(to);
    this.remove(to);
    fs.renameSync(this.disk.path(from), this.disk.path(to));
    const { folder } = this.model;
    for (const path of this.within(from)) {
      folder.set(to + path.slice(from.length), folder.get(path)!);
      folder.delete(path);
    }
  }

  private within(path: string) {
    return pathsOf(this.model.folder).filter((each) => isWithin(each, path));
  }

  private makeParents(path: string) {
    for (const parent of parentsOf(path)) {
      if (this.model.folder.get(parent)?.kind !== "directory")
        this.put(parent, { kind: "directory", mode: 0o755 });
    }
  }
}
