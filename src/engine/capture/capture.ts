// Turns the folder into a tree.
import { graft, isIgnoredEntry } from "../../history/ignored-files";
import { listSkipped, lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { joinPath } from "../../model/paths";
import {
  isContent,
  treeOf,
  type Entry,
  type Hash,
  type SkippedEntry,
  type Tree,
  type Trees,
  type TreeSummary,
} from "../../model/tree";
import { readConfig } from "../../store/directory/config-file";
import { hashOf } from "../../store/encoding/hashing";
import { treesOf } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import type { ObjectWriter } from "../../store/objects/object-writer";
import { PIECE_SIZE } from "../../store/packs/block";
import { sizeLimitOf } from "../../workspace/scan/walk";
import type { Scanned, ScannedContent, ScannedDirectory } from "../../workspace/scanned";
import type { Engine } from "../engine";
import { readHeldBack } from "./held-back";

export interface CaptureOptions {
  trees: Trees;
  /** Where file contents go. Without it they are only hashed. */
  contents?: ObjectWriter;
  /** Paths to capture this once, whatever the rules say. */
  forced?: ReadonlySet<string>;
  /** A deleted folder is taken as empty. Only a restore wants that: to a save it is an error. */
  mayBeMissing?: boolean;
  /** A watcher's events may stand in for a full scan, where it can prove that it missed none. */
  mayTrustEvents?: boolean;
  /** Also look at the ignored files that are kept. */
  withIgnored?: boolean;
  activity: Activity;
}

export interface Captured extends TreeSummary {
  /** The tree with the ignored files, if they were asked for. */
  full: Hash;
  /** The ignored paths that would be kept, were they not held back. */
  keptOut: string[];
  /** Nothing in the store was taken on trust. */
  wasThorough: boolean;
}

const MAX_RESCANS = 2;

export async function captureFolder(engine: Engine, options: CaptureOptions): Promise<Captured> {
  const { store } = engine;
  if (options.mayBeMissing && !engine.fs.stat(engine.folder)) {
    const empty = options.trees.write(new Map());
    return { ...empty, full: empty.hash, keptOut: [], wasThorough: false };
  }
  const { maxFileSize, maxFiles, include, keepIgnored } = readConfig(store);
  const { forced = new Set<string>(), activity } = options;
  const heldBack = readHeldBack(engine);
  const scan = (mayTrustEvents = false): Promise<ScannedDirectory> =>
    engine.scanner.scan({ maxFileSize, maxFiles, include, forced, heldBack, activity, mayTrustEvents });
  const { purgedAt } = store.history;
  const looksAtIgnored = options.withIgnored === true && keepIgnored;
  let root = await scan(options.mayTrustEvents);
  if (!keepIgnored && engine.capturedAfterPurge !== purgedAt) dropKept(root);
  for (let rescans = 0; ;) {
    const wasThorough = store.damage.isSuspect || includesForgotten(engine, options.trees, include);
    if (wasThorough) store.packs.memory.clear();
    const capture = new Capture(
      engine,
      { ...options, forced, heldBack, maxFileSize, include, isThorough: wasThorough },
      countUnread(root),
    );
    const blocks = options.contents?.blocks;
    engine.scanner.readAhead();
    if (blocks) blocks.mayRunAhead = true;
    const summary = await capture.directory("", root, store.history.recentTree ?? undefined);
    const full = looksAtIgnored ? await capture.withIgnored(summary.hash) : summary.hash;
    await blocks?.keepUp({ all: true });
    // Callers go on to read these trees. If one that was taken on trust is lost, that must come to light now.
    unlessDamaged(() => listSkipped(options.trees, summary.hash));
    // A file that has gone may have been renamed, and would be in the checkpoint under neither name.
    if (capture.missedAFile && rescans++ < MAX_RESCANS) root = await scan();
    // Damage that came to light on the way may also be in what this pass took on trust.
    else if (wasThorough || !store.damage.isSuspect) {
      if (looksAtIgnored || !keepIgnored) engine.capturedAfterPurge = purgedAt;
      return { ...summary, full, keptOut: capture.keptOut, wasThorough };
    }
  }
}

/** The last tree still names the bytes that were purged, so it would pass for holding the file. */
function includesForgotten({ store }: Engine, trees: Trees, include: readonly string[]): boolean {
  const { withheld, recentTree } = store.history;
  if (withheld === null || recentTree === null) return false;
  return include.some((path) => {
    const entry = unlessDamaged(() => lookUp(trees, recentTree, path));
    return entry?.kind === "skipped" && entry.reason === "withheld";
  });
}

/** No capture will tell the stat cache which of their hashes have been forgotten. */
function dropKept(node: Scanned): void {
  if (node.kind === "skipped") node.kept = undefined;
  if (node.kind === "directory") node.children.forEach(dropKept);
}

function countUnread(node: Scanned): number {
  if (node.kind !== "directory") return Number(node.kind !== "skipped" && node.hash === undefined);
  return node.summary ? 0 : node.children.reduce((count, child) => count + countUnread(child), 0);
}

/** Walks the scan beside the last saved tree. What that tree holds is known to be stored, and is a delta base. */
class Capture {
  missedAFile = false;
  readonly keptOut: string[] = [];
  private filesRead = 0;
  private entriesSeen = 0;
  private isInIgnored = false;

  constructor(
    private readonly engine: Engine,
    private readonly options: CaptureOptions & {
      forced: ReadonlySet<string>;
      heldBack: ReadonlySet<string>;
      maxFileSize: number;
      include: string[];
      isThorough: boolean;
    },
    private readonly filesToRead: number,
  ) {}

  async directory(path: string, node: ScannedDirectory, savedHash: Hash | undefined): Promise<TreeSummary> {
    const { trees, activity, isThorough } = this.options;
    if (node.summary && node.summary.hash === savedHash && !isThorough) return node.summary;
    const saved = unlessDamaged(() => trees.read(savedHash));
    const tree: Tree = new Map();
    const mayWithhold = this.engine.store.hasForgotten;
    let isWhole = true;
    for (const child of node.children) {
      if (++this.entriesSeen % 16 === 0 && activity.isDue()) {
        await activity.pause({
          stage: "reading",
          done: this.filesRead,
          total: Math.max(this.filesRead, this.filesToRead),
        });
      }
      // A database's rows are all in its own entry, and opening or closing it is no change to the folder.
      if (child.kind === "skipped" && child.reason === "database-log") continue;
      const old = saved?.get(child.name);
      if (child.kind === "skipped") tree.set(child.name, { kind: "skipped", reason: child.reason });
      else if (this.isInIgnored && this.staysOut(joinPath(path, child.name), old)) tree.set(child.name, old);
      else if (child.kind === "directory") {
        const isAsSaved = child.summary && child.summary.hash === treeOf(old) && !isThorough;
        const summary =
          (isAsSaved && child.summary) ||
          (await this.directory(joinPath(path, child.name), child, treeOf(old)));
        tree.set(child.name, { kind: "directory", mode: child.mode, ...summary });
        isWhole &&= child.summary !== undefined;
      } else {
        // Most files are known, and awaiting each would slow a save.
        const entry =
          (mayWithhold ? undefined : this.known(child, isContent(old) ? old.hash : undefined)) ??
          (await this.file(joinPath(path, child.name), child, old));
        if (entry) tree.set(child.name, entry);
        else this.missedAFile = true;
        isWhole &&= isContent(entry);
      }
    }
    const summary = trees.write(tree, savedHash);
    node.summary = isWhole ? summary : undefined;
    return summary;
  }

  /** The full tree. The head's is known to be stored, and is the delta base. */
  async withIgnored(project: Hash): Promise<Hash> {
    const { trees, maxFileSize, activity } = this.options;
    const saved = treesOf(this.engine.store.history.head).full;
    const entries = new Map<string, Entry | undefined>();
    this.isInIgnored = true;
    for (const [path, node] of await this.engine.scanner.scanIgnored({ maxFileSize, activity })) {
      const old = unlessDamaged(() => lookUp(trees, saved, path));
      // The rule that a held-back path has lost may have been one that kept it out of the store.
      const isHeldBack = (lookUp(trees, project, path) as SkippedEntry).reason === "held-back";
      if ((isHeldBack && (!old || isIgnoredEntry(old))) || this.staysOut(path, old)) continue;
      if (node.kind === "skipped") entries.set(path, { kind: "skipped", reason: node.reason });
      else if (node.kind !== "directory") entries.set(path, await this.file(path, node, old));
      else
        entries.set(path, {
          kind: "directory",
          mode: node.mode,
          ...(await this.directory(path, node, treeOf(old))),
        });
    }
    return unlessDamaged(() => graft(trees, project, entries, saved)) ?? graft(trees, project, entries);
  }

  /** An ignored path that a `.checkpointignore` kept out of the store, until a write removed that rule. */
  private staysOut(path: string, old: Entry | undefined): old is SkippedEntry {
    const isHeld = isIgnoredEntry(old) && this.options.heldBack.has(path);
    if (isHeld) this.keptOut.push(path);
    return isHeld;
  }

  private async file(path: string, node: ScannedContent, old: Entry | undefined): Promise<Entry | undefined> {
    const oldHash = isContent(old) ? old.hash : undefined;
    return (
      (this.engine.store.hasForgotten ? await this.withheld(path, node) : undefined) ??
      this.known(node, oldHash) ??
      (await this.read(path, node, oldHash))
    );
  }

  /** Forgotten bytes are not stored again, unless the file is included by name. */
  private async withheld(path: string, node: ScannedContent): Promise<Entry | undefined> {
    const { include, activity } = this.options;
    node.isSecret = false;
    if (include.includes(path)) return undefined;
    let { hash } = node;
    if (hash === undefined) {
      const result = await this.engine.scanner.read(path, node, {
        pieceSize: PIECE_SIZE,
        maxFileSize: sizeLimitOf(path, this.options),
        activity,
      });
      hash = result.kind === "read" ? result.entry.hash : undefined;
    }
    node.isSecret = hash !== undefined && this.engine.store.isForgotten(hash);
    return node.isSecret ? { kind: "skipped", reason: "withheld" } : undefined;
  }

  private known({ kind, mode, size, hash }: ScannedContent, oldHash: Hash | undefined): Entry | undefined {
    const { contents, isThorough } = this.options;
    if (hash === undefined) return undefined;
    const isStored = !contents || (hash === oldHash && !isThorough) || contents.has(hash);
    return isStored ? { kind, mode, size, hash } : undefined;
  }

  /** `undefined` when the file has gone since the scan. */
  private async read(
    path: string,
    node: ScannedContent,
    oldHash: Hash | undefined,
  ): Promise<Entry | undefined> {
    const { contents, isThorough, activity } = this.options;
    let oldPieces: Hash[] | undefined;
    const putPiece = (bytes: Buffer, index: number, hash = hashOf(bytes)): Hash => {
      oldPieces ??= oldHash && contents ? contents.reader.piecesOf(oldHash) : [];
      if (hash !== oldPieces[index] || isThorough) contents?.putPiece(bytes, oldPieces[index], hash);
      return hash;
    };

    // A file of one piece waits for the scanner's hash, so that it is not hashed twice.
    let onlyPiece: Buffer | undefined;
    const pieces: Hash[] = [];
    const onPiece = (bytes: Buffer, index: number, isLast: boolean): void => {
      pieces.length = index;
      onlyPiece = index === 0 && isLast ? bytes : undefined;
      if (!onlyPiece) pieces.push(putPiece(bytes, index));
    };

    const maxFileSize = sizeLimitOf(path, this.options);
    const result = await this.engine.scanner.read(path, node, {
      pieceSize: PIECE_SIZE,
      maxFileSize,
      activity,
      onPiece: contents && onPiece,
      betweenPieces: contents && (() => contents.blocks.keepUp()),
    });
    this.filesRead++;
    if (contents?.blocks.isBehind) await contents.blocks.keepUp();
    if (result.kind !== "read") return result.kind === "gone" ? undefined : result;
    const { entry } = result;
    if (onlyPiece) putPiece(onlyPiece, 0, entry.hash);
    else contents?.putPieceList(entry.hash, entry.size, pieces);
    return entry;
  }
}
