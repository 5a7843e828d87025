// Checks all that incoming checkpoints name, and lists what of it has to be stored.
import * as z from "zod";
import type { Activity } from "../../model/activity";
import type { Config } from "../../model/config";
import { INCOMING_LIMITS as LIMITS, pastLimit, refused } from "../../model/incoming";
import { joinPath } from "../../model/paths";
import { advise } from "../../model/remedy";
import { isContent, treeOf, type ContentEntry, type Hash, type Tree } from "../../model/tree";
import { clip, formatBytes, formatCount } from "../../model/wording";
import { readConfig } from "../../store/directory/config-file";
import type { ObjectToCopy } from "../../store/objects/object-copy";
import { unlessDamaged } from "../../store/objects/object-reader";
import { treeCache } from "../../store/packs/read-memory";
import type { Store } from "../../store/store";
import { decodeTree } from "../../store/encoding/tree-codec";
import { isWithheldEntry } from "../lookup/private-files";
import type { Cargo } from "./admit";
import { readIncomingTree, type Source } from "./source";
import { hashShape, referencesOf, type Reference } from "../../store/encoding/references";
import { OBJECT_KINDS, partsOf, readJson } from "../../store/objects/walk";
import { mayArriveAbsent, sentShape, type SentCheckpoint } from "./sent-checkpoint";

/** More are not named in `show` and `status`. A restore still leaves them alone. */
const MAX_WITHHELD_PATHS = 100_000;

interface Counts {
  fileCount: number;
  skippedCount: number;
  depth: number;
  hasWithheld: boolean;
}

export interface Checked extends Pick<Counts, "fileCount" | "skippedCount"> {
  /** What no checkpoint that was checked earlier needs too. */
  cargo: Cargo[];
}

export class ObjectCheck {
  readonly withheldPaths = new Set<string>();
  /** Those of them whose hash is named, as the first release did. */
  readonly absentPaths = new Set<string>();
  private readonly config: Config;
  private readonly mayBeAbsent = new Set<Hash>();
  private readonly sizes = new Map<Hash, number>();
  private readonly trees = new Map<Hash, Counts>();
  private readonly decoded = treeCache();
  private readonly seen = new Set<string>();
  private readonly isStoreSound: boolean;
  private cargo: Cargo[] = [];
  private lastTranscript: Hash | undefined;

  constructor(
    private readonly store: Store,
    private readonly source: Source,
    private readonly activity: Activity,
  ) {
    this.config = readConfig(store);
    this.isStoreSound = !store.damage.isSuspect;
  }

  /** `base` is the tree of its parent, which is either in the store or checked already. */
  async checkpoint(sent: SentCheckpoint, base: Hash | undefined): Promise<Checked> {
    const { source } = this;
    this.cargo = [];
    if (sent.withheld && this.isNew("withheld", sent.withheld))
      for (const hash of source.getJson(sent.withheld, z.array(hashShape))) this.mayBeAbsent.add(hash);
    if (this.mayBeAbsent.size > LIMITS.objects) throw pastLimit("it withholds too many objects");

    for (const reference of referencesOf(sentShape, sent)) {
      const { kind, hash } = reference;
      if (kind === "transcript") await this.transcript(reference);
      else if (kind !== "senderWithheld" && kind !== "tree" && this.isNew(`whole ${kind}`, hash))
        this.metadata(reference);
    }
    const counts = sent.tree ? await this.tree(sent.tree, base, "", 0) : { fileCount: 0, skippedCount: 0 };
    await this.pauseIfDue();
    return { fileCount: counts.fileCount, skippedCount: counts.skippedCount, cargo: this.cargo };
  }

  /** Call it only once the tree has been weighed. */
  noteWithheldPaths(hash: Hash, path = ""): void {
    if (!this.trees.get(hash)?.hasWithheld || this.withheldPaths.size >= MAX_WITHHELD_PATHS) return;
    if (!this.isNew(`absent ${path}`, hash)) return;
    for (const [name, entry] of this.read(hash)) {
      if (entry.kind === "directory") this.noteWithheldPaths(entry.hash, joinPath(path, name));
      const isAbsent = isContent(entry) && this.source.absent.has(entry.hash);
      if (isAbsent) this.absentPaths.add(joinPath(path, name));
      if (isAbsent || isWithheldEntry(entry)) this.withheldPaths.add(joinPath(path, name));
    }
  }

  /** A tree that has been checked, or else the store's. One that is damaged there is no use as a base, and reads as empty. */
  readonly read = (hash: Hash | undefined): Tree => {
    if (hash === undefined) return new Map();
    const objects = this.trees.has(hash) ? this.source : this.store.objects;
    const tree = this.decoded.get(hash) ?? unlessDamaged(() => decodeTree(objects.get(hash)));
    if (tree) this.decoded.set(hash, tree);
    return tree ?? new Map<never, never>();
  };

