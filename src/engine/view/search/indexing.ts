// Brings the search index up to date. It reads what `versions.ts` and `conversations.ts` would read on each page.
import { decodeUnlessBinary } from "../../../history/file-diff";
import { TextFilter } from "../../../history/text-filter";
import type { Activity } from "../../../model/activity";
import { hasCode } from "../../../model/errors";
import { MAX_SEARCHED_BYTES } from "../../../model/search";
import { isContent, treeOf, type ContentEntry, type Hash } from "../../../model/tree";
import type { HistoryPage } from "../../../store/catalog/pages";
import type { CatalogEntry } from "../../../store/catalog/queries";
import { unsavedShape } from "../../../store/encoding/stored-json";
import { treesOf } from "../../../store/journal/records";
import type { ObjectReader } from "../../../store/objects/object-reader";
import { StoredTrees } from "../../../store/objects/stored-trees";
import { PIECE_SIZE } from "../../../store/packs/block";
import { ReadMemory } from "../../../store/packs/read-memory";
import { readPendingPurge } from "../../../store/purge/pending";
import { linesOf } from "../../../transcripts/log-format";
import { wholeTextOf } from "../../../transcripts/messages";
import type { Engine } from "../../engine";
import { SearchIndex, type IndexedPage } from "./index-file";
import { addedToLog, speakerAt } from "./said-at";

const UNFILTERED: IndexedPage = { filter: null, after: [] };

export async function updateSearchIndex(engine: Engine, activity: Activity): Promise<void> {
  const { store } = engine;
  // After an interrupted purge the forgotten bytes are still there.
  if (!store.exists || readPendingPurge(store)) return;
  const index = new SearchIndex(store);
  const reader = new PageReader(engine, activity);
  const pages = new Map<string, IndexedPage>();
  for (const page of (await engine.catalog.current(activity)).pages().slice(1)) {
    const known = index.find(await engine.catalog.current(activity), page);
    pages.set(page.key, known ?? (await store.rereading(() => reader.read(page))));
  }
  index.replace(pages);
}

class PageReader {
  private readonly objects: ObjectReader;
  private readonly trees: StoredTrees;

  constructor(
    private readonly engine: Engine,
    private readonly activity: Activity,
  ) {
    const scratch = engine.store.scratch(new ReadMemory({ keepsChains: true }));
    [this.objects, this.trees] = [scratch.reader, new StoredTrees(scratch)];
  }

  /** What a search must warn of gets no filter. Nor does history that was sent here, of which a fuller copy may come. */
  async read({ first, last, next }: HistoryPage): Promise<IndexedPage> {
    const catalog = await this.engine.catalog.current(this.activity);
    const entries = catalog.find({ afterNumber: first - 1, beforeNumber: last + 1 });
    let newer = next === undefined ? undefined : catalog.byNumber(next);
    if ([newer, ...entries].some((entry) => entry?.arrival?.sentAs)) return UNFILTERED;
    const [filter, after] = [new TextFilter(), new Set<string>()];
    try {
      for (const entry of entries) {
        if (!(await this.addVersions(filter, entry, newer))) return UNFILTERED;
        const previous = await this.addWords(filter, entry, entry === entries[0] ? undefined : newer);
        if (previous && previous.number < first) after.add(previous.id);
        newer = entry;
      }
    } catch (error) {
      if (hasCode(error, "STORE_DAMAGED")) return UNFILTERED;
      throw error;
    }
    return { filter: Buffer.from(filter.finish()).toString("base64"), after: [...after] };
  }

  /** False if a text file is too large to search. */
  private async addVersions(
    filter: TextFilter,
    entry: CatalogEntry,
    newer: CatalogEntry | undefined,
  ): Promise<boolean> {
    const [own, later] = [treesOf(entry), treesOf(newer)];
    const files = [...this.filesGone(own.project, later.project), ...this.filesGone(own.full, later.full)];
    for (const [hash, size] of new Map(files.map((file) => [file.hash, file.size]))) {
      await this.pauseIfDue();
      if (size > PIECE_SIZE && !decodeUnlessBinary(this.objects.stream(hash, size).next().value as Buffer))
        continue;
      if (size > MAX_SEARCHED_BYTES) return false;
      filter.add(decodeUnlessBinary(this.objects.get(hash, size))?.text ?? "");
    }
    return true;
  }

  /** Also those that the newer tree skips. */
  private *filesGone(older: Hash | undefined, newer: Hash | undefined): Generator<ContentEntry> {
    if (older === undefined || older === newer) return;
    const later = this.trees.read(newer);
    for (const [name, entry] of this.trees.read(older)) {
      const there = later.get(name);
      if (!isContent(entry)) yield* this.filesGone(treeOf(entry), treeOf(there));
      else if (!isContent(there) || there.hash !== entry.hash) yield entry;
    }
  }

  /** `added` has been added to the filter already. Gives the checkpoint whose copy of the log this one's goes on from. */
  private async addWords(
    filter: TextFilter,
    entry: CatalogEntry,
    added: CatalogEntry | undefined,
  ): Promise<CatalogEntry | undefined> {
    const { objects, engine, activity } = this;
    await this.pauseIfDue();
    if (entry.unsaved !== added?.unsaved)
      for (const { text } of objects.getList(entry.unsaved, unsavedShape)) filter.add(text);
    if (entry.state !== added?.state || entry.turn?.id !== added.turn?.id) {
      const { prompt, followUps = [], message } = speakerAt(objects, entry) ?? {};
      for (const text of [prompt, ...followUps, message]) filter.add(text ?? "");
    }
    const log = entry.transcript && addedToLog(objects, await engine.catalog.current(activity), entry);
    if (!log) return undefined;
    const read = log.format.reader();
    for (const line of linesOf(log.bytes)) {
      await this.pauseIfDue();
      for (const part of read(line.entry)) if (part.kind !== "past") filter.add(wholeTextOf(part));
    }
    return log.before;
  }

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause();
  }
}
