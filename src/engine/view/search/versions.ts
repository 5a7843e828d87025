// Searches the versions that a checkpoint is the last to hold. It goes by trees and not by lists of changes, which
// leave out a first checkpoint's files and name versions that are gone.
import { decodeUnlessBinary } from "../../../history/file-diff";
import { ignoredIn } from "../../../history/ignored-files";
import { lookUp } from "../../../history/tree-walk";
import type { PlacedFile } from "../../../history/renames";
import { CheckpointError, systemCode } from "../../../model/errors";
import { joinPath, Scope } from "../../../model/paths";
import { MAX_SEARCHED_BYTES, type MatchedLine } from "../../../model/search";
import { isContent, type ContentEntry, type Hash } from "../../../model/tree";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { hashOf } from "../../../store/encoding/hashing";
import { unsavedShape } from "../../../store/encoding/stored-json";
import { treesOf } from "../../../store/journal/records";
import { unlessDamaged, type ObjectReader } from "../../../store/objects/object-reader";
import { StoredTrees } from "../../../store/objects/stored-trees";
import { PIECE_SIZE } from "../../../store/packs/block";
import { ReadMemory } from "../../../store/packs/read-memory";
import { openLiveFile } from "../../../workspace/live-file";
import { kindOf } from "../unsaved-changes";
import type { Findings } from "./findings";
import { FirstWriters } from "./first-writers";

/** The earlier versions of a larger file are not read just to find who wrote a line. */
const MAX_TRACED_BYTES = 4 * 1024 * 1024;

export class VersionSearch {
  private readonly objects: ObjectReader;
  private readonly trees: StoredTrees;
  private readonly scope: Scope;
  private readonly writers: FirstWriters;
  private readonly searched: Set<string>;

  constructor(private readonly findings: Findings) {
    const { engine, input } = findings;
    this.objects = engine.store.scratch(new ReadMemory({ keepsChains: true })).reader;
    this.trees = new StoredTrees(engine.store.scratch(new ReadMemory({ keepsChains: true })));
    this.searched = findings.tally.searched;
    this.scope = new Scope(input.path === undefined ? [] : [input.path]);
    this.writers = new FirstWriters(findings, (hash, path) =>
      this.objects.holds(hash) && (this.objects.pieceList(hash)?.size ?? 0) <= MAX_TRACED_BYTES
        ? unlessDamaged(() => this.linesIn(this.objects.get(hash), path))
        : undefined,
    );
  }

  async search(checkpoint: CatalogEntry): Promise<void> {
    const { findings, searched } = this;
    const { files, directories } = await this.newIn(checkpoint);
    const isPrivate = findings.privateFiles?.testFor(
      (hash) => this.trees.read(hash),
      checkpoint.tree ?? undefined,
    );
    const hasArrived = checkpoint.arrival?.sentAs !== undefined;
    // What was stored last is about what was written last, and neighbours share a block.
    const ordered = files.length > 1 ? this.objects.inStoredOrder(files, ({ entry }) => entry.hash) : files;
    for (const file of ordered.toReversed()) {
      if (findings.isFull) return;
      if (findings.activity.isDue()) await findings.pause();
      const { path, entry } = file;
      if (searched.has(entry.hash)) continue;
      // A private file is never read, so that not even the time of the answer depends on what it holds.
      const isWithheld =
        isPrivate && (unlessDamaged(() => isPrivate(path, { ...entry, hasArrived })) ?? true);
      if (!isWithheld) await this.searchFile(checkpoint, file);
      searched.add(isWithheld ? entry.hash + path : entry.hash);
    }
    await this.searchUnsaved(checkpoint);
    for (const directory of directories) searched.add(directory);
  }

  /** For a checkpoint whose versions are known to have no hit that is not listed. Older ones then read only what differs. */
  async passOver(checkpoint: CatalogEntry): Promise<void> {
    const { files, directories } = await this.newIn(checkpoint);
    for (const key of [...files.map(({ entry }) => entry.hash), ...directories]) this.searched.add(key);
  }

  private async newIn(checkpoint: CatalogEntry): Promise<{ files: PlacedFile[]; directories: string[] }> {
    const { findings, searched, scope } = this;
    const root = this.rootOf(checkpoint);
    const files: PlacedFile[] = [];
    const queue: [string, Hash][] = root === undefined || searched.has(root) ? [] : [["", root]];
    for (const [directory, hash] of queue) {
      if (findings.activity.isDue()) await findings.pause();
      for (const [name, entry] of findings.read(checkpoint, directory, () => this.trees.read(hash)) ?? []) {
        if (entry.kind === "skipped" || (isContent(entry) && searched.has(entry.hash))) continue;
        const path = joinPath(directory, name);
        if (searched.has(entry.hash + path)) continue;
        if (isContent(entry) && scope.contains(path)) files.push({ path, entry });
        else if (entry.kind === "directory" && scope.reaches(path)) queue.push([path, entry.hash]);
      }
    }
    return { files, directories: queue.map(([path, hash]) => hash + path) };
  }