  private async transcript({ hash, size = 0 }: Reference): Promise<void> {
    if (size > LIMITS.transcriptBytes)
      throw refused(`it has a transcript of more than ${formatBytes(LIMITS.transcriptBytes)}`);
    await this.content("a transcript", { hash, size, base: this.lastTranscript });
    this.lastTranscript = hash;
  }

  /** A list, or a session state with its parts. */
  private metadata(whole: Reference): void {
    const { source } = this;
    let bytes = 0;
    for (const part of partsOf(source, whole)) {
      const { kind, hash } = part;
      const { title, mayBeWithheld } = OBJECT_KINDS[kind];
      if (mayArriveAbsent(kind) && this.isAbsent(hash, title)) continue;
      if ((bytes += source.get(hash).length + 1024) > LIMITS.metadataBytes && part !== whole)
        throw refused(`it has a session state of more than ${formatBytes(LIMITS.metadataBytes)}`);
      if (!this.isNew(kind, hash)) continue;
      readJson(source, part);
      this.cargo.push({ hash, isMetadata: true, isOptional: mayBeWithheld });
    }
  }

  private async tree(hash: Hash, base: Hash | undefined, path: string, depth: number): Promise<Counts> {
    const known = this.trees.get(hash);
    if (depth + (known?.depth ?? 0) > LIMITS.treeDepth)
      throw refused(`its folders nest more than ${LIMITS.treeDepth} deep`);
    if (known) return known;
    await this.pauseIfDue();
    const counts: Counts = { fileCount: 0, skippedCount: 0, depth: 0, hasWithheld: false };
    const old = this.read(base);
    for (const [name, entry] of readIncomingTree(this.source, hash)) {
      const [child, was] = [joinPath(path, name), old.get(name)];
      if (entry.kind === "skipped") {
        counts.skippedCount += Number(entry.reason !== "git");
        counts.hasWithheld ||= isWithheldEntry(entry);
      } else if (entry.kind === "directory") {
        const inner = await this.tree(entry.hash, treeOf(was), child, depth + 1);
        if (inner.fileCount !== entry.fileCount || inner.skippedCount !== entry.skippedCount)
          throw refused(`the count of files in ${clip(child, 200)} is false`);
        counts.fileCount += inner.fileCount;
        counts.skippedCount += inner.skippedCount;
        counts.depth = Math.max(counts.depth, inner.depth + 1);
        counts.hasWithheld ||= inner.hasWithheld;
      } else {
        counts.fileCount++;
        await this.file(clip(child, 200), entry, isContent(was) ? was : undefined);
        counts.hasWithheld ||= this.source.absent.has(entry.hash);
      }
    }
    if (counts.fileCount > this.config.maxFiles)
      throw refused(
        `it has more than ${formatCount(this.config.maxFiles)} files`,
        advise`If it is genuine, raise the limit with ${{ kind: "changeSetting", key: "maxFiles", value: "N" }}.`,
      );
    this.trees.set(hash, counts);
    this.cargo.push({ hash, base, isMetadata: true });
    return counts;
  }

  private async file(path: string, entry: ContentEntry, was: ContentEntry | undefined): Promise<void> {
    const { hash, size } = entry;
    if (this.isAbsent(hash, path)) return;
    if (entry.kind === "symlink") {
      const isLink = size > 0 && size <= LIMITS.linkBytes && entry.mode === 0o777;
      if (!isLink || this.source.get(hash).includes(0)) throw refused(`${path} is not a valid link`);
    }
    // The parent holds these very bytes, so they need not be read again.
    if (was?.hash === hash && was.size === size && this.isStoreSound && this.store.objects.holds(hash))
      return;
    if (size > this.config.maxFileSize)
      throw refused(
        `${path} is ${formatBytes(size)}, over this folder's limit of ${formatBytes(this.config.maxFileSize)}`,
        advise`If it is genuine, raise the limit with ${{ kind: "changeSetting", key: "maxFileSize", value: "SIZE" }}.`,
      );
    await this.content(path, { hash, size, base: was?.hash });
  }

  private async content(what: string, object: ObjectToCopy): Promise<void> {
    const { hash, size } = object;
    if (this.isAbsent(hash, what)) return;
    if (!this.sizes.has(hash)) {
      let length = 0;
      for (const piece of this.source.stream(hash, size)) {
        length += piece.length;
        await this.pauseIfDue();
      }
      this.sizes.set(hash, length);
      this.cargo.push({ ...object, isOptional: true });
    }
    if (this.sizes.get(hash) !== size) throw refused(`the size of ${what} is false`);
  }

  private isAbsent(hash: Hash, what: string): boolean {
    if (this.source.has(hash)) return false;
    if (!this.mayBeAbsent.has(hash)) throw refused(`it lacks the contents of ${what}`);
    this.source.absent.set(hash, null);
    return true;
  }

  private isNew(role: string, hash: Hash): boolean {
    return this.seen.size < this.seen.add(`${role} ${hash}`).size;
  }

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause({ stage: "verifying", done: this.sizes.size });
  }
}
