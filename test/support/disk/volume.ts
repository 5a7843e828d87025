// The inodes of a simulated disk, and how a path finds one.
import {
  afterPowerCut,
  changed,
  digestOf,
  newInode,
  type Change,
  type Inode,
  type Kind,
  type Loss,
} from "./inode";
import { systemError } from "./system-error";

/** How a kind of disk differs from ext4 in what it keeps. */
export interface Traits {
  platform?: NodeJS.Platform;
  /** Names that give the same result are one name. */
  fold?: (name: string) => string;
  /** How a new name is stored. */
  spell?: (name: string) => string;
  /** The permission bits that it reports, given those that were asked for. */
  modeOf?: (kind: Kind, mode: number) => number;
  /** Directory entries are durable at once, as they are taken to be on NTFS. */
  journalsDirectories?: boolean;
}

export interface Place {
  parent: Inode;
  /** As it is stored, or would be. */
  name: string;
  inode: Inode | undefined;
  realPath: string;
}

const ROOT = 1;
const MAX_LINKS = 40;
let lastIno = ROOT;

export class Volume {
  constructor(
    readonly traits: Traits = {},
    private readonly inodes = new Map([[ROOT, newInode(ROOT, "directory", 0o755)]]),
  ) {}

  get(ino: number) {
    return this.inodes.get(ino)!;
  }

  put(inode: Inode) {
    this.inodes.set(inode.ino, inode);
  }

  change({ ino }: Inode, change: Change) {
    this.put(changed(this.get(ino), change));
  }

  add(kind: Kind, mode: number, data?: Buffer) {
    this.put(newInode(++lastIno, kind, mode, data));
    return lastIno;
  }

  find(path: string, follow: boolean, links = 0): Place {
    const root = this.get(ROOT);
    let place: Place = { parent: root, name: "", inode: root, realPath: "" };
    const names = path.split("/").filter((name) => name !== "");
    let left = names.length;
    for (const wanted of names) {
      left--;
      const parent = place.inode;
      if (parent?.kind !== "directory") throw systemError(parent ? "ENOTDIR" : "ENOENT", path);
      if (wanted === "..") place = this.find(place.realPath.replace(/[^/]*$/, ""), true);
      if (wanted === "." || wanted === "..") continue;
      const name = this.storedName(parent, wanted);
      const ino = parent.live.entries.get(name);
      const inode = ino === undefined ? undefined : this.get(ino);
      if (inode?.kind === "link" && (follow || left > 0)) {
        if (links === MAX_LINKS) throw systemError("ELOOP", path);
        const target = inode.live.data.toString();
        place = this.find(target.startsWith("/") ? target : `${place.realPath}/${target}`, true, links + 1);
      } else place = { parent, name, inode, realPath: `${place.realPath}/${name}` };
    }
    return place;
  }

  copy(traits = this.traits) {
    return new Volume(traits, new Map(this.inodes));
  }

  afterPowerCut(loss: Loss, seed: number) {
    let state = Math.imul(seed + 1, 0x9e3779b1);
    const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
    const survivor = (inode: Inode) =>
      inode.kind === "directory" && this.traits.journalsDirectories
        ? { ...inode, durable: inode.live, unsynced: [] }
        : afterPowerCut(inode, loss, random);
    return new Volume(this.traits, new Map([...this.inodes].map(([ino, inode]) => [ino, survivor(inode)])));
  }

  /** The same for two volumes that hold the same, and would after a power cut. Lock files are only counted. */
  fingerprint() {
    const describe = (ino: number, side: "live" | "durable"): string => {
      const { mode, data, entries } = this.get(ino)[side];
      const children = [...entries].map(([name, child]) =>
        name === "locks" ? this.get(child)[side].entries.size : `${name}=${describe(child, side)}`,
      );
      return `${mode} ${data.length && digestOf(data)} (${children.sort().join()})`;
    };
    return digestOf(Buffer.from(describe(ROOT, "live") + describe(ROOT, "durable")));
  }

  private storedName({ live: { entries } }: Inode, name: string) {
    const { fold, spell } = this.traits;
    if (!fold || entries.has(name)) return name;
    return [...entries.keys()].find((each) => fold(each) === fold(name)) ?? spell?.(name) ?? name;
  }
}