  /** As in a comparison, an ignored file counts only if it is asked for or named. */
  private rootOf(checkpoint: CatalogEntry): Hash | undefined {
    const { path, ignored, byAgent } = this.findings.input;
    const { project, full } = treesOf(checkpoint);
    if (byAgent || project === full) return project;
    if (ignored || (path && this.isIgnored(checkpoint, path))) return full;
    this.findings.tally.leftOutIgnored = true;
    return project;
  }

  private isIgnored({ tree }: CatalogEntry, path: string): boolean {
    return unlessDamaged(() => ignoredIn(this.trees, tree ?? undefined)(path)) ?? false;
  }

  private async searchFile(checkpoint: CatalogEntry, { path, entry }: PlacedFile): Promise<void> {
    const { findings } = this;
    const { store } = findings.engine;
    // After an interrupted purge the bytes are still there.
    if (store.hasForgotten && store.isForgotten(entry.hash)) return;
    if (checkpoint.id === store.history.head?.id && this.isMissInFolder(path, entry)) return;
    const bytes = await this.read(checkpoint, path, entry);
    const choice = bytes && findings.choose(`file ${path}`, this.linesIn(bytes, path));
    if (!choice) return;
    const turn = await this.writers.of(path, choice.shown.text);
    const now = unlessDamaged(() => lookUp(this.trees, treesOf(store.history.head).full, path));
    findings.hits.push({
      kind: "file",
      path,
      ...findings.describe(await findings.catalog(), checkpoint, choice, turn),
      isCurrent: isContent(now) && now.hash === entry.hash,
      ...(this.isIgnored(checkpoint, path) && { ignored: true }),
    });
  }

  /** The folder's copy of a version is read several times faster than its chain of deltas. */
  private isMissInFolder(path: string, { hash, size }: ContentEntry): boolean {
    const { fs, folder } = this.findings.engine;
    try {
      const file = size <= PIECE_SIZE ? openLiveFile(fs, folder, path) : undefined;
      const bytes = file?.size === size ? file.read() : undefined;
      return bytes !== undefined && hashOf(bytes) === hash && this.linesIn(bytes, path).length === 0;
    } catch (error) {
      // The store has it too.
      if (error instanceof CheckpointError || systemCode(error)) return false;
      throw error;
    }
  }

  /** Of a large binary file it reads only the start. */
  private async read(
    checkpoint: CatalogEntry,
    path: string,
    { hash, size }: ContentEntry,
  ): Promise<Buffer | undefined> {
    const { findings, objects } = this;
    if (size <= PIECE_SIZE) return findings.read(checkpoint, path, () => objects.get(hash, size));
    const [stream, pieces]: [Generator<Buffer, void>, Buffer[]] = [objects.stream(hash, size), []];
    for (let next; (next = findings.read(checkpoint, path, () => stream.next()));) {
      if (next.done) return Buffer.concat(pieces);
      if (pieces.push(next.value) === 1 && !decodeUnlessBinary(next.value)) break;
      if (size > MAX_SEARCHED_BYTES) {
        findings.unsearched.push({ checkpoint: checkpoint.id, path, reason: "too-large" });
        break;
      }
      await findings.pause();
    }
    return undefined;
  }

  private linesIn(bytes: Buffer, path: string): MatchedLine[] {
    return this.findings.text.linesIn(decodeUnlessBinary(bytes)?.text ?? "", path);
  }

  private async searchUnsaved(checkpoint: CatalogEntry): Promise<void> {
    const { findings, searched } = this;
    const { withUnsaved, byAgent, ignored } = findings.input;
    const list = checkpoint.unsaved;
    if (!withUnsaved || byAgent || list === null || searched.has(list)) return;
    for (const typed of findings.read(checkpoint, null, () => this.objects.getList(list, unsavedShape)) ??
      []) {
      const [{ path, text }, key] = [typed, `typed ${hashOf(typed.text)}`];
      if (findings.isFull || searched.has(key) || !this.scope.contains(path)) continue;
      if (!ignored && !typed.untitled && this.isIgnored(checkpoint, path)) continue;
      const choice = findings.choose(`${kindOf(typed)} ${path}`, findings.text.linesIn(text, path));
      searched.add(key);
      if (!choice) continue;
      const hit = findings.describe(await findings.catalog(), checkpoint, choice, undefined);
      findings.hits.push({ kind: "file", path, ...hit, isCurrent: false, unsaved: kindOf(typed) });
    }
    searched.add(list);
  }
}
